package snapshot

import (
	"context"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/internal/records"
	"github.com/reconctl/reconctl/reconcile"
)

// Deliver takes a record of the book with that role, and must not keep it.
type Deliver func(role string, record arrow.Record) error

// A word that is in none of these gives zero, which the engine refuses.
var (
	orderStatuses = map[string]reconcile.OrderStatus{
		"INIT": reconcile.OrderInit, "PAID": reconcile.OrderPaid, "CANCELLED": reconcile.OrderCancelled, "REFUNDED": reconcile.OrderRefunded,
	}
	refundStatuses = map[string]reconcile.RefundStatus{
		"PENDING": reconcile.RefundPending, "SUCCEEDED": reconcile.RefundSucceeded, "FAILED": reconcile.RefundFailed,
	}
	flowKinds = map[string]reconcile.FlowKind{
		"RESERVE": reconcile.FlowReserve, "CONFIRM": reconcile.FlowConfirm, "RELEASE": reconcile.FlowRelease,
		"RETURN": reconcile.FlowReturn, "ADJUST": reconcile.FlowAdjust,
	}
)

const selectFlows = `SELECT order_id, sku, kind, quantity, id FROM stock_flow `

// Orders gives all that the four books hold of some orders.
func (r *Reader) Orders(ctx context.Context, ids []string, deliver Deliver) error {
	for _, book := range []struct {
		query string
		take  func(cells)
	}{
		{`SELECT id, status, amount, currency, paid_at, account, transaction_id, skus, quantities FROM orders WHERE id = ANY($1)`, r.takeOrder},
		{`SELECT order_id, id, status, amount, currency, finished_at, account, transaction_id FROM refunds WHERE order_id = ANY($1)`, r.takeRefund},
		{selectFlows + `WHERE order_id = ANY($1)`, r.takeFlow},
	} {
		if err := r.read(ctx, book.take, book.query, ids); err != nil {
			return err
		}
	}
	return r.flush(deliver)
}

// Adjustments gives the stock flow that belongs to no order, from one time up to another.
func (r *Reader) Adjustments(ctx context.Context, from, to time.Time, deliver Deliver) error {
	if err := r.read(ctx, r.takeFlow, selectFlows+`WHERE order_id = '' AND at >= $1 AND at < $2`, from, to); err != nil {
		return err
	}
	return r.flush(deliver)
}

func (r *Reader) read(ctx context.Context, take func(cells), query string, args ...any) error {
	return r.each(ctx, query, args, func(row cells) {
		r.Digest += row.hash()
		take(row)
	})
}

func (r *Reader) takeOrder(row cells) {
	r.orders.Append(&reconcile.Order{
		OrderID: row.text(0), Status: orderStatuses[row.text(1)], Amount: row.bigint(2), Currency: row.text(3),
		PaidAt: row.unix(4), Account: row.text(5), TransactionID: row.text(6),
	})
	for item := range row.pairs(7, 8) {
		r.items.Append(&reconcile.Item{OrderID: row.text(0), SKU: item.text(0), Quantity: item.bigint(1)})
	}
}

func (r *Reader) takeRefund(row cells) {
	refund := reconcile.Refund{
		OrderID: row.text(0), RefundID: row.text(1), Status: refundStatuses[row.text(2)], Amount: row.bigint(3), Currency: row.text(4),
		Account: row.text(6), TransactionID: row.text(7),
	}
	if refund.Status == reconcile.RefundSucceeded {
		refund.RefundedAt = row.unix(5)
	}
	r.refunds.Append(&refund)
}

func (r *Reader) takeFlow(row cells) {
	var id [20]byte
	r.flows.Append(&reconcile.Flow{
		OrderID: row.text(0), SKU: row.text(1), Kind: flowKinds[row.text(2)], Quantity: row.bigint(3),
		FlowID: records.View(strconv.AppendInt(id[:0], row.bigint(4), 10)),
	})
}

func (r *Reader) flush(deliver Deliver) error {
	for role, batch := range map[string]interface {
		Len() int
		Record(source string) arrow.Record
		Reset()
	}{reconcile.RoleOrders: &r.orders, reconcile.RoleItems: &r.items, reconcile.RoleRefunds: &r.refunds, reconcile.RoleStock: &r.flows} {
		if batch.Len() > 0 {
			if err := deliver(role, batch.Record(role)); err != nil {
				return err
			}
		}
		batch.Reset()
	}
	return nil
}
