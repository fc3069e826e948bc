package books

import (
	"bytes"
	"regexp"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// What a status cell can hold beside the engine's states.
const (
	unknownStatus reconcile.OrderStatus = 255 - iota
	paidIfTimed
)

// orderCells reads the rows of orders or top-ups, for one goroutine. What is empty stays empty: the engine
// fills it from the order's other rows.
type orderCells struct {
	*part
	*moneyCells
	id, transaction, paid, status, otherStatus, sku, quantity *table.Column

	statuses, otherStatuses memo[reconcile.OrderStatus]
	prepaid                 []figure
	refunded                figure
	refundStatus            *table.Column
	unmade                  memo[bool]
	seeds                   []uint64 // of each telling column
	lastID                  []byte
	found                   *tally
}

func (p *part) orderParser(found *tally) parser[reconcile.Order] {
	c := &orderCells{
		part: p, moneyCells: newMoneyCells(p), found: found, refunded: p.figure(refunded),
		refundStatus: p.columns[refundStatus], unmade: memo[bool]{meaning: isUnmade},
		id: p.columns[orderID], transaction: p.columns[transactionID], paid: p.columns[paidAt],
		status: p.columns[status], otherStatus: p.columns[otherStatus], sku: p.columns[sku], quantity: p.columns[quantity],
		statuses: memo[reconcile.OrderStatus]{meaning: p.orderStatus}, otherStatuses: memo[reconcile.OrderStatus]{meaning: p.orderStatus},
	}
	for _, field := range []Field{prepaid, prepaidByCard, prepaidByPoints} {
		if p.columns[field].Found() {
			c.prepaid = append(c.prepaid, p.figure(field))
		}
	}
	for _, column := range p.telling {
		c.seeds = append(c.seeds, hash(hashStart, []byte(p.table.Header.Keys[column.Index])))
	}
	return c.parse
}

func (p *part) orderStatus(word string) reconcile.OrderStatus {
	meaning := codeNamed[reconcile.OrderStatus](p.meaning(word))
	switch key := table.Key(word); {
	case meaning == 0 && p.section.isNone(word):
		return 0
	case meaning == 0:
		return unknownStatus
	case meaning == reconcile.OrderCancelled && key != "cancelled":
		return reconcile.OrderClosed
	case meaning == reconcile.OrderPaid && p.dialect.untimed != "" && (key == p.dialect.untimed || key == "wc"+p.dialect.untimed):
		return paidIfTimed
	}
	return meaning
}

func (c *orderCells) parse(rows *table.Rows, order *reconcile.Order) int64 {
	order.Row, order.OrderID, order.TopUp = int64(rows.Line), readOrderID(rows, c.id), c.kind == TopUps
	order.TransactionID = arrowstream.View(rows.OptionalID(c.transaction))
	order.PaidAt, _ = rows.OptionalTime(c.paid)
	unit, ownCurrency := c.readUnit(rows)
	c.readFigures(rows, order, unit)
	c.readStatus(rows, order)

	// The mapping's channel and currency are not for a row that only continues an order.
	continues := order.Status == 0 || order.Blank&reconcile.FigureAmount != 0
	order.Account, order.Currency = c.readAccount(rows, !continues), unit.Currency
	if !ownCurrency && c.currency.Found() && (continues || c.section.Currency == "") {
		order.Currency = ""
	}
	if order.Amount == 0 && order.Account == "" && !continues { // a free order is due at no channel
		order.PaidAt = 0
	}
	if len(c.seeds) > 0 {
		c.readGoods(rows, order)
	} else if len(c.unknown) > 0 {
		c.found.neighbours = c.found.neighbours || order.OrderID != "" && order.OrderID == string(c.lastID)
		c.lastID = append(c.lastID[:0], order.OrderID...)
	}
	return order.Amount
}

func (c *orderCells) readFigures(rows *table.Rows, order *reconcile.Order, unit table.Unit) {
	var written bool
	order.Blank = 0
	if order.Amount, written = c.amount.read(rows, unit); !written {
		order.Blank = reconcile.FigureAmount
	} else if order.Amount < 0 {
		rows.Fail(c.amount.Column, "is negative", "write it without a sign; refunds have a column or a table of their own")
	}
	if len(c.prepaid) > 0 {
		order.Prepaid, order.Blank = 0, order.Blank|reconcile.FigurePrepaid
	}
	for _, source := range c.prepaid {
		if value, written := source.read(rows, unit); written {
			// Some exports write a deduction with a minus.
			order.Prepaid, order.Blank = order.Prepaid+max(value, -value), order.Blank&^reconcile.FigurePrepaid
		}
	}
	if c.refunded.Found() {
		order.Refunded, written = c.refunded.read(rows, unit)
		if !written || order.Refunded != 0 && c.refundStatus.Found() && c.unmade.of(rows, c.refundStatus) {
			order.Refunded, order.Blank = 0, order.Blank|reconcile.FigureRefunded
		}
	}
}

var askedFor = regexp.MustCompile(`等待|拒绝|申请中|审核中|待(审核|同意|处理|退货|商家|卖家|买家)|^(requested|awaiting|waitseller|waitbuyer)`)

// isUnmade reports whether a refund's status says that it was only asked for, or failed. One in progress may be on the bill.
func isUnmade(status string) bool {
	return askedFor.MatchString(table.Key(status)) || refundStatuses.lookup(status, nil) == reconcile.RefundFailed.String()
}

func (c *orderCells) readStatus(rows *table.Rows, order *reconcile.Order) {
	order.Status = c.statuses.of(rows, c.status)
	if c.otherStatus.Found() && (order.Status != 0 || order.Blank&reconcile.FigureAmount == 0) {
		order.Status = combineStatuses(order.Status, c.otherStatuses.of(rows, c.otherStatus))
	}
	switch order.Status {
	case unknownStatus:
		rows.Fail(c.status, "is not a word that is known", c.wordAdvice())
	case paidIfTimed:
		order.Status = paidIf(order.PaidAt != 0)
	case 0:
		if rows.OK() && !c.plainlyData(rows) && c.roleOf(rows.Keep()) != "" {
			rows.FailRow("the row is no order", "remove it")
		} else if !c.status.Found() {
			order.Status = paidIf(order.PaidAt != 0 || order.TransactionID != "")
		}
	}
	if order.Refunded != 0 && rows.OK() {
		order.Refunded = c.found.signs.drop(rows, c.refunded.Column, order.Refunded)
	}
}

func paidIf(paid bool) reconcile.OrderStatus {
	if paid {
		return reconcile.OrderPaid
	}
	return reconcile.OrderInit
}

// combineStatuses takes from the other column only what the one about payment cannot say: that an unpaid order
// was closed, or that a paid one was refunded afterwards.
func combineStatuses(payment, other reconcile.OrderStatus) reconcile.OrderStatus {
	switch {
	case payment == 0 && other != unknownStatus, payment == reconcile.OrderPaid && other == reconcile.OrderRefunded:
		return other
	case payment == reconcile.OrderInit && (other == reconcile.OrderClosed || other == reconcile.OrderCancelled):
		return reconcile.OrderCancelled
	}
	return payment
}

// plainlyData spares most rows with no status the search for totals and remarks.
func (c *orderCells) plainlyData(rows *table.Rows) bool {
	digits := false
	for _, b := range rows.Cell(c.id) {
		if b <= ' ' || b == ':' || b == '=' || b > '~' {
			return false
		}
		digits = digits || b >= '0' && b <= '9'
	}
	for i := range c.id.Index {
		if cell := rows.At(i); len(cell) > 0 {
			return digits && !bareTotalsLabel.Match(cell)
		}
	}
	return digits
}

func (c *orderCells) readGoods(rows *table.Rows, order *reconcile.Order) {
	// A sum, so that the order of the columns does not count.
	var variant uint64
	for i, column := range c.telling {
		if cell := rows.Cell(column); !table.IsNull(cell) {
			variant += hash(c.seeds[i], bytes.TrimSuffix(cell, []byte(".0")))
		}
	}
	order.Variant = int64(variant)
	if c.sku.Found() {
		if order.SKU, order.Quantity = arrowstream.View(rows.OptionalID(c.sku)), 0; order.SKU != "" {
			order.Quantity = readQuantity(rows, c.quantity, false)
		}
	}
}

const hashStart = 14695981039346656037

// hash is FNV-1a with a last mixing step, without which the sums of two cells' hashes would often meet.
func hash(seed uint64, text []byte) uint64 {
	for _, b := range text {
		seed = (seed ^ uint64(b)) * 1099511628211
	}
	seed = (seed ^ seed>>32) * 0x9e3779b97f4a7c15
	return seed ^ seed>>29
}
