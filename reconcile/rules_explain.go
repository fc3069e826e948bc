package reconcile

import (
	"cmp"
	"math/bits"
	"slices"
)

// The rules for a payment that is no tender's own, and that refunds return in full.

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
	if refund.refundStatus() != RefundPending {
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
func (j *judge) explain(lines []*entry, cancelled bool) []explanation {
	refunds := j.Refunds
	named := map[string]refundSum{}
	var unnamed []*entry
	for i := range refunds {
		switch refund := &refunds[i]; {
		case refund.refundStatus() == RefundFailed, j.isOwnLine(refund.TransactionID):
		case refund.TransactionID != "":
			named[refund.TransactionID] = named[refund.TransactionID].plus(refund)
		case cancelled:
			unnamed = append(unnamed, refund)
		}
	}
	sums, returns := make([]refundSum, len(lines)), make([]explanation, len(lines))
	for i, line := range lines {
		sums[i] = named[line.TransactionID]
		if returns[i] = sums[i].explains(line); j.figures && min(line.Repaid, j.Refunded) >= max(line.Amount, 1) {
			returns[i] = returned
		}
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

// isRefunded reports whether the books' refunds that name the line's transaction, or the statement's, return all of it.
func (j *judge) isRefunded(line *entry) bool {
	var sum refundSum
	for i := range j.Refunds {
		if refund := &j.Refunds[i]; refund.TransactionID != "" && refund.TransactionID == line.TransactionID && refund.refundStatus() != RefundFailed {
			sum = sum.plus(refund)
		}
	}
	return sum.explains(line) != notReturned || line.isRepaid()
}

// isKnownAsSecond reports whether the books have another transaction for the tender, and are sure of it or have tried to refund the line's.
func (j *judge) isKnownAsSecond(tender, line *entry) bool {
	return tender.TransactionID != "" && line.TransactionID != "" && (j.options.Books.ExactPayments ||
		slices.ContainsFunc(j.Refunds, func(refund entry) bool { return refund.TransactionID == line.TransactionID }))
}

func (j *judge) isOwnLine(transactionID string) bool {
	return slices.ContainsFunc(j.linesOf(LinePayment), func(line entry) bool { return line.Own && line.TransactionID == transactionID })
}
