package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// MoneyDay is what one account's money did on one day, in one currency. Vouchers and balances are made from these.
type MoneyDay struct {
	Day      Day    `json:"day"`
	Account  string `json:"account"`
	Channel  string `json:"channel"`
	Currency string `json:"currency"`

	// By the trade statement. At a bank, these are the credits that paid orders, their reversals, and the bank's charges on them.
	// For stored value, they are what was spent of it and what was refunded to it.
	Payments int64 `json:"payments,omitempty"`
	Refunds  int64 `json:"refunds,omitempty"`
	Fees     int64 `json:"fees,omitempty"`

	TopUps       int64 `json:"top_ups,omitempty"`        // the part of Payments that bought stored value
	TopUpRefunds int64 `json:"top_up_refunds,omitempty"` // the part of Refunds that paid it back
	OutOfScope   int64 `json:"out_of_scope,omitempty"`   // the payments, less the refunds, that a prefix set aside

	// By the fund flow, if HasFunds. Closing is known if HasBalance; on a day with no fund flow, it is the last one known.
	HasFunds   bool   `json:"has_funds,omitempty"`
	HasBalance bool   `json:"has_balance,omitempty"`
	Trades     int64  `json:"trades,omitempty"`
	Other      []Step `json:"other,omitempty"` // by the classes of [FundsStep]
	Breaks     int64  `json:"breaks,omitempty"`
	Closing    int64  `json:"closing,omitempty"`
	FeesPutOff int64  `json:"fees_put_off,omitempty"` // by which the fees payable grew

	// The payouts: TransitOpening and PaidOut, less what the Arrivals settled and what Lapsed, is TransitClosing.
	TransitOpening int64     `json:"transit_opening,omitempty"`
	PaidOut        int64     `json:"paid_out,omitempty"`
	Arrivals       []Arrival `json:"arrivals,omitempty"`
	Lapsed         int64     `json:"lapsed,omitempty"` // no longer followed: decided long ago, or never shown a bank statement
	TransitClosing int64     `json:"transit_closing,omitempty"`
}

// HasDays reports whether Days holds all the trades. A run that the first release stored has none.
func (r *Result) HasDays() bool {
	var lacking int64
	for _, s := range r.Settlements {
		if !slices.ContainsFunc(r.Days, func(d MoneyDay) bool { return d.Account == s.Account && d.Channel == ChannelBank }) {
			lacking += s.Payments + s.Refunds
		}
	}
	for i := range r.Days {
		if d := &r.Days[i]; d.Channel != ChannelBank && d.Channel != ChannelWallet {
			lacking -= d.Payments + d.Refunds
		}
	}
	return lacking <= 0
}

// Arrival is a bank's credit for some payouts. Both amounts are negative if the bank took it back.
type Arrival struct {
	Bank     string `json:"bank"`
	Sent     int64  `json:"sent"`
	Credited int64  `json:"credited"`
}

// Net is what the day's trades come to.
func (d *MoneyDay) Net() int64 { return d.Payments - d.Refunds - d.Fees }

// Moved is what the fund flow's rows come to.
func (d *MoneyDay) Moved() int64 {
	moved := d.Trades - d.PaidOut
	for _, step := range d.Other {
		moved += step.Amount
	}
	return moved
}

// Opening is the balance that the day before left, or else the first that the fund flow shows.
func (d *MoneyDay) Opening() int64 {
	if !d.HasFunds {
		return d.Closing
	}
	return d.Closing - d.Breaks - d.Moved()
}

func (d *MoneyDay) add(other *MoneyDay) {
	d.Payments, d.Refunds, d.Fees = d.Payments+other.Payments, d.Refunds+other.Refunds, d.Fees+other.Fees
	d.TopUps, d.TopUpRefunds, d.OutOfScope = d.TopUps+other.TopUps, d.TopUpRefunds+other.TopUpRefunds, d.OutOfScope+other.OutOfScope
	d.HasFunds, d.HasBalance = d.HasFunds || other.HasFunds, d.HasBalance || other.HasBalance
	d.Trades, d.Breaks, d.Closing, d.FeesPutOff = d.Trades+other.Trades, d.Breaks+other.Breaks, d.Closing+other.Closing, d.FeesPutOff+other.FeesPutOff
	d.TransitOpening, d.PaidOut = d.TransitOpening+other.TransitOpening, d.PaidOut+other.PaidOut
	d.Lapsed, d.TransitClosing = d.Lapsed+other.Lapsed, d.TransitClosing+other.TransitClosing
	d.Other, d.Arrivals = slices.Concat(d.Other, other.Other), slices.Concat(d.Arrivals, other.Arrivals)
}

func compareMoneyDays(a, b MoneyDay) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
}

// moneyBook gathers days. The zero value is empty.
type moneyBook struct{ days map[tradeKey]*MoneyDay }

func (b *moneyBook) on(a *account, currency string, day Day) *MoneyDay {
	at := tradeKey{a, currency, day}
	if b.days[at] == nil {
		if b.days == nil {
			b.days = map[tradeKey]*MoneyDay{}
		}
		b.days[at] = &MoneyDay{Day: day, Account: a.name, Channel: a.channel, Currency: currency}
	}
	return b.days[at]
}

func (b *moneyBook) list() (days []MoneyDay) {
	for _, day := range b.days {
		days = append(days, *day)
	}
	return days
}

// noteMoney counts one of the day's rows if it is out of scope, or of stored value. That goes by its statement if it has one, and else by the books.
func (w *worker) noteMoney(t *today, e *entry) {
	isWallet, isLine := e.account.channel == ChannelWallet, e.table == tableLines
	outside := w.scoped && e.account.scope.excludes(w.story.id)
	if isWallet == outside || isLine && e.lineKind() == LineFailedRefund || isLine != (outside || t.checked(e)) {
		return
	}
	switch day := w.judge.money.on(e.account, e.Currency, t.day); {
	case outside && e.isPayment():
		day.OutOfScope += e.moved()
	case outside:
		day.OutOfScope -= e.moved()
	case e.isPayment():
		day.Payments += e.Amount
	default:
		day.Refunds += e.Amount
	}
}

// notePrepaidRefund counts the part of a refund that its line lacks, since it went back to stored value.
func (j *judge) notePrepaidRefund(line *entry, amount int64) {
	if wallet := j.accountNamed(ChannelWallet); !j.has(wallet, CoversRefunds) {
		j.money.on(wallet, line.Currency, j.day).Refunds += amount
	}
}

// noteTopUp counts the lines of a top-up: today's, and the earlier ones if the books have only now shown what it is.
func (j *judge) noteTopUp(wasKnown bool) {
	for i := range j.Lines {
		line := &j.Lines[i]
		if wasKnown && !line.today {
			continue
		}
		if day := j.money.on(line.account, line.Currency, j.day); line.isPayment() {
			day.TopUps += line.moved()
		} else {
			day.TopUpRefunds += line.moved()
		}
	}
}

// moved is what a line did to the balance, before its fee. A carried line and a bank's have only their amount.
func (e *entry) moved() int64 { return cmp.Or(e.feeBase, e.Amount) }
