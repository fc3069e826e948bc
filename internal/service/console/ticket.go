package console

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

func (c *Console) ticketRoutes() []route {
	action := func(name string, role staff.Role, act func(*visit, int64) (ticketflow.Case, error)) route {
		return route{path: "/tickets/{id}/" + name, role: role, show: c.showTicketAgain, act: onTicket(act)}
	}
	return []route{
		{path: "/tickets/{id}", role: staff.View, show: c.showTicket},
		action("comment", staff.Operate, func(v *visit, id int64) (ticketflow.Case, error) {
			return c.Desk.Comment(v, id, v.Person, v.typed("text"))
		}),
		action("assign", staff.Operate, func(v *visit, id int64) (ticketflow.Case, error) {
			return c.Desk.Assign(v, id, v.Person, v.typed("owner"))
		}),
		action("resolve", staff.Operate, c.resolve),
		action("approve", staff.Approve, func(v *visit, id int64) (ticketflow.Case, error) {
			return c.Desk.Approve(v, id, v.Person, kinds.Action(v.typed("proposal")), v.typed("reason"))
		}),
		action("reject", staff.Approve, func(v *visit, id int64) (ticketflow.Case, error) {
			return c.Desk.Reject(v, id, v.Person, v.typed("reason"))
		}),
		action("reopen", staff.Approve, func(v *visit, id int64) (ticketflow.Case, error) {
			return c.Desk.Reopen(v, id, v.Person, v.typed("reason"))
		}),
	}
}

func (v *visit) ticketID() (int64, error) {
	id, err := strconv.ParseInt(v.request.PathValue("id"), 10, 64)
	if err != nil {
		return 0, ticketflow.ErrNotFound
	}
	return id, nil
}

func onTicket(act func(*visit, int64) (ticketflow.Case, error)) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		id, err := v.ticketID()
		if err != nil {
			return "", err
		}
		changed, err := act(v, id)
		if err == nil {
			v.tellChange(changed)
		}
		return v.Here(), err
	}
}

func (v *visit) tellChange(t ticketflow.Case) {
	switch last := t.History[len(t.History)-1]; {
	case last.Action == "commented" || last.Action == "assigned":
		v.tell("Saved.")
	case t.State == tickets.Proposed:
		v.tell("Ticket %d now waits for a second person's approval. Nothing has moved yet.", t.ID)
	case t.State == tickets.Closed:
		v.tell("Ticket %d is closed.", t.ID)
	default:
		v.tell("Ticket %d is open again.", t.ID)
	}
}

func (c *Console) resolve(v *visit, id int64) (ticketflow.Case, error) {
	action := kinds.Action(v.typed("action"))
	if action == kinds.Pair {
		return c.Desk.Pair(v, id, v.Person, nil, v.typed("reason"))
	}
	return c.Desk.Resolve(v, id, v.Person, action, v.typed("reason"))
}

// showTicketAgain goes back to the approvals if the form stood there.
func (c *Console) showTicketAgain(v *visit) error {
	if v.In("/approvals") {
		return c.showApprovals(v)
	}
	return c.showTicket(v)
}

type ticketPage struct {
	dossier
	Choices    []kinds.Action // that this page can carry out
	Pairable   bool
	Reopenable bool
	People     []string
	Limits     string
	NextID     int64
	Unsent     string // a reason that was typed for a ticket that someone else has decided meanwhile
}

func (c *Console) showTicket(v *visit) error {
	id, err := v.ticketID()
	if err != nil {
		return err
	}
	found, err := c.Desk.Show(v, id)
	if err != nil {
		return err
	}
	p := ticketPage{dossier: v.dossierOf(found), Limits: c.approvalLimits()}
	if found.State != tickets.Proposed || found.Proposer == fsm.System {
		p.Pairable = slices.Contains(found.Actions, kinds.Pair)
		p.Choices = slices.DeleteFunc(slices.Clone(found.Actions), func(a kinds.Action) bool { return a == kinds.Pair && p.Suggestion == nil })
	}
	p.Reopenable = slices.Contains([]kinds.Action{kinds.Accept, kinds.WriteOff, kinds.Pair}, kinds.Action(found.Resolution))
	if v.refused != nil && (found.State == tickets.Closed || len(p.Choices) == 0 && v.sent.Get("form") == "resolve") && v.sent.Get("form") != "reopen" {
		p.Unsent = v.typed("reason")
	}
	if p.People, err = staff.Names(v, c.Pool); err != nil {
		return err
	}
	if p.NextID, err = c.nextOpen(v, id); err != nil {
		return err
	}
	return v.render("ticket", v.say("Ticket %d", id), p)
}

// nextOpen goes down the list as it is first shown, newest first, and then round to its top.
func (c *Console) nextOpen(v *visit, id int64) (int64, error) {
	for _, after := range []int64{id, 0} {
		next, err := tickets.List(v, c.Pool, tickets.Filter{State: tickets.Open, Sort: tickets.Newest, After: after, Limit: 1})
		if err != nil {
			return 0, err
		} else if len(next) > 0 && next[0].ID != id {
			return next[0].ID, nil
		}
	}
	return 0, nil
}

func (c *Console) approvalLimits() string {
	var limits []string
	for _, currency := range slices.Sorted(maps.Keys(c.ApprovalAbove)) {
		limits = append(limits, amount(c.ApprovalAbove[currency], currency))
	}
	if limits == nil {
		return "0"
	}
	return strings.Join(limits, " / ")
}
