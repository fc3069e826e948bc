package reconcile

import (
	"cmp"
	"math/bits"
	"slices"
)

func (j *judge) judgePayments() {
	lines := j.linesOf(LinePayment)
	for i := range lines {
		j.checkFee(&lines[i])
	}
	order := j.Order
	paid := order != nil && isPaid(order.orderStatus())
	own := j.takeOwnLine(paid, lines)
	switch {
	case own != nil:
		j.compare(order, own, mismatch(order, own))
		if len(lines) == 1 {
			return
		}
	case paid:
		// A line that is held for the order's account is its own once that account is checked again.
		order.Lacking = order.Lacking || order.Day == j.day && slices.ContainsFunc(lines, func(l entry) bool { return !j.checked(&l) })
		j.lacksLine(order, PaymentMissing)
	case order != nil:
		order.progress = progress{}
	}
	if len(lines) > 0 {
		hasOwn := own != nil || paid && order.Day < j.day && !order.Lacking
		j.judgeOtherLines(lines, own, hasOwn)
	}
}

// takeOwnLine gives the line that the order took on an earlier day, or else the best that it may take.
func (j *judge) takeOwnLine(paid bool, lines []entry) (own *entry) {
	for i := range lines {
		line := &lines[i]
		line.Own = line.Own && paid && !j.yields(line, lines)
		if line.Own {
			return line
		}
		if paid && j.mayTake(j.Order, line) && (own == nil || prefer(j.Order, line, own)) {
			own = line
		}
	}
	if own != nil {
		own.Own = true
	}
	return own
}

// yields reports whether a line that the order took before its own day gives way to the one with its transaction id,
// which could not have come by then.
func (j *judge) yields(taken *entry, lines []entry) bool {
	id := j.Order.TransactionID
	return j.Order.Day >= j.day && id != "" && taken.TransactionID != id &&
		slices.ContainsFunc(lines, func(line entry) bool { return line.TransactionID == id })
}

func (j *judge) mayTake(order, line *entry) bool {
	switch {
	case order.TransactionID != "" && order.TransactionID == line.TransactionID:
		return true
	case !j.checked(order):
		return false
	case order.Day >= j.day || order.Lacking:
		return true
	default:
		return order.TransactionID == "" && abs(line.Time-order.Time) <= j.grace
	}
}

// prefer reports whether a is the better line for an order or refund: by transaction id, account, amount, then the earlier.
func prefer(booked, a, b *entry) bool {
	likeness := func(line *entry) uint8 {
		return bit(booked.TransactionID != "" && line.TransactionID == booked.TransactionID)<<2 |
			bit(line.account == booked.account)<<1 | bit(line.Amount == booked.Amount)
	}
	return cmp.Or(cmp.Compare(likeness(b), likeness(a)), compareAges(a, b)) < 0
}

func mismatch(order, line *entry) Kind {
	switch {
	case order.Currency != line.Currency:
		return CurrencyMismatch
	case order.Amount != line.Amount:
		return AmountMismatch
	case order.account != line.account,
		order.TransactionID != line.TransactionID && order.TransactionID != "" && line.TransactionID != "":
		return ReferenceMismatch
	}
	return ""
}

// judgeOtherLines deals with the payment lines that are not the order's own, earliest first.
func (j *judge) judgeOtherLines(lines []entry, own *entry, hasOwn bool) {
	var others []*entry
	for i := range lines {
		if &lines[i] != own {
			others = append(others, &lines[i])
		}
	}
	slices.SortFunc(others, compareAges)
	var status OrderStatus
	if j.Order != nil {
		status = j.Order.orderStatus()
	}
	returns := explain(others, own, j.Refunds, status == OrderCancelled)
	kind := unexplainedKind(status)
	for i, line := range others {
		switch {
		case !j.checked(line):
			j.hold(line)
		case returns[i] == returned:
			j.alone(line, ClassExplained)
		case returns[i] == returnPending:
			j.wait(line, WaitPendingRefund)
		case j.isLate(line) && status != OrderCancelled && !hasOwn:
			j.wait(line, WaitCutOff)
		default:
			j.raiseAlone(kind, line)
			if kind == CallbackLost {
				kind = DuplicatePayment
			}
		}
	}
}

func unexplainedKind(status OrderStatus) Kind {
	switch status {
	case OrderInit:
		return CallbackLost
	case OrderCancelled:
		return PaidAfterCancel
	case OrderPaid, OrderRefunded:
		return DuplicatePayment
	}
	return OrderMissing
}

// explanation says whether refunds return a line in full.
type explanation uint8

const (
	notReturned explanation = iota
	returnPending
	returned
)

// refundSum adds up unfailed refunds.
type refundSum struct{ all, succeeded int64 }

func (s refundSum) plus(refund *entry) refundSum {
	s.all += refund.Amount
	if refund.refundStatus() == RefundSucceeded {
		s.succeeded += refund.Amount
	}
	return s
}

func (s refundSum) explains(line *entry) explanation {
	switch need := max(line.Amount, 1); {
	case s.succeeded >= need:
		return returned
	case s.all >= need:
		return returnPending
	}
	return notReturned
}

// explain shares out the unfailed refunds among the lines. Those that name no transaction serve only on a cancelled order.
func explain(lines []*entry, own *entry, refunds []entry, cancelled bool) []explanation {
	named := map[string]refundSum{}
	var unnamed []*entry
	for i := range refunds {
		switch refund := &refunds[i]; {
		case refund.refundStatus() == RefundFailed, own != nil && refund.TransactionID == own.TransactionID:
		case refund.TransactionID != "":
			named[refund.TransactionID] = named[refund.TransactionID].plus(refund)
		case cancelled:
			unnamed = append(unnamed, refund)
		}
	}
	sums, returns := make([]refundSum, len(lines)), make([]explanation, len(lines))
	for i, line := range lines {
		sums[i] = named[line.TransactionID]
		returns[i] = sums[i].explains(line)
		delete(named, line.TransactionID)
	}
	// Exact fits go first, so that a small line does not use up the refund of a large one.
	for _, exactly := range []bool{true, false} {
		for i, line := range lines {
			if returns[i] == notReturned && len(unnamed) > 0 {
				returns[i], unnamed = topUp(line, sums[i], unnamed, exactly)
			}
		}
	}
	return returns
}

// topUp looks for the refunds that return the rest of a line with the least to spare, and gives those that are left.
// It tries every choice among the first few, and takes any beyond them in order, as far as they are needed.
func topUp(line *entry, sum refundSum, refunds []*entry, exactly bool) (explanation, []*entry) {
	const searched = 10
	left := refunds
	for len(left) > searched {
		few := sum
		for _, refund := range left[len(left)-searched:] {
			few = few.plus(refund)
		}
		if few.explains(line) != notReturned {
			break
		}
		sum, left = sum.plus(left[0]), left[1:]
	}
	skipped := max(0, len(left)-searched)
	best, bestSum, bestChoice := notReturned, int64(0), uint(0)
	for choice := range uint(1) << (len(left) - skipped) {
		total := sum
		for rest := choice; rest != 0; rest &= rest - 1 {
			total = total.plus(left[skipped+bits.TrailingZeros(rest)])
		}
		how := total.explains(line)
		if how != notReturned && (!exactly || total.all == line.Amount) &&
			(best == notReturned || cmp.Or(cmp.Compare(total.all, bestSum), cmp.Compare(best, how)) < 0) {
			best, bestSum, bestChoice = how, total.all, choice
		}
	}
	if best == notReturned {
		return notReturned, refunds
	}
	unused := slices.Clone(left[:skipped])
	for i, refund := range left[skipped:] {
		if bestChoice&(1<<i) == 0 {
			unused = append(unused, refund)
		}
	}
	return best, unused
}

func (j *judge) checkFee(line *entry) {
	if !line.today || !line.account.hasRate || !j.checked(line) {
		return
	}
	// The exact fee is whole and a fraction. The base is split so that no product overflows.
	rate := int64(line.account.rate)
	small := line.feeBase % wholeRate * rate
	whole, fraction := line.feeBase/wholeRate*rate+small/wholeRate, small%wholeRate
	if over := line.fee - whole; over > 1 || over < -1 || over == -1 && fraction > 0 {
		j.raiseFee(line, whole+2*fraction/wholeRate)
	}
}
