package ticketflow

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// hand is a ticket that a transaction has locked, with its order and payment as they stand.
type hand struct {
	tickets.Ticket
	tx  pgx.Tx
	now time.Time

	repairDue       bool
	brake           string // the one that stops its repair
	openings        int
	orderStatus     fsm.Status // empty if there is no such order
	orderAmount     int64
	orderDue        int64 // what a wallet leaves to the channel
	orderCurrency   string
	paymentStatus   fsm.PaymentStatus // empty if it is not recorded
	paymentAmount   int64
	paymentCurrency string
}

// take locks the order before the ticket, as a callback does. Two people, or a repair and a callback, so take turns,
// and the second sees what the first committed.
func (d *Desk) take(ctx context.Context, tx pgx.Tx, id int64) (*hand, error) {
	t, err := get(ctx, tx, id) // a ticket's order never changes
	if err != nil {
		return nil, err
	}
	h, statements := &hand{tx: tx, now: d.config.Now()}, &pgx.Batch{}
	statements.Queue(`SELECT FROM orders WHERE id = $1 FOR NO KEY UPDATE`, t.OrderID)
	statements.Queue(`SELECT FROM payments WHERE order_id = $1 ORDER BY recorded_at, transaction_id FOR NO KEY UPDATE`, t.OrderID)
	tickets.HoldOffFiling(statements) // an action may raise another ticket
	statements.Queue(`SELECT FROM tickets WHERE id = $1 FOR NO KEY UPDATE`, id)
	statements.Queue(`
		SELECT repair_due_at IS NOT NULL, brake, (SELECT count(*) FROM ticket_history WHERE ticket_id = $1 AND action = 'opened'),
		       coalesce(o.status, ''), coalesce(o.amount, 0), coalesce(o.amount - o.prepaid, 0), coalesce(o.currency, ''),
		       coalesce(p.status, ''), coalesce(p.amount, 0), coalesce(p.currency, '')
		FROM tickets LEFT JOIN orders o ON o.id = $2 LEFT JOIN payments p ON p.transaction_id = $3 AND p.account = $4
		WHERE tickets.id = $1`, id, t.OrderID, t.TransactionID, t.Account).QueryRow(func(row pgx.Row) error {
		return row.Scan(&h.repairDue, &h.brake, &h.openings, &h.orderStatus, &h.orderAmount, &h.orderDue, &h.orderCurrency,
			&h.paymentStatus, &h.paymentAmount, &h.paymentCurrency)
	})
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return nil, err
	}
	h.Ticket, err = get(ctx, tx, id)
	return h, err
}

// origin names the ticket in the rows that it causes. Stock moves once for a cause, so each reopening is another.
func (h *hand) origin(author string) fsm.Origin {
	if h.openings > 1 {
		return fsm.Origin{Cause: fmt.Sprintf("ticket %d/%d", h.ID, h.openings), Author: author}
	}
	return fsm.Origin{Cause: fmt.Sprintf("ticket %d", h.ID), Author: author}
}

func (h *hand) note(ctx context.Context, author, action, note string) error {
	_, err := h.tx.Exec(ctx, `INSERT INTO ticket_history (ticket_id, at, author, action, note) VALUES ($1, $2, $3, $4, $5)`,
		h.ID, h.now, author, action, note)
	return err
}

// move puts the ticket in a state, and says so in its history. The outcome is the proposal or the resolution, if the
// state has one. Any move ends the service's own tries at a repair.
func (h *hand) move(ctx context.Context, to tickets.State, outcome string, entry Entry) error {
	var proposal, proposer, resolution string
	var closedAt *time.Time
	switch to {
	case tickets.Proposed:
		proposal, proposer = outcome, entry.Author
	case tickets.Closed:
		resolution, closedAt = outcome, &h.now
	}
	if _, err := h.tx.Exec(ctx, `
		UPDATE tickets SET state = $2, proposal = $3, proposer = $4, resolution = $5, closed_at = $6, repair_due_at = NULL WHERE id = $1`,
		h.ID, to, proposal, proposer, resolution, closedAt); err != nil {
		return err
	}
	return h.note(ctx, entry.Author, entry.Action, entry.Note)
}
