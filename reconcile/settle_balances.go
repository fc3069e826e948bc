package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// balanceKey is a quarter of an hour, which lies within one day in every zone.
type balanceKey struct {
	quarter  int64
	currency uint16
}

const quarterSeconds = 15 * 60

// balanceDay sums one day of a fund flow. Rows come in any order, and a file may run oldest first or newest first,
// so it keeps the day's first and last row as each of the two would have them.
type balanceDay struct {
	trades                   tradeSums
	payouts, other           int64
	converted                Total // of the rows that were in another currency for the buyer; it is part of other
	oldestFirst, newestFirst dayEnds
	hasBalances              bool
}

type dayEnds struct{ first, last balanceRow }

type balanceRow struct {
	time, before, after int64
	source              Source
}

func (f *Feed) balanceAt(unix int64, currency uint16) *balanceDay {
	at := balanceKey{unix / quarterSeconds, currency}
	if f.balances[at] == nil {
		f.balances[at] = &balanceDay{}
	}
	return f.balances[at]
}

// noteBalance counts a row that the channel converted in the buyer's currency, and its conversion in both.
func (f *Feed) noteBalance(m *Movement, currency uint16, in *intake) {
	day := f.balanceAt(m.Time, currency)
	if m.HasBalance {
		row := balanceRow{m.Time, m.Balance - m.Amount, m.Balance, Source{in.file, m.Row}}
		day.widen(dayEnds{row, row}, dayEnds{row, row})
	}
	if m.Kind.isTrade() {
		day.trades.fees += m.Charges
	} else {
		day.other -= m.Charges
	}
	amount, ownCurrency := m.gross()
	if ownCurrency != m.Currency {
		day.convert(m.Amount + m.Charges)
		day = f.balanceAt(m.Time, in.currencies.number(ownCurrency))
		day.convert(-amount)
	}
	switch m.Kind {
	case MovementPayment:
		day.trades.payments += amount
	case MovementRefund:
		day.trades.refunds -= amount
	case MovementFee:
		day.trades.fees -= amount
	case MovementPayout:
		day.payouts += amount
	default:
		day.other += amount
	}
}

// gross gives a fund flow's row before its charges: in the buyer's currency, if it has a buyer.
func (m *Movement) gross() (int64, string) {
	amount := m.Amount + m.Charges
	switch {
	case m.Instructed == 0 || !m.Kind.isTrade() && m.Kind != MovementChargeback:
		return amount, m.Currency
	case amount < 0:
		return -m.Instructed, m.InstructedCurrency
	}
	return m.Instructed, m.InstructedCurrency
}

func (d *balanceDay) convert(amount int64) {
	d.other += amount
	d.converted.add(Total{1, amount})
}

func (d *balanceDay) add(part *balanceDay) {
	d.trades, d.payouts, d.other = d.trades.plus(part.trades), d.payouts+part.payouts, d.other+part.other
	if d.converted.add(part.converted); part.hasBalances {
		d.widen(part.oldestFirst, part.newestFirst)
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

func (d *balanceDay) moved() int64 { return d.trades.net() + d.payouts + d.other }

// ends gives the first and last row, by whichever reading of the file adds up.
func (d *balanceDay) ends() dayEnds {
	addsUp := func(e dayEnds) bool { return e.first.before+d.moved() == e.last.after }
	if !addsUp(d.oldestFirst) && addsUp(d.newestFirst) {
		return d.newestFirst
	}
	return d.oldestFirst
}

// fundsByDay gives each purse's fund flow on each day.
func (r *run) fundsByDay() map[Day]map[purse]*balanceDay {
	days := map[Day]map[purse]*balanceDay{}
	for _, f := range r.feeds {
		if f.statement.Covers&CoversFunds == 0 {
			continue
		}
		for at, part := range f.balances {
			on, whose := f.dayOf(at.quarter*quarterSeconds), purse{f.account.name, r.currencies.values[at.currency]}
			if days[on] == nil {
				days[on] = map[purse]*balanceDay{}
			}
			days[on][whose] = cmp.Or(days[on][whose], &balanceDay{})
			days[on][whose].add(part)
		}
	}
	return days
}

// fundsGap is the days since an account's last fund flow. Its fields are the carry's format.
type fundsGap struct {
	Since Day   `json:"since"`
	First Day   `json:"first,omitzero"` // of those that may have had trades
	Days  int64 `json:"days,omitempty"`
	// Traded says that a bill of those days had trades, or was missing too.
	Traded bool `json:"traded,omitempty"`
}

// watchGaps notes the days on which an account with a known balance has no fund flow, and warns of them once it has one again.
// A day that is known to have had no trades needs none: channels then issue no bill, and the next balance vouches for it.
// It gives the accounts whose gap has ended today, and whose trades in it have moved the balance unseen.
func (s *settler) watchGaps() (moved []string) {
	for _, a := range s.accounts {
		gap := s.Unseen[a.name]
		isOf := func(b Evidence) bool { return b.Account == a.name }
		switch {
		case s.has(a, CoversFunds):
			if delete(s.Unseen, a.name); gap.Days > 0 {
				s.result.Warnings = append(s.result.Warnings, Warning{Code: WarnFundsGap, Account: a.name, Day: gap.First, Count: gap.Days, Incomplete: true})
			}
			if gap.Traded {
				moved = append(moved, a.name)
			}
		case gap.Since != 0 && s.day-gap.Since >= memoryDays:
			delete(s.Unseen, a.name)
			s.Balances = slices.DeleteFunc(s.Balances, isOf)
		case slices.ContainsFunc(s.Balances, isOf):
			if gap.Since = cmp.Or(gap.Since, s.day); a.traits.Settles != SettlesInOneFile && !s.isQuiet(a) {
				gap.First, gap.Days = cmp.Or(gap.First, s.day), gap.Days+1
				gap.Traded = gap.Traded || s.hasTrades(a) || !s.has(a, CoversTrades)
			}
			if s.Unseen == nil {
				s.Unseen = map[string]fundsGap{}
			}
			s.Unseen[a.name] = gap
		}
	}
	return moved
}

func (s *settler) hasTrades(a *account) bool {
	for at := range s.trades {
		if at.account == a && at.day == s.day {
			return true
		}
	}
	return false
}

// isQuiet reports whether the account's day was declared to have had no trades.
func (s *settler) isQuiet(a *account) bool {
	return !s.hasTrades(a) && slices.ContainsFunc(s.feeds, func(f *Feed) bool { return f.account == a && f.declared })
}

// followBalances checks that each day opens as the last one with a fund flow closed, and closes by its own movements.
func (s *settler) followBalances() {
	afterGap := s.watchGaps()
	for _, b := range s.Balances {
		if s.has(s.accountNamed(b.Account), CoversFunds) {
			s.open(b.Account, b.Currency, b.Amount)
		}
	}
	for whose, day := range s.funds[s.day] {
		summary := s.summary(whose.account, whose.currency)
		known := slices.IndexFunc(s.Balances, func(b Evidence) bool { return b.Account == whose.account && b.Currency == whose.currency })
		balance := func(row balanceRow, amount int64) Evidence {
			return Evidence{Account: whose.account, Amount: amount, Currency: whose.currency, Time: s.clock.time(row.time), Source: row.source}
		}
		ends := day.ends()
		s.open(whose.account, whose.currency, ends.first.before)
		summary.Trades, summary.Other, summary.PaidOut = summary.Trades+day.trades.net(), summary.Other+day.other, summary.PaidOut-day.payouts
		if s.accountNamed(whose.account).traits.Settles == SettlesInOneFile {
			summary.addTrades(day.trades)
		}
		if day.converted.Count > 0 {
			s.step(stepKey{whose, ClassConversion, ""}).add(day.converted)
		}
		if !day.hasBalances {
			if summary.Closing += day.moved(); known >= 0 {
				s.Balances[known].Amount += day.moved()
			}
			continue
		}
		closing := balance(ends.last, ends.last.after)
		if known >= 0 {
			if !slices.Contains(afterGap, whose.account) {
				s.checkBalance("opening", s.Balances[known], balance(ends.first, ends.first.before))
			}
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
