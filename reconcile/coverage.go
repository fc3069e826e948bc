package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// account is one merchant account, and what its statements cover.
type account struct {
	number        int
	name, channel string
	traits        Traits
	clock         *clock
	covers        []Coverage // for each day of the run
	terms         []FeeTerm
	scope         Scope
	until         int64 // when its earliest statement of an unfinished day was made, or zero
	implied       bool  // by a prepaid figure, if at all
}

// openAccounts makes an account of every name in the statements, the books and the carry.
func (r *run) openAccounts() error {
	channels := map[string]*Feed{}
	for _, f := range r.feeds {
		if !f.described {
			return errors.New("a feed was never described")
		}
		s := f.statement
		r.Engine.accounts.number(s.Account)
		if other := channels[s.Account]; other != nil && s.Channel != "" && other.statement.Channel != s.Channel {
			return fmt.Errorf("the account %s has statements of two channels, %s (%s) and %s (%s); give each its own account",
				s.Account, other.statement.Name, other.statement.Channel, s.Name, s.Channel)
		}
		if s.Channel != "" && (channels[s.Account] == nil || !f.declared) {
			channels[s.Account] = f
		}
	}
	wallet := len(r.Engine.accounts.values) // it is listed only if something names it
	r.Engine.accounts.number(ChannelWallet)
	for number, name := range r.Engine.accounts.values {
		a := &account{number: number, name: name, channel: name, clock: r.clock, covers: make([]Coverage, r.dayCount())}
		if a.traits = TraitsOf(name); channels[name] != nil {
			a.channel, a.traits = channels[name].statement.Channel, channels[name].statement.traits()
		}
		if a.traits.Zone != nil {
			a.clock = newClock(a.traits.Zone, r.first, r.last)
		}
		a.implied = number == wallet
		a.terms = r.options.termsOf(name)
		var own bool
		if a.scope, own = r.options.AccountScopes[name]; !own {
			a.scope = r.options.Scope
		}
		r.accounts = append(r.accounts, a)
	}
	for _, f := range r.feeds {
		if f.account = r.accountNamed(f.statement.Account); !f.statement.Until.IsZero() {
			f.account.until = min(cmp.Or(f.account.until, f.statement.Until.Unix()), f.statement.Until.Unix())
		}
	}
	return nil
}

func (r *run) accountNamed(name string) *account { return r.accounts[r.Engine.accounts.numbers[name]] }

// coverDays works out the days of each statement, and refuses one that is of other days.
func (r *run) coverDays() error {
	var errs []error
	var undated []*Feed
	for i, f := range r.feeds {
		f.sortIntoDays()
		if f.from, f.to = r.daysOf(f); f.from == 0 {
			undated = append(undated, f)
			continue
		}
		if f.to < r.first || f.from > r.last {
			errs = append(errs, fmt.Errorf("%s is a statement of %s, with no line on %s; give the right day's statement, or declare a day with no trades",
				f.statement.Name, span(f.from, f.to), span(r.first, r.last)))
			continue
		}
		if r.cover(f); f.statement.Covers&CoversFunds != 0 {
			errs = append(errs, r.refuseRepeatedFunds(f, r.feeds[:i]))
		}
	}
	for _, f := range undated {
		r.coverEmptyDays(f, undated)
	}
	return errors.Join(errs...)
}

// refuseRepeatedFunds stops a balance's movements from counting twice.
func (r *run) refuseRepeatedFunds(f *Feed, earlier []*Feed) error {
	for _, other := range earlier {
		ours, theirs := &f.statement, &other.statement
		from, to := max(f.from, other.from, r.first), min(f.to, other.to, r.last)
		switch {
		case other.account != f.account || theirs.Covers&CoversFunds == 0 || other.from == 0 || from > to:
		case ours.Partial && theirs.Partial, (ours.Partial || theirs.Partial) && ours.Covers != theirs.Covers:
		case f.account.traits.Settles != SettlesInOneFile:
			return fmt.Errorf("%s: the fund flow of %s on %s is given twice; give it once, or name each file's account", ours.Name, f.account.name, from)
		case f.times.first <= other.times.last && other.times.first <= f.times.last:
			return fmt.Errorf("%s and %s both hold the rows of %s on %s; give one kind of report, in periods that do not overlap", ours.Name, theirs.Name, f.account.name, from)
		}
	}
	return nil
}

func (r *run) cover(f *Feed) {
	for day := max(f.from, r.first); day <= min(f.to, r.last); day++ {
		f.account.covers[day-r.first] |= f.coverage()
	}
	var outside int64
	for day, rows := range f.days {
		if f.from != f.to && !r.includes(day) {
			outside += rows.all
		}
	}
	if outside > 0 {
		r.result.Warnings = append(r.result.Warnings, Warning{Code: WarnRowsOutsideDays, Account: f.account.name, File: f.statement.Name, Count: outside})
	}
}

// coverEmptyDays lets a statement with no rows and no date stand for the days that have no other.
// In a range, where such a file could hide a missing one, there must be one for each such day, or no other at all.
func (r *run) coverEmptyDays(f *Feed, undated []*Feed) {
	covers, alike, bare := f.coverage(), 0, 0
	for _, other := range undated {
		if other.account == f.account && other.coverage() == covers {
			alike++
		}
	}
	for _, day := range f.account.covers {
		if day&covers != covers {
			bare++
		}
	}
	if f.declared || alike >= bare || bare == r.dayCount() {
		for i := range f.account.covers {
			f.account.covers[i] |= covers
		}
	}
}

func (f *Feed) coverage() Coverage {
	if f.statement.Covers&CoversBank != 0 {
		return f.statement.Covers | CoversPayments
	}
	return f.statement.Covers
}

// daysOf gives the days that a statement states or, failing that, that its rows show; zero if it has neither.
// A trade statement whose lines stray from its one day is still that day's.
func (r *run) daysOf(f *Feed) (from, to Day) {
	if s := f.statement; s.From != 0 {
		return s.From, max(s.From, s.To)
	}
	days := slices.Sorted(maps.Keys(f.days))
	if len(days) == 0 {
		return 0, 0
	}
	inner := slices.DeleteFunc(slices.Clone(days), func(d Day) bool { return f.days[d].parts&dayMiddle == 0 })
	hasSibling := slices.ContainsFunc(r.feeds, func(other *Feed) bool {
		return other != f && !other.declared && other.account == f.account && other.statement.Covers&f.statement.Covers != 0
	})
	switch oneDay := r.first == r.last; {
	case f.statement.Covers&CoversTrades == 0, f.account.traits.Settles == SettlesInOneFile:
	case oneDay && f.days[r.first].all > 0 && !f.reachesBeyond(r.first):
		return r.first, r.first
	case len(inner) == 1 && (oneDay || hasSibling) && !f.reachesBeyond(inner[0]):
		return inner[0], inner[0]
	}
	return days[0], days[len(days)-1]
}

// reachesBeyond reports whether a row is further than the grace from the day.
// An earlier refund does not count in a bill that holds payments too, where it may bear its payment's time.
func (f *Feed) reachesBeyond(day Day) bool {
	for d, rows := range f.days {
		parts := rows.parts
		if d < day && f.statement.Covers&CoversPayments != 0 {
			parts = rows.payments
		}
		switch d {
		case day:
			continue
		case day - 1:
			parts &^= dayEnd
		case day + 1:
			parts &^= dayStart
		}
		if parts != 0 {
			return true
		}
	}
	return false
}

// dayOf gives the day on which one of the statement's rows is due.
func (f *Feed) dayOf(unix int64) Day {
	if f.from == f.to {
		return f.from
	}
	return min(max(f.account.clock.dayOf(unix), f.from), f.to)
}

func span(from, to Day) string {
	if from == to {
		return from.String()
	}
	return from.String() + " to " + to.String()
}

func (r *run) sortFeeds() {
	slices.SortStableFunc(r.feeds, func(a, b *Feed) int { return cmp.Compare(a.statement.Name, b.statement.Name) })
	for rank, f := range r.feeds {
		f.rank = rank
	}
}
