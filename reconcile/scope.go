package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Includes reports whether an order is reconciled under the scope.
func (s Scope) Includes(orderID string) bool { return !s.excludes(orderID) }

// excludes reports whether the scope sets the order aside.
func (s *Scope) excludes(orderID string) bool {
	return startsWithAny(orderID, s.IgnorePrefixes) || len(s.OnlyPrefixes) > 0 && !startsWithAny(orderID, s.OnlyPrefixes)
}

func startsWithAny(orderID string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(orderID, prefix) })
}

// setAside takes out what is out of scope, on every side.
func (j *judge) setAside() {
	orderOut := j.Order == nil && j.options.Scope.excludes(j.id) || j.Order != nil && j.Order.account.scope.excludes(j.id)
	outside := func(e entry) bool {
		out := e.account.scope.excludes(j.id) || orderOut && e.table == tableOrders
		if out {
			j.alone(&e, ClassOutOfScope)
		}
		return out
	}
	if j.Order != nil {
		outside(*j.Order)
	}
	if orderOut {
		j.Order, j.inBooks, j.stock = nil, false, nil
	}
	j.Others, j.Refunds, j.Lines = slices.DeleteFunc(j.Others, outside), slices.DeleteFunc(j.Refunds, outside), slices.DeleteFunc(j.Lines, outside)
	j.Open = slices.DeleteFunc(j.Open, func(f Finding) bool {
		out := j.scopeOf(f.Account).excludes(j.id)
		if out {
			f.Age = int(j.day - f.Day)
			j.putAside = append(j.putAside, f)
		}
		return out
	})
}

// scopeCounts show whether an account's prefixes keep anything.
type scopeCounts struct{ lines, kept, paidOrders int64 }

func (c *scopeCounts) add(other scopeCounts) {
	*c = scopeCounts{c.lines + other.lines, c.kept + other.kept, c.paidOrders + other.paidOrders}
}

func (w *worker) countScope(paid bool) {
	for i := range w.rows.lines {
		a := w.rows.lines[i].account
		counts := &w.scope[a.number]
		counts.lines++
		counts.kept += int64(bit(startsWithAny(w.story.id, a.scope.OnlyPrefixes)))
	}
	if paid && w.includes(w.rows.orders[0].Day) {
		counts := &w.scope[w.rows.orders[0].account.number]
		counts.paidOrders++
		counts.kept += int64(bit(startsWithAny(w.story.id, w.rows.orders[0].account.scope.OnlyPrefixes))) // its line is missing, not mistyped
	}
}

// checkPrefixes refuses prefixes that keep nothing of an account that has traded: they are a typing mistake.
func (r *run) checkPrefixes() error {
	var errs []error
	for _, a := range slices.SortedFunc(slices.Values(r.accounts), func(a, b *account) int { return strings.Compare(a.name, b.name) }) {
		sum := r.totals.scope[a.number]
		if len(a.scope.OnlyPrefixes) > 0 && r.options.Part == PartAll && sum.lines > 0 && sum.kept == 0 && sum.paidOrders > 0 {
			errs = append(errs, fmt.Errorf("no line of %s has an order id that starts with %s, though the books have %d paid orders on it; check --only-prefix",
				a.name, strings.Join(a.scope.OnlyPrefixes, " or "), sum.paidOrders))
		}
	}
	return errors.Join(errs...)
}

func (r *run) listPrefixes() {
	scopes := map[string]Scope{"": r.options.Scope}
	maps.Copy(scopes, r.options.AccountScopes)
	for account, s := range scopes {
		if len(s.OnlyPrefixes)+len(s.IgnorePrefixes) > 0 {
			r.result.Prefixes = append(r.result.Prefixes, Prefixes{account, s.OnlyPrefixes, s.IgnorePrefixes})
		}
	}
}
