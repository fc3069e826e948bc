package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// defaultCurrency is that of a refund which neither it, its order nor a line gives.
const defaultCurrency = "CNY"

// orderRows is one order's rows from every input, in an order that does not depend on theirs.
type orderRows struct {
	exported []orderRow
	orders   []entry // the tenders that those fold into
	sale     sale
	refunds  []entry
	lines    []entry
	units    []unitsRow
	goods    []packedUnits // the items on the order's own rows
	holdings []holding
	carried  *story
	hint     *hint
	adopted  []entry // carried lines that the pairing placed here
}

type unitsRow struct {
	*packedUnits
	sku, flowID string
}

// unpackRows starts on an order.
func (w *worker) unpackRows(key string, values [][]byte, withUnits bool) {
	rows := &w.rows
	w.story.id = orderIDOf(key)
	rows.exported, rows.orders, rows.refunds, rows.lines = rows.exported[:0], rows.orders[:0], rows.refunds[:0], rows.lines[:0]
	rows.units, rows.adopted, rows.carried, rows.hint, rows.sale = rows.units[:0], rows.adopted[:0], nil, nil, sale{}
	for _, value := range values {
		switch headOf(value).table {
		case tableItems, tableFlows:
			if withUnits {
				row, sku, flowID := unpack[packedUnits](value)
				rows.units = append(rows.units, unitsRow{row, sku, flowID})
			}
		case tableOrders, tableLongOrders:
			unpackOrderRow(grow(&rows.exported), value)
		case tableRefunds:
			row, transaction, refund := unpack[packedMoney](value)
			w.unpackMoney(grow(&rows.refunds), row, transaction, refund)
		case tableLines:
			line := grow(&rows.lines)
			if line.TransactionID = w.unpackLine(line, value); !w.includes(line.Day) {
				rows.lines = rows.lines[:len(rows.lines)-1]
			}
		case tableHeld:
			if held := w.unpackHeld(value); held.carried {
				rows.adopted = append(rows.adopted, held.entry)
			} else {
				rows.lines = append(rows.lines, held.entry)
			}
		case tableHint:
			if next := unpackValue[hint](value); rows.hint == nil || next.place < rows.hint.place {
				rows.hint = next
			}
		default:
			rows.carried = unpackValue[story](value)
			rows.carried.each(func(e *entry) { e.account = w.accountNamed(e.Account) })
		}
	}
}

// unpackLine fills in all but the line's first text, and gives that: its transaction id or, where that is the key, its order's.
func (r *run) unpackLine(line *entry, value []byte) string {
	row, first, refund := unpack[packedLine](value)
	r.unpackMoney(line, &row.packedMoney, "", refund)
	line.fee, line.feeBase, line.tariff = row.fee, row.feeBase, row.account
	return first
}

// repack is the reverse of unpackLine.
func repack(to *spool.Writer, key, first string, line *entry) {
	*pack[packedLine](to, key, first, line.RefundID) = packedLine{fee: line.fee, feeBase: line.feeBase, packedMoney: packedMoney{
		packedHead: newHead(tableLines, line.Code, first, line.Source.Row),
		amount:     line.Amount, time: line.Time, source: line.source, account: line.tariff, currency: line.currency,
	}}
}

// tenders gives the order's, from today's books or else from the carry.
func (rows *orderRows) tenders() []entry {
	if c := rows.carried; len(rows.orders) == 0 && c != nil && c.Order != nil {
		return append([]entry{*c.Order}, c.Others...)
	}
	return rows.orders
}

// amount gives what the order's tenders come to.
func (rows *orderRows) amount() (sum int64) {
	tenders := rows.tenders()
	for i := range tenders {
		sum += tenders[i].Amount
	}
	return sum
}

// allLines gives a copy of the order's lines, the carried ones too.
func (rows *orderRows) allLines() []entry {
	lines := slices.Concat(rows.lines, rows.adopted)
	if rows.carried != nil {
		lines = append(lines, rows.carried.Lines...)
	}
	return lines
}

// tenderOf gives the tender with the transaction id, or else the one through a bank, or else the first.
func (rows *orderRows) tenderOf(transactionID string) (found *entry) {
	tenders := rows.tenders()
	for i := range tenders {
		switch t := &tenders[i]; {
		case transactionID != "" && t.TransactionID == transactionID:
			return t
		case found == nil || t.account.channel == ChannelBank:
			found = t
		}
	}
	return found
}

func (w *worker) completeRefunds() {
	if len(w.rows.refunds) > 0 {
		w.rows.refunds = w.once(w.rows.refunds)
		w.fillCurrencies()
		w.fillAccounts()
	}
}

// grow adds a zero element and gives it, to be filled in place.
func grow[T any](list *[]T) *T {
	*list = append(*list, make([]T, 1)...)
	return &(*list)[len(*list)-1]
}

func (r *run) unpackMoney(e *entry, row *packedMoney, transaction, refund string) {
	from := &r.sources.values[row.source]
	e.table, e.Code, e.Amount, e.Time = row.table, row.code, row.amount, row.time
	e.TransactionID, e.RefundID, e.Currency = transaction, refund, r.currencies.values[row.currency]
	e.Source, e.source, e.currency = Source{from.file, row.rowNumber()}, row.source, row.currency
	if e.feed = from.feed; e.feed != nil {
		e.account, e.Day = e.feed.account, e.feed.dayOf(e.Time)
	} else if e.account = r.accounts[row.account]; e.Time != 0 {
		e.Day = e.account.clock.dayOf(e.Time)
	}
	e.Account = e.account.name
}

// once keeps one row for each refund id, and refuses an id whose rows differ.
func (w *worker) once(rows []entry) []entry {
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
			w.errs.add(&InputError{row.Source, "refund_id", strings.Clone(cmp.Or(row.RefundID, w.story.id)),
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
			w.noteOverlap([2]int{a.feed.rank, b.feed.rank}, &InputError{b.Source, "transaction", strings.Clone(b.TransactionID),
				fmt.Sprintf("is also on %s: the statement is given twice; give each account's day once", a.Source)})
		}
	}
}

// fillCurrencies gives a refund that has no currency its order's. Its amount was in hundredths until then.
func (w *worker) fillCurrencies() {
	rows, currency := &w.rows, defaultCurrency
	if tenders := rows.tenders(); len(tenders) > 0 {
		currency = tenders[0].Currency
	} else if len(rows.lines) > 0 {
		currency = rows.lines[0].Currency
	}
	for i := range rows.refunds {
		refund := &rows.refunds[i]
		if refund.Currency != "" {
			continue
		}
		if refund.Currency = currency; currency != defaultCurrency {
			w.fromHundredths(&refund.Amount, currency, refund.Source)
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

// accountOf prefers a line of the refund or of its payment, then the wallet if it is just what was prepaid,
// then the order, then any line of the order.
func (rows *orderRows) accountOf(refund *entry) string {
	orders, lines := rows.tenders(), rows.allLines()
	for _, line := range lines {
		if line.RefundID == refund.RefundID || refund.TransactionID != "" && line.TransactionID == refund.TransactionID {
			return line.Account
		}
	}
	if n := len(orders); n > 1 && orders[n-1].account.channel == ChannelWallet && orders[n-1].Amount == refund.Amount &&
		!slices.ContainsFunc(lines, func(line entry) bool { return !line.isPayment() && line.Amount == refund.Amount }) {
		return orders[n-1].Account
	}
	for _, e := range slices.Concat(orders, lines) {
		if e.Account != "" {
			return e.Account
		}
	}
	return ""
}
