package reconcile

import (
	"cmp"
	"slices"
)

// The rules for refunds that the books show with no date: a refunded figure, or a status with no row in the refunds table.

const (
	// refundLineDays is how long such a refund waits for its line. The export is later than the day, so the refund may be too.
	refundLineDays = 2
	// recentDays are the last of a range, in which an order may have been paid and its refund still be on no bill.
	recentDays = 3
)

// paidBack is what the carry keeps of an order's refund lines once nothing else of the order is needed.
type paidBack struct {
	Amount  int64 `json:"amount"`
	Last    Day   `json:"last"`
	Surplus int64 `json:"surplus,omitempty"` // the part that returned payments which were not the order's own
}

func (p *paidBack) add(line *entry) { p.Amount, p.Last = p.Amount+line.Amount, max(p.Last, line.Day) }

// shortfall follows a refund that the books show, and no line does.
type shortfall struct {
	Since    Day   `json:"since,omitzero"`
	Reported int64 `json:"reported,omitempty"`
}

// judgeFigure holds the order's refund lines against its refunded figure.
func (j *judge) judgeFigure() {
	left := j.Refunded - j.PaidBack.Amount
	lines := j.linesOf(LineRefund)
	excess := j.checkFigure(lines)
	if left == 0 && len(lines) == 0 {
		j.Short = shortfall{}
		return
	}
	for range lines {
		line := nextUnder(left, lines)
		line.taken = true
		switch {
		case !j.checked(line):
			if j.hold(line); line.Own {
				left -= line.Amount
			}
		case left > 0:
			j.pairWithFigure(line, min(left, line.Amount))
			left -= line.Amount
		case j.isLate(line):
			j.wait(line, WaitCutOff)
		default:
			line.Own = false
			j.raiseAlone(RefundUnknown, line)
		}
	}
	j.expectLines(left - excess)
}

// checkFigure reports a refunded figure of more than was paid, and gives the excess.
func (j *judge) checkFigure(lines []entry) (excess int64) {
	order, amount := j.Order, j.amount()
	if j.Refunded <= amount || amount == 0 || !isPaid(order.orderStatus()) || !j.covered(order.account, false) {
		return 0
	}
	excess = j.Refunded - amount - j.PaidBack.Surplus
	for _, line := range j.linesOf(LinePayment) {
		if !line.Own {
			excess -= line.Amount
		}
	}
	// A second payment that no run saw could explain the figure, but not a single refund of more than the order.
	cause, plain := key("over-refund", j.id), slices.ContainsFunc(lines, func(line entry) bool { return line.Amount > amount })
	if excess <= 0 || j.options.Tolerance.allows(excess, order.Currency) || !plain && !j.isOpen(cause) && !j.sawEveryLine() {
		return 0
	}
	j.raise(OverRefund, cause, order, new(j.undatedRefund(order.account, j.Refunded)), excess)
	return excess
}

// nextUnder gives the line to count next: one that was counted before, one of just the amount that is left, or the earliest.
func nextUnder(left int64, lines []entry) (best *entry) {
	claim := func(line *entry) uint8 { return bit(line.Own)<<1 | bit(line.Amount == left) }
	for i := range lines {
		if line := &lines[i]; !line.taken && (best == nil || cmp.Or(cmp.Compare(claim(best), claim(line)), compareAges(line, best)) < 0) {
			best = line
		}
	}
	return best
}

// pairWithFigure pairs a line with a share of the figure. The share enters the books' total on that day, having no date of its own.
func (j *judge) pairWithFigure(line *entry, share int64) {
	booked := j.undatedRefund(line.account, share)
	booked.RefundID, booked.Currency, line.Own = line.RefundID, line.Currency, true
	if line.isLive() || line.Reported {
		reported := min(j.Short.Reported, share)
		j.Short = shortfall{Reported: j.Short.Reported - reported}
		booked.today = true
		j.postSome(&booked, ClassCleared, reported)
		j.postSome(&booked, classBooks, share-reported)
	}
	var kind Kind
	if !j.options.Tolerance.allows(line.Amount-share, line.Currency) {
		kind = RefundUnknown
	}
	j.pair(&booked, kind, line)
}

func (j *judge) undatedRefund(a *account, amount int64) entry {
	refund := entry{table: tableRefunds, Code: uint8(RefundSucceeded), account: a, Account: a.name, Amount: amount}
	if j.Order != nil {
		refund.Currency, refund.Source = j.Order.Currency, j.Order.Source
	}
	return refund
}

// expectLines deals with what the books say was refunded beyond the order's lines. What was prepaid needs none.
func (j *judge) expectLines(beyond int64) {
	order := j.Order
	if order == nil || j.Refunded == 0 && order.orderStatus() != OrderRefunded {
		j.Short = shortfall{}
		return
	}
	missing := beyond - j.prepaid()
	if missing <= 0 || j.options.Tolerance.allows(missing, order.Currency) {
		j.Short = shortfall{}
		return
	}
	refund, open := j.undatedRefund(order.account, missing), j.isOpen(key("refunded", j.id))
	switch {
	case !open && !j.sawEveryLine():
		j.Short = shortfall{}
	case !j.checked(&refund):
		if j.unsure = append(j.unsure, &refund); j.Short.Since != 0 && !open {
			j.list(&refund, WaitNotChecked, j.Short.Since)
		}
	case !open && j.mayAwaitLine():
		j.Short.Since = cmp.Or(j.Short.Since, j.day)
		j.list(&refund, WaitRefundLine, j.Short.Since)
	default:
		j.raiseUnrefunded(missing)
	}
}

// raiseUnrefunded reports a refund that only the order's own row shows. Where it stands in for a refund's row,
// it enters the bridge: once, and again if it grows.
func (j *judge) raiseUnrefunded(missing int64) {
	refund := j.undatedRefund(j.Order.account, missing)
	j.raise(RefundMissing, key("refunded", j.id), j.Order, nil, missing)
	if !j.options.Books.AllRefunds && len(j.Refunds) == 0 {
		j.postSome(&refund, classBooks, missing-j.Short.Reported)
		if missing > j.Short.Reported {
			j.postSome(&refund, ClassCleared, j.Short.Reported)
			j.post(&refund, Class(RefundMissing), -missing)
		} else {
			j.postSome(&refund, ClassCleared, j.Short.Reported-missing)
		}
		j.Short.Reported = missing
	}
}

// sawEveryLine reports whether each of the order's accounts was checked on every day from its payment to yesterday.
func (j *judge) sawEveryLine() bool {
	paid := j.Order.Day
	if paid < j.since || paid > j.day || paid <= j.day-memoryDays {
		return false
	}
	for i := range j.tenders() {
		a := j.tender(i).account
		switch {
		case a.channel == ChannelWallet:
			continue
		case a.channel == ChannelBank: // its statement never shows refunds
			return false
		case j.options.Carry != nil && slices.ContainsFunc(j.options.Carry.NotChecked, func(n NotChecked) bool { return n.Account == a.name && n.Day >= paid }):
			return false
		}
		for day := max(paid, j.first); day < j.day; day++ {
			if !j.on(day).has(a, CoversRefunds) {
				return false
			}
		}
	}
	return true
}

func (j *judge) mayAwaitLine() bool {
	switch until := max(j.last, j.options.BooksUntil); {
	case j.first != until:
		return j.day < until || j.Order.Day > until-recentDays
	case j.options.Books.Refunds && j.refundsFrom == 0 && j.options.Carry == nil && j.options.NoCarryOut:
		return false // a table with no refund at all is taken at its word by a run that no other follows
	}
	return j.day < cmp.Or(j.Short.Since, j.day)+refundLineDays
}
