package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An export may give an order several rows. This file gathers them, figures.go works out whose each figure is,
// and tenders.go folds them into what the rules judge.

// orderRow is a row of the orders or top-ups.
type orderRow struct {
	*packedMoney
	orderExtras
	transaction, sku string
}

func unpackOrderRow(row *orderRow, value []byte) {
	if headOf(value).table == tableOrders {
		row.packedMoney, row.transaction, row.sku = unpack[packedMoney](value)
		return
	}
	long, transaction, sku := unpack[packedOrder](value)
	row.packedMoney, row.orderExtras, row.transaction, row.sku = &long.packedMoney, long.orderExtras, transaction, sku
}

func (row *orderRow) status() OrderStatus { return OrderStatus(row.code) }

func (r *run) accountOf(row *orderRow) *account { return r.accounts[row.account] }

func (r *run) sourceOf(row *orderRow) Source {
	return Source{r.sources.values[row.source].file, row.rowNumber()}
}

// refuse notes a fault in one of the order's rows, under the file's own name for the column.
func (w *worker) refuse(row *orderRow, field, value, problem string) {
	w.errs.add(&InputError{w.sourceOf(row), w.exports[row.source].header(field), strings.Clone(value), problem})
}

// gatherOrder sorts the order's rows, and drops those that were exported twice. It gives how many those were.
func (w *worker) gatherOrder() (copies int) {
	rows := w.rows.exported
	if len(rows) < 2 {
		return 0
	}
	slices.SortFunc(rows, func(a, b orderRow) int {
		if byGoods := cmp.Or(cmp.Compare(b.marks&markTopUp, a.marks&markTopUp), cmp.Compare(a.variant, b.variant), strings.Compare(a.sku, b.sku)); byGoods != 0 {
			return byGoods
		}
		return cmp.Or(strings.Compare(w.accountOf(&a).name, w.accountOf(&b).name), strings.Compare(a.transaction, b.transaction),
			cmp.Compare(a.code, b.code), w.sourceOf(&a).compare(w.sourceOf(&b)))
	})
	kept := rows[:1]
	for _, row := range rows[1:] {
		switch last := &kept[len(kept)-1]; {
		case last.marks&markTopUp != row.marks&markTopUp:
			// Some shops list a top-up among their orders too.
			if copies++; row.amount != last.amount && row.marks&markBlank(FigureAmount) == 0 {
				w.refuse(&row, "order_id", w.story.id, fmt.Sprintf("is also a top-up of another amount, on %s; give the two different numbers", w.sourceOf(last)))
			}
		case row.repeats(last):
			copies++
		case !w.areApart(last, &row):
			w.refuse(&row, "order_id", w.story.id, fmt.Sprintf("is also on %s, with other content; export each once, as it stands now. "+
				"If they are parts of one order, add the column that tells them apart, such as the goods", w.sourceOf(last)))
		case w.exports[row.source] != w.exports[last.source]:
			w.refuse(&row, "order_id", w.story.id, fmt.Sprintf("is also on %s, which has other columns; give each order in one export only", w.sourceOf(last)))
		default:
			kept = append(kept, row)
		}
	}
	w.rows.exported = kept
	return copies
}

func (row *orderRow) repeats(other *orderRow) bool {
	return row.orderExtras == other.orderExtras && row.sku == other.sku && row.transaction == other.transaction && row.code == other.code &&
		row.amount == other.amount && row.time == other.time && row.account == other.account && row.currency == other.currency && row.marks == other.marks
}

// areApart reports whether two rows are parts of an order, and not the same part as it stood at two times.
// An empty cell tells nothing apart: an order has no channel until it is paid.
func (r *run) areApart(a, b *orderRow) bool {
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	return a.variant != b.variant || a.sku != b.sku || a.code == 0 || b.code == 0 ||
		differ(r.accountOf(a).name, r.accountOf(b).name) || differ(a.transaction, b.transaction)
}

// orderFacts are the cells that an order's rows share. An empty one takes its value from the others.
type orderFacts struct {
	status   OrderStatus
	paidAt   int64
	currency string
	account  *account // of the rows that name none
	mixed    bool     // the rows name several accounts
}

func (w *worker) shareCells(rows []orderRow) (facts orderFacts) {
	var unpaid, paid, refunded, closed bool
	for i := range rows {
		row := &rows[i]
		if row.time != 0 && (facts.paidAt == 0 || row.time < facts.paidAt) {
			facts.paidAt = row.time
		}
		if currency := w.currencies.values[row.currency]; facts.currency == "" {
			facts.currency = currency
		} else if currency != "" && currency != facts.currency {
			w.refuse(row, "currency", currency, fmt.Sprintf("is not %s, as on the order's other rows; an order has one currency", facts.currency))
		}
		switch a := w.accountOf(row); {
		case facts.account == nil || facts.account.name == "":
			facts.account = a
		case a.name != "" && a != facts.account:
			if facts.mixed = true; facts.account.channel == ChannelWallet {
				facts.account = a
			}
		}
		switch row.status() {
		case OrderInit:
			unpaid = true
		case OrderPaid:
			paid = true
		case OrderRefunded:
			refunded = true
		case OrderClosed:
			closed = true
		case OrderCancelled:
			facts.status = OrderCancelled
		}
	}
	switch {
	case paid:
		facts.status = OrderPaid
	case refunded || closed && facts.paidAt != 0:
		facts.status = OrderRefunded
	case unpaid:
		facts.status = OrderInit
	case closed:
		facts.status = OrderCancelled
	}
	return facts
}
