package fsm

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/pg/batch"
)

// OrderDetail is an order with each state that it has had and each movement of its stock.
type OrderDetail struct {
	Order
	History []Step
	Flow    []Flow
}

// Step is one change of an order's state. From is empty for the first.
type Step struct {
	At       time.Time
	From, To Status
	Origin   Origin
}

// Order reads an order. For an id with payments but no order, it gives those with ErrOrderNotFound.
func (m *Machine) Order(ctx context.Context, id string) (OrderDetail, error) {
	if refusal.CheckText("order_id", id, 64) != nil {
		return OrderDetail{}, ErrOrderNotFound
	}
	var detail OrderDetail
	orders := ordersByID{id: {ID: id}}
	statements := batch.Statements()
	orders.read(statements, "")
	batch.Each(statements.Queue(`SELECT at, from_status, to_status, cause, author FROM order_history WHERE order_id = $1 ORDER BY version`, id),
		func(row pgx.Rows) error {
			var s Step
			err := row.Scan(&s.At, &s.From, &s.To, &s.Origin.Cause, &s.Origin.Author)
			detail.History = append(detail.History, s)
			return err
		})
	readFlow(statements, id, &detail.Flow)
	err := pgx.BeginTxFunc(ctx, m.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		return tx.SendBatch(ctx, statements).Close()
	})
	if detail.Order = *orders[id]; err == nil && !detail.exists() {
		err = ErrOrderNotFound
	}
	return detail, err
}

// lockSubjects locks the events' orders and reads all that their decisions need.
func lockSubjects(ctx context.Context, tx pgx.Tx, events []Event, c *changes) (ordersByID, error) {
	orders := make(ordersByID, len(events))
	var transactionIDs, refundIDs, sending []string
	brakes := false
	for _, event := range events {
		s := event.subject()
		orders[s.orderID] = &Order{ID: s.orderID}
		brakes = brakes || s.brakes
		if s.transactionID != "" {
			transactionIDs = append(transactionIDs, s.transactionID)
		}
		if s.sending != "" {
			sending = append(sending, s.sending)
		}
		if s.refundID != "" {
			refundIDs = append(refundIDs, s.refundID)
		}
	}
	statements := batch.Statements()
	if brakes {
		brake.Read(statements, &c.braked)
	}
	orders.read(statements, "FOR NO KEY UPDATE")
	if len(sending) > 0 {
		readPaused(statements, sending, &c.paused)
	}
	if len(transactionIDs) > 0 {
		batch.Each(statements.Queue(`SELECT transaction_id, channel FROM payments WHERE transaction_id = ANY($1)`, transactionIDs),
			func(row pgx.Rows) error {
				var key transactionKey
				err := row.Scan(&key.transactionID, &key.channel)
				c.transactions[key] = true
				return err
			})
	}
	if len(refundIDs) > 0 {
		batch.Each(statements.Queue(`SELECT id FROM refunds WHERE id = ANY($1)`, refundIDs), func(row pgx.Rows) error {
			var id string
			err := row.Scan(&id)
			c.refundIDs[id] = true
			return err
		})
	}
	return orders, tx.SendBatch(ctx, statements).Close()
}

// ordersByID holds a stand-in for each id, which reading fills in.
type ordersByID map[string]*Order

// read takes each table in a statement of its own, so that the later ones see what the lock waited for.
// Payments are locked as well, since one with no order has no other lock.
func (orders ordersByID) read(statements *pgx.Batch, lock string) {
	ids := slices.Collect(maps.Keys(orders))
	orders.readTerms(statements, ids, lock)

	batch.Each(statements.Queue(`
		SELECT order_id, number, channel, account, transaction_id, amount, currency, paid_at, status, recorded_at
		FROM payments WHERE order_id = ANY($1) ORDER BY order_id, recorded_at, transaction_id `+lock, ids), func(row pgx.Rows) error {
		var p Payment
		if err := row.Scan(&p.OrderID, &p.Number, &p.Channel, &p.Account, &p.TransactionID, &p.Amount, &p.Currency, &p.PaidAt, &p.Status, &p.RecordedAt); err != nil {
			return err
		}
		orders[p.OrderID].Payments = append(orders[p.OrderID].Payments, p)
		return nil
	})

	batch.Each(statements.Queue(`
		SELECT id, order_id, channel, account, transaction_id, amount, currency, skus, quantities, automatic, status, cause, author,
		       detail, checks, troubles, created_at, sent_at, finished_at, due_at, ending, accepted, unannounced, open_calls, reason, approval, approver,
		       to_wallet
		FROM refunds WHERE order_id = ANY($1) ORDER BY order_id, created_at, id`, ids), func(row pgx.Rows) error {
		var r Refund
		var skus []string
		var quantities []int64
		if err := row.Scan(&r.ID, &r.OrderID, &r.Channel, &r.Account, &r.TransactionID, &r.Amount, &r.Currency, &skus, &quantities,
			&r.Automatic, &r.Status, &r.Origin.Cause, &r.Origin.Author, &r.Detail, &r.checks, &r.troubles, &r.CreatedAt,
			orZero(&r.sentAt), orZero(&r.FinishedAt), orZero(&r.dueAt), &r.Ending, &r.Accepted, &r.unannounced, &r.openCalls,
			&r.Reason, &r.Approval, &r.Approver, &r.toWallet); err != nil {
			return err
		}
		r.Items = joinItems(skus, quantities)
		orders[r.OrderID].Refunds = append(orders[r.OrderID].Refunds, r)
		return nil
	})

	batch.Each(statements.Queue(`
		SELECT order_id, account, status, started_at, checks, silences, due_at, sequence, number, terms, replaced, old_price
		FROM attempts WHERE order_id = ANY($1) ORDER BY order_id, account, sequence`, ids), func(row pgx.Rows) error {
		var id string
		var a Attempt
		if err := row.Scan(&id, &a.Account, &a.Status, &a.StartedAt, &a.checks, &a.silences, orZero(&a.dueAt),
			&a.sequence, &a.Number, &a.terms, &a.Replaced, &a.oldPrice); err != nil {
			return err
		}
		orders[id].Attempts = append(orders[id].Attempts, a)
		return nil
	})
}

// readTerms reads the orders' own rows, and adds to the map those that it finds.
func (orders ordersByID) readTerms(statements *pgx.Batch, ids []string, lock string) {
	batch.Each(statements.Queue(`
		SELECT id, user_id, status, version, amount, currency, skus, quantities, sales, segment, created_at, expires_at, paid_at,
		       priced_items, metadata, repricings, returns, prepaid, prepaid_account, top_up
		FROM orders WHERE id = ANY($1) ORDER BY id `+lock, ids), func(row pgx.Rows) error {
		var o Order
		var skus []string
		var quantities []int64
		if err := row.Scan(&o.ID, &o.UserID, (*string)(&o.Status), &o.version, &o.Amount, &o.Currency, &skus, &quantities, &o.sales, &o.segment,
			&o.CreatedAt, &o.ExpiresAt, orZero(&o.PaidAt), &o.PricedItems, &o.Metadata, &o.Repricings, &o.Returns,
			&o.Prepaid, &o.PrepaidAccount, &o.TopUp); err != nil {
			return err
		}
		o.Items = joinItems(skus, quantities)
		orders[o.ID] = &o
		return nil
	})
}

// orZero reads NULL as the zero time.
func orZero(t *time.Time) *zeronull.Timestamptz { return (*zeronull.Timestamptz)(t) }
