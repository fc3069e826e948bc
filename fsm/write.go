package fsm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// write sends a batch's changes in one round trip, with one statement for each busy table.
func (m *Machine) write(ctx context.Context, tx pgx.Tx, c *changes, stockIsLocked bool) error {
	statements := &pgx.Batch{}
	c.lockTickets(statements)
	c.writePlaced(statements)
	c.writeRepricings(statements)
	c.writePrepaid(statements)
	c.writeBackdated(statements)
	c.writeReturns(statements)
	c.writeMoved(statements)
	c.writeHistory(statements)
	c.writePayments(statements)
	c.writeRefunds(statements)
	c.writeAttempts(statements)
	c.writeAnnouncements(statements)
	c.writeFlow(statements)
	// Stock comes late, so that the rows which other writers want are locked for the shortest time.
	c.writeStock(statements, stockIsLocked)
	c.writeAllowances(statements)
	if err := c.wallets.Write(ctx, tx, statements); err != nil {
		return err
	}
	for _, ticket := range c.tickets {
		if ticket.settled != "" {
			tickets.Settle(statements, ticket.Cause, ticket.settled, System, c.now)
		} else {
			tickets.Raise(statements, ticket.Ticket, System)
		}
	}
	if statements.Len() == 0 {
		return nil
	}
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return err
	}
	if len(c.tasks) > 0 && m.options.Enqueue != nil {
		return m.options.Enqueue(ctx, tx, c.tasks)
	}
	return nil
}

// lockTickets keeps to the order in which a run's filing locks them, whatever order they were decided in.
func (c *changes) lockTickets(statements *pgx.Batch) {
	if slices.ContainsFunc(c.tickets, func(t ticketChange) bool { return t.settled == "" }) {
		tickets.HoldOffFiling(statements)
	}
	if len(c.tickets) > 1 {
		tickets.Lock(statements, batch.Column(c.tickets, func(t *ticketChange) string { return t.Cause }))
	}
}

// expectRows fails the transaction unless a guarded statement changed every row that it was meant to.
func expectRows(query *pgx.QueuedQuery, table string, want int) {
	query.Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() != int64(want) {
			return fmt.Errorf("%d of %d rows of %s were as they had been read: %w", tag.RowsAffected(), want, table, batch.ErrStale)
		}
		return nil
	})
}

func (c *changes) writePlaced(statements *pgx.Batch) {
	if len(c.placed) == 0 {
		return
	}
	slices.SortFunc(c.placed, func(a, b *Order) int { return cmp.Compare(a.ID, b.ID) })
	var ids, users, currencies, priced, metadata []string
	var amounts []int64
	var topUps []bool
	skus, sales, quantities := []string{}, []string{}, []int64{} // nil would be NULL
	var expiries []time.Time
	var firsts, lasts []int32 // each order's slice of the items
	for _, o := range c.placed {
		ids, users, currencies = append(ids, o.ID), append(users, o.UserID), append(currencies, o.Currency)
		amounts, expiries, firsts = append(amounts, o.Amount), append(expiries, o.ExpiresAt), append(firsts, int32(len(skus)+1))
		for _, item := range o.Items {
			skus, quantities = append(skus, item.SKU), append(quantities, item.Quantity)
		}
		priced, metadata = append(priced, jsonOf(o.PricedItems, len(o.PricedItems))), append(metadata, o.Metadata.encode())
		sales, lasts, topUps = append(sales, o.sales...), append(lasts, int32(len(skus))), append(topUps, o.TopUp)
	}
	statements.Queue(`
		INSERT INTO orders (id, user_id, amount, currency, expires_at, skus, quantities, sales, segment, created_at, priced_items, metadata, top_up)
		SELECT id, user_id, amount, currency, expires_at, ($8::text[])[first:last], ($9::bigint[])[first:last], ($10::text[])[first:last], $11, $12,
		       nullif(priced, '')::jsonb, nullif(metadata, '')::jsonb, top_up
		FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::timestamptz[], $6::int[], $7::int[], $13::text[], $14::text[], $15::boolean[])
		     AS placed (id, user_id, amount, currency, expires_at, first, last, priced, metadata, top_up)`,
		ids, users, amounts, currencies, expiries, firsts, lasts, skus, quantities, sales, c.placed[0].segment, c.now, priced, metadata, topUps)
}

func (c *changes) writeMoved(statements *pgx.Batch) {
	moved := c.moved.sorted()
	if len(moved) == 0 {
		return
	}
	kept := batch.Column(moved, func(o *movedOrder) Payment { return *cmp.Or(o.keptPayment(), &Payment{}) })
	expectRows(statements.Queue(`
		UPDATE orders SET status = moved.status, version = moved.version,
		       paid_at = CASE WHEN moved.status <> 'CANCELLED' THEN coalesce(paid_at, $9) END,
		       channel = nullif(moved.channel, ''), account = nullif(moved.account, ''), transaction_id = nullif(moved.transaction_id, '')
		FROM unnest($1::text[], $2::text[], $3::int[], $4::text[], $5::int[], $6::text[], $7::text[], $8::text[])
		     AS moved (id, was_status, was_version, status, version, channel, account, transaction_id)
		WHERE orders.id = ANY($1) AND orders.id = moved.id AND orders.status = moved.was_status AND orders.version = moved.was_version`,
		batch.Column(moved, func(o *movedOrder) string { return o.ID }),
		batch.Column(moved, func(o *movedOrder) string { return string(o.wasStatus) }),
		batch.Column(moved, func(o *movedOrder) int32 { return int32(o.wasVersion) }),
		batch.Column(moved, func(o *movedOrder) string { return string(o.Status) }),
		batch.Column(moved, func(o *movedOrder) int32 { return int32(o.version) }),
		batch.Column(kept, func(p *Payment) string { return p.Channel }),
		batch.Column(kept, func(p *Payment) string { return p.Account }),
		batch.Column(kept, func(p *Payment) string { return p.TransactionID }),
		c.now), "orders", len(moved))
}

func (c *changes) writeHistory(statements *pgx.Batch) {
	if len(c.history) == 0 {
		return
	}
	statements.Queue(`
		INSERT INTO order_history (order_id, version, from_status, to_status, cause, author, at)
		SELECT *, $7 FROM unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::text[], $6::text[])`,
		batch.Column(c.history, func(h *historyRow) string { return h.orderID }),
		batch.Column(c.history, func(h *historyRow) int32 { return int32(h.version) }),
		batch.Column(c.history, func(h *historyRow) string { return string(h.from) }),
		batch.Column(c.history, func(h *historyRow) string { return string(h.to) }),
		batch.Column(c.history, func(h *historyRow) string { return h.origin.Cause }),
		batch.Column(c.history, func(h *historyRow) string { return h.origin.Author }),
		c.now)
}

func (c *changes) writePayments(statements *pgx.Batch) {
	if added := c.newPayments.sorted(); len(added) > 0 {
		statements.Queue(`
			INSERT INTO payments (transaction_id, channel, account, order_id, amount, currency, status, paid_at, number, recorded_at)
			SELECT *, $10 FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::text[], $7::text[], $8::timestamptz[], $9::text[])`,
			batch.Column(added, func(p *paymentRef) string { return p.get().TransactionID }),
			batch.Column(added, func(p *paymentRef) string { return p.get().Channel }),
			batch.Column(added, func(p *paymentRef) string { return p.get().Account }),
			batch.Column(added, func(p *paymentRef) string { return p.get().OrderID }),
			batch.Column(added, func(p *paymentRef) int64 { return p.get().Amount }),
			batch.Column(added, func(p *paymentRef) string { return p.get().Currency }),
			batch.Column(added, func(p *paymentRef) string { return string(p.get().Status) }),
			batch.Column(added, func(p *paymentRef) time.Time { return p.get().PaidAt }),
			batch.Column(added, func(p *paymentRef) string { return p.get().Number }),
			c.now)
	}
	for _, ref := range c.oldPayments.sorted() {
		p := ref.get()
		statements.Queue(`UPDATE payments SET status = $3 WHERE transaction_id = $1 AND channel = $2`, p.TransactionID, p.Channel, p.Status)
	}
}

// writeRefunds goes row by row: refunds are few, and the cap is checked as each one goes in.
func (c *changes) writeRefunds(statements *pgx.Batch) {
	for _, r := range c.refunds {
		sentAt, finishedAt, dueAt := zeronull.Timestamptz(r.sentAt), zeronull.Timestamptz(r.FinishedAt), zeronull.Timestamptz(r.dueAt)
		if r.isNew {
			skus, quantities := splitItems(r.Items)
			statements.Queue(`
				INSERT INTO refunds (id, order_id, transaction_id, channel, account, amount, currency, skus, quantities, automatic, status,
				                     cause, author, created_at, due_at, unannounced, reason, approval, to_wallet)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)`,
				r.ID, r.OrderID, r.TransactionID, r.Channel, r.Account, r.Amount, r.Currency, skus, quantities, r.Automatic, r.Status,
				r.Origin.Cause, r.Origin.Author, r.CreatedAt, dueAt, r.unannounced, r.Reason, r.Approval, r.toWallet)
			continue
		}
		expectRows(statements.Queue(`
			UPDATE refunds SET status = $2, detail = $3, checks = $4, troubles = $5, sent_at = $6, finished_at = $7, due_at = $8,
			       ending = $9, accepted = $10, unannounced = $11, open_calls = $12, approval = $13, approver = $14
			WHERE id = $1 AND (status = 'PENDING' OR status = 'FAILED' AND $9 = 'recorded')`,
			r.ID, r.Status, r.Detail, r.checks, r.troubles, sentAt, finishedAt, dueAt, r.Ending, r.Accepted, r.unannounced, r.openCalls,
			r.Approval, r.Approver), "refunds", 1)
	}
}

func (c *changes) writeAttempts(statements *pgx.Batch) {
	var orderIDs []string
	var attempts []Attempt
	for _, o := range c.attempts.sorted() {
		for _, attempt := range o.Attempts {
			orderIDs, attempts = append(orderIDs, o.ID), append(attempts, attempt)
		}
	}
	if len(attempts) == 0 {
		return
	}
	statements.Queue(`
		INSERT INTO attempts (order_id, account, status, started_at, checks, silences, due_at, sequence, number, terms, replaced, old_price)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[], $5::int[], $6::int[], $7::timestamptz[],
		                     $8::int[], $9::text[], $10::bigint[], $11::boolean[], $12::bigint[])
		ON CONFLICT (order_id, account, sequence) DO UPDATE
		SET status = excluded.status, checks = excluded.checks, silences = excluded.silences, due_at = excluded.due_at,
		    terms = excluded.terms, replaced = excluded.replaced, old_price = excluded.old_price`,
		orderIDs,
		batch.Column(attempts, func(a *Attempt) string { return a.Account }),
		batch.Column(attempts, func(a *Attempt) string { return string(a.Status) }),
		batch.Column(attempts, func(a *Attempt) time.Time { return a.StartedAt }),
		batch.Column(attempts, func(a *Attempt) int32 { return int32(a.checks) }),
		batch.Column(attempts, func(a *Attempt) int32 { return int32(a.silences) }),
		batch.Column(attempts, func(a *Attempt) zeronull.Timestamptz { return zeronull.Timestamptz(a.dueAt) }),
		batch.Column(attempts, func(a *Attempt) int32 { return int32(a.sequence) }),
		batch.Column(attempts, func(a *Attempt) string { return a.Number }),
		batch.Column(attempts, func(a *Attempt) int64 { return a.terms }),
		batch.Column(attempts, func(a *Attempt) bool { return a.Replaced }),
		batch.Column(attempts, func(a *Attempt) int64 { return a.oldPrice }))
}

func (c *changes) writeAnnouncements(statements *pgx.Batch) {
	news := c.announcements
	if len(news) == 0 {
		return
	}
	statements.Queue(`
		INSERT INTO events (type, order_id, user_id, amount, currency, account, transaction_id, refund_id, reason, metadata, at, due_at)
		SELECT *, $11, $11 FROM unnest(
			$1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[]::jsonb[])`,
		batch.Column(news, func(a *announcement) string { return a.kind }),
		batch.Column(news, func(a *announcement) string { return a.order.ID }),
		batch.Column(news, func(a *announcement) string { return a.order.UserID }),
		batch.Column(news, func(a *announcement) int64 { return a.amount }),
		batch.Column(news, func(a *announcement) string { return a.currency }),
		batch.Column(news, func(a *announcement) string { return a.account }),
		batch.Column(news, func(a *announcement) string { return a.transactionID }),
		batch.Column(news, func(a *announcement) string { return a.refundID }),
		batch.Column(news, func(a *announcement) string { return a.reason }),
		batch.Column(news, func(a *announcement) zeronull.Text { return zeronull.Text(a.order.Metadata.encode()) }),
		c.now)
}

// writeAllowances adds to what users hold. Two servers may each allow a user's last unit; the constraint
// then fails the second, whose next try sees the first.
func (c *changes) writeAllowances(statements *pgx.Batch) {
	if len(c.allowances) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(c.allowances), func(a, b allowanceKey) int {
		return cmp.Or(cmp.Compare(a.saleID, b.saleID), cmp.Compare(a.userID, b.userID))
	})
	statements.Queue(`
		WITH change AS (SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[]) AS change (sale_id, user_id, taken))
		INSERT INTO sale_allowances AS held (sale_id, user_id, taken, user_limit)
		SELECT sale_id, user_id, greatest(taken, 0), (SELECT user_limit FROM sales WHERE id = sale_id) FROM change
		ON CONFLICT (sale_id, user_id) DO UPDATE
		SET taken = held.taken + (SELECT taken FROM change WHERE (sale_id, user_id) = (held.sale_id, held.user_id))`,
		batch.Column(keys, func(k *allowanceKey) string { return k.saleID }),
		batch.Column(keys, func(k *allowanceKey) string { return k.userID }),
		batch.Column(keys, func(k *allowanceKey) int64 { return c.allowances[*k] }))
}
