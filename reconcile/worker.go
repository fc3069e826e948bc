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
	dates []Day

	claimed      []string
	claimants    []claimant
	refundClaims []refundClaim
	clued        []heldLine
	fundsRows    []fundsRow

	ledgers []ledger // by account
	found   harvest
	sums
}

func (r *run) newWorker(l *lane) *worker {
	w := &worker{run: r, lane: l, ledgers: make([]ledger, len(r.accounts)), sums: r.newSums()}
	w.judge.story = &w.story
	return w
}

// meet is the first pass. It judges the order at once, unless its figures or its lines depend on other orders.
func (w *worker) meet(key string, values [][]byte) {
	w.unpackRows(key, values, true)
	if len(w.rows.lines) > 1 {
		w.sortLines()
	}
	if w.options.Part != PartOrders {
		w.noteTrades()
	}
	if w.options.Part == PartSettlement {
		return
	}
	counts, errs := &w.counts, w.errs.count
	counts.Lines += int64(len(w.rows.lines))
	counts.OrderRows += int64(len(w.rows.exported))
	if w.countIfOrdinary(key) {
		return
	}
	if counts.RepeatedRows += int64(w.gatherOrder()); w.errs.count > errs {
		return
	}
	undecided := w.survey()
	switch waits := w.sendStrays(key); {
	case w.errs.count > errs:
	case undecided || waits:
		w.postpone(key, values)
	default:
		w.follow(key)
	}
}

// meetAgain judges an order that waited for the pairing.
func (w *worker) meetAgain(key string, values [][]byte) {
	w.unpackRows(key, values, true)
	if len(w.rows.lines) > 1 {
		slices.SortFunc(w.rows.lines, compareLines)
	}
	w.gatherOrder()
	w.follow(key)
}

// follow takes the order from the first day on which there is something to judge to the last.
func (w *worker) follow(key string) {
	s, rows := &w.story, &w.rows
	w.foldOrder()
	w.completeRefunds()
	w.foldUnits()
	w.count()

	s.clear()
	s.PaidBack = paidBack{}
	carried := rows.carried != nil || len(rows.adopted) > 0
	if carried {
		w.resume()
	}
	days := w.exportDays(carried)
	for day := days[0]; ; {
		exported := len(days) > 0 && days[0] == day
		if exported {
			days = days[1:]
		}
		switch carried = w.runDay(day, exported); {
		case carried && day < w.last:
			day++
		case carried:
			w.keep(key)
			return
		case len(days) > 0:
			w.forget()
			day = days[0]
		default:
			if w.forget(); s.PaidBack.Last > w.last-memoryDays && s.id != "" {
				w.carry(key, encode(&remembered{s.PaidBack}))
			}
			return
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
	days := w.dates[:0]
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
	w.dates = days
	return days
}

// resume starts the story from the carry.
func (w *worker) resume() {
	s := &w.story
	if c := w.rows.carried; c != nil {
		if c.Order != nil {
			w.order, s.Order = *c.Order, &w.order
		}
		s.Others, s.Refunds, s.Lines = append(s.Others, c.Others...), append(s.Refunds, c.Refunds...), append(s.Lines, c.Lines...)
		s.Open, s.sale, s.PaidBack, s.Short = slices.Clone(c.Open), c.sale, c.PaidBack, c.Short
	}
	for _, line := range w.rows.adopted { // a credit that was shared out again replaces its old share
		s.Lines = append(slices.DeleteFunc(s.Lines, func(old entry) bool { return old.Credit != "" && old.Credit == line.Credit }), line)
	}
}

// forget ends a story that no later day needs, but for the sum of its refund lines.
func (w *worker) forget() {
	s := &w.story
	for i := range s.Lines {
		if line := &s.Lines[i]; line.lineKind() == LineRefund && !w.options.Books.AllRefunds {
			s.PaidBack.add(line)
		} else if line.isPayment() && !line.Own {
			s.PaidBack.Surplus += min(line.Repaid, line.Amount)
		}
	}
	s.clear()
}

// runDay lays the day's rows over the story, judges it, and reports whether the next day needs it.
func (w *worker) runDay(day Day, exported bool) (carried bool) {
	s, j := &w.story, &w.judge
	s.inBooks, s.stock = false, nil
	if s.Order != nil || len(s.Refunds)+len(s.Lines) > 0 {
		s.each(func(e *entry) { e.today, e.taken, e.waited, e.WaitsSince = false, false, e.WaitsSince, 0 })
	}
	t, wasTopUp := w.on(day), s.TopUp
	if exported {
		w.layBooks(t)
	}
	if s.HasRefunded && !t.figures && !w.options.Books.Refunds {
		t = &today{w.run, day, true}
	}
	if exported {
		w.layLines(t)
	}

	j.today = t
	j.reset()
	j.judgeOrder()
	if s.TopUp {
		j.noteTopUp(wasTopUp)
	}

	for _, step := range j.steps {
		w.bridge(step.account, step.currency, step.leg).add(step.class, Total{1, step.amount})
	}
	for _, e := range j.unsure {
		w.miss(t, e)
	}
	if len(j.reported)+len(j.cleared)+len(j.putAside)+len(j.changes) > 0 {
		w.found.addVerdict(&j.verdict, &w.changes)
	}
	return j.carries()
}

func (w *worker) count() {
	rows, counts := &w.rows, &w.counts
	paid := len(rows.orders) > 0 && isPaid(rows.orders[0].orderStatus())
	switch {
	case len(rows.orders) == 0:
	case rows.sale.TopUp:
		counts.TopUps++
	default:
		counts.Orders++
	}
	counts.Refunds += int64(len(rows.refunds))
	if w.scoped {
		w.countScope(paid)
	}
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
	w.found.waiting = append(w.found.waiting, w.judge.waiting...)
	for _, f := range w.story.Open {
		if hint := w.rows.hint; hint != nil && f.Kind == PaymentMissing {
			f.Suggestion = hint.suggestion
		}
		w.found.open = append(w.found.open, f)
	}
	w.carry(key, encode(&w.story))
}

func (w *worker) carry(key string, state []byte) {
	w.found.orders = append(w.found.orders, CarriedOrder{strings.Clone(key), state})
}
