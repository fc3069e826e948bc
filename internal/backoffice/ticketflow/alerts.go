package ticketflow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reports"
)

const (
	// alertGap keeps a flood of tickets within the 20 messages a minute that a chat robot takes.
	alertGap = time.Minute
	// maxAlerted is how many tickets an alert spells out.
	maxAlerted = 10
)

// SendAlerts sends one alert for the high tickets that callbacks and jobs have raised since the last one.
// A run reports its own tickets.
func (d *Desk) SendAlerts(ctx context.Context) error {
	type alerted struct {
		ID                int64
		Kind              kinds.Kind
		OrderID, Evidence string
	}
	var due bool
	if err := d.config.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM tickets WHERE alert_due)`).Scan(&due); err != nil || !due {
		return err
	}
	return d.transact(ctx, func(tx pgx.Tx) error {
		now := d.config.Now()
		rows, _ := tx.Query(ctx, `
			WITH claimed AS (
				UPDATE tickets SET alert_due = false, alerted_at = $1
				WHERE id = ANY(ARRAY(SELECT id FROM tickets WHERE alert_due FOR NO KEY UPDATE SKIP LOCKED))
				AND NOT EXISTS (SELECT FROM tickets WHERE alerted_at > $2 AND alerted_at <= $1)
				RETURNING id, kind, order_id, evidence)
			SELECT * FROM claimed ORDER BY id`, now, now.Add(-alertGap))
		raised, err := pgx.CollectRows(rows, pgx.RowToStructByPos[alerted])
		if err != nil || len(raised) == 0 {
			return err
		}
		language := text.Language(d.config.Language)
		var lines []string
		for _, t := range raised[:min(len(raised), maxAlerted)] {
			name := reports.Explain(t.Kind, reports.Language(d.config.Language)).Name
			lines = append(lines, fmt.Sprintf("#%d %s: %s", t.ID, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", name, t.Kind, t.OrderID)), language.Reword(t.Evidence)))
		}
		return d.config.Alert(ctx, tx, alerts.Message{
			ID: fmt.Sprintf("tickets/%d/%d", raised[0].ID, now.UnixMicro()), Severity: alerts.High, Title: text.TicketsUrgent.In(language, len(raised)),
			Text: strings.Join(append(lines, "reconctl tickets list --severity high"), "\n"), Page: "/tickets?severity=high",
		})
	})
}
