package reconcile

func (j *judge) judgeRefunds() {
	if j.figures && len(j.Refunds) == 0 {
		j.judgeFigure()
		return
	}
	lines := j.linesOf(LineRefund)
	unfailed := false
	for i := range j.Refunds {
		refund := &j.Refunds[i]
		switch refund.refundStatus() {
		case RefundFailed:
			refund.progress = progress{}
			if line := lineOf(refund, lines); line != nil && RefundStatus(refund.Code) == RefundReversed {
				line.taken = true
				j.alone(line, ClassFailed)
			}
			continue
		case RefundRepaid:
			refund.progress = progress{}
		case RefundPending:
			j.judgePending(refund, j.lineFor(refund, lines))
		case RefundSucceeded:
			j.judgeSucceeded(refund, j.lineFor(refund, lines))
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
	case order.orderStatus() != OrderRefunded:
	case j.options.Books.AllRefunds || len(j.Refunds) > 0:
		j.raiseUnrefunded(j.amount())
	case len(lines) == 0 && j.PaidBack.Last == 0: // the table may be of the period alone
		j.expectLines(j.amount())
	}
}

// lineFor gives the refund's line: by its number or, if neither has another candidate, by its amount.
func (j *judge) lineFor(refund *entry, lines []entry) (found *entry) {
	if found = lineOf(refund, lines); found != nil {
		return found
	}
	settled := refund.refundStatus() == RefundSucceeded && refund.Day < j.day && !refund.Lacking
	for i := range lines {
		line := &lines[i]
		if _, booked := findRefund(j.Refunds, line.RefundID); booked || line.taken || !j.couldRefund(refund, line) || settled && !line.Own {
			continue
		}
		if line.Own && !line.isLive() && (refund.Day >= j.day || refund.Lacking) { // an earlier refund has it
			continue
		}
		if found != nil {
			return nil
		}
		found = line
	}
	for i := 0; found != nil && i < len(j.Refunds); i++ {
		if other := &j.Refunds[i]; other != refund && j.couldRefund(other, found) && lineOf(other, lines) == nil && (other.Day == refund.Day || other.Day == j.day || other.Lacking) {
			return nil
		}
	}
	if found != nil {
		found.Own = true
	}
	return found
}

func (j *judge) couldRefund(refund, line *entry) bool {
	return refund.refundStatus() <= RefundSucceeded && refund.Amount == line.Amount && refund.Currency == line.Currency &&
		(refund.TransactionID == "" || line.TransactionID == "" || refund.TransactionID == line.TransactionID)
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
	case line.Currency == refund.Currency && j.options.Tolerance.allows(line.Amount-refund.Amount, line.Currency),
		line.Currency == refund.Currency && len(j.Others) > 0 && line.Amount < refund.Amount && refund.Amount-line.Amount <= j.prepaid():
		j.compare(refund, "", line)
	default:
		j.compare(refund, RefundAmountMismatch, line)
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
		if refund.TransactionID == "" || refund.TransactionID == ownTransaction || j.isOtherTender(refund.TransactionID) {
			amount := sum.Amount + refund.Amount
			sum = *refund
			sum.Amount = amount
			due = due || refund.Day == j.day || refund.waited != 0 || refund.PendingSince != 0 && refund.PendingSince < j.day
		}
	}
	if sum.Amount <= j.amount() {
		return
	}
	if cause := key("over-refund", j.id); due || j.isOpen(cause) {
		sum.RefundID, sum.account, sum.Account = "", order.account, order.Account
		j.raise(OverRefund, cause, order, &sum, sum.Amount-j.amount())
	}
}

// isOtherTender reports whether the transaction paid a further tender or instalment of the order.
func (j *judge) isOtherTender(transactionID string) bool {
	for i := range j.Others {
		if j.Others[i].TransactionID == transactionID {
			return true
		}
	}
	return len(j.linesOf(LinePayment)) > 1 && j.isOwnLine(transactionID)
}
