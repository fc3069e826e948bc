package reconcile

import (
	"cmp"
	"strings"
)

// BankDay sums one day of one bank account's statement. A day with no row has none.
type BankDay struct {
	Day      Day    `json:"day"`
	Account  string `json:"account"`
	Number   string `json:"number,omitempty"` // if the statement gives it
	Currency string `json:"currency"`
	In       int64  `json:"in"`
	Out      int64  `json:"out"`

	HasBalance bool  `json:"has_balance,omitempty"`
	Opening    int64 `json:"opening,omitempty"`
	Closing    int64 `json:"closing,omitempty"`
}

func compareBankDays(a, b BankDay) int {
	return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency), strings.Compare(a.Number, b.Number), cmp.Compare(a.Day, b.Day))
}

// noteReceipt counts a credit on the day that it pays its orders, or a reversal on the day that it takes that back.
func (r *run) noteReceipt(line *bankLine, on Day) {
	day := r.money.on(r.accountNamed(line.Account), line.Currency, on)
	if day.Fees += line.Charges; line.Amount > 0 {
		day.Payments += line.Amount + line.Charges
	} else {
		day.Refunds -= line.Amount + line.Charges
	}
}

// bankDays holds each day's sums under a BankDay that has none.
type bankDays map[BankDay]*bankSums

type bankSums struct {
	in, out int64
	balanceDay
}

// noteBankDay reads the statements alone. An advice has no balance, and the statement repeats its rows.
func (r *run) noteBankDay(days bankDays, m *heldMovement) {
	f := r.feedOf(m)
	at := BankDay{Day: f.dayOf(m.Time), Account: f.account.name, Number: m.BankAccount, Currency: m.Currency}
	if f.statement.Partial || !r.includes(at.Day) {
		return
	}
	if days[at] == nil {
		days[at] = &bankSums{}
	}
	day := days[at]
	day.in, day.out, day.other = day.in+max(0, m.Amount), day.out-min(0, m.Amount), day.other+m.Amount
	if m.HasBalance {
		row := balanceRow{m.Time, m.Balance - m.Amount, m.Balance, r.sourceOfMovement(m)}
		day.widen(dayEnds{row, row}, dayEnds{row, row})
	}
}

func (days bankDays) list() (all []BankDay) {
	for listed, day := range days {
		ends := day.ends()
		listed.In, listed.Out, listed.HasBalance, listed.Opening, listed.Closing = day.in, day.out, day.hasBalances, ends.first.before, ends.last.after
		all = append(all, listed)
	}
	return all
}
