package ticketflow

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var errOwnProposal = refusal.New(refusal.Forbidden, "own_proposal", "a second person must approve it")

// Resolve carries out an action and closes the ticket in one commit or, if the action needs a second person, proposes it.
func (d *Desk) Resolve(ctx context.Context, id int64, by staff.Person, action Action, reason string) (Case, error) {
	if err := checkWords("reason", reason); err != nil {
		return Case{}, err
	}
	return d.decide(ctx, id, func(db tickets.Querier, t tickets.Ticket) (Action, error) {
		// What the service proposed is only advice.
		if t.State != tickets.Open && t.Proposer != fsm.System {
			return "", refuseState(ctx, db, t)
		}
		return action, checkFits(t, action)
	}, Entry{Author: by.Name, Action: "resolved", Note: reason})
}

// Approve carries out the proposed action and closes the ticket. If expected is given, that must be the proposal.
func (d *Desk) Approve(ctx context.Context, id int64, by staff.Person, expected Action, reason string) (Case, error) {
	if err := refusal.CheckText("reason", reason, 500); err != nil {
		return Case{}, err
	}
	return d.decide(ctx, id, func(db tickets.Querier, t tickets.Ticket) (Action, error) {
		switch {
		case t.State != tickets.Proposed:
			return "", refuseState(ctx, db, t)
		case staff.Same(t.Proposer, by.Name):
			return "", errOwnProposal.With("%s proposed this, so another person must approve it", t.Proposer)
		case expected != "" && string(expected) != t.Proposal:
			return "", errChanged.With("what %s has proposed is %s, not %.20q", t.Proposer, t.Proposal, expected)
		}
		return Action(t.Proposal), nil
	}, Entry{Author: by.Name, Action: "approved", Note: reason})
}

// decide chooses the action twice: first so as to ask the channel with no transaction open, then under the lock.
func (d *Desk) decide(ctx context.Context, id int64, choose func(tickets.Querier, tickets.Ticket) (Action, error), entry Entry) (Case, error) {
	seen, err := get(ctx, d.config.Pool, id)
	if err != nil {
		return Case{}, err
	}
	action, err := choose(d.config.Pool, seen)
	if err != nil {
		return Case{}, err
	}
	capture, err := d.unrecorded(ctx, seen, action)
	if err != nil {
		return Case{}, err
	}
	return d.change(ctx, id, func(h *hand) error {
		if still, err := choose(h.tx, h.Ticket); err != nil {
			return err
		} else if still != action || h.Kind != seen.Kind || h.Amount != seen.Amount {
			return errChanged
		}
		if isSecond := h.State == tickets.Proposed && h.Proposer != fsm.System; !isSecond && d.needsSecond(h, action, capture) {
			return d.propose(ctx, h, action, capture, entry)
		}
		outcome, err := d.carryOut(ctx, h.tx, h, action, capture, entry.Author)
		if err != nil {
			return err
		}
		entry.Note = resolutionNote(action, entry.Note, outcome)
		return h.move(ctx, tickets.Closed, string(action), entry)
	})
}

// propose first rehearses the action and rolls that back, so that nobody is asked to approve what cannot be done.
func (d *Desk) propose(ctx context.Context, h *hand, action Action, capture *fsm.Capture, entry Entry) error {
	rehearsal, err := h.tx.Begin(ctx)
	if err != nil {
		return err
	}
	_, err = d.carryOut(ctx, rehearsal, h, action, capture, entry.Author)
	if err := cmp.Or(err, rehearsal.Rollback(ctx)); err != nil {
		return err
	}
	entry.Action, entry.Note = "proposed", resolutionNote(action, entry.Note, "")
	return h.move(ctx, tickets.Proposed, string(action), entry)
}

func resolutionNote(action Action, reason, outcome string) string {
	note := string(action)
	if reason != "" {
		note += ": " + reason
	}
	if outcome != "" {
		note = strings.TrimRight(note, ".。") + ". " + outcome
	}
	return note
}

// Reject turns a proposal down, which leaves the ticket open. A request for a reversal has no other way to end, and closes.
func (d *Desk) Reject(ctx context.Context, id int64, by staff.Person, reason string) (Case, error) {
	if err := checkWords("reason", reason); err != nil {
		return Case{}, err
	}
	return d.change(ctx, id, func(h *hand) error {
		entry := Entry{Author: by.Name, Action: "rejected", Note: resolutionNote(Action(h.Proposal), reason, "")}
		switch {
		case h.State != tickets.Proposed:
			return refuseState(ctx, h.tx, h.Ticket)
		case h.MovementID != "":
			return h.move(ctx, tickets.Closed, "rejected", entry)
		}
		return h.move(ctx, tickets.Open, "", entry)
	})
}

// RequestReversal opens a ticket that proposes to undo a wallet's movement.
func (d *Desk) RequestReversal(ctx context.Context, by staff.Person, movementID, reason string) (Case, error) {
	if err := checkWords("reason", reason); err != nil {
		return Case{}, err
	}
	var id int64
	if err := d.transact(ctx, func(tx pgx.Tx) error {
		m, err := wallet.Reversible(ctx, tx, movementID)
		if err != nil {
			return err
		}
		t, statements := tickets.Ticket{
			Cause: "reversal/" + movementID, Kind: "WALLET_REVERSAL", Severity: tickets.Medium, MovementID: movementID, Amount: m.Amount, Currency: m.Currency,
			Evidence: fmt.Sprintf("%s moved %s from %s to %s.", movementID, inWords(m.Amount, m.Currency), m.From, m.To), OpenedAt: d.config.Now(),
		}, &pgx.Batch{}
		tickets.Raise(statements, t, by.Name)
		statements.Queue(`SELECT id FROM tickets WHERE cause = $1`, t.Cause).QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		h, err := d.take(ctx, tx, id)
		if err != nil {
			return err
		}
		if h.State != tickets.Open {
			return refuseState(ctx, tx, h.Ticket)
		}
		return d.propose(ctx, h, Reverse, nil, Entry{Author: by.Name, Note: reason})
	}); err != nil {
		return Case{}, err
	}
	return d.Show(ctx, id)
}
