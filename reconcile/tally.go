package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// Tally sums a result's [Lists].
type Tally struct {
	Findings, Open        []FindingSum // by day, and then in the order of the kinds
	Unassigned, Unclaimed []BankSum

	Cleared, SetAside, Waiting int64
	Decided, DecidedNow        int64 // the latter in this run
	Suggested                  int64 // of those that are open
	NeedCarry                  int64 // of those that are new
}

// FindingSum is the total of some findings that are alike.
type FindingSum struct {
	FindingGroup
	Total
}

// FindingGroup is what they have in common.
type FindingGroup struct {
	Day      Day
	Kind     Kind
	Account  string
	Currency string
	Side     Side
}

// BankSum is the total of a bank account's rows of one day that go one way.
type BankSum struct {
	BankGroup
	Total
}

// BankGroup is what they have in common.
type BankGroup struct {
	Account, Currency string
	Day               Day
	IsCredit          bool
}

// Tally covers the whole lists, even if the result is abridged.
func (r *Result) Tally() Tally {
	if r.rest != nil {
		return r.rest.tally
	}
	tally, _ := r.Whole().tally(r.From) // lists in memory never fail
	return tally
}

// Count gives the number of findings in some sums.
func Count(sums []FindingSum) (count int64) {
	for i := range sums {
		count += sums[i].Count
	}
	return count
}

func (l Lists) tally(from Day) (t Tally, _ error) {
	err := cmp.Or(
		sumFindings(l.Findings, &t.Findings, func(f *Finding) { t.NeedCarry += int64(bit(f.NeedsCarry)) }),
		sumFindings(l.Open, &t.Open, func(f *Finding) { t.Suggested += int64(bit(f.Suggestion != nil)) }),
		sumBankLines(l.Unassigned, &t.Unassigned), sumBankLines(l.Unclaimed, &t.Unclaimed),
		l.Cleared.note(func(*Finding) { t.Cleared++ }), l.SetAside.note(func(*Finding) { t.SetAside++ }), l.Waiting.note(func(*Waiting) { t.Waiting++ }),
		l.Decided.note(func(d *Decided) { t.Decided, t.DecidedNow = t.Decided+1, t.DecidedNow+int64(bit(d.DecidedOn >= from)) }),
	)
	return t, err
}

func (each Each[T]) note(note func(*T)) error {
	return each(func(item *T) error {
		note(item)
		return nil
	})
}

func sumFindings(list Each[Finding], sums *[]FindingSum, note func(*Finding)) error {
	places := map[FindingGroup]int{}
	err := list.note(func(f *Finding) {
		group := FindingGroup{f.Day, f.Kind, f.Account, f.Currency, f.Side}
		if f.Stock != nil {
			group.Currency = ""
		}
		at, known := places[group]
		if !known {
			at, places[group], *sums = len(*sums), len(*sums), append(*sums, FindingSum{FindingGroup: group})
		}
		(*sums)[at].add(Total{1, f.Amount})
		note(f)
	})
	slices.SortStableFunc(*sums, func(a, b FindingSum) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), a.Kind.Rank()-b.Kind.Rank(), strings.Compare(a.Currency, b.Currency))
	})
	return err
}

func sumBankLines(list Each[BankLine], sums *[]BankSum) error {
	places := map[BankGroup]int{}
	return list.note(func(l *BankLine) {
		group := BankGroup{l.Account, l.Currency, l.Day, l.Amount > 0}
		at, known := places[group]
		if !known {
			at, places[group], *sums = len(*sums), len(*sums), append(*sums, BankSum{BankGroup: group})
		}
		(*sums)[at].add(Total{1, l.Amount})
	})
}
