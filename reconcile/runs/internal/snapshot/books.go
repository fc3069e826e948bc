package snapshot

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/wallet"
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
		"REPAID": reconcile.RefundRepaid, "REVERSED": reconcile.RefundReversed,
	}
	flowKinds = map[string]reconcile.FlowKind{
		"RESERVE": reconcile.FlowReserve, "CONFIRM": reconcile.FlowConfirm, "RELEASE": reconcile.FlowRelease,
		"RETURN": reconcile.FlowReturn, "ADJUST": reconcile.FlowAdjust,
	}
)

// Each starts with the order's id.
const (
	selectOrders  = `SELECT id, status, amount, currency, paid_at, account, transaction_id, skus, quantities, prepaid, top_up FROM orders WHERE id `
	selectRefunds = `
		SELECT order_id, id,
		       CASE WHEN accepted AND status = 'FAILED' THEN 'REVERSED' WHEN ending = 'repaid' AND NOT accepted THEN 'REPAID' ELSE status END,
		       amount, currency, finished_at, account, transaction_id,
		       CASE WHEN to_wallet > 0 AND status = 'SUCCEEDED' AND ending <> 'recorded' THEN (SELECT prepaid_account FROM orders WHERE id = order_id) END, to_wallet
		FROM refunds WHERE order_id `
	selectFlows = `SELECT order_id, sku, kind, quantity, id FROM stock_flow WHERE order_id `
)

// Orders gives all that the books hold of some orders and top-ups, whose ids are sorted.
// If few others lie among them, as when ids rise with time, it reads their range, which is cheaper than a look-up for each.
func (r *Reader) Orders(ctx context.Context, ids []string, deliver Deliver) error {
	condition, args := `BETWEEN $1 AND $2`, []any{ids[0], ids[len(ids)-1]}
	var dense bool
	err := r.Tx.QueryRow(ctx, `SELECT count(*) < $3 FROM (SELECT FROM orders WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3) near`,
		args[0], args[1], 2*len(ids)).Scan(&dense)
	if err != nil {
		return err
	}
	if !dense {
		condition, args = `= ANY($1)`, []any{ids}
	}
	isOrder := make(map[string]bool, len(ids))
	for _, id := range ids {
		isOrder[id] = false
	}
	for query, take := range map[string]func(cells){selectOrders: r.takeOrder, selectRefunds: r.takeRefund, selectFlows: r.takeFlow} {
		err := r.each(ctx, query+condition, args, func(row cells) {
			if _, wanted := isOrder[row.text(0)]; !wanted {
				return
			} else if query == selectOrders {
				at, _ := slices.BinarySearch(ids, row.text(0))
				isOrder[ids[at]] = true
			}
			take(row)
		})
		if err != nil {
			return err
		}
	}
	if err := r.readTopUps(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return isOrder[id] })); err != nil {
		return err
	}
	return r.flush(deliver)
}

// readTopUps reads those that stand. One that names no account may be a gift, so it counts only if a bill has its id.
func (r *Reader) readTopUps(ctx context.Context, ids []string) (failure error) {
	if len(ids) == 0 {
		return nil
	}
	err := r.each(ctx, `
		SELECT cause, amount, currency, at, account FROM wallet_entries top_up
		WHERE cause = ANY($1) AND kind = 'top_up' AND amount > 0
		AND NOT EXISTS (SELECT FROM wallet_entries WHERE cause = 'top_up/' || top_up.cause AND kind = 'reversal')`, []any{ids},
		func(row cells) {
			account := row.text(4)
			if account == "" && r.BilledOn != nil && failure == nil {
				account, failure = r.BilledOn(row.text(0))
			}
			if account != "" {
				r.Digest += row.hash()
				r.topUps.Append(&reconcile.Order{
					OrderID: row.text(0), Status: reconcile.OrderPaid, Amount: row.bigint(1), Currency: row.text(2), PaidAt: row.unix(3),
					Account: account, TopUp: true,
				})
			}
		})
	return cmp.Or(err, failure)
}

// Adjustments gives the stock flow that belongs to no order, from one time up to another.
func (r *Reader) Adjustments(ctx context.Context, from, to time.Time, deliver Deliver) error {
	if err := r.each(ctx, selectFlows+`= '' AND at >= $1 AND at < $2`, []any{from, to}, r.takeFlow); err != nil {
		return err
	}
	return r.flush(deliver)
}

func (r *Reader) takeOrder(row cells) {
	r.Digest += row.hash()
	order := reconcile.Order{
		OrderID: row.text(0), Status: orderStatuses[row.text(1)], Amount: row.bigint(2), Currency: row.text(3),
		PaidAt: row.unix(4), Account: row.text(5), TransactionID: row.text(6), Prepaid: row.bigint(9), TopUp: row.boolean(10),
	}
	if r.Transfers = r.Transfers || order.Account == reconcile.ChannelBank; order.TopUp {
		r.topUps.Append(&order)
	} else {
		r.orders.Append(&order)
	}
	for item := range row.pairs(7, 8) {
		r.items.Append(&reconcile.Item{OrderID: row.text(0), SKU: item.text(0), Quantity: item.bigint(1)})
	}
}

func (r *Reader) takeRefund(row cells) {
	r.Digest += row.hash()
	refund := reconcile.Refund{
		OrderID: row.text(0), RefundID: row.text(1), Status: refundStatuses[row.text(2)], Amount: row.bigint(3), Currency: row.text(4),
		Account: row.text(6), TransactionID: row.text(7),
	}
	if refund.Status == reconcile.RefundSucceeded || refund.Status == reconcile.RefundRepaid {
		refund.RefundedAt = row.unix(5)
	}
	r.refunds.Append(&refund)
	if account := row.text(8); account != "" { // the wallet's share has a line of its own
		refund.RefundID, refund.Status, refund.Amount = wallet.ShareOf(refund.RefundID), reconcile.RefundSucceeded, row.bigint(9)
		refund.Account, refund.TransactionID = account, wallet.Movement{OrderID: refund.OrderID}.TransactionID()
		r.refunds.Append(&refund)
	}
}

func (r *Reader) takeFlow(row cells) {
	r.Digest += row.hash()
	var id [20]byte
	r.flows.Append(&reconcile.Flow{
		OrderID: row.text(0), SKU: row.text(1), Kind: flowKinds[row.text(2)], Quantity: row.bigint(3),
		FlowID: arrowstream.View(strconv.AppendInt(id[:0], row.bigint(4), 10)),
	})
}

func (r *Reader) flush(deliver Deliver) error {
	for role, batch := range map[string]interface {
		Len() int
		Record(source string) arrow.Record
		Reset()
	}{
		reconcile.RoleOrders: &r.orders, reconcile.RoleTopUps: &r.topUps, reconcile.RoleItems: &r.items,
		reconcile.RoleRefunds: &r.refunds, reconcile.RoleStock: &r.flows,
	} {
		if batch.Len() > 0 {
			if err := deliver(role, batch.Record(role)); err != nil {
				return err
			}
		}
		batch.Reset()
	}
	return nil
}
