package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// Chain joins the results of runs that follow one another, oldest first, into one result for their whole span.
// What is open or waits is as the last run left it. Counts and stock totals add up each run's rows,
// so an order that was in several days' books counts in each.
func Chain(runs ...*Result) *Result {
	whole := &Result{Carry: &Carry{}}
	for i, run := range runs {
		part := *run
		if part.Carry = nil; i < len(runs)-1 {
			part.Open, part.Waiting, part.Unclaimed = nil, nil, nil
			part.Payouts = slices.DeleteFunc(slices.Clone(part.Payouts), func(p Payout) bool { return listsPayout(runs[i+1], p) })
		}
		if i > 0 {
			part.Warnings = slices.DeleteFunc(slices.Clone(part.Warnings), func(w Warning) bool { return w.Code == WarnEarlierDayNotChecked })
		}
		whole.From, whole.To = runs[0].From, run.To
		whole.add(&part)
	}
	if named := slices.DeleteFunc(slices.Clone(runs), func(r *Result) bool { return r.Run == "" }); len(named) > 0 {
		whole.Run = strings.Join(slices.Compact([]string{named[0].Run, named[len(named)-1].Run}), "~")
	}
	whole.Checks = fold(whole.Checks, compareChecks, func(c, later *Check) {
		c.Checked, c.InBooks = c.Checked && later.Checked, c.InBooks || later.InBooks
		c.Missing, c.Days = cmp.Or(later.Missing, c.Missing), slices.Concat(c.Days, later.Days)
		c.addDue(later.Due...)
	})
	whole.Settlements = fold(whole.Settlements, compareSettlements, (*Settlement).extend)
	whole.combine()
	whole.joinDecided()
	whole.sort()
	if whole.Carry = nil; len(runs) > 0 {
		whole.Carry = runs[len(runs)-1].Carry
	}
	return whole
}

// joinDecided lists each decided finding once, unless it has opened again, and no longer among the new ones.
func (r *Result) joinDecided() {
	open, decided := map[string]bool{}, map[string]bool{}
	for _, f := range r.Open {
		open[f.Key] = true
	}
	r.Decided = fold(slices.DeleteFunc(r.Decided, func(d Decided) bool { return open[d.Key] }),
		func(a, b Decided) int { return strings.Compare(a.Key, b.Key) }, func(d, later *Decided) { *d = *later })
	for _, d := range r.Decided {
		for _, name := range append([]string{d.Key}, d.With...) {
			decided[name] = !open[name]
		}
	}
	moved := moves{}
	defer moved.apply(r.Bridges)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if decided[f.Key] {
			moved.add(&f, Class(f.Kind), ClassCleared)
		}
		return decided[f.Key]
	})
}

func listsPayout(r *Result, p Payout) bool {
	return slices.ContainsFunc(r.Payouts, func(q Payout) bool {
		return q.Account == p.Account && q.Day == p.Day && q.Sent.Currency == p.Sent.Currency && q.Sent.Source == p.Sent.Source
	})
}

func compareChecks(a, b Check) int {
	return cmp.Or(compareLegs(a.Leg, b.Leg), strings.Compare(a.Account, b.Account))
}

func compareSettlements(a, b Settlement) int {
	return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Currency, b.Currency))
}

// extend adds the days that follow.
func (s *Settlement) extend(later *Settlement) {
	s.Payments, s.Refunds, s.Fees, s.Net = s.Payments+later.Payments, s.Refunds+later.Refunds, s.Fees+later.Fees, s.Net+later.Net
	s.Trades, s.Other, s.PaidOut = s.Trades+later.Trades, s.Other+later.Other, s.PaidOut+later.PaidOut
	s.Arrived, s.InTransit, s.Overdue = s.Arrived+later.Arrived, later.InTransit, later.Overdue
	if later.HasFunds {
		if !s.HasFunds {
			s.HasFunds, s.Opening, s.Closing = true, later.Opening, later.Opening
		}
		s.Breaks += later.Opening - s.Closing + later.Breaks
		s.Closing = later.Closing
	}
}
