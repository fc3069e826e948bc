package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// A RollForward leads from a balance at the start of a run to its end, and holds that against the balance's own statement.
type RollForward struct {
	Title, Currency string
	Lines           []RollLine
	Checked         bool  // a statement gave both ends
	Difference      int64 // by which the statement's closing balance exceeds what the lines lead to
	Verdict         string
}

// A RollLine is a balance or a movement. A movement's label says whether it is added or taken away.
type RollLine struct {
	Label     string
	Amount    int64
	IsBalance bool
	Unknown   bool
}

// StoredValue is what the shop's own system says that its customers hold. Either end is nil if it is not known.
type StoredValue struct{ Opening, Closing []Balance }

// RollForwards gives each channel's balance, the money in transit, each bank account and the stored value.
func RollForwards(r *reconcile.Result, stored StoredValue, l Language) (all []RollForward) {
	if !r.HasDays() {
		return nil
	}
	purses := pursesOf(r)
	for _, p := range purses {
		if p.channel != reconcile.ChannelBank && p.channel != reconcile.ChannelWallet {
			all = append(all, l.rollChannel(p)...)
		}
	}
	for _, p := range purses {
		all = append(all, l.rollTransit(p, r.To)...)
	}
	for _, p := range purses {
		if p.channel == reconcile.ChannelBank {
			all = append(all, l.rollBank(p, r))
		}
	}
	return append(all, l.rollStoredValue(r, stored)...)
}

// A purse is one account's days in one currency.
type purse struct {
	account, channel, currency string
	days                       []reconcile.MoneyDay
}

func pursesOf(r *reconcile.Result) (purses []purse) {
	of := func(account, channel, currency string) *purse {
		at := slices.IndexFunc(purses, func(p purse) bool { return p.account == account && p.currency == currency })
		if at < 0 {
			at, purses = len(purses), append(purses, purse{account: account, channel: channel, currency: currency})
		}
		return &purses[at]
	}
	for _, d := range r.BankDays {
		of(d.Account, reconcile.ChannelBank, d.Currency)
	}
	for _, d := range r.Days {
		p := of(d.Account, d.Channel, d.Currency)
		p.days = append(p.days, d)
	}
	slices.SortFunc(purses, func(a, b purse) int {
		return cmp.Or(strings.Compare(a.account, b.account), strings.Compare(a.currency, b.currency))
	})
	return purses
}

func total(days []reconcile.MoneyDay, figure func(*reconcile.MoneyDay) int64) (sum int64) {
	for i := range days {
		sum += figure(&days[i])
	}
	return sum
}

// A roller writes a roll-forward from top to bottom.
type roller struct {
	RollForward
	Language
	balance int64
	opened  bool
}

func (l Language) roll(title, currency string, opening int64, known bool) *roller {
	r := &roller{RollForward: RollForward{Title: title, Currency: currency}, Language: l, balance: opening, opened: known}
	r.subtotal(text.OpeningBalance)
	return r
}

func (r *roller) subtotal(label text.Phrase) {
	r.Lines = append(r.Lines, RollLine{Label: r.say(label), Amount: r.balance, IsBalance: true, Unknown: !r.opened})
}

// move writes a signed amount as a positive one, after "Add" or "Less". It leaves out a zero.
func (r *roller) move(label string, amount int64) {
	if r.balance += amount; amount > 0 {
		r.Lines = append(r.Lines, RollLine{Label: r.say(text.Plus, label), Amount: amount})
	} else if amount < 0 {
		r.Lines = append(r.Lines, RollLine{Label: r.say(text.Less, label), Amount: -amount})
	}
}

func (r *roller) memo(label text.Phrase, amount int64) {
	if amount != 0 {
		r.Lines = append(r.Lines, RollLine{Label: r.say(label), Amount: amount})
	}
}

// end holds the balance against the statement's. The two sentences are for a difference, and for a statement that is lacking.
func (r *roller) end(label text.Phrase, stated int64, known bool, differs, lacking text.Phrase) {
	r.subtotal(text.ClosingWorkedOut)
	r.Lines = append(r.Lines, RollLine{Label: r.say(label), Amount: stated, IsBalance: true, Unknown: !known})
	switch r.Checked = known && r.opened; {
	case !r.Checked:
		r.Verdict = r.say(lacking)
	case stated == r.balance:
		r.Verdict = r.say(text.Closes)
	default:
		r.Difference = stated - r.balance
		r.Verdict = r.say(differs, groupedMoney(r.Difference, r.Currency))
	}
}

func (l Language) rollChannel(p purse) []RollForward {
	type day = reconcile.MoneyDay
	days := slices.DeleteFunc(slices.Clone(p.days), func(d day) bool { return !d.HasFunds && d.HasBalance })
	if len(days) == 0 {
		return nil
	}
	var opening, closing int64
	first := slices.IndexFunc(days, func(d day) bool { return d.HasBalance })
	if first >= 0 {
		days = days[first:] // the first balance holds all that went before
		opening, closing = days[0].Opening(), days[len(days)-1].Closing
	}
	r := l.roll(l.say(text.BalanceAt, l.account(p.account)), p.currency, opening, first >= 0)
	r.move(l.say(text.Takings), total(days, func(d *day) int64 { return d.Payments }))
	r.move(l.say(text.Refunds), -total(days, func(d *day) int64 { return d.Refunds }))
	r.move(l.say(text.Fees), -total(days, func(d *day) int64 { return d.Fees }))
	r.move(l.say(text.FeesPutOff), total(days, func(d *day) int64 { return d.FeesPutOff }))
	r.move(l.say(text.TimingInFundFlow), total(days, func(d *day) int64 {
		if !d.HasFunds {
			return 0
		}
		return d.Trades - d.Net() - d.FeesPutOff
	}))
	for _, step := range otherSteps(days) {
		r.move(l.class(step.Class), step.Amount)
	}
	r.move(l.say(text.PaidOutToBank), -total(days, func(d *day) int64 { return d.PaidOut }))
	r.end(text.ClosingOnFundFlow, closing, first >= 0, text.BalanceBreaks, text.NoBalanceGiven)
	return []RollForward{r.RollForward}
}

// otherSteps sums the days' other movements by class.
func otherSteps(days []reconcile.MoneyDay) (steps []reconcile.Step) {
	for _, d := range days {
		for _, step := range d.Other {
			if at := slices.IndexFunc(steps, func(s reconcile.Step) bool { return s.Class == step.Class }); at >= 0 {
				steps[at].Amount += step.Amount
			} else {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func settled(d *reconcile.MoneyDay) (sent int64) {
	for _, arrival := range d.Arrivals {
		sent += arrival.Sent
	}
	return sent
}

func (l Language) rollTransit(p purse, last reconcile.Day) []RollForward {
	type day = reconcile.MoneyDay
	if !slices.ContainsFunc(p.days, func(d day) bool { return d.PaidOut != 0 || d.TransitOpening != 0 || d.Arrivals != nil }) {
		return nil
	}
	r := l.roll(l.say(text.InTransitFrom, l.account(p.account)), p.currency, p.days[0].TransitOpening, true)
	r.move(l.say(text.PaidOutToBank), total(p.days, func(d *day) int64 { return d.PaidOut }))
	r.move(l.say(text.ArrivedAtBank), -total(p.days, settled))
	r.move(l.say(text.NoLongerFollowed), -total(p.days, func(d *day) int64 { return d.Lapsed }))
	var listed int64
	if end := p.days[len(p.days)-1]; end.Day == last {
		listed = end.TransitClosing
	}
	r.end(text.PayoutsNotArrived, listed, true, text.BalanceBreaks, text.NoBalanceGiven)
	return []RollForward{r.RollForward}
}
