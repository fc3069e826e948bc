package ticketflow

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var errNoneSelected = refusal.New(refusal.NotFound, "no_tickets", "no ticket is selected")

// Selection names several tickets, by their ids or by a filter.
type Selection struct {
	IDs    []string `json:"ids,omitempty"`
	Filter *Filter  `json:"filter,omitempty"`
	Expect int      `json:"expect,omitempty"` // if given, any other number of tickets is refused
}

// Outcome is what became of a selection.
type Outcome struct {
	Tickets  int             `json:"tickets"`
	AtStake  []reconcile.Sum `json:"at_stake"`
	Closed   int             `json:"closed"`
	Proposed int             `json:"proposed"` // they wait for a second person
	Failed   []Failure       `json:"failed,omitempty"`
}

// Failure is a ticket that had to be taken by itself, and was refused.
type Failure struct {
	ID      int64  `json:"id,string"`
	Problem string `json:"problem"`
}

// bundle is the tickets of a selection, which a transaction has locked.
type bundle struct {
	*Desk
	tx      pgx.Tx
	tickets []tickets.Ticket
	Outcome
	singles []int64 // those with a payment or a refund behind them, which each need the channel or the order's lock
}

// withBundle does some work on a selection. A filter that names no state takes the tickets in the usual one.
func (d *Desk) withBundle(ctx context.Context, s Selection, usual tickets.State, work func(*bundle) error) (*bundle, error) {
	filter, err := d.filterOf(s, usual)
	if err != nil {
		return nil, err
	}
	b := &bundle{Desk: d, Outcome: Outcome{AtStake: []reconcile.Sum{}}}
	return b, d.transact(ctx, func(tx pgx.Tx) (err error) {
		if b.tickets, err = tickets.LockAll(ctx, tx, filter); err != nil {
			return err
		}
		b.tx, b.Tickets = tx, len(b.tickets)
		for _, id := range filter.IDs {
			if _, found := slices.BinarySearchFunc(b.tickets, id, func(t tickets.Ticket, id int64) int { return cmp.Compare(t.ID, id) }); !found {
				return ErrNotFound.With("there is no ticket %d", id)
			}
		}
		switch {
		case s.Expect != 0 && s.Expect != b.Tickets:
			return errChanged.With("%d tickets are selected, not the %d expected; look at the list again", b.Tickets, s.Expect)
		case b.Tickets == 0:
			return errNoneSelected
		}
		for _, t := range b.tickets {
			b.addStake(t)
		}
		return work(b)
	})
}

func (o *Outcome) addStake(t tickets.Ticket) {
	if !t.Kind.RisksMoney() || t.Currency == "" {
		return
	}
	i := slices.IndexFunc(o.AtStake, func(s reconcile.Sum) bool { return s.Currency == t.Currency })
	if i < 0 {
		i, o.AtStake = len(o.AtStake), append(o.AtStake, reconcile.Sum{Currency: t.Currency})
	}
	o.AtStake[i].Count++
	o.AtStake[i].Amount = min(o.AtStake[i].Amount+t.Amount, 1e18)
}

func (d *Desk) filterOf(s Selection, usual tickets.State) (f tickets.Filter, err error) {
	if (len(s.IDs) > 0) == (s.Filter != nil) {
		return f, refusal.ErrInvalidField.With("give either ids or a filter").At("ids")
	} else if s.Filter != nil {
		if f, err = d.parse(*s.Filter); s.Filter.State == "" {
			f.State = usual
		}
		return f, err
	}
	f.IncludeClosed = true
	for _, text := range s.IDs {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return f, ErrNotFound.With("a ticket's id is a number, not %.20q", text)
		}
		f.IDs = append(f.IDs, id)
	}
	return f, nil
}

// move does to several tickets what hand.move does to one.
func (b *bundle) move(ctx context.Context, ids []int64, to tickets.State, outcome kinds.Action, entry Entry) error {
	_, err := b.tx.Exec(ctx, `
		WITH moved AS (
			UPDATE tickets SET state = $2, repair_due_at = NULL,
			       proposal = CASE $2 WHEN 'proposed' THEN $3 ELSE '' END, proposer = CASE $2 WHEN 'proposed' THEN $5 ELSE '' END,
			       resolution = CASE $2 WHEN 'closed' THEN $3 ELSE '' END, closed_at = CASE $2 WHEN 'closed' THEN $4::timestamptz END
			WHERE id = ANY($1) RETURNING id)
		INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $4, $5, $6, $7 FROM moved ORDER BY id`,
		ids, string(to), string(outcome), b.config.Now(), entry.Author, entry.Action, entry.Note)
	return err
}

func (b *bundle) ids() (ids []int64) {
	for _, t := range b.tickets {
		ids = append(ids, t.ID)
	}
	return ids
}

// close closes the tickets that hold only a finding, and sets the others aside as singles.
func (b *bundle) close(ctx context.Context, action kinds.Action, entry Entry) error {
	var plain []int64
	for _, t := range b.tickets {
		if strings.HasPrefix(t.Cause, findingCause) {
			plain = append(plain, t.ID)
		} else {
			b.singles = append(b.singles, t.ID)
		}
	}
	b.Closed, entry.Note = len(plain), resolutionNote(action, entry.Note, "")
	return b.move(ctx, plain, tickets.Closed, action, entry)
}

// finishSingles must follow the commit. A refusal of one ticket leaves it as it was, and does not stop the others.
func (b *bundle) finishSingles(decide func(id int64) (Case, error)) (Outcome, error) {
	for _, id := range b.singles {
		switch decided, err := decide(id); {
		case refusal.Is(err):
			b.Failed = append(b.Failed, Failure{id, err.Error()})
		case err != nil:
			return Outcome{}, err
		case decided.State == tickets.Closed:
			b.Closed++
		default:
			b.Proposed++
		}
	}
	return b.Outcome, nil
}

func checkForMany(action kinds.Action) error {
	if action != kinds.Accept && action != kinds.WriteOff {
		return errUnfit.With("many tickets at once can only be accepted or written off").At("action")
	}
	return nil
}

// ResolveMany accepts or writes off a selection, with one reason. If their sum needs a second person, it proposes that for all.
// If the action does not fit one of them, nothing changes.
func (d *Desk) ResolveMany(ctx context.Context, s Selection, by staff.Person, action kinds.Action, reason string) (Outcome, error) {
	if err := cmp.Or(checkForMany(action), checkWords("reason", reason)); err != nil {
		return Outcome{}, err
	}
	b, err := d.withBundle(ctx, s, tickets.Open, func(b *bundle) error {
		for _, t := range b.tickets {
			if t.State == tickets.Closed || awaitsSecond(t) {
				return refuseState(ctx, b.tx, t)
			} else if !slices.Contains(d.usualActions(t), action) {
				return errUnfit.With("%s does not fit ticket %d, a %s; leave it out", action, t.ID, t.Kind).At("action")
			}
		}
		if !slices.ContainsFunc(b.AtStake, func(sum reconcile.Sum) bool { return !d.config.Policy.ApprovalAbove.allows(sum.Amount, sum.Currency) }) {
			return b.close(ctx, action, Entry{Author: by.Name, Action: "resolved", Note: reason})
		}
		b.Proposed = b.Tickets
		return b.move(ctx, b.ids(), tickets.Proposed, action, Entry{Author: by.Name, Action: "proposed", Note: resolutionNote(action, reason, "")})
	})
	if err != nil {
		return Outcome{}, err
	}
	return b.finishSingles(func(id int64) (Case, error) { return d.Resolve(ctx, id, by, action, reason) })
}

// ApproveMany carries out one action that other people have proposed for each of a selection.
func (d *Desk) ApproveMany(ctx context.Context, s Selection, by staff.Person, action kinds.Action, reason string) (Outcome, error) {
	if err := cmp.Or(checkForMany(action), refusal.CheckText("reason", reason, 500)); err != nil {
		return Outcome{}, err
	}
	b, err := d.withBundle(ctx, s, tickets.Proposed, func(b *bundle) error {
		checked := map[string]bool{fsm.System: true}
		for _, t := range b.tickets {
			switch {
			case t.State != tickets.Proposed:
				return refuseState(ctx, b.tx, t)
			case t.Proposal != string(action):
				return errChanged.With("what is proposed for ticket %d is %s, not %s; leave it out", t.ID, t.Proposal, action)
			case staff.Same(t.Proposer, by.Name):
				return errOwnProposal.With("%s proposed this for ticket %d, so another person must approve it", t.Proposer, t.ID)
			case !checked[t.Proposer]:
				if err := checkTwoPeople(ctx, b.tx, t.Proposer, by); err != nil {
					return err
				}
				checked[t.Proposer] = true
			}
		}
		return b.close(ctx, action, Entry{Author: by.Name, Action: "approved", Note: reason})
	})
	if err != nil {
		return Outcome{}, err
	}
	return b.finishSingles(func(id int64) (Case, error) { return d.Approve(ctx, id, by, action, reason) })
}

// RejectMany turns down the proposals to accept or write off a selection.
func (d *Desk) RejectMany(ctx context.Context, s Selection, by staff.Person, reason string) (Outcome, error) {
	if err := checkWords("reason", reason); err != nil {
		return Outcome{}, err
	}
	b, err := d.withBundle(ctx, s, tickets.Proposed, func(b *bundle) error {
		for _, t := range b.tickets {
			if t.State != tickets.Proposed {
				return refuseState(ctx, b.tx, t)
			} else if checkForMany(kinds.Action(t.Proposal)) != nil {
				return errUnfit.With("the proposal to %s ticket %d must be rejected by itself", t.Proposal, t.ID)
			}
		}
		return b.move(ctx, b.ids(), tickets.Open, "", Entry{Author: by.Name, Action: "rejected", Note: reason})
	})
	if err != nil {
		return Outcome{}, err
	}
	return b.Outcome, nil
}

// AssignMany gives each of a selection one owner, or none.
func (d *Desk) AssignMany(ctx context.Context, s Selection, by staff.Person, owner string) (_ Outcome, err error) {
	if owner != "" {
		if owner, err = d.knownName(ctx, by, owner); err != nil {
			return Outcome{}, err
		}
	}
	b, err := d.withBundle(ctx, s, "", func(b *bundle) error {
		if i := slices.IndexFunc(b.tickets, func(t tickets.Ticket) bool { return t.State == tickets.Closed }); i >= 0 {
			return refuseState(ctx, b.tx, b.tickets[i])
		}
		_, err := b.tx.Exec(ctx, `
			WITH assigned AS (UPDATE tickets SET owner = $2 WHERE id = ANY($1) AND owner <> $2 RETURNING id)
			INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, $3, $4, 'assigned', $5 FROM assigned ORDER BY id`,
			b.ids(), owner, d.config.Now(), by.Name, "to "+cmp.Or(owner, "nobody"))
		return err
	})
	if err != nil {
		return Outcome{}, err
	}
	return b.Outcome, nil
}
