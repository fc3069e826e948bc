package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// A figure that stands on several rows of an order is either the order's, repeated, or each row's, to be summed.
// No one order can show which, so an order whose rows agree is set aside until the whole export has been surveyed.

// enoughOrders is how many orders must agree, with none differing, before a figure is taken as the order's on that alone.
const enoughOrders = 10

type figure uint8

const (
	amountFigure figure = iota
	prepaidFigure
	refundedFigure
	figureCount
)

func (f figure) String() string { return [...]string{"amount", "prepaid", "refunded"}[f] }

// figure gives the row's figure, and whether its cell holds one.
func (row *orderRow) figure(f figure) (int64, bool) {
	return [...]int64{row.amount, row.prepaid, row.refunded}[f], row.marks&markBlank(1<<f) == 0
}

// export is the files of orders that share a layout.
type export struct {
	OrderLayout
	number  int
	holders [figureCount]Holder // once settled, each is HolderOrder or HolderRow, or HolderUnknown if no order needs it
	// tenderRows says that a row with a channel of its own has that channel's share of the amount.
	tenderRows bool
}

func (e *export) header(field string) string {
	if i := slices.IndexFunc(e.Columns, func(c ColumnRead) bool { return c.Field == field }); i >= 0 {
		return e.Columns[i].Header
	}
	return field
}

// section names the export's part of a mapping.
func (e *export) section() string {
	if e.TopUps {
		return "[" + RoleTopUps + "]"
	}
	return "[" + RoleOrders + "]"
}

// openExports gives each source its export.
func (r *run) openExports() {
	for _, from := range r.sources.values {
		layout := r.layouts[from.file]
		at := slices.IndexFunc(r.distinctExports, func(e *export) bool {
			return e.TopUps == layout.TopUps && e.Amount == layout.Amount && e.Prepaid == layout.Prepaid && e.Refunded == layout.Refunded && slices.Equal(e.Columns, layout.Columns)
		})
		if at < 0 {
			at = len(r.distinctExports)
			e := &export{OrderLayout: layout, number: at, holders: [...]Holder{layout.Amount, layout.Prepaid, layout.Refunded}}
			for f, holder := range e.holders {
				e.holders[f] = max(holder, HolderOrder)
			}
			r.distinctExports = append(r.distinctExports, e)
		}
		r.exports = append(r.exports, r.distinctExports[at])
	}
	for _, layout := range r.layouts {
		r.refundsInColumn = r.refundsInColumn || layout.Refunded != HolderNone && !layout.TopUps && !r.options.Books.Refunds
	}
}

// tally is one figure over some rows of an order.
type tally struct {
	rows         int // that hold it
	first, other *orderRow
	once, sum    int64
	differs      bool
}

func (t *tally) add(row *orderRow, f figure) {
	value, given := row.figure(f)
	if !given {
		return
	}
	if t.rows++; t.rows == 1 {
		t.first, t.once = row, value
	} else if !t.differs {
		t.other, t.differs = row, value != t.once
	}
	t.sum += value
}

func tallyOf(rows []orderRow, f figure) (t tally) {
	for i := range rows {
		t.add(&rows[i], f)
	}
	return t
}

// agrees reports whether the figure stands on several rows, the same on each, and is not zero.
func (t *tally) agrees() bool { return t.rows > 1 && !t.differs && t.once != 0 }

// sighting counts the orders that show one thing about a figure, and keeps the first of them.
type sighting struct {
	orders int64
	source Source
	text   string
}

func (s *sighting) merge(other sighting) {
	if other.orders > 0 && (s.orders == 0 || other.source.compare(s.source) < 0) {
		s.source, s.text = other.source, other.text
	}
	s.orders += other.orders
}

// evidence is what an export's orders show.
type evidence struct {
	agree, differ               [figureCount]sighting
	tendersAgree, tendersDiffer sighting // the amounts of orders whose rows name several accounts
}

func (e *evidence) merge(other *evidence) {
	for f := range figureCount {
		e.agree[f].merge(other.agree[f])
		e.differ[f].merge(other.differ[f])
	}
	e.tendersAgree.merge(other.tendersAgree)
	e.tendersDiffer.merge(other.tendersDiffer)
}

// survey notes what the order's rows show, and reports whether they can be read only once the survey is over.
func (w *worker) survey() (undecided bool) {
	rows := w.rows.exported
	if len(rows) < 2 {
		return false
	}
	e := w.exports[rows[0].source]
	found := &w.surveyed[e.number]
	facts := w.shareCells(rows)
	for f := range figureCount {
		t := tallyOf(rows, f)
		switch {
		case f == amountFigure && facts.mixed && t.differs: // a row for each tender says nothing about the rows for goods
			w.sight(&found.tendersDiffer, &t, f, facts.currency)
			undecided = true
		case e.holders[f] < HolderUnknown:
			undecided = undecided || facts.mixed
		case f == amountFigure && facts.mixed && t.agrees():
			w.sight(&found.tendersAgree, &t, f, facts.currency)
			undecided = true
		case t.differs:
			w.sight(&found.differ[f], &t, f, facts.currency)
		case t.agrees():
			w.sight(&found.agree[f], &t, f, facts.currency)
			undecided = true
		}
	}
	return undecided
}

func (w *worker) sight(s *sighting, t *tally, f figure, currency string) {
	if from := w.sourceOf(t.first); s.orders == 0 || from.compare(s.source) < 0 {
		other, _ := t.other.figure(f)
		s.source, s.text = from, fmt.Sprintf("order %s has %s on %s and %s on %s",
			w.story.id, money.Format(t.once, currency), from, money.Format(other, currency), w.sourceOf(t.other))
	}
	s.orders++
}

// settleFigures decides whose each figure is, or stops the run where the orders do not show it.
func (r *run) settleFigures() error {
	var errs []*InputError
	for _, e := range r.distinctExports {
		all := r.totals.surveyed[e.number]
		if e.tenderRows = all.tendersDiffer.orders > 0; all.tendersAgree.orders >= all.tendersDiffer.orders {
			all.agree[amountFigure].merge(all.tendersAgree)
		}
		for f := range figureCount {
			agree, differ := all.agree[f], all.differ[f]
			if err := e.settle(f, agree, differ); err != nil {
				errs = append(errs, err)
			} else if orders := agree.orders + differ.orders; orders > 0 {
				r.result.Figures = append(r.result.Figures, FigureRead{f.String(), e.header(f.String()), e.holders[f] == HolderRow, orders})
			}
		}
	}
	slices.SortStableFunc(errs, func(a, b *InputError) int { return strings.Compare(a.Source.File, b.Source.File) })
	var joined error
	for _, err := range errs {
		joined = errors.Join(joined, err)
	}
	return joined
}

func (e *export) settle(f figure, agree, differ sighting) *InputError {
	holder := &e.holders[f]
	advice := fmt.Sprintf("Say which under %s in a --mapping file: list %q in per_line, as in per_line = [%[2]q], if each row has its own and they add up; "+
		"leave it out, as in per_line = [], if it is the order's, repeated", e.section(), f)
	switch {
	case agree.orders+differ.orders == 0:
	case differ.orders > agree.orders:
		*holder = HolderRow
	case differ.orders > 0:
		return &InputError{Source: differ.source, Column: e.header(f.String()), Problem: fmt.Sprintf(
			"could be each row's or the order's: it differs within %d orders (%s), and agrees within %d (%s). %s", differ.orders, differ.text, agree.orders, agree.text, advice)}
	case agree.orders >= enoughOrders || *holder == HolderLikelyOrder:
		*holder = HolderOrder
	case *holder == HolderLikelyRow:
		*holder = HolderRow
	default:
		return &InputError{Source: agree.source, Column: e.header(f.String()), Problem: fmt.Sprintf(
			"could be each row's or the order's: %s, and too few orders have several rows to show which. %s", agree.text, advice)}
	}
	return nil
}

// totalOf gives a figure of the order, and whether it is a sum of rows.
func (w *worker) totalOf(t *tally, f figure) (value int64, summed bool) {
	if t.rows < 2 {
		return t.once, false
	}
	switch e := w.exports[t.first.source]; {
	case t.differs && e.holders[f] == HolderOrder:
		other, _ := t.other.figure(f)
		w.refuse(t.other, f.String(), money.Format(other, w.currencies.values[t.other.currency]), fmt.Sprintf(
			"differs from the same order's on %s; if each row has its own, list %q in per_line under %s in a --mapping file", w.sourceOf(t.first), f, e.section()))
	case t.differs || e.holders[f] == HolderRow:
		return t.sum, true
	}
	return t.once, false
}
