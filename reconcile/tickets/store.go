package tickets

import (
	"time"

	"github.com/jackc/pgx/v5"
)

// Raise queues a statement that opens a ticket at t.OpenedAt. If its cause has a closed ticket, that one is
// opened again; if it has an open one, nothing changes.
func Raise(statements *pgx.Batch, t Ticket, author string) {
	statements.Queue(`
		WITH raised AS (
			INSERT INTO tickets (cause, kind, severity, account, order_id, transaction_id, refund_id, sku, amount, currency, evidence, opened_at,
			                     movement_id)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $14)
			ON CONFLICT (cause) DO UPDATE
			SET state = 'open', closed_at = NULL, resolution = '', kind = $2, severity = $3, amount = $9, currency = $10, evidence = $11
			WHERE tickets.state = 'closed'
			RETURNING id)
		INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $12, $13, 'opened', $11 FROM raised`,
		t.Cause, t.Kind, t.Severity, t.Account, t.OrderID, t.TransactionID, t.RefundID, t.SKU, t.Amount, t.Currency, t.Evidence,
		t.OpenedAt, author, t.MovementID)
}

// Settle queues a statement that closes a cause's ticket, if it has one, because the cause is gone.
func Settle(statements *pgx.Batch, cause, note, author string, at time.Time) {
	statements.Queue(`
		WITH settled AS (
			UPDATE tickets SET state = 'closed', closed_at = $2, resolution = 'settled', proposal = '', proposer = '', repair_due_at = NULL
			WHERE cause = $1 AND state <> 'closed' RETURNING id)
		INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $2, $3, 'settled', $4 FROM settled`,
		cause, at, author, note)
}
