package ticketflow

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var errNotReopenable = refusal.New(refusal.Conflict, "not_reopenable", "only a decision that moved no money or stock can be reopened")

// Reopen takes back a decision to accept, write off or pair. All the tickets of a pair open together, and the days
// that have used it are run again.
func (d *Desk) Reopen(ctx context.Context, id int64, by staff.Person, reason string) (Case, error) {
	if err := checkWords("reason", reason); err != nil {
		return Case{}, err
	}
	err := d.transact(ctx, func(tx pgx.Tx) error {
		seen, err := get(ctx, tx, id)
		decision := kinds.Action(seen.Resolution)
		switch {
		case err != nil:
			return err
		case seen.State != tickets.Closed:
			return errNotReopenable.With("ticket %d is not closed", id)
		case decision != kinds.Accept && decision != kinds.WriteOff && decision != kinds.Pair:
			return errNotReopenable.With("ticket %d was closed with %s; only accept, write_off and pair can be taken back", id, decision)
		}
		ids := []int64{id}
		if decision == kinds.Pair {
			if err := d.config.RunAgainSince(ctx, tx, seen.ClosedAt); err != nil {
				return err
			}
			rows, _ := tx.Query(ctx, `SELECT ticket_id FROM ticket_findings WHERE key = ANY($1)`, seen.PairedWith)
			if ids, err = pgx.AppendRows(ids, rows, pgx.RowTo[int64]); err != nil {
				return err
			}
		}
		b := &bundle{Desk: d, tx: tx}
		if b.tickets, err = tickets.LockAll(ctx, tx, tickets.Filter{IDs: ids, State: tickets.Closed}); err != nil {
			return err
		}
		if b.tickets = slices.DeleteFunc(b.tickets, func(t tickets.Ticket) bool { return t.Resolution != seen.Resolution }); !slices.Contains(b.ids(), id) {
			return errChanged
		}
		entry := Entry{Author: by.Name, Action: "opened", Note: "The decision " + seen.Resolution + " is taken back: " + reason}
		if err := b.move(ctx, b.ids(), tickets.Open, "", entry); err != nil {
			return err
		}
		return d.announce(ctx, tx)
	})
	if err != nil {
		return Case{}, err
	}
	return d.Show(ctx, id)
}
