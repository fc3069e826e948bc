package ticketflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

// ErrNotFound is the refusal for an id that names no ticket.
var ErrNotFound = refusal.New(refusal.NotFound, "ticket_not_found", "there is no such ticket")

var (
	errClosed      = refusal.New(refusal.Conflict, "ticket_closed", "the ticket is closed")
	errProposed    = refusal.New(refusal.Conflict, "ticket_proposed", "a resolution is waiting for approval")
	errNotProposed = refusal.New(refusal.Conflict, "not_proposed", "no resolution is waiting for approval")
	errChanged     = refusal.New(refusal.Conflict, "ticket_changed", "the ticket has just changed; look at it again")
)

// Entry is one line of a ticket's history.
type Entry struct {
	At     time.Time `json:"at"`
	Author string    `json:"author"`
	Action string    `json:"action"`
	Note   string    `json:"note"`
}

// Case is a ticket with all that is known of it.
type Case struct {
	tickets.Ticket
	Actions  []kinds.Action      `json:"actions"`  // that fit it now
	Findings []reconcile.Finding `json:"findings"` // none if no run has seen it
	History  []Entry             `json:"history"`
}

// Show reads a ticket with its evidence and history.
func (d *Desk) Show(ctx context.Context, id int64) (c Case, err error) {
	err = pgx.BeginTxFunc(ctx, d.config.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if c.Ticket, err = get(ctx, tx, id); err != nil {
			return err
		}
		if c.Actions, err = d.actionsFor(ctx, tx, c.Ticket); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT finding FROM ticket_findings WHERE ticket_id = $1 ORDER BY first_day, key`, id)
		if c.Findings, err = pgx.CollectRows(rows, pgx.RowTo[reconcile.Finding]); err != nil {
			return err
		}
		rows, _ = tx.Query(ctx, `SELECT at AT TIME ZONE 'UTC', author, action, note FROM ticket_history WHERE ticket_id = $1 ORDER BY id`, id)
		c.History, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Entry])
		return err
	})
	return c, err
}

// Assign makes someone a ticket's owner: the caller, anyone with a token, or nobody if owner is empty.
func (d *Desk) Assign(ctx context.Context, id int64, by staff.Person, owner string) (Case, error) {
	note := "to nobody"
	if owner != "" {
		var err error
		if owner, err = d.knownName(ctx, by, owner); err != nil {
			return Case{}, err
		}
		note = "to " + owner
	}
	return d.change(ctx, id, func(h *hand) error {
		if h.State == tickets.Closed {
			return refuseState(ctx, h.tx, h.Ticket)
		}
		if h.Owner == owner {
			return nil
		}
		if _, err := h.tx.Exec(ctx, `UPDATE tickets SET owner = $2 WHERE id = $1`, id, owner); err != nil {
			return err
		}
		return h.note(ctx, by.Name, "assigned", note)
	})
}

// knownName keeps a mistyped name from taking a ticket out of everyone's sight.
func (d *Desk) knownName(ctx context.Context, caller staff.Person, name string) (string, error) {
	if staff.Same(caller.Name, name) {
		return caller.Name, nil
	}
	grants, err := staff.List(ctx, d.config.Pool)
	if err != nil {
		return "", err
	}
	for _, grant := range grants {
		if staff.Same(grant.Name, name) && grant.RevokedAt.IsZero() {
			return grant.Name, nil
		}
	}
	return "", refusal.ErrInvalidField.With("nobody named %.64q has a token", name).At("owner")
}

// Comment adds to a ticket's history, also after it is closed.
func (d *Desk) Comment(ctx context.Context, id int64, by staff.Person, text string) (Case, error) {
	if err := checkWords("text", text); err != nil {
		return Case{}, err
	}
	return d.change(ctx, id, func(h *hand) error { return h.note(ctx, by.Name, "commented", text) })
}

// change does some work on a locked ticket, and gives the ticket as it then stands.
func (d *Desk) change(ctx context.Context, id int64, work func(*hand) error) (Case, error) {
	if err := d.transact(ctx, func(tx pgx.Tx) error {
		h, err := d.take(ctx, tx, id)
		if err != nil {
			return err
		}
		return work(h)
	}); err != nil {
		return Case{}, err
	}
	return d.Show(ctx, id)
}

func get(ctx context.Context, db tickets.Querier, id int64) (tickets.Ticket, error) {
	t, err := tickets.Get(ctx, db, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return t, ErrNotFound.With("there is no ticket %d", id)
	}
	return t, err
}

// refuseState tells someone who came second what became of a ticket, and by whom.
func refuseState(ctx context.Context, db tickets.Querier, t tickets.Ticket) error {
	if t.State == tickets.Proposed {
		return errProposed.With("%s has proposed %s on ticket %d; approve or reject that", t.Proposer, t.Proposal, t.ID)
	}
	rows, _ := db.Query(ctx, `
		SELECT at, author, action, note FROM ticket_history
		WHERE ticket_id = $1 AND action NOT IN ('assigned', 'commented') ORDER BY id DESC LIMIT 1`, t.ID)
	last, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Entry])
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%s by %s (%s)", last.Action, last.Author, last.Note)
	if t.State == tickets.Closed {
		return errClosed.With("ticket %d is already closed: %s", t.ID, what)
	}
	return errNotProposed.With("ticket %d has no resolution waiting for approval: %s", t.ID, what)
}

// checkWords refuses a reason or comment that is blank, long or not plain text.
func checkWords(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return refusal.ErrInvalidField.With("must be given").At(field)
	}
	return refusal.CheckText(field, text, 500)
}

// Explain gives a ticket's guidance, from its finding if a run has seen it, since that may show a safer course than its kind's.
func Explain(c Case, language reports.Language) reports.Guidance {
	for i := range c.Findings {
		if c.Findings[i].Kind == c.Kind {
			return reports.ExplainFinding(&c.Findings[i], language)
		}
	}
	return reports.Explain(c.Kind, language)
}
