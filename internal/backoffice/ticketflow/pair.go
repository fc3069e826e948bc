package ticketflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// mostPaired is far more orders than one transfer pays.
const mostPaired = 100

var errUnpairable = refusal.New(refusal.Conflict, "unpairable", "they cannot be paired")

// unclaimedCredit stands for the kind of a bank's credit, which is no finding.
const unclaimedCredit kinds.Kind = "unclaimed credit"

// counterparts gives, for each kind of record that lacks its money, the kinds that could be that money.
var counterparts = map[kinds.Kind][]kinds.Kind{
	kinds.PaymentMissing: {kinds.OrderMissing, kinds.CallbackLost, kinds.PaidAfterCancel, kinds.DuplicatePayment, unclaimedCredit},
	kinds.RefundMissing:  {kinds.RefundUnknown},
	kinds.PayoutMissing:  {unclaimedCredit},
}

func isPairable(kind kinds.Kind) bool {
	return counterparts[kind] != nil || kind.IsUnkeptPayment() || kind == kinds.RefundUnknown
}

// member is a finding or a credit in a pair.
type member struct {
	Key        string
	TicketID   int64 // zero for a credit
	Kind       kinds.Kind
	Amount     int64
	Currency   string
	Suggestion string
}

const selectMembers = `
	SELECT f.key, t.id, f.kind, f.amount, t.currency, coalesce(f.finding->'suggestion'->>'with', '')
	FROM ticket_findings f JOIN tickets t ON t.id = f.ticket_id WHERE f.ended_on IS NULL AND `

// Pair says that a ticket's record and some others belong together, and closes their tickets. Each of with is a finding's
// key, ticket/ID, or an unclaimed credit's id; with none, it takes the suggestion. The next run compares the pair.
func (d *Desk) Pair(ctx context.Context, id int64, by staff.Person, with []string, reason string) (Case, error) {
	if err := cmp.Or(checkWords("reason", reason), refusal.CheckText("with", strings.Join(with, " "), 255*mostPaired)); err != nil {
		return Case{}, err
	} else if len(with) > mostPaired {
		return Case{}, refusal.ErrInvalidField.With("must name at most %d", mostPaired).At("with")
	}
	credits, err := d.config.Unclaimed(ctx)
	if err != nil {
		return Case{}, err
	}
	return d.change(ctx, id, func(h *hand) error {
		if err := d.checkFits(ctx, h.tx, h.Ticket, kinds.Pair); err != nil {
			return err
		}
		members, err := findMembers(ctx, h, with, credits)
		if err == nil {
			err = d.checkSides(members)
		}
		if err != nil {
			return err
		}
		h.PairedWith = nil
		for _, m := range members[1:] {
			h.PairedWith = append(h.PairedWith, m.Key)
		}
		if _, err := h.tx.Exec(ctx, `UPDATE tickets SET paired_with = $2 WHERE id = $1`, h.ID, h.PairedWith); err != nil {
			return err
		}
		entry := Entry{Author: by.Name, Action: "resolved", Note: reason}
		if booked, found := sums(members); !d.config.Policy.ApprovalAbove.allows(max(booked, found), h.Currency) {
			return d.propose(ctx, h, kinds.Pair, answers{}, entry)
		}
		outcome, err := d.closePair(ctx, h.tx, h, by.Name)
		if err != nil {
			return err
		}
		entry.Note = resolutionNote(kinds.Pair, reason, outcome)
		return h.move(ctx, tickets.Closed, string(kinds.Pair), entry)
	})
}

// findMembers gives the ticket's own finding first.
func findMembers(ctx context.Context, h *hand, with []string, credits []reconcile.BankLine) ([]member, error) {
	find := func(key string, ticketID int64) ([]member, error) {
		rows, _ := h.tx.Query(ctx, selectMembers+`(f.key = $1 OR f.ticket_id = $2) ORDER BY f.key LIMIT 1`, key, ticketID)
		return pgx.CollectRows(rows, pgx.RowToStructByPos[member])
	}
	members, err := find("", h.ID)
	switch {
	case err != nil:
		return nil, err
	case len(members) == 0:
		return nil, errUnpairable.With("no run has found ticket %d, so it has no record to pair", h.ID)
	case len(with) == 0 && members[0].Suggestion == "":
		return nil, errUnpairable.With("ticket %d has no suggestion; name its counterpart", h.ID).At("with")
	case len(with) == 0:
		with = []string{members[0].Suggestion}
	}
	for _, name := range with {
		var ticketID int64
		if number, isTicket := strings.CutPrefix(name, "ticket/"); isTicket {
			ticketID, _ = strconv.ParseInt(number, 10, 64) // what is no number finds nothing
		}
		found, err := find(name, ticketID)
		if i := slices.IndexFunc(credits, func(c reconcile.BankLine) bool { return c.Key == name }); i >= 0 {
			found = []member{{Key: name, Kind: unclaimedCredit, Amount: credits[i].Amount, Currency: credits[i].Currency}}
		}
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, errUnpairable.With("%.64q is no open finding's key, no ticket/ID and no unclaimed credit's id", name).At("with")
		case slices.ContainsFunc(members, func(m member) bool { return m.Key == found[0].Key }):
			return nil, errUnpairable.With("%.64q is in the pair twice", name).At("with")
		}
		members = append(members, found[0])
	}
	return members, nil
}

// sums gives the amounts of the books' records, and of the money that is said to be theirs.
func sums(members []member) (booked, found int64) {
	for _, m := range members {
		if counterparts[m.Kind] != nil {
			booked += m.Amount
		} else {
			found += m.Amount
		}
	}
	return booked, found
}

func (d *Desk) checkSides(members []member) error {
	i := slices.IndexFunc(members, func(m member) bool { return counterparts[m.Kind] != nil })
	if i < 0 || !slices.ContainsFunc(members, func(m member) bool { return counterparts[m.Kind] == nil }) {
		return errUnpairable.With("a pair joins a missing payment, refund or payout with a statement's line or an unclaimed credit")
	}
	lacking := members[i]
	for _, m := range members {
		if m.Kind != lacking.Kind && !slices.Contains(counterparts[lacking.Kind], m.Kind) || m.Currency != lacking.Currency {
			return errUnpairable.With("%s in %s cannot be paired with %s in %s", lacking.Kind, lacking.Currency, m.Kind, m.Currency)
		}
	}
	// A run of the service's own books takes a pair after its matching, and so would not see a difference.
	if booked, found := sums(members); booked != found && !d.config.OutsideBooks {
		return errUnpairable.With("the books have %s and the statement %s; resolve each ticket by itself", inWords(booked, lacking.Currency), inWords(found, lacking.Currency))
	}
	return nil
}

// closePair closes the other tickets of a pair. It does not wait for one that is locked, since its holder may be waiting for this one.
func (d *Desk) closePair(ctx context.Context, tx pgx.Tx, h *hand, author string) (string, error) {
	// Two pairs must not each take one credit.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('reconctl.pairs'))`); err != nil {
		return "", err
	}
	var own string
	var others, free []int64
	var taken, held *int64
	err := tx.QueryRow(ctx, `
		WITH others AS (SELECT DISTINCT ticket_id AS id FROM ticket_findings WHERE key = ANY($2))
		SELECT (SELECT coalesce(min(key), '') FROM ticket_findings WHERE ticket_id = $1 AND ended_on IS NULL), ARRAY(SELECT id FROM others ORDER BY id),
		       ARRAY(SELECT id FROM tickets WHERE id IN (SELECT id FROM others) AND (state = 'open' OR proposer = 'system') ORDER BY id FOR NO KEY UPDATE SKIP LOCKED),
		       (SELECT min(id) FROM tickets WHERE resolution = 'pair' AND paired_with && $2),
		       (SELECT min(t.id) FROM tickets t JOIN payments p ON p.transaction_id = t.transaction_id COLLATE "C" AND p.account = t.account
		        WHERE p.status = 'HELD' AND (t.id = $1 OR t.id IN (SELECT id FROM others)))`,
		h.ID, h.PairedWith).Scan(&own, &others, &free, &taken, &held)
	switch {
	case err != nil:
		return "", err
	case taken != nil:
		return "", errUnpairable.With("ticket %d is already paired with one of them", *taken)
	case held != nil:
		return "", errUnpairable.With("the payment of ticket %d is held, and must be applied, refunded or accepted", *held)
	case !slices.Equal(others, free):
		return "", errChanged.With("one of the tickets %v is closed, proposed or being changed; look at them again", others)
	}
	_, err = tx.Exec(ctx, `
		UPDATE tickets t SET paired_with = ARRAY(SELECT key FROM unnest($2::text[]) key EXCEPT SELECT key FROM ticket_findings WHERE ticket_id = t.id ORDER BY 1)
		WHERE id = ANY($1)`, others, append([]string{own}, h.PairedWith...))
	if err == nil {
		entry := Entry{Author: author, Action: "resolved", Note: resolutionNote(kinds.Pair, fmt.Sprintf("See ticket %d.", h.ID), "")}
		err = (&bundle{Desk: d, tx: tx}).move(ctx, others, tickets.Closed, kinds.Pair, entry)
	}
	return "It is paired with " + strings.Join(h.PairedWith, ", ") + ".", err
}
