package reconcile

import (
	"slices"
	"strings"
)

// worker takes one order after another through the days of the run. It reuses its memory, so an ordinary order allocates nothing.
type worker struct {
	*run
	lane  *lane
	rows  orderRows
	story story
	order entry // the story's
	judge judge
	days  []Day

	ledgers  []ledger // by account
	missed   map[NotChecked]bool
	found    Result
	errs     errorList
	overlaps map[[2]*Feed]*InputError // the first line that two statements share
}

func (r *run) newWorker(l *lane) *worker {
	w := &worker{run: r, lane: l, ledgers: make([]ledger, len(r.accounts)), missed: map[NotChecked]bool{}, overlaps: map[[2]*Feed]*InputError{}}
	w.judge.story, w.found.Carry = &w.story, &Carry{}
	return w
}

func (w *worker) visit(key string, values [][]byte) {
	s, rows := &w.story, &w.rows
	s.id, s.Order, s.Refunds, s.Lines, s.Open = orderIDOf(key), nil, s.Refunds[:0], s.Lines[:0], nil
	w.unpackRows(values)
	if w.options.Part != PartOrders {
		w.noteTrades()
	}
	if w.options.Part == PartSettlement {
		return
	}
	w.count()

	carried := len(rows.carried) > 0
	if carried {
		w.resume()
	}
	days := w.exportDays(carried)
	for day := days[0]; ; {
		exported := len(days) > 0 && days[0] == day
		if exported {
			days = days[1:]
		}
		carried = w.runDay(w.on(day), exported)
		switch {
		case carried && day < w.last:
			day++
		case carried:
			w.keep(key)
			return
		case len(days) == 0:
			return
		default:
			day = days[0]
			s.Order, s.Refunds, s.Lines, s.Open = nil, s.Refunds[:0], s.Lines[:0], nil
		}
	}
}

func orderIDOf(key string) string {
	if strings.HasPrefix(key, noOrder) {
		return ""
	}
	return key
}

// exportDays gives the days on which a daily export would have held the order: those on which it was paid, refunded
// or on a statement, and the last on which its stock moved. An order with no such day is judged on the last, as it stood when it was exported.
func (w *worker) exportDays(carried bool) []Day {
	days := w.days[:0]
	if carried || w.first == w.last {
		days = append(days, w.first)
	}
	if w.first != w.last {
		for _, entries := range [][]entry{w.rows.orders, w.rows.refunds, w.rows.lines} {
			for i := range entries {
				if e := &entries[i]; e.table == tableLines {
					days = append(days, e.Day)
				} else if e.Time != 0 {
					days = append(days, e.Day, w.clock.dayOf(e.Time))
				}
			}
		}
		var lastMoved Day
		for _, row := range w.rows.units {
			lastMoved = max(lastMoved, row.day)
		}
		days = slices.DeleteFunc(append(days, lastMoved), func(day Day) bool { return !w.includes(day) })
		slices.Sort(days)
		if days = slices.Compact(days); len(days) == 0 {
			days = append(days, w.last)
		}
	}
	w.days = days
	return days
}

// resume starts the story from the carry.
func (w *worker) resume() {
	s := &w.story
	for _, carried := range w.rows.carried {
		if carried.Order != nil {
			w.order, s.Order = *carried.Order, &w.order
		}
		s.Refunds, s.Lines, s.Open = append(s.Refunds, carried.Refunds...), append(s.Lines, carried.Lines...), append(s.Open, carried.Open...)
	}
	s.each(func(e *entry) { e.account = w.accountNamed(e.Account) })
}

// runDay lays the day's rows over the story, judges it, and reports whether the next day needs it.
func (w *worker) runDay(t *today, exported bool) (carried bool) {
	s, j := &w.story, &w.judge
	s.inBooks, s.stock = false, nil
	if s.Order != nil || len(s.Refunds)+len(s.Lines) > 0 {
		s.each(func(e *entry) { e.today, e.taken, e.waited, e.WaitsSince = false, false, e.WaitsSince, 0 })
	}
	if exported {
		w.layBooks(t)
		w.layLines(t)
	}

	j.today = t
	j.reset()
	j.judgeOrder()

	for _, step := range j.steps {
		w.bridge(step.account, step.currency, step.leg).add(step.class, Total{1, step.amount})
	}
	for _, e := range j.unsure {
		w.miss(t, e)
	}
	if len(j.reported)+len(j.cleared)+len(j.dropped) > 0 {
		w.found.addVerdict(&j.verdict)
	}
	return j.carries()
}

func (w *worker) layBooks(t *today) {
	s, rows := &w.story, &w.rows
	s.stock = rows.holdings
	if len(rows.orders) > 0 {
		var earlier progress
		var waited Day
		if s.Order != nil {
			earlier, waited = s.Order.progress, s.Order.waited
		}
		w.order, s.Order, s.inBooks = rows.orders[0], &w.order, true
		w.order.progress, w.order.waited = earlier, waited
		switch paid := isPaid(w.order.orderStatus()); {
		case paid && w.order.Day == t.day:
			w.total(t, &w.order)
		case !paid && w.order.Account != "" && !t.checked(&w.order): // only a statement could show that it was paid
			w.miss(t, &w.order)
		}
	}
	if len(rows.refunds)+len(s.Refunds) == 0 {
		return
	}
	refunds := rows.refunds
	if t.day < w.last {
		refunds = slices.DeleteFunc(slices.Clone(refunds), func(refund entry) bool { return w.isPendingLater(t, &refund) })
	}
	for i := range refunds {
		refunds[i].today = false
		if refunds[i].Day == t.day && refunds[i].refundStatus() == RefundSucceeded {
			w.total(t, &refunds[i])
		}
	}
	s.replaceRefunds(refunds, s.inBooks && w.options.Books.Refunds)
}

// isPendingLater reports whether a PENDING refund was, by its time or its line, not yet made on a day of a range.
func (w *worker) isPendingLater(t *today, refund *entry) bool {
	if _, known := findRefund(w.story.Refunds, refund.RefundID); known || refund.refundStatus() != RefundPending {
		return false
	}
	made := refund.Day
	if line := lineOf(refund, (&story{Lines: w.rows.lines}).linesOf(LineRefund)); line != nil {
		made = line.Day
	}
	return t.day < made && made <= w.last
}

func (w *worker) layLines(t *today) {
	s := &w.story
	for i := range w.rows.lines {
		if line := &w.rows.lines[i]; line.Day == t.day && (t.checked(line) || line.lineKind() == LineRevoked) {
			s.Lines = append(s.Lines, *line)
			w.total(t, &s.Lines[len(s.Lines)-1])
		}
	}
}

// total adds one of the day's rows to its end of the bridge. The rules have no part in it.
func (w *worker) total(t *today, e *entry) {
	e.today = true
	switch {
	case !t.checked(e):
		if e.table != tableLines {
			w.miss(t, e)
		}
	case e.table == tableLines:
		w.bridge(e.account, e.Currency, e.leg()).Statement.add(Total{1, e.Amount})
	default:
		w.bridge(e.account, e.Currency, e.leg()).Books.add(Total{1, e.Amount})
	}
}

// miss notes that the day had something to check on the entry's account, and could not.
func (w *worker) miss(t *today, e *entry) {
	if !e.account.scope.excludes(w.story.id) {
		w.missed[NotChecked{e.Account, e.leg(), t.day}] = true
	}
}

func (w *worker) count() {
	rows, counts := &w.rows, &w.found.Counts
	counts.Orders += int64(len(rows.orders))
	counts.Refunds += int64(len(rows.refunds))
	counts.Lines += int64(len(rows.lines))
	paid := len(rows.orders) > 0 && isPaid(rows.orders[0].orderStatus())
	for i := range rows.holdings {
		h := &rows.holdings[i]
		sums := w.lane.stock.add(h.sku)
		if *sums = h.flowSums; !paid {
			sums.ordered = 0
		}
	}
}

// keep records what is open and what waits at the end of the run, and carries the story.
func (w *worker) keep(key string) {
	w.found.Waiting = append(w.found.Waiting, w.judge.waiting...)
	w.found.addOpen(w.story.Open)
	w.found.Carry.Orders = append(w.found.Carry.Orders, CarriedOrder{strings.Clone(key), encode(&w.story)})
}

// finish gives the worker's share of the result, and adds its other sums to the run's.
func (w *worker) finish() *Result {
	found := &w.found
	found.Counts.add(w.judge.matched)
	found.Stock = w.lane.stock.totals()
	for _, f := range found.Findings {
		if f.Stock != nil {
			found.Stock = append(found.Stock, SKUTotal{SKU: f.SKU, Findings: 1})
		}
	}
	for _, l := range w.ledgers {
		for _, b := range l.bridges {
			found.Bridges = append(found.Bridges, *b)
		}
		for k, sums := range l.trades {
			w.trades[k] = w.trades[k].plus(*sums)
		}
	}
	for day := range w.missed {
		w.run.missed[day] = true
	}
	return found
}
