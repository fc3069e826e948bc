package reports

import (
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// rollBank is a 银行存款余额调节表: from what the vouchers book, by way of the rows that they leave out, to the statement's balance.
func (l Language) rollBank(p purse, result *reconcile.Result) RollForward {
	days := slices.DeleteFunc(slices.Clone(result.BankDays), func(d reconcile.BankDay) bool { return d.Account != p.account || d.Currency != p.currency })
	var opening, closing, moved int64
	known := len(days) > 0
	for i, d := range days { // they are in order of the bank's account number, and then of day
		if i == 0 || days[i-1].Number != d.Number {
			opening += d.Opening
		}
		if i == len(days)-1 || days[i+1].Number != d.Number {
			closing += d.Closing
		}
		moved, known = moved+d.In-d.Out, known && d.HasBalance
	}

	r := l.roll(l.say(text.BankBalance, l.account(p.account)), p.currency, opening, known)
	r.move(l.say(text.PayoutsArrived), total(result.Days, func(d *reconcile.MoneyDay) (credited int64) {
		for _, arrival := range d.Arrivals {
			if arrival.Bank == p.account && d.Currency == p.currency {
				credited += arrival.Credited
			}
		}
		return credited
	}))
	r.move(l.say(text.TransfersForOrders), total(p.days, func(d *reconcile.MoneyDay) int64 { return d.Payments - d.Refunds }))
	r.move(l.say(text.Fees), -total(p.days, func(d *reconcile.MoneyDay) int64 { return d.Fees }))
	r.subtotal(text.BalanceByVouchers)

	var in, out int64
	tally := result.Tally()
	for _, line := range tally.Unassigned {
		if line.Account == p.account && line.Currency == p.currency && line.Day >= result.From {
			in, out = in+max(0, line.Amount), out+min(0, line.Amount)
		}
	}
	r.move(l.say(text.CreditedNotBooked), in)
	r.move(l.say(text.PaidNotBooked), out)
	r.move(l.say(text.ClaimedLater), opening+moved-r.balance)
	r.end(text.ClosingOnStatement, closing, known, text.BalanceBreaks, text.NoBalanceGiven)

	var missing int64
	for _, f := range tally.Open {
		if f.Kind == reconcile.PaymentMissing && f.Account == p.account && f.Currency == p.currency {
			missing += f.Amount
		}
	}
	r.memo(text.BookedNotCredited, missing)
	return r.RollForward
}
