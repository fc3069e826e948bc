package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// defaultCurrency is that of a refund which neither it, its order nor a line gives.
const defaultCurrency = "CNY"

// orderRows is one order's rows from every input, in an order that does not depend on theirs.
type orderRows struct {
	orders   []entry // one at most
	refunds  []entry
	lines    []entry
	units    []unitsRow
	holdings []holding
	carried  []*carriedOrder
}

type unitsRow struct {
	*packedUnits
	sku, flowID string
}

func (w *worker) unpackRows(values [][]byte) {
	rows := &w.rows
	rows.orders, rows.refunds, rows.lines = rows.orders[:0], rows.refunds[:0], rows.lines[:0]
	rows.units, rows.carried = rows.units[:0], rows.carried[:0]
	hasFlowIDs := false
	for _, value := range values {
		switch head := headOf(value); head.table {
		case tableItems, tableFlows:
			row, sku, flowID := unpack[packedUnits](value)
			rows.units, hasFlowIDs = append(rows.units, unitsRow{row, sku, flowID}), hasFlowIDs || flowID != ""
		case tableOrders:
			w.unpackBooked(grow(&rows.orders), value)
		case tableRefunds:
			w.unpackBooked(grow(&rows.refunds), value)
		case tableLines:
			row, transaction, refund := unpack[packedLine](value)
			line := grow(&rows.lines)
			w.unpackMoney(line, &row.packedMoney, transaction, refund)
			if line.fee, line.feeBase = row.fee, row.feeBase; !w.includes(line.Day) {
				rows.lines = rows.lines[:len(rows.lines)-1]
			}
		default:
			rows.carried = append(rows.carried, w.carried[head.row])
		}
	}
	if len(rows.orders) > 1 {
		rows.orders = w.once(rows.orders, "order_id")
	}
	if len(rows.lines) > 1 {
		w.sortLines()
	}
	if len(rows.refunds) > 0 {
		rows.refunds = w.once(rows.refunds, "refund_id")
		w.fillCurrencies()
		w.fillAccounts()
	}
	if len(rows.carried) > 1 {
		slices.SortFunc(rows.carried, func(a, b *carriedOrder) int { return strings.Compare(a.key, b.key) })
	}
	w.foldUnits(hasFlowIDs)
}

// grow adds a zero element and gives it, to be filled in place.
func grow[T any](list *[]T) *T {
	*list = append(*list, make([]T, 1)...)
	return &(*list)[len(*list)-1]
}

func (r *run) unpackBooked(e *entry, value []byte) {
	row, transaction, refund := unpack[packedMoney](value)
	r.unpackMoney(e, row, transaction, refund)
}

func (r *run) unpackMoney(e *entry, row *packedMoney, transaction, refund string) {
	from := &r.sources.values[row.source]
	e.table, e.Code, e.Amount, e.Time = row.table, row.code, row.amount, row.time
	e.TransactionID, e.RefundID, e.Currency = transaction, refund, r.currencies.values[row.currency]
	e.Source, e.source = Source{from.file, row.rowNumber()}, row.source
	if e.feed = from.feed; e.feed != nil {
		e.account, e.Day = e.feed.account, e.feed.dayOf(e.Time)
	} else if e.account = r.accounts[row.account]; e.Time != 0 {
		e.Day = e.account.clock.dayOf(e.Time)
	}
	e.Account = e.account.name
}

// once keeps one row for each order or refund id, and refuses an id whose rows differ.
func (w *worker) once(rows []entry, column string) []entry {
	slices.SortFunc(rows, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.RefundID, b.RefundID), a.Source.compare(b.Source))
	})
	kept := rows[:1]
	for _, row := range rows[1:] {
		first := kept[len(kept)-1]
		if row.RefundID != first.RefundID {
			kept = append(kept, row)
			continue
		}
		where := first.Source
		if first.Source, first.source = row.Source, row.source; first != row {
			w.errs.add(&InputError{row.Source, column, strings.Clone(cmp.Or(row.RefundID, w.story.id)),
				fmt.Sprintf("is also on %s, with other content; export each once, as it stands now", where)})
		}
	}
	return kept
}

// sortLines also refuses two statements that share a line of one day: they are one statement given twice, or they overlap.
func (w *worker) sortLines() {
	lines := w.rows.lines
	slices.SortFunc(lines, compareLines)
	for i := 1; i < len(lines); i++ {
		if a, b := &lines[i-1], &lines[i]; a.feed != b.feed && a.Day == b.Day && b.repeats(a) {
			if pair := [2]*Feed{a.feed, b.feed}; w.overlaps[pair] == nil || b.Source.compare(w.overlaps[pair].Source) < 0 {
				w.overlaps[pair] = &InputError{b.Source, "transaction", strings.Clone(b.TransactionID),
					fmt.Sprintf("is also on %s: the statement is given twice; give each account's day once", a.Source)}
			}
		}
	}
}

// fillCurrencies gives a refund that has no currency its order's. Its amount was in hundredths until then.
func (w *worker) fillCurrencies() {
	rows, currency := &w.rows, defaultCurrency
	switch {
	case len(rows.orders) > 0:
		currency = rows.orders[0].Currency
	case len(rows.carried) > 0 && rows.carried[0].Order != nil:
		currency = rows.carried[0].Order.Currency
	case len(rows.lines) > 0:
		currency = rows.lines[0].Currency
	}
	for i := range rows.refunds {
		refund := &rows.refunds[i]
		if refund.Currency != "" {
			continue
		}
		if refund.Currency = currency; currency == defaultCurrency {
			continue
		}
		if places, known := money.Digits(currency); known {
			var err error
			text := money.Format(refund.Amount, defaultCurrency)
			if refund.Amount, err = money.Parse(text, places); err != nil {
				w.errs.add(&InputError{refund.Source, "amount", text, fmt.Sprintf("%v; its order is in %s", err, currency)})
			}
		}
	}
}

// fillAccounts gives a refund that names no account the one through which the money came.
func (w *worker) fillAccounts() {
	for i := range w.rows.refunds {
		refund := &w.rows.refunds[i]
		if refund.Account != "" || refund.refundStatus() == RefundFailed {
			continue
		}
		switch name := w.rows.accountOf(refund); {
		case name != "":
			refund.Account, refund.account = name, w.accountNamed(name)
			if refund.Time != 0 {
				refund.Day = refund.account.clock.dayOf(refund.Time)
			}
		case w.options.Scope.excludes(w.story.id):
		case refund.refundStatus() == RefundPending || w.includes(refund.Day):
			w.errs.add(&InputError{refund.Source, "refund_id", strings.Clone(refund.RefundID),
				"names no channel, and no order or statement gives one; export its order too, or add its channel"})
		}
	}
}

// accountOf prefers a line of the refund or of its payment, then the order, then any line of the order.
func (rows *orderRows) accountOf(refund *entry) string {
	orders, lines := slices.Clip(rows.orders), slices.Clip(rows.lines)
	for _, carried := range rows.carried {
		if lines = append(lines, carried.Lines...); carried.Order != nil {
			orders = append(orders, *carried.Order)
		}
	}
	for _, line := range lines {
		if line.RefundID == refund.RefundID || refund.TransactionID != "" && line.TransactionID == refund.TransactionID {
			return line.Account
		}
	}
	for _, e := range slices.Concat(orders, lines) {
		if e.Account != "" {
			return e.Account
		}
	}
	return ""
}

// foldUnits sums the items and flow rows by SKU.
func (w *worker) foldUnits(hasFlowIDs bool) {
	const few = 12 // so few rows are quicker to search than to sort
	units, holdings := w.rows.units, w.rows.holdings[:0]
	sorted := hasFlowIDs || len(units) > few
	if sorted {
		slices.SortFunc(units, func(a, b unitsRow) int {
			return cmp.Or(compareUnits(a, b), cmp.Compare(a.rowNumber(), b.rowNumber()))
		})
		units = slices.CompactFunc(units, func(a, b unitsRow) bool { return a.flowID != "" && compareUnits(a, b) == 0 })
	}
	for i := range units {
		row, at := &units[i], len(holdings)-1
		for !sorted && at > 0 && holdings[at].sku != row.sku {
			at--
		}
		if at < 0 || holdings[at].sku != row.sku {
			at = len(holdings)
			grow(&holdings).sku = row.sku
		}
		h := &holdings[at]
		switch FlowKind(row.code) {
		case FlowReserve:
			h.reserved += row.quantity
		case FlowRelease:
			h.released += row.quantity
		case FlowReturn:
			h.returned += row.quantity
		case FlowConfirm:
			h.confirmed += row.quantity
			continue
		case FlowAdjust:
			h.adjusted += row.quantity
			continue
		default:
			h.ordered += row.quantity
			continue
		}
		if from := (Source{w.sources.values[row.source].file, row.rowNumber()}); h.firstFlow == (Source{}) || from.compare(h.firstFlow) < 0 {
			h.firstFlow = from
		}
	}
	w.rows.holdings = holdings
}

func compareUnits(a, b unitsRow) int {
	if a.sku != b.sku {
		return strings.Compare(a.sku, b.sku)
	}
	return cmp.Or(cmp.Compare(a.code, b.code), strings.Compare(a.flowID, b.flowID), cmp.Compare(a.quantity, b.quantity))
}
