package reconcile

import "slices"

// Laying a day's rows over an order's story, and adding them to the two ends of the bridge.

func (w *worker) layBooks(t *today) {
	s, rows := &w.story, &w.rows
	s.stock = rows.holdings
	if len(rows.orders) > 0 {
		w.layTenders(t)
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
	s.replaceRefunds(refunds, w.wouldList)
}

// wouldList reports whether today's books would hold a carried refund if it were still there.
// A table that was exported for the period alone says nothing of an earlier one.
func (w *worker) wouldList(refund *entry) bool {
	books := w.options.Books
	made := max(refund.Day, refund.PendingSince)
	return w.story.inBooks && books.Refunds && (books.AllRefunds || w.refundsFrom != 0 && w.refundsFrom <= made)
}

func (w *worker) layTenders(t *today) {
	s, rows := &w.story, &w.rows
	var earlier progress
	var waited Day
	if s.Order != nil {
		earlier, waited = s.Order.progress, s.Order.waited
	}
	w.order, s.Order, s.inBooks, s.sale = rows.orders[0], &w.order, true, rows.sale
	w.order.progress, w.order.waited = earlier, waited
	if len(s.Others)+len(rows.orders) > 1 {
		carried := slices.Clone(s.Others)
		s.Others = append(s.Others[:0], rows.orders[1:]...)
		for i := range s.Others {
			if at := slices.IndexFunc(carried, func(old entry) bool { return old.account == s.Others[i].account }); at >= 0 {
				s.Others[i].progress, s.Others[i].waited = carried[at].progress, carried[at].waited
				carried = slices.Delete(carried, at, at+1)
			}
		}
	}
	for i := range s.tenders() {
		switch tender, paid := s.tender(i), isPaid(w.order.orderStatus()); {
		case paid && tender.Day == t.day:
			w.total(t, tender)
		case !paid && tender.Account != "" && !t.checked(tender): // only a statement could show that it was paid
			w.miss(t, tender)
		}
	}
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
	s, lines := &w.story, w.rows.lines
	for i := range lines {
		line := &lines[i]
		if line.Day != t.day {
			continue
		}
		checked := t.checked(line)
		if checked || line.lineKind() == LineRevoked {
			s.Lines = append(s.Lines, *line)
			w.total(t, &s.Lines[len(s.Lines)-1])
		}
		if line.lineKind() != LineRefund || i > 0 && line.repeats(&lines[i-1]) {
			continue
		}
		if s.noteRepaid(line); !checked && w.options.Books.Orders { // a later export may show the order as closed
			s.PaidBack.add(line)
		}
	}
}

// total adds one of the day's rows to its end of the bridge. The rules have no part in it.
func (w *worker) total(t *today, e *entry) {
	e.today = true
	w.noteMoney(t, e)
	switch {
	case !t.checked(e):
		if e.table != tableLines && w.miss(t, e) {
			w.ledgers[e.account.number].addUnchecked(e)
		}
	case e.table == tableLines:
		w.bridge(e.account, e.Currency, e.leg()).Statement.add(Total{1, e.Amount})
	case e.table == tableOrders && w.story.TopUp:
		w.bridge(e.account, e.Currency, e.leg()).add(ClassTopUps, Total{1, e.Amount})
	default:
		w.bridge(e.account, e.Currency, e.leg()).Books.add(Total{1, e.Amount})
	}
}

// miss notes that the day had something to check on the entry's account, and could not. It reports whether the entry is in scope.
func (w *worker) miss(t *today, e *entry) bool {
	if e.account.scope.excludes(w.story.id) {
		return false
	}
	w.missed[NotChecked{e.Account, e.leg(), t.day}] = true
	return true
}
