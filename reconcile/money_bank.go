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

// listBankDays reads the statements alone. An advice has no balance, and the statement repeats its rows.
func (r *run) listBankDays() {
	type sums struct {
		in, out int64
		balanceDay
	}
	days := map[BankDay]*sums{}
	for _, f := range r.feeds {
		for i := 0; i < len(f.movements) && f.statement.Covers&CoversBank != 0 && !f.statement.Partial; i++ {
			m := &f.movements[i]
			at := BankDay{Day: f.dayOf(m.Time), Account: f.account.name, Number: m.BankAccount, Currency: m.Currency}
			if !r.includes(at.Day) {
				continue
			}
			day := cmp.Or(days[at], &sums{})
			days[at], day.in, day.out, day.other = day, day.in+max(0, m.Amount), day.out-min(0, m.Amount), day.other+m.Amount
			if m.HasBalance {
				row := balanceRow{m.Time, m.Balance - m.Amount, m.Balance, Source{r.sources.values[m.source].file, m.Row}}
				day.widen(dayEnds{row, row}, dayEnds{row, row})
			}
		}
	}
	for listed, day := range days {
		ends := day.ends()
		listed.In, listed.Out, listed.HasBalance, listed.Opening, listed.Closing = day.in, day.out, day.hasBalances, ends.first.before, ends.last.after
		r.result.BankDays = append(r.result.BankDays, listed)
	}
}
