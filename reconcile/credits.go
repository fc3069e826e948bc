package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// placeCredits cancels what the bank reversed, and sends each other credit to the orders that it pays.
func (r *run) placeCredits() {
	if r.options.Part == PartOrders {
		return
	}
	for _, line := range r.bankLines {
		if line.Reversal == 0 && !line.isFree() {
			continue
		}
		line.named, line.sure = r.ordersPaid(line)
		if owners := r.pairing.hand.owners(line.Key, &r.pairing.directory); owners != nil && line.isFree() {
			line.named, line.sure, line.byHand = owners, true, true
		}
	}
	for i, line := range r.bankLines {
		if line.Reversal != 0 {
			r.reverse(line, i)
		}
	}
	r.joinInstalments()
	for _, line := range r.bankLines {
		if line.isFree() && line.sure {
			r.pay(line)
		}
	}
	for _, line := range r.bankLines {
		if line.Reversal != 0 && line.Amount < 0 {
			r.revoke(line)
		}
	}
}

// orderIDs gives the orders that the entry pays, or else names.
func (l *bankLine) orderIDs() []string {
	ids := slices.Clone(l.Orders)
	for i := 0; l.Orders == nil && i < len(l.named); i++ {
		ids = append(ids, l.named[i].orderID)
	}
	return ids
}

// reverse finds the latest opposite entry that a reversal undoes. A statement may list a day's newest first.
func (r *run) reverse(reversal *bankLine, at int) {
	end := at
	for end < len(r.bankLines) && r.bankLines[end].Day == reversal.Day {
		end++
	}
	orders := reversal.orderIDs()
	sameOrders := func(line *bankLine) bool {
		charged := reversal.Reversal == Returned && line.Amount > 0 && line.Amount < -reversal.Amount
		return orders != nil && (line.cancels(reversal) || charged) && slices.Equal(line.orderIDs(), orders)
	}
	sameReference := func(line *bankLine) bool {
		return line.cancels(reversal) && (orders == nil || line.orderIDs() == nil) && line.sharesReference(reversal)
	}
	sameParty := func(line *bankLine) bool {
		return line.cancels(reversal) && (orders == nil || line.orderIDs() == nil) && line.Counterparty != "" && line.Counterparty == reversal.Counterparty
	}
	for _, fits := range []func(*bankLine) bool{sameOrders, sameReference, sameParty} {
		for _, candidates := range [][]*bankLine{r.bankLines[:at], r.bankLines[at+1 : end]} {
			for _, line := range slices.Backward(candidates) {
				if line.undoneOn != 0 || line.Account != reversal.Account || line.Currency != reversal.Currency || !fits(line) {
					continue
				}
				if line.Reversal != 0 { // to take back a reversal is to book the entry again
					reversal.Reversal = 0
				} else {
					line.undoneOn, reversal.undoes = max(reversal.Day, r.first), line
				}
				return
			}
		}
	}
}

func (l *bankLine) cancels(other *bankLine) bool {
	return l.Amount == -other.Amount || l.Amount+l.Charges == -(other.Amount+other.Charges)
}

// sharesReference also takes a text that the reversal quotes whole.
func (l *bankLine) sharesReference(reversal *bankLine) bool {
	return l.ID != "" && l.ID == reversal.ID || reversal.quotes(l.ID) || l.Text != "" && strings.Contains(reversal.Text, l.Text) ||
		slices.ContainsFunc(strings.Fields(l.Reference), func(word string) bool { return slices.Contains(strings.Fields(reversal.Reference), word) })
}

// pay makes the credit a payment line of its orders. A carried one is due on the first day that its account is checked.
func (r *run) pay(credit *bankLine) {
	a, day := r.accountNamed(credit.Account), max(credit.Day, r.first)
	for day <= r.last && !r.on(day).has(a, CoversPayments) {
		day++
	}
	if day > r.last || credit.undoneOn != 0 && credit.undoneOn <= day {
		return
	}
	line := r.bankEntry(credit, LinePayment, day)
	line.Amount, line.Currency = credit.sentIn(credit.named[0].currency)
	if line.Paired = credit.byHand; line.Paired {
		line.mover = credit.Key
	}
	credit.Orders = credit.orderIDs()
	r.result.Counts.Lines++
	if credit.Charges != 0 {
		at := tradeKey{a, credit.Currency, day}
		r.trades[at] = r.trades[at].plus(tradeSums{payments: credit.Amount + credit.Charges, fees: credit.Charges})
	}
	shareOut(line, claimantsOf(credit.named), func(orderID string, share *entry) {
		r.pairing.send(r.lanes[0].deferred, orderID, heldLine{entry: *share})
	})
}

func claimantsOf(orders []listing) []claimant {
	claimants := make([]claimant, len(orders))
	for i, order := range orders {
		claimants[i] = order.claimant
	}
	return claimants
}

// revoke tells the orders that a reversed credit paid or, if the credit is not known, those that the reversal names.
func (r *run) revoke(reversal *bankLine) {
	line, orders := r.bankEntry(reversal, LineRevoked, max(reversal.Day, r.first)), reversal.orderIDs()
	line.Amount, line.Credit = -reversal.Amount-reversal.Charges, unknownCredit
	switch credit := reversal.undoes; {
	case credit != nil:
		line.Credit, orders = credit.Key, credit.Orders
	case !reversal.sure:
		r.result.Warnings = append(r.result.Warnings, Warning{
			Code: WarnReversalUnmatched, Account: reversal.Account, Day: reversal.Day, File: reversal.Source.File, Count: 1, Incomplete: true,
		})
		return
	}
	for _, orderID := range orders {
		r.pairing.send(r.lanes[0].deferred, orderID, heldLine{entry: line})
	}
}

// unknownCredit is the Credit of a revocation whose credit no statement held.
const unknownCredit = noOrder

func (r *run) bankEntry(line *bankLine, kind LineKind, day Day) entry {
	return entry{
		table: tableLines, Code: uint8(kind), Account: line.Account, account: r.accountNamed(line.Account), Credit: line.Key,
		TransactionID: line.ID, Currency: line.Currency, Time: line.Time, Day: day, Source: line.Source,
	}
}

// listBank reports what became of the bank's rows, and carries the credits that a later day may claim or reverse.
func (s *settler) listBank() {
	s.Credits = nil
	for _, line := range s.bankLines {
		listed := line.listed(s.last)
		switch {
		case line.Reversal != 0:
			reversal := BankReversal{Reversal: listed}
			if line.undoes != nil {
				reversal.Undone = new(line.undoes.listed(s.last))
			}
			s.result.Reversals = append(s.result.Reversals, reversal)
			continue
		case line.undoneOn != 0:
			continue
		case !line.carried && line.Orders == nil && line.Payouts == nil:
			s.result.Unassigned = append(s.result.Unassigned, listed)
		}
		if line.isFree() && s.mayYetPay(line) {
			s.result.Unclaimed = append(s.result.Unclaimed, listed)
		}
		if line.Amount > 0 && listed.Age < memoryDays {
			s.Credits = append(s.Credits, line)
		}
	}
}

// mayYetPay reports whether a credit could still find its counterpart. A channel's can only be a payout that is known by now.
func (s *settler) mayYetPay(credit *bankLine) bool {
	return !credit.isFromAChannel() || slices.ContainsFunc(s.Payouts, func(p *payout) bool { return p.admits(credit) && s.isFrom(credit, p) })
}

func (l *bankLine) listed(today Day) BankLine {
	listed := l.BankLine
	listed.Age = int(today - l.Day)
	return listed
}

// suggestNamingCredits points the orders that a credit names, and that do not add up to it, to that credit.
func (r *run) suggestNamingCredits() {
	byOrder := map[string]*Suggestion{}
	for _, credit := range r.bankLines {
		if !credit.isFree() || credit.sure || credit.undoneOn != 0 || credit.named == nil {
			continue
		}
		amount, _ := credit.sentIn(credit.named[0].currency)
		suggestion := newSuggestion(credit.Key, BasisNamed, *r.creditEvidence(credit), "", amount-dueOf(claimantsOf(credit.named)))
		for _, order := range credit.named {
			byOrder[order.orderID] = cmp.Or(byOrder[order.orderID], suggestion)
		}
	}
	for i := range r.result.Open {
		if f := &r.result.Open[i]; f.Kind == PaymentMissing {
			f.Suggestion = byOrder[f.OrderID]
		}
	}
}
