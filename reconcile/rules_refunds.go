package reconcile

func (j *judge) judgeRefunds() {
	lines := j.linesOf(LineRefund)
	unfailed := false
	for i := range j.Refunds {
		refund := &j.Refunds[i]
		switch refund.refundStatus() {
		case RefundFailed:
			refund.progress = progress{}
			continue
		case RefundPending:
			j.judgePending(refund, lineOf(refund, lines))
		case RefundSucceeded:
			j.judgeSucceeded(refund, lineOf(refund, lines))
		}
		unfailed = true
	}
	for i := range lines {
		switch line := &lines[i]; {
		case line.taken:
		case !j.checked(line):
			j.hold(line)
		case j.isLate(line):
			j.wait(line, WaitCutOff)
		default:
			j.raiseAlone(RefundUnknown, line)
		}
	}
	switch order := j.Order; {
	case order == nil || !j.covered(order.account, false):
	case unfailed:
		j.checkOverRefund(order)
	case order.orderStatus() == OrderRefunded:
		j.raise(RefundMissing, key("refunded", j.id), order, nil, order.Amount)
	}
}

// lineOf gives the best line with the refund's number, or nil.
func lineOf(refund *entry, lines []entry) (best *entry) {
	i, _ := findRefund(lines, refund.RefundID)
	for ; i < len(lines) && lines[i].RefundID == refund.RefundID; i++ {
		if best == nil || prefer(refund, &lines[i], best) {
			best = &lines[i]
		}
	}
	return best
}

func (j *judge) judgePending(refund, line *entry) {
	if refund.PendingSince == 0 {
		refund.PendingSince = j.day
	}
	refund.Lacking = true
	if line != nil {
		line.taken = true
		j.wait(line, WaitPendingRefund)
		j.waiting[len(j.waiting)-1].Books = j.evidence(refund)
	} else {
		j.list(refund, WaitPendingRefund, refund.PendingSince)
	}
	if j.day >= refund.PendingSince+stuckAfterDays && j.checked(refund) {
		j.raise(RefundStuck, key("stuck", j.id, refund.RefundID), refund, line, refund.Amount)
	}
}

func (j *judge) judgeSucceeded(refund, line *entry) {
	switch {
	case line == nil:
		j.lacksLine(refund, RefundMissing)
	case line.Amount != refund.Amount || line.Currency != refund.Currency:
		j.compare(refund, line, RefundAmountMismatch)
	default:
		j.compare(refund, line, "")
	}
	if refund.Day <= j.day {
		refund.PendingSince = 0
	}
}

// checkOverRefund adds up the refunds of the order's own payment.
func (j *judge) checkOverRefund(order *entry) {
	ownTransaction, hasOwn, lines := order.TransactionID, false, j.linesOf(LinePayment)
	for i := range lines {
		if lines[i].Own && ownTransaction == "" {
			ownTransaction = lines[i].TransactionID
		}
		hasOwn = hasOwn || lines[i].Own
	}
	// With no transaction id from the books or from today's lines, refunds that all name one transaction are of the only payment known.
	guess := ownTransaction == "" && !hasOwn && isPaid(order.orderStatus()) && len(lines) == 0
	sum, due := entry{}, false
	for i := range j.Refunds {
		refund := &j.Refunds[i]
		if refund.refundStatus() == RefundFailed {
			continue
		}
		if guess && refund.TransactionID != "" {
			if ownTransaction != "" && ownTransaction != refund.TransactionID {
				return
			}
			ownTransaction = refund.TransactionID
		}
		if refund.TransactionID == "" || refund.TransactionID == ownTransaction {
			amount := sum.Amount + refund.Amount
			sum = *refund
			sum.Amount = amount
			due = due || refund.Day == j.day || refund.waited != 0 || refund.PendingSince != 0 && refund.PendingSince < j.day
		}
	}
	if sum.Amount <= order.Amount {
		return
	}
	if cause := key("over-refund", j.id); due || j.isOpen(cause) {
		sum.RefundID, sum.account, sum.Account = "", order.account, order.Account
		j.raise(OverRefund, cause, order, &sum, sum.Amount-order.Amount)
	}
}
