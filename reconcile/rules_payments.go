package reconcile

import (
	"cmp"
	"slices"
)

func (j *judge) judgePayments() {
	lines := j.linesOf(LinePayment)
	for i := range lines {
		j.checkFee(&lines[i])
	}
	hasOwn := false
	if j.Order != nil && isPaid(j.Order.orderStatus()) {
		hasOwn = j.judgeTenders(lines)
	} else {
		for i := range j.tenders() {
			j.tender(i).progress = progress{}
		}
	}
	var others []*entry
	for i := range lines {
		if line := &lines[i]; !line.taken {
			line.Own, others = false, append(others, line)
		}
	}
	if others != nil {
		j.judgeOtherLines(others, hasOwn)
	}
}

// judgeTenders matches each tender on its own account, then gives those that found nothing the lines that are left.
// It reports whether every tender has its line, from today or an earlier day.
func (j *judge) judgeTenders(lines []entry) (allPaid bool) {
	if len(j.Others) > 0 {
		for i := range j.tenders() {
			tender := j.tender(i)
			j.matchTender(tender, lines, func(line *entry) bool { return j.isMeantFor(tender, line) })
		}
	}
	allPaid = true
	for i := range j.tenders() {
		tender := j.tender(i)
		if tender.taken || j.matchTender(tender, lines, func(*entry) bool { return i == 0 || j.checked(tender) }) {
			continue
		}
		// A line that is held for the tender's account is its own once that account is checked again.
		tender.Lacking = tender.Lacking || tender.Day == j.day && slices.ContainsFunc(lines, func(l entry) bool { return !j.checked(&l) })
		j.lacksLine(tender, PaymentMissing)
		allPaid = allPaid && (tender.Day < j.day && !tender.Lacking || i > 0 && !j.checked(tender))
	}
	return allPaid
}

// isMeantFor reports whether the line has the tender's transaction id, or else its account and no other tender's id.
func (j *judge) isMeantFor(tender, line *entry) bool {
	for i := range j.tenders() {
		if other := j.tender(i); other.TransactionID != "" && other.TransactionID == line.TransactionID {
			return other == tender
		}
	}
	return tender.account == line.account
}

// matchTender gives the tender the lines that it took on an earlier day or else the best that it may take, and compares them.
func (j *judge) matchTender(tender *entry, lines []entry, admits func(*entry) bool) bool {
	own, best := j.own[:0], (*entry)(nil)
	for i := range lines {
		line := &lines[i]
		if line.taken || !admits(line) {
			continue
		}
		if line.Own = line.Own && !j.yields(tender, line, lines); line.Own {
			own = append(own, line)
		} else if j.mayTake(tender, line) && (best == nil || prefer(tender, line, best)) {
			best = line
		}
	}
	if len(own) == 0 && best == nil {
		return false
	}
	if len(own) == 0 {
		own = append(own, best)
	}
	if len(lines) > 1 && sumOf(own) != tender.Amount {
		own = j.instalments(tender, own, lines, admits)
	}
	for _, line := range own {
		line.Own = true
	}
	j.own = own
	j.compare(tender, j.mismatch(tender, own), own...)
	return true
}

// instalments gives the lines that pay the tender between them, such as a deposit and a balance, or else those that it has.
// Parts that do not add up are all its own too, unless they could be one payment made twice.
func (j *judge) instalments(tender *entry, own []*entry, lines []entry, admits func(*entry) bool) []*entry {
	var parts []*entry
	for i := range lines {
		switch line := &lines[i]; {
		case line.taken || !admits(line) || line.Currency != tender.Currency || !j.checked(line):
		case line.Amount == tender.Amount && len(own) > 1:
			return append(own[:0], line)
		case line.Amount == tender.Amount:
			return own
		default:
			parts = append(parts, line)
		}
	}
	if sumOf(parts) != tender.Amount {
		parts = slices.DeleteFunc(parts, func(line *entry) bool { return !slices.Contains(own, line) && j.isRefunded(line) })
	}
	more := sumOf(parts) - tender.Amount
	if len(parts) < 2 || !slices.Contains(parts, own[0]) || more > 0 && !j.options.Tolerance.allows(more, tender.Currency) && !areParts(parts, tender) {
		return own
	}
	slices.SortFunc(parts, compareAges)
	return parts
}

// areParts reports whether each line is less than the tender, and they are not all alike.
func areParts(lines []*entry, tender *entry) bool {
	return !slices.ContainsFunc(lines, func(line *entry) bool { return line.Amount > tender.Amount }) &&
		slices.ContainsFunc(lines, func(line *entry) bool { return line.Amount != lines[0].Amount })
}

func sumOf(lines []*entry) (sum int64) {
	for _, line := range lines {
		sum += line.Amount
	}
	return sum
}

// yields reports whether a line that the tender took gives way to the one with its transaction id,
// which could not have come before the tender's own day.
func (j *judge) yields(tender, taken *entry, lines []entry) bool {
	id := tender.TransactionID
	return tender.Day >= j.day && id != "" && taken.TransactionID != id &&
		slices.ContainsFunc(lines, func(line entry) bool { return line.TransactionID == id })
}

func (j *judge) mayTake(tender, line *entry) bool {
	switch {
	case tender.TransactionID != "" && tender.TransactionID == line.TransactionID:
		return true
	case j.options.Books.ExactPayments && tender.Day > j.day && line.Credit == "": // its own line is still to come
		return false
	case tender.Day >= j.day && j.checked(tender), tender.Lacking:
		return j.checked(tender) || line.Paired
	case line.Credit != "" && tender.account.channel == ChannelBank && tender.Day >= j.since && tender.Day > j.day-memoryDays:
		return true // an earlier credit would still be carried
	case !j.checked(tender): // nothing shows another payment, so this may be the only one
		return tender.Day >= j.day && j.checked(line) && !j.isRefunded(line) && !j.isKnownAsSecond(tender, line)
	default:
		return tender.TransactionID == "" && abs(line.Time-tender.Time) <= j.grace
	}
}

// prefer reports whether a is the better line for a tender or refund: by a person's word, transaction id, account, amount, then the earlier.
func prefer(booked, a, b *entry) bool {
	likeness := func(line *entry) uint8 {
		return bit(line.Paired)<<3 | bit(booked.TransactionID != "" && line.TransactionID == booked.TransactionID)<<2 |
			bit(line.account == booked.account)<<1 | bit(line.Amount == booked.Amount)
	}
	return cmp.Or(cmp.Compare(likeness(b), likeness(a)), compareAges(a, b)) < 0
}

func (j *judge) mismatch(tender *entry, own []*entry) Kind {
	sameAccount, sameID := true, tender.TransactionID == ""
	for _, line := range own {
		// The books cannot know a bank's own id for a credit, and may not know which bank took it.
		byBank := line.Credit != "" && tender.account.channel == ChannelBank
		sameAccount = sameAccount && (line.account == tender.account || line.Paired || byBank)
		sameID = sameID || line.TransactionID == tender.TransactionID || line.TransactionID == "" || areOfTwoObjects(line.TransactionID, tender.TransactionID) || line.Paired || byBank
	}
	switch {
	case tender.Currency != own[0].Currency:
		return CurrencyMismatch
	case !j.options.Tolerance.allows(sumOf(own)-tender.Amount, tender.Currency):
		return AmountMismatch
	case !sameAccount || !sameID:
		return ReferenceMismatch
	}
	return ""
}

// judgeOtherLines deals with the payment lines that are no tender's own, earliest first.
func (j *judge) judgeOtherLines(lines []*entry, hasOwn bool) {
	slices.SortFunc(lines, compareAges)
	var status OrderStatus
	if j.Order != nil {
		status = j.Order.orderStatus()
	}
	var unexplained []*entry
	for i, how := range j.explain(lines, status == OrderCancelled) {
		switch line := lines[i]; {
		case !j.checked(line):
			j.hold(line)
		case how == returned:
			j.alone(line, ClassExplained)
		case how == returnPending:
			j.wait(line, WaitPendingRefund)
		case j.isLate(line) && status != OrderCancelled && !hasOwn:
			j.wait(line, WaitCutOff)
		case status == OrderInit:
			unexplained = append(unexplained, line)
		case status == OrderCancelled:
			j.raiseAlone(PaidAfterCancel, line)
		case status == 0:
			j.raiseAlone(OrderMissing, line)
		default:
			j.raiseAlone(DuplicatePayment, line)
		}
	}
	if unexplained != nil {
		j.judgeUnpaid(unexplained)
	}
}

// judgeUnpaid deals with the lines of an order that the books hold as unpaid. Only its whole amount is a lost callback.
func (j *judge) judgeUnpaid(lines []*entry) {
	order := j.Order
	pays := func(amount int64, currency string) bool {
		allows := j.options.Tolerance.allows
		// Some exports give an unpaid order no amount.
		return order.Amount == 0 || currency == order.Currency && (allows(amount-order.Amount, currency) || allows(amount-j.amount(), currency))
	}
	whole, sum := slices.IndexFunc(lines, func(line *entry) bool { return pays(line.Amount, line.Currency) }), sumOf(lines)
	for i, line := range lines {
		switch {
		case i == whole, whole < 0 && pays(sum, line.Currency):
			j.raiseAlone(CallbackLost, line)
		case whole >= 0:
			j.raiseAlone(DuplicatePayment, line)
		case line.Currency != order.Currency:
			j.raiseAlone(CurrencyMismatch, line).Side = SideOver
		case line.Credit != "" && sum < order.Amount && j.day < line.Day+memoryDays:
			j.wait(line, WaitPartPaid)
		default:
			j.raiseAlone(AmountMismatch, line).Side = SideOver
		}
	}
}
