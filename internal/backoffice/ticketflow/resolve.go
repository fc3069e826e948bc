package ticketflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var (
	errOwnProposal   = refusal.New(refusal.Forbidden, "own_proposal", "a second person must approve it")
	errUnknownPerson = refusal.New(refusal.Forbidden, "person_unknown", "both people must have a token")
)

// Resolve carries out an action and closes the ticket in one commit or, if the action needs a second person, proposes it.
func (d *Desk) Resolve(ctx context.Context, id int64, by staff.Person, action kinds.Action, reason string) (Case, error) {
	if err := checkWords("reason", reason); err != nil {
		return Case{}, err
	} else if action == kinds.Pair {
		return d.Pair(ctx, id, by, nil, reason)
	}
	return d.decide(ctx, id, func(db tickets.Querier, t tickets.Ticket) (kinds.Action, error) {
		return action, d.checkFits(ctx, db, t, action)
	}, Entry{Author: by.Name, Action: "resolved", Note: reason})
}

// Approve carries out the proposed action and closes the ticket. If expected is given, that must be the proposal.
func (d *Desk) Approve(ctx context.Context, id int64, by staff.Person, expected kinds.Action, reason string) (Case, error) {
	if err := refusal.CheckText("reason", reason, 500); err != nil {
		return Case{}, err
	}
	return d.decide(ctx, id, func(db tickets.Querier, t tickets.Ticket) (kinds.Action, error) {
		switch {
		case t.State != tickets.Proposed:
			return "", refuseState(ctx, db, t)
		case staff.Same(t.Proposer, by.Name):
			return "", errOwnProposal.With("%s proposed this, so another person must approve it", t.Proposer)
		case expected != "" && string(expected) != t.Proposal:
			return "", errChanged.With("what %s has proposed is %s, not %.20q", t.Proposer, t.Proposal, expected)
		}
		return kinds.Action(t.Proposal), checkTwoPeople(ctx, db, t.Proposer, by)
	}, Entry{Author: by.Name, Action: "approved", Note: reason})
}

// checkTwoPeople closes the gap between logins and tokens: a login that has no token under its own name may belong to anyone
// who has one.
func checkTwoPeople(ctx context.Context, db tickets.Querier, proposer string, approver staff.Person) error {
	if proposer == fsm.System { // the approver is then the first person
		return nil
	}
	grants, err := staff.List(ctx, db)
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(grants, func(g staff.Grant) bool { return staff.Same(g.Name, proposer) }):
		return errUnknownPerson.With("the login %s proposed this, and has no token, so it cannot be told from other people; "+
			"reject the proposal and make it again with your own token, or, if the login is one person's, issue their token under that name", proposer)
	case !slices.ContainsFunc(grants, func(g staff.Grant) bool {
		return staff.Same(g.Name, approver.Name) && g.Role == staff.Approve && g.RevokedAt.IsZero()
	}):
		return errUnknownPerson.With("the login %s has no token with the role approve, so it cannot be the second person; give your own token with --token", approver.Name)
	}
	return nil
}

// decide chooses the action twice: first so as to ask the channel with no transaction open, then under the lock.
func (d *Desk) decide(ctx context.Context, id int64, choose func(tickets.Querier, tickets.Ticket) (kinds.Action, error), entry Entry) (Case, error) {
	seen, err := get(ctx, d.config.Pool, id)
	if err != nil {
		return Case{}, err
	}
	action, err := choose(d.config.Pool, seen)
	if err != nil {
		return Case{}, err
	}
	said, err := d.ask(ctx, seen, action)
	// A proposal to stop a refund pauses it, which is wanted most while its channel is silent. The approval asks again.
	if err != nil && (!stopsRefund(action) || awaitsSecond(seen) || !errors.Is(err, payments.ErrChannelUnavailable)) {
		return Case{}, err
	}
	if said.payment != nil && said.payment.Refunded && (action == kinds.Apply || action == kinds.Refund) {
		_, err := d.config.Machine.Apply(ctx, *said.payment)
		return Case{}, cmp.Or[error](err, errChanged.With("the channel shows that some or all of this payment has been refunded; look at the ticket again"))
	}
	return d.change(ctx, id, func(h *hand) error {
		if still, err := choose(h.tx, h.Ticket); err != nil {
			return err
		} else if still != action || h.Kind != seen.Kind || h.Amount != seen.Amount || awaitsSecond(h.Ticket) != awaitsSecond(seen) {
			return errChanged
		}
		if !awaitsSecond(h.Ticket) && d.needsSecond(h, action, said) {
			return d.propose(ctx, h, action, said, entry)
		}
		outcome, err := d.carryOut(ctx, h.tx, h, action, said, entry.Author)
		if err != nil {
			return err
		}
		entry.Note = resolutionNote(action, entry.Note, outcome)
		return h.move(ctx, tickets.Closed, string(action), entry)
	})
}

func awaitsSecond(t tickets.Ticket) bool {
	return t.State == tickets.Proposed && t.Proposer != fsm.System
}

// propose first rehearses the action and rolls that back, so that nobody is asked to approve what cannot be done.
func (d *Desk) propose(ctx context.Context, h *hand, action kinds.Action, said answers, entry Entry) error {
	if !stopsRefund(action) || said.unpayable != nil {
		rehearsal, err := h.tx.Begin(ctx)
		if err != nil {
			return err
		}
		// A call in flight ends by itself once the proposal has paused the refund.
		if _, err = d.carryOut(ctx, rehearsal, h, action, said, entry.Author); errors.Is(err, fsm.ErrRefundInFlight) {
			err = nil
		}
		if err := cmp.Or(err, rehearsal.Rollback(ctx)); err != nil {
			return err
		}
	}
	entry.Action, entry.Note = "proposed", resolutionNote(action, entry.Note, "")
	return h.move(ctx, tickets.Proposed, string(action), entry)
}

func resolutionNote(action kinds.Action, reason, outcome string) string {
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
		entry := Entry{Author: by.Name, Action: "rejected", Note: resolutionNote(kinds.Action(h.Proposal), reason, "")}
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
			Cause: "reversal/" + movementID, Kind: kinds.WalletReversal, MovementID: movementID, Amount: m.Amount, Currency: m.Currency,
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
		return d.propose(ctx, h, kinds.Reverse, answers{}, Entry{Author: by.Name, Note: reason})
	}); err != nil {
		return Case{}, err
	}
	return d.Show(ctx, id)
}
