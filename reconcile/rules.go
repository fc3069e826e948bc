package reconcile

import (
	"slices"
)

// The rules for one order on one day. They read nothing but the day and the story, and write nothing but the story and the verdict.
// docs/rules.md says the same in words, in the same order.

const (
	stuckAfterDays = 7
	openForDays    = 30
)

// judge applies the rules.
type judge struct {
	*today
	*story
	verdict
}

// verdict is what the rules decide.
type verdict struct {
	raised  []Finding // every finding that holds today, reported before or not
	waiting []Waiting
	steps   []posting
	matched Counts
	unsure  []*entry // carried for an account that is not checked

	reported, cleared, dropped []Finding // how raised differs from what was open
}

func (j *judge) judgeOrder() {
	if j.scoped {
		j.setAside()
	}
	j.sift()
	j.judgePayments()
	j.judgeRefunds()
	j.judgeStock()
	if len(j.raised) > 0 || len(j.Open) > 0 {
		j.Open = j.review(j.day, j.Open, j.staysOpen)
	}
}

// carries reports whether the next day needs the story.
func (j *judge) carries() bool {
	return len(j.waiting) > 0 || slices.ContainsFunc(j.Open, func(f openFinding) bool { return !f.Dropped })
}

// setAside takes out what is out of scope, on every side.
func (j *judge) setAside() {
	outside := func(e entry) bool {
		out := e.account.scope.excludes(j.id)
		if out {
			j.alone(&e, ClassOutOfScope)
		}
		return out
	}
	if j.Order == nil && j.options.Scope.excludes(j.id) || j.Order != nil && outside(*j.Order) {
		j.Order, j.inBooks, j.stock = nil, false, nil
	}
	j.Refunds = slices.DeleteFunc(j.Refunds, outside)
	j.Lines = slices.DeleteFunc(j.Lines, outside)
	j.Open = slices.DeleteFunc(j.Open, func(f openFinding) bool { return j.scopeOf(f.Account).excludes(j.id) })
}

// sift leaves the payment lines and the refund lines that count.
func (j *judge) sift() {
	if len(j.Lines) == 0 || len(j.Lines) == 1 && j.Lines[0].lineKind() == LinePayment {
		return
	}
	slices.SortFunc(j.Lines, compareLines)
	var revoked map[[2]string]bool
	for _, line := range j.linesOf(LineRevoked) {
		if revoked == nil {
			revoked = map[[2]string]bool{}
		}
		revoked[[2]string{line.Account, line.TransactionID}] = true
	}
	kept, first, copies := j.Lines[:0], entry{}, 0
	for _, line := range j.Lines {
		if line.lineKind() != LineFailedRefund && line.repeats(&first) {
			copies++
			j.raiseDuplicate(&first, &line, copies)
			continue
		}
		first, copies = line, 0
		switch kind := line.lineKind(); {
		case kind == LineFailedRefund:
			j.alone(&line, ClassFailed)
		case kind == LineRevoked, kind == LinePayment && revoked[[2]string{line.Account, line.TransactionID}]:
			j.alone(&line, ClassRevoked)
			if line.Own && j.Order != nil {
				j.Order.Lacking = true
			}
		default:
			kept = append(kept, line)
		}
	}
	j.Lines = kept
}

// isLate reports whether the entry is due today and stamped in the day's last minutes.
func (j *judge) isLate(e *entry) bool { return e.Day == j.day && j.nearEnd(e.account, e.Time) }

// isDue reports whether an order or refund in the books must have its line by today.
func (j *judge) isDue(e *entry) bool { return e.Day == j.day || e.Day < j.day && e.Lacking }

// lacksLine deals with a paid order or a succeeded refund that found no line.
func (j *judge) lacksLine(e *entry, kind Kind) {
	switch {
	case e.Day > j.day:
		// After 23:00 a UnionPay payment is the next day's, whose export need not hold it.
		if j.clock.dayOf(e.Time) <= j.day && j.checked(e) {
			e.Lacking = true
			j.wait(e, WaitCutOff)
		}
	case !j.isDue(e):
	case !j.checked(e):
		j.hold(e)
	case j.isLate(e):
		e.Lacking = true
		j.wait(e, WaitCutOff)
	default:
		e.Lacking = true
		j.raiseAlone(kind, e)
	}
}

// compare settles a pair on the books' day. The kind is empty if they agree.
func (j *judge) compare(booked, line *entry, kind Kind) {
	booked.Lacking, booked.taken, line.taken = false, true, true
	switch {
	case booked.Day > j.day:
		j.wait(line, WaitBookedLater)
	case !j.checked(line):
		j.alone(booked, ClassWaitingOut)
		j.hold(line)
	default:
		j.pair(booked, line, kind)
	}
}

// staysOpen reports whether a finding that the rules did not raise again is open still, because today cannot judge it.
func (j *judge) staysOpen(f *Finding) bool {
	switch leg := f.Kind.Leg(); {
	case f.Kind == DuplicateLine || f.Kind == FeeMismatch:
		return true
	case leg == LegStock:
		return !j.stockChecked() || !j.inBooks && !j.releasedSince(f)
	default:
		return !j.covered(j.accountNamed(f.Account), leg == LegPayments)
	}
}
