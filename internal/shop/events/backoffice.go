package events

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/brake"
)

// These events are for a merchant whose own system keeps the books, and so must itself act on what the service finds.

// About is the part of an event that tells of a run or a ticket.
type About struct {
	Date     string `json:"date,omitempty"`
	Version  int    `json:"version,omitempty"`
	Findings *int   `json:"findings,omitempty"` // new on the day
	Open     *int   `json:"open,omitempty"`
	Complete *bool  `json:"complete,omitempty"` // nothing was left unchecked or unread

	TicketID string `json:"ticket_id,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Severity string `json:"severity,omitempty"`
}

const announce = `INSERT INTO events (type, at, due_at, order_id, user_id, amount, currency, account, transaction_id, refund_id, reason, about) `

// AnnounceRun adds a run.finished event.
func AnnounceRun(ctx context.Context, tx pgx.Tx, run About, at time.Time) error {
	_, err := tx.Exec(ctx, announce+`VALUES ('run.finished', $1, $1, '', '', 0, '', '', '', '', '', $2)`, at, run)
	return err
}

// AnnounceBrake adds a brake.set or brake.released event.
func AnnounceBrake(ctx context.Context, tx pgx.Tx, change brake.Change) error {
	_, err := tx.Exec(ctx, announce+`VALUES (CASE WHEN $1 THEN 'brake.set' ELSE 'brake.released' END, $2, $2, '', '', 0, '', $3, '', '', $4, '{}')`,
		change.Engaged, change.At, change.Account, change.Reason)
	return err
}

// AnnounceOpenings adds a ticket.opened event for each ticket that the transaction has opened, or opened again. Call it once.
func AnnounceOpenings(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, announce+`
		SELECT 'ticket.opened', h.at, h.at, order_id, '', amount, currency, account, transaction_id, refund_id, '',
		       jsonb_build_object('ticket_id', t.id::text, 'kind', kind, 'severity', severity)
		FROM ticket_history h JOIN tickets t ON t.id = h.ticket_id
		WHERE h.action = 'opened' AND h.xmin = pg_current_xact_id()::xid ORDER BY h.id`)
	return err
}
