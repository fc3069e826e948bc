package reconcile

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// posting is one record's share in a step of a bridge.
type posting struct {
	account  *account
	currency string
	leg      Leg
	class    Class
	amount   int64
}

func (v *verdict) reset() {
	v.raised, v.waiting, v.steps, v.unsure = v.raised[:0], v.waiting[:0], v.steps[:0], v.unsure[:0]
	v.reported, v.cleared, v.dropped = v.reported[:0], v.cleared[:0], v.dropped[:0]
}

// key joins the parts of a finding's cause.
func key(what string, parts ...string) string {
	var b strings.Builder
	b.WriteString(what)
	for _, part := range parts {
		b.WriteString("/" + url.PathEscape(part))
	}
	return b.String()
}

// lineKey tells a line from its order's others: by its numbers or, where they may repeat, by its time and amount too.
func (j *judge) lineKey(what string, line *entry) string {
	parts := []string{j.id, line.Account, line.TransactionID}
	if line.RefundID != "" {
		parts = append(parts, line.RefundID)
	}
	if !line.repeats(line) {
		parts = append(parts, strconv.FormatInt(line.Time, 10), strconv.FormatInt(line.Amount, 10))
	}
	return key(what, parts...)
}

// post adds to a step what the entry's leaving or entering does to the way from the books to the statement.
func (j *judge) post(e *entry, class Class, amount int64) {
	if j.checked(e) {
		j.steps = append(j.steps, posting{e.account, e.Currency, e.leg(), class, amount})
	}
}

// weight is what the entry adds to the statement's lead over the books.
func (e *entry) weight() int64 {
	if e.table == tableLines {
		return e.Amount
	}
	return -e.Amount
}

// bringIn accounts for an entry that is in none of today's totals.
func (j *judge) bringIn(e *entry) {
	switch {
	case e.today:
	case e.Reported:
		j.post(e, ClassCleared, -e.weight())
	default:
		j.post(e, ClassWaitingIn, -e.weight())
	}
}

// isLive reports whether the entry is in a bridge today. One that was settled or reported on an earlier day is not.
func (e *entry) isLive() bool { return e.today || e.waited != 0 }

// alone ends an entry's day without a counterpart.
func (j *judge) alone(e *entry, class Class) {
	if e.isLive() {
		j.bringIn(e)
		j.post(e, class, e.weight())
	}
	e.Reported = false
}

// pair ends the day of two counterparts. The kind is empty if they agree.
func (j *judge) pair(booked, line *entry, kind Kind) {
	if booked.isLive() || line.isLive() || booked.Reported || line.Reported {
		j.bringIn(booked)
		j.bringIn(line)
		switch class := cmp.Or(Class(kind), ClassOtherAccount); {
		case booked.account != line.account || booked.Currency != line.Currency:
			j.post(booked, class, booked.weight())
			j.post(line, class, line.weight())
		case kind != "":
			j.post(line, class, line.Amount-booked.Amount)
		}
		switch {
		case kind != "":
		case line.isPayment():
			j.matched.MatchedPayments++
		default:
			j.matched.MatchedRefunds++
		}
	}
	booked.Reported, line.Reported = false, false
	if kind == "" {
		return
	}
	more := line.Amount - booked.Amount
	if booked.Currency != line.Currency {
		j.raise(kind, j.lineKey("pair", line), booked, line, line.Amount)
	} else if f := j.raise(kind, j.lineKey("pair", line), booked, line, abs(more)); line.isPayment() {
		f.Side = sideOf(more)
	} else {
		f.Side = sideOf(-more)
	}
}

// sideOf gives the side of a sum that is at the channel and not in the books.
func sideOf(surplus int64) Side {
	switch {
	case surplus > 0:
		return SideOver
	case surplus < 0:
		return SideShort
	}
	return SideNone
}

func (j *judge) wait(e *entry, reason Reason) {
	j.alone(e, ClassWaitingOut)
	e.WaitsSince = cmp.Or(e.waited, j.day)
	j.list(e, reason, e.WaitsSince)
}

// hold keeps what was waiting for an account that is not checked today.
func (j *judge) hold(e *entry) {
	if e.waited != 0 {
		j.wait(e, WaitNotChecked)
		j.unsure = append(j.unsure, e)
	}
}

func (j *judge) list(e *entry, reason Reason, since Day) {
	w := Waiting{
		Reason: reason, Leg: e.leg(), Since: since, Account: e.Account, Amount: e.Amount, Currency: e.Currency,
		OrderID: j.id, RefundID: e.RefundID, TransactionID: e.TransactionID,
	}
	cloneAll(&w.OrderID, &w.RefundID, &w.TransactionID)
	booked, line := j.sides(e)
	w.Books, w.Statement = j.evidence(booked), j.evidence(line)
	j.waiting = append(j.waiting, w)
}

// sides puts an entry on its side and, beside a line, what the books hold for it.
func (j *judge) sides(e *entry) (booked, line *entry) {
	if e.table != tableLines {
		return e, nil
	}
	if e.isPayment() {
		return j.Order, e
	}
	if i, found := findRefund(j.Refunds, e.RefundID); found {
		return &j.Refunds[i], e
	}
	return nil, e
}

func (r *run) evidence(e *entry) *Evidence {
	if e == nil {
		return nil
	}
	var status string
	switch e.table {
	case tableOrders:
		status = e.orderStatus().String()
	case tableRefunds:
		status = e.refundStatus().String()
	case tableFunds:
		status = MovementKind(e.Code).String()
	default:
		status = e.lineKind().String()
	}
	return &Evidence{
		Account: e.Account, TransactionID: strings.Clone(e.TransactionID), Status: status,
		Amount: e.Amount, Currency: e.Currency, Time: r.clock.time(e.Time), Source: e.Source,
	}
}

// raise notes a finding, which takes its account and numbers from the line if there is one.
func (j *judge) raise(kind Kind, cause string, booked, line *entry, amount int64) *Finding {
	f := Finding{Kind: kind, Key: cause, OrderID: j.id, Amount: amount, Side: kind.Side(), Books: j.evidence(booked), Statement: j.evidence(line)}
	if e := cmp.Or(line, booked); e != nil {
		f.Account, f.RefundID, f.TransactionID, f.Currency = e.Account, e.RefundID, e.TransactionID, e.Currency
	}
	cloneAll(&f.OrderID, &f.RefundID, &f.TransactionID)
	j.raised = append(j.raised, f)
	return &j.raised[len(j.raised)-1]
}

func (j *judge) raiseAlone(kind Kind, e *entry) {
	var cause string
	switch e.table {
	case tableOrders:
		cause = key("payment", j.id)
	case tableRefunds:
		cause = key("refund", j.id, e.RefundID)
	default:
		cause = j.lineKey("line", e)
	}
	booked, line := j.sides(e)
	j.raise(kind, cause, booked, line, e.Amount).NeedsCarry = j.lacksCarry(e.account, e.Time)
	j.alone(e, Class(kind))
	e.Reported = true
}

func (j *judge) raiseDuplicate(first, repeat *entry, copies int) {
	if j.checked(repeat) {
		cause := j.lineKey("duplicate", repeat) + key("", repeat.lineKind().String(), repeat.Day.String(), strconv.Itoa(copies))
		j.raise(DuplicateLine, cause, first, repeat, repeat.Amount)
		j.alone(repeat, Class(DuplicateLine))
	}
}

func (j *judge) raiseFee(line *entry, expected int64) {
	f := j.raise(FeeMismatch, j.lineKey("fee", line), nil, line, abs(line.fee-expected))
	f.Side, f.Statement.Amount = sideOf(expected-line.fee), line.fee
	f.Books = &Evidence{Account: line.Account, Amount: expected, Currency: line.Currency}
}

func (j *judge) raiseStock(kind Kind, h *holding) {
	var order *entry
	if j.inBooks {
		order = j.Order
	}
	f := j.raise(kind, key("stock", j.id, h.sku), order, nil, 0)
	f.SKU, f.Stock, f.Currency, f.TransactionID = strings.Clone(h.sku), new(h.quantities()), "", ""
	if h.firstFlow != (Source{}) {
		f.Statement = &Evidence{Source: h.firstFlow}
	}
}

func (j *judge) isOpen(cause string) bool {
	return slices.ContainsFunc(j.Open, func(f openFinding) bool { return f.Key == cause })
}

// review holds what was raised against what was open, and gives what is open now, by key.
func (v *verdict) review(day Day, open []openFinding, staysOpen func(*Finding) bool) []openFinding {
	before := make(map[string]openFinding, len(open))
	for _, old := range open {
		before[old.Key] = old
	}
	var now []openFinding
	seen := map[string]int{}
	for _, f := range v.raised {
		if seen[f.Key]++; seen[f.Key] > 1 { // bank credits can be alike in everything
			f.Key += "/" + strconv.Itoa(seen[f.Key])
		}
		old, known := before[f.Key]
		delete(before, f.Key)
		if known && old.Kind == f.Kind {
			f.Day, f.NeedsCarry = old.Day, old.NeedsCarry
			now = append(now, openFinding{f, old.Dropped})
			continue
		}
		f.Day = day
		now, v.reported = append(now, openFinding{Finding: f}), append(v.reported, f)
	}
	for _, old := range before {
		if staysOpen(&old.Finding) {
			now = append(now, old)
		} else if !old.Dropped {
			old.Age = int(day - old.Day)
			v.cleared = append(v.cleared, old.Finding)
		}
	}
	for i := range now {
		f := &now[i]
		if f.Age = int(day - f.Day); f.Age >= openForDays && !f.Dropped {
			f.Dropped, v.dropped = true, append(v.dropped, f.Finding)
		}
	}
	slices.SortFunc(now, func(a, b openFinding) int { return strings.Compare(a.Key, b.Key) })
	return now
}
