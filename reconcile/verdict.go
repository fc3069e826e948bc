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
	v.reported, v.cleared, v.putAside = v.reported[:0], v.cleared[:0], v.putAside[:0]
	v.changes = v.changes[:0]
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
func lineKey(what, orderID string, line *entry) string {
	parts := []string{orderID, line.Account, line.TransactionID}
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

func (j *judge) postSome(e *entry, class Class, amount int64) {
	if amount != 0 {
		j.post(e, class, amount)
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

// pair ends the day of a tender or refund and its lines. The kind is empty if they agree.
func (j *judge) pair(booked *entry, kind Kind, lines ...*entry) {
	live := booked.isLive() || booked.Reported
	for _, line := range lines {
		live = live || line.isLive() || line.Reported
	}
	step := Class(kind)
	if kind != "" {
		if f := j.raisePair(booked, kind, lines); slices.ContainsFunc(j.Open, f.continues) {
			step = ClassCleared // the kind's step holds only what is reported today
		}
	}
	if live {
		j.bridgePair(booked, kind, step, lines)
	}
	booked.Reported = false
	for _, line := range lines {
		if line.Reported = false; line.mover != "" {
			j.noteHandPair(booked, line)
		}
	}
}

func (j *judge) raisePair(booked *entry, kind Kind, lines []*entry) *Finding {
	first := lines[0]
	whole := *first
	whole.Amount = sumOf(lines)
	f := j.raise(kind, lineKey("pair", j.id, first), booked, &whole, 0)
	switch more := whole.Amount - booked.Amount; {
	case booked.Currency != first.Currency:
		f.Amount = whole.Amount
	case kind == ReferenceMismatch:
	case first.isPayment():
		f.Amount, f.Side = abs(more), sideOf(more)
	default:
		f.Amount, f.Side = abs(more), sideOf(-more)
	}
	return f
}

// bridgePair brings a pair onto its first line's account, so that the kind's step is the finding's own amount, and no more.
func (j *judge) bridgePair(booked *entry, kind Kind, step Class, lines []*entry) {
	first, more := lines[0], -booked.Amount
	j.bringIn(booked)
	for _, line := range lines {
		j.bringIn(line)
		if more += line.Amount; line.account != first.account || line.Currency != first.Currency {
			j.post(line, ClassOtherAccount, line.Amount)
			j.post(first, ClassOtherAccount, -line.Amount)
		}
	}
	switch {
	case booked.Currency != first.Currency:
		j.post(booked, ClassOtherAccount, -booked.Amount)
		more += booked.Amount
	case booked.account != first.account:
		j.post(booked, ClassOtherAccount, -booked.Amount)
		j.post(first, ClassOtherAccount, booked.Amount)
	}
	switch {
	case kind != "" && kind != ReferenceMismatch:
		j.post(first, step, more)
		return
	case j.options.Tolerance.allows(more, first.Currency):
		j.postSome(first, ClassSmall, more)
	default: // a refund's prepaid part
		j.post(first, ClassOtherAccount, more)
		j.notePrepaidRefund(first, -more)
	}
	switch {
	case kind != "":
		j.post(first, Class(kind), 0)
	case first.isPayment():
		j.matched.MatchedPayments++
	default:
		j.matched.MatchedRefunds++
	}
	if kind == "" && j.options.Matched != nil {
		j.noteMatch(booked, lines)
	}
}

// noteHandPair keeps what the two sides of a person's pair would have been reported as, for the list of what was decided.
func (j *judge) noteHandPair(booked, line *entry) {
	missing, unknown := PaymentMissing, OrderMissing
	if !line.isPayment() {
		missing, unknown = RefundMissing, RefundUnknown
	}
	p := handPair{line.mover, j.finding(missing, "", booked, nil, booked.Amount), j.finding(unknown, "", nil, line, line.Amount)}
	p.booked.Day, p.line.Day, line.mover = cmp.Or(booked.Day, line.Day), line.Day, ""
	j.handPairs = append(j.handPairs, p)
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
		status = RefundStatus(e.Code).String()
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

// finding makes one, which takes its account and numbers from the line if there is one.
func (j *judge) finding(kind Kind, cause string, booked, line *entry, amount int64) Finding {
	f := Finding{Kind: kind, Key: cause, OrderID: j.id, Amount: amount, Side: kind.Side(), Books: j.evidence(booked), Statement: j.evidence(line)}
	if e := cmp.Or(line, booked); e != nil {
		f.Account, f.RefundID, f.TransactionID, f.Currency = e.Account, e.RefundID, e.TransactionID, e.Currency
	}
	cloneAll(&f.OrderID, &f.RefundID, &f.TransactionID)
	f.Repaid, f.TopUp = line != nil && line.isRepaid(), j.TopUp
	return f
}

func (j *judge) raise(kind Kind, cause string, booked, line *entry, amount int64) *Finding {
	j.raised = append(j.raised, j.finding(kind, cause, booked, line, amount))
	return &j.raised[len(j.raised)-1]
}

func (j *judge) raiseAlone(kind Kind, e *entry) *Finding {
	var cause string
	switch e.table {
	case tableOrders:
		if cause = key("payment", j.id); e != j.Order {
			cause = key("payment", j.id, e.Account, e.TransactionID)
		}
	case tableRefunds:
		cause = key("refund", j.id, e.RefundID)
	default:
		cause = lineKey("line", j.id, e)
	}
	booked, line := j.sides(e)
	f := j.raise(kind, cause, booked, line, e.Amount)
	f.NeedsCarry = e.Credit == "" && j.lacksCarry(e.account, e.Time)
	j.alone(e, Class(kind))
	e.Reported = true
	return f
}

func (j *judge) raiseDuplicate(first, repeat *entry, copies int) {
	if j.checked(repeat) {
		cause := lineKey("duplicate", j.id, repeat) + key("", repeat.lineKind().String(), repeat.Day.String(), strconv.Itoa(copies))
		j.raise(DuplicateLine, cause, first, repeat, repeat.Amount)
		j.alone(repeat, Class(DuplicateLine))
	}
}

func (j *judge) raiseFee(line *entry, expected int64) {
	f := j.raise(FeeMismatch, lineKey("fee", j.id, line), nil, line, abs(line.fee-expected))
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
	return slices.ContainsFunc(j.Open, func(f Finding) bool { return f.Key == cause })
}

// continues reports whether the finding was reported before. A difference or a refunded figure that has grown is news.
func (f *Finding) continues(old Finding) bool {
	grown := (f.Kind == AmountMismatch || f.Kind == RefundMissing && f.RefundID == "") && (f.Amount > old.Amount || f.Side != old.Side)
	return f.Key == old.Key && f.Kind == old.Kind && !grown
}

// review holds what was raised against what was open, and gives what is open now, by key.
func (v *verdict) review(day Day, open []Finding, staysOpen func(*Finding) bool) (now []Finding) {
	before := make(map[string]Finding, len(open))
	for _, old := range open {
		before[old.Key] = old
	}
	seen := map[string]int{}
	for _, f := range v.raised {
		if seen[f.Key]++; seen[f.Key] > 1 { // bank credits can be alike in everything
			f.Key += "/" + strconv.Itoa(seen[f.Key])
		}
		if old, known := before[f.Key]; known && f.continues(old) {
			f.Day, f.NeedsCarry = old.Day, old.NeedsCarry
		} else {
			f.Day = day
			v.reported = append(v.reported, f)
		}
		delete(before, f.Key)
		now = append(now, f)
	}
	for _, old := range before {
		if old.Age = int(day - old.Day); staysOpen(&old) {
			now = append(now, old)
		} else {
			v.cleared = append(v.cleared, old)
		}
	}
	for i := range now {
		now[i].Age = int(day - now[i].Day)
	}
	slices.SortFunc(now, func(a, b Finding) int { return strings.Compare(a.Key, b.Key) })
	v.changes.noteChange(day, open, now)
	return now
}
