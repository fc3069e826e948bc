package reconcile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/workdays"
)

// payout is money that left a channel and has not been seen at the bank. Its fields are the carry's format.
type payout struct {
	Key     string   `json:"key"`
	Channel string   `json:"channel"`
	Day     Day      `json:"day"`
	Sent    Evidence `json:"sent"`
	Watched bool     `json:"watched,omitempty"` // a bank statement was given on a day when it could have arrived
	Overdue Day      `json:"overdue,omitzero"`  // since

	due Day // once it has been worked out
}

// deadline counts from the payout's own time, which in a batch may be after the days of its trades.
func (s *settler) deadline(p *payout) Day {
	if p.due == 0 {
		sent := p.Day
		if a := s.accountNamed(p.Sent.Account); a.traits.Settles == SettlesInOneFile {
			sent = max(sent, a.clock.dayOf(p.Sent.Time.Unix()))
		}
		p.due = DayOf(workdays.After(sent.Start(time.UTC), s.options.PayoutDays, p.Sent.Currency))
	}
	return p.due
}

// followPayouts adds the day's payouts, pairs what it can with the bank's credits, and raises what is overdue.
func (s *settler) followPayouts() {
	s.addWithdrawals()
	s.addDailyNets()
	s.undoArrivals()
	hasBank := s.hasBank()
	if hasBank {
		for _, p := range s.Payouts {
			p.Watched = p.Watched || s.bankSince() <= s.deadline(p)
		}
		s.BankSeen = s.day
	}

	credits := s.pairCredits()
	for _, p := range s.Payouts {
		switch {
		case p.Overdue == 0 && p.Watched && hasBank && s.day >= s.deadline(p):
			p.Overdue = s.day
		case p.Overdue == 0 && !hasBank && s.BankSeen != 0:
			s.totals.missed[NotChecked{ChannelBank, LegBank, s.day}] = true
		}
		if p.Overdue != 0 {
			f := p.finding(PayoutMissing, p.Key, p.Sent.Amount)
			f.Suggestion = s.suggestNearest(p, credits)
			s.raised = append(s.raised, f)
		}
	}
}

func (s *settler) addWithdrawals() {
	rows := s.withdrawals
	s.withdrawals = nil
	slices.SortFunc(rows, func(a, b Evidence) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(b.Amount, a.Amount), strings.Compare(a.TransactionID, b.TransactionID), a.Source.compare(b.Source))
	})
	for _, row := range rows {
		if row.Amount > 0 {
			s.addPayout(row)
		} else {
			s.takeBack(row)
		}
	}
}

func (s *settler) addPayout(sent Evidence) {
	cause := key("payout", sent.Account, sent.Currency, s.day.String(), sent.TransactionID)
	for base, n := cause, 2; slices.ContainsFunc(s.Payouts, func(p *payout) bool { return p.Key == cause }); n++ {
		cause = base + "/" + strconv.Itoa(n)
	}
	s.Payouts = append(s.Payouts, &payout{Key: cause, Channel: s.accountNamed(sent.Account).channel, Day: s.day, Sent: sent})
}

// takeBack ends the payout that came back to the balance: the one with its number, or else the latest of its amount.
func (s *settler) takeBack(back Evidence) {
	at := -1
	for i, p := range s.Payouts {
		if p.Sent.Account == back.Account && p.Sent.Currency == back.Currency && p.Sent.Amount == -back.Amount {
			if at = i; back.TransactionID != "" && back.TransactionID == p.Sent.TransactionID {
				break
			}
		}
	}
	if at >= 0 {
		s.list(s.Payouts[at], PayoutReturned, nil)
		s.Payouts = slices.Delete(s.Payouts, at, at+1)
	}
}

// addDailyNets makes a payout of each clearing day's net. A day below zero is taken from the next.
func (s *settler) addDailyNets() {
	var nets []Evidence
	for at, sums := range s.trades {
		if at.day == s.day && at.account.traits.Settles == SettlesByDailyNet {
			end := s.clock.time(at.account.clock.start(s.day + 1))
			nets = append(nets, Evidence{Account: at.account.name, Status: MovementPayout.String(), Amount: sums.net(), Currency: at.currency, Time: end})
		}
	}
	nets = fold(append(nets, s.Debts...),
		func(a, b Evidence) int {
			return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
		},
		func(net, debt *Evidence) { net.Amount += debt.Amount })
	s.Debts = nil
	for _, net := range nets {
		if net.Amount > 0 {
			s.addPayout(net)
			s.summary(net.Account, net.Currency).PaidOut += net.Amount
		} else if net.Amount < 0 {
			s.Debts = append(s.Debts, net)
		}
	}
}

func (p *payout) finding(kind Kind, cause string, amount int64) Finding {
	return Finding{
		Kind: kind, Key: cause, Account: p.Sent.Account, TransactionID: p.Sent.TransactionID,
		Amount: amount, Currency: p.Sent.Currency, Side: kind.Side(), Books: new(p.Sent),
	}
}

func (s *settler) list(p *payout, state PayoutState, credit *BankLine) {
	s.result.Payouts = append(s.result.Payouts, Payout{Account: p.Sent.Account, Day: p.Day, State: state, Sent: p.Sent, Credit: credit})
}

// forgetOldPayouts lets a payout go with its finding, or after a month if no bank statement ever judged it.
func (s *settler) forgetOldPayouts() {
	const unjudgedDays = 30
	s.Payouts = slices.DeleteFunc(s.Payouts, func(p *payout) bool {
		if p.Overdue != 0 {
			return !slices.ContainsFunc(s.Open, func(f Finding) bool { return f.Key == p.Key })
		}
		old := s.day >= s.deadline(p)+unjudgedDays
		if old {
			s.list(p, PayoutNotChecked, nil)
		}
		return old
	})
}

// listPayoutsOnTheWay reports what the last day leaves between the channels and the bank.
func (s *settler) listPayoutsOnTheWay() (waiting []Waiting) {
	for _, p := range s.Payouts {
		summary := s.summary(p.Sent.Account, p.Sent.Currency)
		switch {
		case p.Overdue != 0:
			summary.Overdue += p.Sent.Amount
			s.list(p, PayoutOverdue, nil)
		case s.day >= s.deadline(p):
			s.list(p, PayoutNotChecked, nil)
		default:
			summary.InTransit += p.Sent.Amount
			s.list(p, PayoutInTransit, nil)
			waiting = append(waiting, Waiting{
				Reason: WaitInTransit, Leg: LegSettlement, Since: p.Day, Account: p.Sent.Account,
				TransactionID: p.Sent.TransactionID, Amount: p.Sent.Amount, Currency: p.Sent.Currency, Books: new(p.Sent),
			})
		}
	}
	return waiting
}
