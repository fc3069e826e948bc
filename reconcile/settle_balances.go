package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

type balanceKey struct {
	day      Day
	currency uint16
}

// balanceDay sums one day of a fund flow. Rows come in any order, and a file may run oldest first or newest first,
// so it keeps the day's first and last row as each of the two would have them.
type balanceDay struct {
	trades, payouts, other   int64
	oldestFirst, newestFirst dayEnds
	hasBalances              bool
}

type dayEnds struct{ first, last balanceRow }

type balanceRow struct {
	time, before, after int64
	source              Source
}

func (f *Feed) noteBalance(at balanceKey, m *Movement, file string) {
	day := f.balances[at]
	if day == nil {
		day = &balanceDay{}
		f.balances[at] = day
	}
	switch m.Kind {
	case MovementPayout:
		day.payouts += m.Amount
	case MovementOther:
		day.other += m.Amount
	default:
		day.trades += m.Amount
	}
	if m.HasBalance {
		row := balanceRow{m.Time, m.Balance - m.Amount, m.Balance, Source{file, m.Row}}
		day.widen(dayEnds{row, row}, dayEnds{row, row})
	}
}

func (d *balanceDay) widen(oldestFirst, newestFirst dayEnds) {
	if !d.hasBalances {
		d.oldestFirst, d.newestFirst, d.hasBalances = oldestFirst, newestFirst, true
	}
	d.oldestFirst.widen(&oldestFirst, 1)
	d.newestFirst.widen(&newestFirst, -1)
}

func (e *dayEnds) widen(other *dayEnds, direction int) {
	before := func(a, b *balanceRow) bool {
		return a.time < b.time || a.time == b.time && direction*a.source.compare(b.source) < 0
	}
	if before(&other.first, &e.first) {
		e.first = other.first
	}
	if before(&e.last, &other.last) {
		e.last = other.last
	}
}

func (d *balanceDay) moved() int64 { return d.trades + d.payouts + d.other }

// ends gives the first and last row, by whichever reading of the file adds up.
func (d *balanceDay) ends() dayEnds {
	addsUp := func(e dayEnds) bool { return e.first.before+d.moved() == e.last.after }
	if !addsUp(d.oldestFirst) && addsUp(d.newestFirst) {
		return d.newestFirst
	}
	return d.oldestFirst
}

// fundsOn gives each purse's fund flow on the day.
func (s *settler) fundsOn() map[purse]*balanceDay {
	days := map[purse]*balanceDay{}
	for _, f := range s.feeds {
		for at, part := range f.balances {
			if f.statement.Covers&CoversFunds == 0 || min(max(at.day, f.from), f.to) != s.day {
				continue
			}
			whose := purse{f.account.name, s.currencies.values[at.currency]}
			day := cmp.Or(days[whose], &balanceDay{})
			day.trades, day.payouts, day.other = day.trades+part.trades, day.payouts+part.payouts, day.other+part.other
			if days[whose] = day; part.hasBalances {
				day.widen(part.oldestFirst, part.newestFirst)
			}
		}
	}
	return days
}

// followBalances checks that each day opens as the one before closed, and closes by its own movements.
func (s *settler) followBalances() {
	// After a day with no fund flow the balance may be anything.
	s.Balances = slices.DeleteFunc(s.Balances, func(b Evidence) bool { return !s.has(s.accountNamed(b.Account), CoversFunds) })
	for _, b := range s.Balances {
		s.open(b.Account, b.Currency, b.Amount)
	}
	for whose, day := range s.fundsOn() {
		summary := s.summary(whose.account, whose.currency)
		known := slices.IndexFunc(s.Balances, func(b Evidence) bool { return b.Account == whose.account && b.Currency == whose.currency })
		balance := func(row balanceRow, amount int64) Evidence {
			return Evidence{Account: whose.account, Amount: amount, Currency: whose.currency, Time: s.clock.time(row.time), Source: row.source}
		}
		ends := day.ends()
		s.open(whose.account, whose.currency, ends.first.before)
		summary.Trades, summary.Other, summary.PaidOut = summary.Trades+day.trades, summary.Other+day.other, summary.PaidOut-day.payouts
		if !day.hasBalances {
			if summary.Closing += day.moved(); known >= 0 {
				s.Balances[known].Amount += day.moved()
			}
			continue
		}
		closing := balance(ends.last, ends.last.after)
		if known >= 0 {
			s.checkBalance("opening", s.Balances[known], balance(ends.first, ends.first.before))
			s.Balances[known] = closing
		} else {
			s.Balances = append(s.Balances, closing)
		}
		s.checkBalance("closing", balance(ends.first, ends.first.before+day.moved()), closing)
		summary.Breaks += closing.Amount - summary.Closing - day.moved()
		summary.Closing = closing.Amount
	}
	slices.SortFunc(s.Balances, func(a, b Evidence) int {
		return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
	})
}

// open gives a purse's summary its first balance.
func (s *settler) open(account, currency string, balance int64) {
	if summary := s.summary(account, currency); !summary.HasFunds {
		summary.HasFunds, summary.Opening, summary.Closing = true, balance, balance
	}
}

func (s *settler) checkBalance(which string, expected, stated Evidence) {
	if surplus := stated.Amount - expected.Amount; surplus != 0 {
		s.raised = append(s.raised, Finding{
			Kind: BalanceBreak, Key: key("balance", stated.Account, stated.Currency, s.day.String(), which), Account: stated.Account,
			Amount: abs(surplus), Currency: stated.Currency, Side: sideOf(surplus), Books: &expected, Statement: &stated,
		})
	}
}
