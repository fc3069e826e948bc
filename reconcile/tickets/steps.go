package tickets

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Step is a line of a ticket's history.
type Step struct {
	TicketID             int64
	At                   time.Time
	Author, Action, Note string
}

// Steps gives the histories of some tickets, each oldest first.
func Steps(ctx context.Context, db Querier, of []Ticket) (map[int64][]Step, error) {
	ids := make([]int64, len(of))
	for i, t := range of {
		ids[i] = t.ID
	}
	rows, _ := db.Query(ctx, `SELECT ticket_id, at, author, action, note FROM ticket_history WHERE ticket_id = ANY($1) ORDER BY id`, ids)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Step])
	steps := map[int64][]Step{}
	for _, step := range all {
		steps[step.TicketID] = append(steps[step.TicketID], step)
	}
	return steps, err
}

// Outcome gives the step that decided a ticket and says why, and the second person's, from its history. Either may be zero.
func Outcome(history []Step) (decided, approved Step) {
	for _, step := range history {
		switch step.Action {
		case "opened", "updated", "rejected", "reopened":
			decided, approved = Step{}, Step{}
		case "proposed", "resolved":
			decided = step
		case "approved":
			approved = step
		}
	}
	return decided, approved
}
