package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sortWarnings also counts the findings that want a carry, and words each of the engine's own warnings.
func (r *Result) sortWarnings() {
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w Warning) bool { return w.Code == WarnNoCarry })
	if early := r.Tally().NeedCarry; early > 0 {
		r.Warnings = append(r.Warnings, Warning{Code: WarnNoCarry, Count: early})
	}
	r.Warnings = fold(r.Warnings, func(a, b Warning) int {
		return cmp.Or(strings.Compare(string(a.Code), string(b.Code)), strings.Compare(a.Account, b.Account), strings.Compare(a.File, b.File),
			cmp.Compare(bit(a.Incomplete), bit(b.Incomplete)), strings.Compare(a.ownText(), b.ownText()))
	}, func(w, other *Warning) {
		if w.Code == WarnReversalUnmatched || w.Code == WarnDecisionOutdated || w.Code == WarnFundsGap {
			w.Count += other.Count
		}
	})
	for i := range r.Warnings {
		r.Warnings[i].Text = cmp.Or(r.Warnings[i].wording(), r.Warnings[i].Text)
	}
}

// ownText gives the text of a warning that a reader worded. Two such warnings about one file may say different things.
func (w *Warning) ownText() string {
	if w.wording() != "" {
		return ""
	}
	return w.Text
}

func (w *Warning) wording() string {
	switch w.Code {
	case WarnNoCarry:
		return fmt.Sprintf("Findings in the day's first minutes: %d. The carry file of the day before may explain them.", w.Count)
	case WarnRowsOutsideDays:
		return fmt.Sprintf("%s has rows of other days, which were left out: %d.", w.File, w.Count)
	case WarnEarlierDayNotChecked:
		text := fmt.Sprintf("%s was not checked on %s", w.Account, w.Day)
		if w.Count > 1 {
			text += fmt.Sprintf(" (%d such days in all)", w.Count)
		}
		return text + ". Run that day again with its statement, then the days after it."
	case WarnFundsGap:
		return fmt.Sprintf("%s has no fund flow for %s, between days that have one (%d such days in all). Give it, and run the days again from there.", w.Account, w.Day, w.Count)
	case WarnLeftWaiting:
		return fmt.Sprintf("Records that wait for a later day: %d. No carry is kept, so nothing will check them.", w.Count)
	case WarnReversalUnmatched:
		return fmt.Sprintf("%s takes back money that no known credit brought: %d entries. Find what they undo: an order may now be unpaid.", w.File, w.Count)
	case WarnDecisionOutdated:
		return fmt.Sprintf("%s decides findings whose kind or amount has changed since, and which stay open: %d.", w.File, w.Count)
	}
	return ""
}
