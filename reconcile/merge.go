package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// Merge joins the results of the parts of one run into the result of the whole. See [Part].
// A part that was stored as JSON has no Carry, and its share of the carry is then the caller's to keep.
func Merge(parts ...*Result) *Result {
	whole := &Result{Carry: &Carry{Version: CarryVersion}}
	for _, part := range parts {
		whole.From, whole.To, whole.Carry.Day = part.From, part.To, part.To
		whole.add(part)
	}
	whole.combine()
	whole.sort()
	_ = whole.concludeAgain(func(Each[batch]) (*decider, error) { return nil, nil }) // if it fails, only the suggestions are lacking
	return whole
}

func (r *Result) add(part *Result) {
	r.Counts.add(part.Counts)
	r.Checks, r.Warnings = append(r.Checks, part.Checks...), append(r.Warnings, part.Warnings...)
	r.Findings, r.Open = append(r.Findings, part.Findings...), append(r.Open, part.Open...)
	r.Cleared, r.Dropped = append(r.Cleared, part.Cleared...), append(r.Dropped, part.Dropped...)
	r.Waiting, r.Stock = append(r.Waiting, part.Waiting...), append(r.Stock, part.Stock...)
	r.Settlements, r.Payouts = append(r.Settlements, part.Settlements...), append(r.Payouts, part.Payouts...)
	r.FundsSteps = append(r.FundsSteps, part.FundsSteps...)
	r.Days, r.BankDays, r.Differences = append(r.Days, part.Days...), append(r.BankDays, part.BankDays...), append(r.Differences, part.Differences...)
	r.Versions, r.Settings = union(r.Versions, part.Versions), union(r.Settings, part.Settings)
	r.Unassigned, r.Inputs = append(r.Unassigned, part.Unassigned...), append(r.Inputs, part.Inputs...)
	r.SetAside, r.Decided = append(r.SetAside, part.SetAside...), append(r.Decided, part.Decided...)
	r.Unclaimed, r.Reversals = append(r.Unclaimed, part.Unclaimed...), append(r.Reversals, part.Reversals...)
	r.Rates, r.Figures, r.Prefixes = append(r.Rates, part.Rates...), append(r.Figures, part.Figures...), append(r.Prefixes, part.Prefixes...)
	for _, b := range part.Bridges {
		b.Steps = slices.Clone(b.Steps)
		r.Bridges = append(r.Bridges, b)
	}
	if c := part.Carry; c != nil {
		r.Carry.Orders, r.Carry.NotChecked = append(r.Carry.Orders, c.Orders...), append(r.Carry.NotChecked, c.NotChecked...)
		if r.Carry.Since = max(r.Carry.Since, c.Since); c.Decisions != nil {
			r.Carry.Decisions = c.Decisions
		}
		if c.Settlement != nil {
			r.Carry.Settlement = c.Settlement
		}
	}
}

// fold sorts a list, and joins each element into the first that compares equal.
func fold[T any](list []T, compare func(a, b T) int, join func(first, other *T)) []T {
	slices.SortStableFunc(list, compare)
	folded := make([]T, 0, len(list))
	for i := range list {
		if last := len(folded) - 1; last >= 0 && compare(folded[last], list[i]) == 0 {
			join(&folded[last], &list[i])
		} else {
			folded = append(folded, list[i])
		}
	}
	return folded
}

// combine adds up the sums that several parts hold.
func (r *Result) combine() {
	r.Stock = fold(r.Stock, func(a, b SKUTotal) int { return strings.Compare(a.SKU, b.SKU) }, (*SKUTotal).add)
	r.Bridges = fold(r.Bridges,
		func(a, b Bridge) int {
			return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency), compareLegs(a.Leg, b.Leg))
		},
		func(b, other *Bridge) {
			b.Books.add(other.Books)
			b.Statement.add(other.Statement)
			for _, step := range other.Steps {
				b.add(step.Class, step.Total)
			}
		})
	for _, b := range r.Bridges {
		b.sortSteps()
	}
	r.Rates = fold(r.Rates,
		func(a, b RateSeen) int {
			return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Product, b.Product), strings.Compare(a.Rate, b.Rate), strings.Compare(a.Currency, b.Currency))
		},
		func(seen, other *RateSeen) {
			seen.Base.add(other.Base)
			seen.Fees += other.Fees
		})
	r.Figures = fold(r.Figures,
		func(a, b FigureRead) int {
			return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Header, b.Header), cmp.Compare(bit(a.PerLine), bit(b.PerLine)))
		},
		func(read, other *FigureRead) { read.Orders += other.Orders })
}

var legOrder = []Leg{LegPayments, LegRefunds, LegStock, LegSettlement, LegBank}

func compareLegs(a, b Leg) int { return slices.Index(legOrder, a) - slices.Index(legOrder, b) }

// sort puts every list in its fixed order, and leaves none nil.
func (r *Result) sort() {
	for i := range r.Findings {
		r.Findings[i].Age = int(r.To - r.Findings[i].Day)
	}
	for _, findings := range []*[]Finding{&r.Findings, &r.Cleared, &r.Dropped, &r.SetAside, &r.Open} {
		orderList(findings, findingOrder)
	}
	orderList(&r.Waiting, waitingOrder)
	r.Days, r.Differences = fold(r.Days, compareMoneyDays, (*MoneyDay).add), sortDifferences(r.Differences)
	sortList(&r.BankDays, compareBankDays)
	sortList(&r.Settlements, compareSettlements)
	sortList(&r.FundsSteps, compareFundsSteps)
	sortList(&r.Payouts, func(a, b Payout) int {
		return cmp.Or(strings.Compare(a.Account, b.Account), cmp.Compare(a.Day, b.Day), a.Sent.Time.Compare(b.Sent.Time),
			strings.Compare(a.Sent.Currency, b.Sent.Currency), a.Sent.Source.compare(b.Sent.Source))
	})
	orderList(&r.Decided, decidedOrder)
	orderList(&r.Unassigned, bankLineOrder)
	orderList(&r.Unclaimed, bankLineOrder)
	orderList(&r.Reversals, func(k disklist.Key, v *BankReversal) disklist.Key { return bankLineOrder(k, &v.Reversal) })
	r.Prefixes = fold(r.Prefixes, func(a, b Prefixes) int { return strings.Compare(a.Account, b.Account) }, func(p, later *Prefixes) { *p = *later })
	r.Inputs = append([]Input{}, r.Inputs...)
	r.Checks = fold(r.Checks, compareChecks, func(c, other *Check) {
		c.InBooks = c.InBooks || other.InBooks
		c.addDue(other.Due...)
	})
	r.sortWarnings()
	if r.Carry != nil {
		r.Carry.sort()
	}
}

func sortList[T any](list *[]T, compare func(a, b T) int) {
	if *list == nil {
		*list = []T{}
	}
	slices.SortFunc(*list, compare)
}

func orderList[T any](list *[]T, order disklist.Order[T]) {
	if *list == nil {
		*list = []T{}
	}
	order.Sort(*list)
}
