package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// An account whose fees are billed by the month gets each payment whole. The fee on its line is then owed, until a row
// of the fund flow that belongs to no trade takes it.

// feePayable is what one purse owes. Its fields are the carry's format.
type feePayable struct {
	Account  string `json:"account"`
	Currency string `json:"currency"`
	Amount   int64  `json:"amount"`
	Last     Day    `json:"last"` // on which a fee was put off
}

// feeDay is what the trades leave for the fees payable on one day.
type feeDay struct {
	putOff map[purse]int64
	// loose holds fee rows that have no trade, and refunds that got no fee back. They are findings unless the purse owes fees.
	loose []Finding
}

type feeDays map[Day]*feeDay

func (days feeDays) on(day Day) *feeDay {
	if days[day] == nil {
		days[day] = &feeDay{putOff: map[purse]int64{}}
	}
	return days[day]
}

func (days feeDays) add(other feeDays) {
	for day, part := range other {
		whole := days.on(day)
		whole.loose = append(whole.loose, part.loose...)
		for whose, amount := range part.putOff {
			whole.putOff[whose] += amount
		}
	}
}

func (s *settler) payableOf(whose purse) *feePayable {
	if at := slices.IndexFunc(s.Payable, func(p *feePayable) bool { return p.Account == whose.account && p.Currency == whose.currency }); at >= 0 {
		return s.Payable[at]
	}
	return nil
}

func (s *settler) followFeesPayable(days feeDays) {
	const billingDays = 45 // for which a purse that owes nothing is still known to be billed by the month
	today := days.on(s.day)
	for whose, amount := range today.putOff {
		payable := s.payableOf(whose)
		if payable == nil {
			payable = &feePayable{Account: whose.account, Currency: whose.currency}
			s.Payable = append(s.Payable, payable)
		}
		payable.Amount, payable.Last = payable.Amount+amount, s.day
	}
	// Fees that came back count first, since the bill is net of them.
	slices.SortFunc(today.loose, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(bit(a.Kind == FundsUnknown), bit(b.Kind == FundsUnknown)), strings.Compare(a.Key, b.Key))
	})
	for _, f := range today.loose {
		switch payable := s.payableOf(purse{f.Account, f.Currency}); {
		case payable == nil:
		case f.Kind == FundsAmountMismatch:
			payable.Amount, f.Amount = payable.Amount-f.Amount, 0
		case f.Side == SideShort:
			paid := min(f.Amount, max(0, payable.Amount))
			payable.Amount, f.Amount = payable.Amount-paid, f.Amount-paid
		default:
			returned := min(f.Amount, max(0, -payable.Amount))
			payable.Amount, f.Amount = payable.Amount+returned, f.Amount-returned
		}
		if f.Amount != 0 {
			s.raised = append(s.raised, f)
		}
	}
	s.Payable = slices.DeleteFunc(s.Payable, func(p *feePayable) bool { return p.Amount == 0 && s.day-p.Last > billingDays })
	slices.SortFunc(s.Payable, func(a, b *feePayable) int {
		return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
	})
}
