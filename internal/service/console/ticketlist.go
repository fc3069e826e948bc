package console

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const ticketsPerPage = 50

func (c *Console) ticketListRoutes() []route {
	return []route{
		{path: "/tickets", role: staff.View, show: c.listTickets},
		{path: "/tickets", role: staff.Operate, slow: true, show: c.listTickets, act: c.actOnMany},
	}
}

type ticketListPage struct {
	ticketflow.Page
	Filter         ticketflow.Filter
	Narrowed       bool // by more than its state
	Sort           string
	First, Last    int // the places of the page's tickets in the whole list
	Previous, Next string

	States     []string
	Severities []tickets.Severity
	Kinds      []kinds.Kind
	Accounts   []string
	People     []string
	Limits     string
}

func (v *visit) ticketFilter() ticketflow.Filter {
	return ticketflow.Filter{
		State: cmp.Or(v.Query("state"), string(tickets.Open)), Severity: v.Query("severity"), Kind: v.Query("kind"), Account: v.Query("account"),
		Owner: v.Query("owner"), Date: v.Query("date"), OlderThanDays: v.Query("older_than_days"), Search: strings.TrimPrefix(v.Query("q"), "#"),
	}
}

func (c *Console) listTickets(v *visit) (err error) {
	p := ticketListPage{
		Filter: v.ticketFilter(), Sort: cmp.Or(v.Query("sort"), string(tickets.Newest)), States: []string{"open", "proposed", "closed", "all"},
		Severities: []tickets.Severity{tickets.High, tickets.Medium, tickets.Low}, Kinds: kinds.All(), Accounts: c.Accounts, Limits: c.approvalLimits(),
	}
	p.Narrowed = p.Filter != ticketflow.Filter{State: p.Filter.State}
	// The address keeps the end of each page before this one, which is what leads back.
	ends := append([]string{""}, v.hereURL().Query()["after"]...)
	if p.Page, err = c.Desk.List(v, p.Filter, p.Sort, ends[len(ends)-1], ticketsPerPage); err != nil {
		return err
	}
	p.First = (len(ends)-1)*ticketsPerPage + 1
	p.Last = p.First + len(p.Tickets) - 1
	if len(ends) > 1 {
		p.Previous = v.link(func(query url.Values) { query["after"] = ends[1 : len(ends)-1] })
	}
	if p.NextCursor != "" {
		p.Next = v.link(func(query url.Values) { query.Add("after", p.NextCursor) })
	}
	if p.People, err = staff.Names(v, c.Pool); err != nil {
		return err
	}
	return v.render("tickets", v.say("Tickets"), p)
}

// selection holds the whole filter to the count that the person saw, so that no ticket is decided unseen.
func (v *visit) selection() (ticketflow.Selection, error) {
	if v.typed("scope") == "filter" {
		filter := v.ticketFilter()
		if expect, _ := strconv.Atoi(v.typed("expect")); expect > 0 {
			return ticketflow.Selection{Filter: &filter, Expect: expect}, nil
		}
	} else if ids := v.sent["id"]; len(ids) > 0 {
		return ticketflow.Selection{IDs: ids}, nil
	}
	return ticketflow.Selection{}, refusal.New(refusal.Invalid, "none_ticked", "tick at least one ticket").At("scope")
}

func (c *Console) actOnMany(v *visit) (string, error) {
	selection, err := v.selection()
	if err != nil {
		return "", err
	}
	var outcome ticketflow.Outcome
	verb, action, _ := strings.Cut(v.typed("do"), ":")
	switch reason := v.typed("reason"); {
	case verb == "assign":
		outcome, err = c.Desk.AssignMany(v, selection, v.Person, v.typed("owner"))
	case verb == "resolve":
		outcome, err = c.Desk.ResolveMany(v, selection, v.Person, kinds.Action(action), reason)
	case !v.May(staff.Approve):
		err = errForbidden
	case verb == "approve":
		outcome, err = c.Desk.ApproveMany(v, selection, v.Person, kinds.Action(action), reason)
	case verb == "reject":
		outcome, err = c.Desk.RejectMany(v, selection, v.Person, reason)
	default:
		err = errBadForm
	}
	if err != nil {
		return "", err
	}
	v.tellOutcome(verb, outcome)
	return v.With("after", ""), nil
}

func (v *visit) tellOutcome(verb string, o ticketflow.Outcome) {
	switch {
	case verb == "assign":
		v.tell("Tickets assigned: %s.", number(o.Tickets))
	case verb == "reject":
		v.tell("Proposals rejected: %s.", number(o.Tickets))
	case len(o.Failed) > 0:
		v.tell("Closed: %s. Awaiting approval: %s. Left as they were: %s, such as ticket %d: %s",
			number(o.Closed), number(o.Proposed), number(len(o.Failed)), o.Failed[0].ID, v.language.Reword(o.Failed[0].Problem))
	case o.Proposed > 0:
		v.tell("Closed: %s. Awaiting a second person's approval: %s.", number(o.Closed), number(o.Proposed))
	default:
		v.tell("Tickets closed: %s.", number(o.Closed))
	}
}
