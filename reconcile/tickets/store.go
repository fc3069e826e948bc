package tickets

import (
	_ "embed"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

//go:embed raise.sql
var raise string

// Raise queues the statements that open a ticket at t.OpenedAt, with its kind's severity. If its cause has a closed
// ticket, that one is opened again. An open one takes the new kind, unless that is less severe.
func Raise(statements *pgx.Batch, t Ticket, author string) {
	HoldOffFiling(statements)
	severity := t.Kind.Severity()
	statements.Queue(raise, t.Cause, t.Kind, severity, t.Account, t.OrderID, t.TransactionID, t.RefundID, t.SKU, t.Amount, t.Currency,
		t.Evidence, t.OpenedAt, author, t.MovementID, severity == kinds.High && !t.Kind.HasOwnAlert())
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
