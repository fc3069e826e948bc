package reconcile

import (
	"cmp"
	"slices"
)

// The rules for one order on one day. They read nothing but the day and the story, and write nothing but the story and the verdict.
// docs/rules.md says the same in words, in the same order.

const (
	stuckAfterDays = 7
	// memoryDays is how long the carry keeps what is settled and may yet matter: credits, refund lines and decided findings.
	memoryDays = 90
)

// judge applies the rules.
type judge struct {
	*today
	*story
	verdict

	own       []*entry // scratch
	handPairs []handPair
	money     moneyBook
}

// verdict is what the rules decide.
type verdict struct {
	raised  []Finding // every finding that holds today, reported before or not
	waiting []Waiting
	steps   []posting
	matched Counts
	unsure  []*entry // carried for an account that is not checked

	reported, cleared, putAside []Finding // how raised differs from what was open
	changes                     differences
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

// carries reports whether the next day needs the story. A bank may reverse its credit, and refunds must follow a line that a person paired.
func (j *judge) carries() bool {
	for i := range j.Lines {
		if line := &j.Lines[i]; (line.Credit != "" || line.Paired) && j.day < line.Day+memoryDays {
			return true
		}
	}
	return len(j.waiting) > 0 || slices.ContainsFunc(j.Open, func(f Finding) bool { return j.inBooks || !j.isRetired(&f) })
}

// sift leaves the payment lines and the refund lines that count.
func (j *judge) sift() {
	if len(j.Lines) == 0 || len(j.Lines) == 1 && j.Lines[0].lineKind() == LinePayment {
		return
	}
	slices.SortFunc(j.Lines, compareLines)
	revocations := j.findRevoked()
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
		case kind == LineRevoked:
			j.alone(&line, ClassRevoked)
		case kind == LinePayment && revocations[paymentOf(&line)]:
			if j.alone(&line, ClassRevoked); line.Own {
				j.unpay(&line)
			}
		default:
			kept = append(kept, line)
		}
	}
	j.Lines = kept
}

// payment tells one payment line from the order's others.
type payment struct{ account, transactionID, credit string }

func paymentOf(line *entry) payment {
	if line.Credit != "" {
		return payment{account: line.Account, credit: line.Credit}
	}
	return payment{account: line.Account, transactionID: line.TransactionID}
}

// findRevoked gives the payments that revocations cancel. A bank's may be of a credit from before the first day that was run.
func (j *judge) findRevoked() (revoked map[payment]bool) {
	for _, revocation := range j.linesOf(LineRevoked) {
		cancelled := paymentOf(&revocation)
		if payments := j.linesOf(LinePayment); revocation.Credit == unknownCredit {
			if i := slices.IndexFunc(payments, func(l entry) bool {
				return l.account == revocation.account && l.Amount == revocation.Amount && l.Credit == ""
			}); i >= 0 {
				cancelled = paymentOf(&payments[i])
			} else {
				j.unpay(&revocation)
			}
		}
		if revoked == nil {
			revoked = map[payment]bool{}
		}
		revoked[cancelled] = true
	}
	return revoked
}

// unpay makes the tender that a revoked line paid due again, and brings it back into the bridge.
func (j *judge) unpay(line *entry) {
	if j.Order == nil || !isPaid(j.Order.orderStatus()) {
		return
	}
	tender := j.Order
	for i := range j.Others {
		if j.isMeantFor(&j.Others[i], line) {
			tender = &j.Others[i]
		}
	}
	if tender.Lacking = true; tender.Day < j.day && !tender.Reported {
		tender.waited = cmp.Or(tender.waited, j.day)
	}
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
	case j.mayBeOnLateBill(e):
		e.Lacking = true
		j.wait(e, WaitNotChecked)
	default:
		e.Lacking = true
		j.raiseAlone(kind, e)
	}
}

// mayBeOnLateBill reports whether the entry's line could be on the bill of the day before, which the service is still asking for.
// A channel bills a refund when it takes it, which may be long before the refund ends.
func (j *judge) mayBeOnLateBill(e *entry) bool {
	carry := j.options.Carry
	return j.options.Books.ExactPayments && carry != nil && !e.Reported && j.day < e.Day+stuckAfterDays &&
		(!e.isPayment() || e.Time < e.account.clock.start(e.Day)+j.grace) &&
		slices.ContainsFunc(carry.NotChecked, func(n NotChecked) bool { return n.Account == e.Account && n.Day == e.Day-1 })
}

// compare settles a pair on the books' day. The kind is empty if they agree.
func (j *judge) compare(booked *entry, kind Kind, lines ...*entry) {
	booked.Lacking, booked.taken = false, true
	checked := true
	for _, line := range lines {
		line.taken, checked = true, checked && j.checked(line)
	}
	switch {
	case booked.Day > j.day:
		for _, line := range lines {
			j.wait(line, WaitBookedLater)
		}
	case !checked:
		j.alone(booked, ClassWaitingOut)
		for _, line := range lines {
			if j.checked(line) {
				j.wait(line, WaitNotChecked)
			} else {
				j.hold(line)
			}
		}
	default:
		j.pair(booked, kind, lines...)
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
