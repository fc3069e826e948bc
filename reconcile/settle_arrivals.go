package reconcile

import "slices"

// Pairing payouts with the bank's credits.

// pairCredits settles the payouts that have arrived, on the best evidence first, and gives the credits that are left.
func (s *settler) pairCredits() (credits []*bankLine) {
	if len(s.Payouts) == 0 {
		return nil
	}
	for _, line := range s.bankLines {
		if line.isFree() && line.Day <= s.day && (line.undoneOn == 0 || line.undoneOn > s.day) {
			credits = append(credits, line)
		}
	}
	sameAmount := func(p *payout, credit *bankLine) bool {
		return s.options.Tolerance.allows(credit.Amount+credit.Charges-p.Sent.Amount, credit.Currency) && s.isFrom(credit, p)
	}
	s.pairByHand(credits)
	for _, fits := range []func(*payout, *bankLine) bool{
		func(p *payout, credit *bankLine) bool { return credit.quotes(p.Sent.TransactionID) },
		func(p *payout, credit *bankLine) bool { return credit.Day <= s.deadline(p) && sameAmount(p, credit) },
		sameAmount,
	} {
		for _, p := range slices.Clone(s.Payouts) {
			if at := slices.IndexFunc(credits, func(credit *bankLine) bool { return p.admits(credit) && fits(p, credit) }); at >= 0 {
				s.arrive([]*payout{p}, credits[at])
			}
		}
	}
	for _, credit := range credits {
		if together := s.payoutsSummingTo(credit); together != nil {
			s.arrive(together, credit)
		}
	}
	return slices.DeleteFunc(credits, func(credit *bankLine) bool { return !credit.isFree() })
}

func (p *payout) admits(credit *bankLine) bool {
	return credit.isFree() && credit.Currency == p.Sent.Currency && credit.Day >= p.Day
}

func (s *settler) pairByHand(credits []*bankLine) {
	hand := &s.pairing.hand
	for _, credit := range credits {
		named := slices.DeleteFunc(slices.Clone(s.Payouts), func(p *payout) bool { return !hand.pairsPayout(credit, p) || !p.admits(credit) })
		if len(named) == 0 {
			continue
		}
		// One payout may have come as several credits.
		parts := slices.DeleteFunc(slices.Clone(credits), func(other *bankLine) bool { return !hand.pairsPayout(other, named[0]) || !named[0].admits(other) })
		for _, p := range named {
			for _, part := range parts {
				f := p.finding(PayoutMissing, p.Key, p.Sent.Amount)
				f.Day = p.Day
				s.totals.handPairs = append(s.totals.handPairs, handPair{part.Key, f, f})
			}
		}
		s.arrive(named, parts...)
	}
}

// payoutsSummingTo gives the consecutive payouts of one account that a credit from their channel adds up to, as after a weekend.
func (s *settler) payoutsSummingTo(credit *bankLine) []*payout {
	for i, first := range s.Payouts {
		if !first.admits(credit) || !s.isFrom(credit, first) {
			continue
		}
		var together []*payout
		left := credit.Amount + credit.Charges
		for _, p := range s.Payouts[i:] {
			if p.Sent.Account != first.Sent.Account || !p.admits(credit) {
				continue
			}
			if together, left = append(together, p), left-p.Sent.Amount; left == 0 {
				return together
			}
		}
	}
	return nil
}

// arrive settles payouts of one account with their credits. A difference is the last payout's.
func (s *settler) arrive(payouts []*payout, credits ...*bankLine) {
	last, came := payouts[len(payouts)-1], s.creditEvidence(credits[0])
	summary := s.summary(last.Sent.Account, last.Sent.Currency)
	came.Amount = 0
	for _, credit := range credits {
		credit.Payouts = []*payout{}
		came.Amount += credit.Amount + credit.Charges
		summary.Arrived += credit.Amount
	}
	credits[0].Payouts = payouts
	s.noteArrival(1, payouts, credits...)
	surplus := came.Amount
	for _, p := range payouts {
		surplus -= p.Sent.Amount
	}
	s.Payouts = slices.DeleteFunc(s.Payouts, func(p *payout) bool { return slices.Contains(payouts, p) })
	for _, p := range payouts {
		credit := new(credits[0].listed(s.last))
		if p != last || s.options.Tolerance.allows(surplus, came.Currency) {
			s.list(p, PayoutArrived, credit)
			continue
		}
		s.list(p, PayoutDiffers, credit)
		f := p.finding(PayoutAmountMismatch, "credited-"+p.Key, abs(surplus))
		f.Side, f.Statement = sideOf(surplus), came
		s.raised = append(s.raised, f)
	}
}

// undoArrivals puts back in transit the payouts whose credit the bank reversed today.
func (s *settler) undoArrivals() {
	for _, credit := range s.bankLines {
		if credit.undoneOn != s.day || len(credit.Payouts) == 0 {
			continue
		}
		sent := credit.Payouts[0].Sent
		s.summary(sent.Account, sent.Currency).Arrived -= credit.Amount
		s.noteArrival(-1, credit.Payouts, credit)
		s.result.Payouts = slices.DeleteFunc(s.result.Payouts, func(p Payout) bool { return p.Credit != nil && p.Credit.Key == credit.Key })
		s.Payouts = append(s.Payouts, credit.Payouts...)
		slices.SortStableFunc(s.Payouts, func(a, b *payout) int { return int(a.Day - b.Day) })
	}
}

// suggestNearest offers an overdue payout the credit from its channel that is nearest in amount, such as one less a charge.
func (s *settler) suggestNearest(p *payout, credits []*bankLine) *Suggestion {
	var nearest *bankLine
	for _, credit := range credits {
		if p.admits(credit) && s.isFrom(credit, p) && (nearest == nil || abs(credit.Amount-p.Sent.Amount) < abs(nearest.Amount-p.Sent.Amount)) {
			nearest = credit
		}
	}
	if nearest == nil {
		return nil
	}
	return newSuggestion(nearest.Key, BasisNearest, *s.creditEvidence(nearest), "", nearest.Amount-p.Sent.Amount)
}

func (r *run) creditEvidence(credit *bankLine) *Evidence {
	return &Evidence{
		Account: credit.Account, TransactionID: credit.ID, Amount: credit.Amount, Currency: credit.Currency,
		Time: r.clock.time(credit.Time), Source: credit.Source,
	}
}
