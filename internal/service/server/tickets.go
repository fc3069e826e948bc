package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

func (s *server) deskRoutes() []route { return slices.Concat(s.ticketRoutes(), s.brakeRoutes()) }

var ticketFilters = []parameter{
	{"state", "open, proposed, closed or all; those that are not closed if absent."},
	{"severity", "high, medium or low."},
	{"kind", "Such as CALLBACK_LOST."},
	{"account", "An account's name."},
	{"order_id", "An order's id."},
	{"owner", "A person's name."},
	{"date", "The day whose run found them, such as 2026-03-14."},
	{"older_than_days", "Opened at least this many days ago."},
}

func (s *server) ticketRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/tickets", roles: viewers, query: slices.Concat(ticketFilters, pageParameters),
			summary: "Page through tickets, oldest first.",
		}, s.listTickets),
		withJSON(route{
			method: http.MethodPost, path: "/v1/tickets", roles: operators, status: http.StatusCreated,
			summary: "Open a ticket that proposes to reverse a wallet's movement.",
		}, func(c *call, in api.Reversal) (ticketflow.Case, error) {
			return s.Desk.RequestReversal(c, c.caller, in.MovementID, in.Reason)
		}),
		onTicket(route{
			method: http.MethodGet, path: "/v1/tickets/{id}", roles: viewers,
			summary: "Read a ticket with its findings, its history and the actions that fit it.",
		}, func(c *call, id int64, _ api.None) (ticketflow.Case, error) { return s.Desk.Show(c, id) }),
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/assign", roles: operators,
			summary: "Give a ticket an owner, or none.",
		}, func(c *call, id int64, in api.Assignment) (ticketflow.Case, error) {
			return s.Desk.Assign(c, id, c.caller, in.Owner)
		}),
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/comments", roles: operators, status: http.StatusCreated,
			summary: "Add a comment to a ticket's history.",
		}, func(c *call, id int64, in api.Comment) (ticketflow.Case, error) {
			return s.Desk.Comment(c, id, c.caller, in.Text)
		}),
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/resolve", roles: operators, timeout: channelTimeout,
			summary: "Carry out an action and close the ticket, or propose it if it needs a second person.",
		}, func(c *call, id int64, in api.Resolution) (ticketflow.Case, error) {
			return s.Desk.Resolve(c, id, c.caller, kinds.Action(in.Action), in.Reason)
		}),
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/approve", roles: approvers, timeout: channelTimeout,
			summary: "Carry out what another person proposed, and close the ticket.",
		}, func(c *call, id int64, in api.Approval) (ticketflow.Case, error) {
			return s.Desk.Approve(c, id, c.caller, kinds.Action(in.Action), in.Reason)
		}),
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/reject", roles: approvers,
			summary: "Turn a proposal down.",
		}, func(c *call, id int64, in api.Grounds) (ticketflow.Case, error) {
			return s.Desk.Reject(c, id, c.caller, in.Reason)
		}),
	}
}

func onTicket[In any](r route, handle func(c *call, id int64, in In) (ticketflow.Case, error)) route {
	return withJSON(r, func(c *call, in In) (ticketflow.Case, error) {
		id, err := strconv.ParseInt(c.path("id"), 10, 64)
		if err != nil {
			return ticketflow.Case{}, ticketflow.ErrNotFound.With("a ticket's id is a number, not %.20q", c.path("id"))
		}
		return handle(c, id, in)
	})
}

func (s *server) listTickets(c *call, _ api.None) (api.Tickets, error) {
	now := s.Now()
	filter, err := ticketFilter(c, now)
	if err != nil {
		return api.Tickets{}, err
	}
	found, err := tickets.List(c, s.Pool, filter)
	page := api.Tickets{Tickets: make([]api.Ticket, len(found))}
	for i, t := range found {
		end := now
		if t.State == tickets.Closed {
			end = t.ClosedAt
		}
		page.Tickets[i] = api.Ticket{Ticket: t, AgeSeconds: int64(end.Sub(t.OpenedAt) / time.Second)}
	}
	if len(found) == filter.Limit {
		page.NextCursor = strconv.FormatInt(found[len(found)-1].ID, 10)
	}
	return page, err
}

// ticketFilter refuses what it does not know, since a mistyped filter that lists nothing would read as "nothing is wrong".
func ticketFilter(c *call, now time.Time) (f tickets.Filter, err error) {
	query := c.request.URL.Query()
	for name := range query {
		if !slices.ContainsFunc(slices.Concat(ticketFilters, pageParameters), func(p parameter) bool { return p.name == name }) {
			return f, errUnknownField.At(name)
		}
		if err := refusal.CheckText(name, query.Get(name), 64); err != nil {
			return f, err
		}
	}
	f = tickets.Filter{
		OrderID: query.Get("order_id"), Account: query.Get("account"), Kind: strings.ToUpper(query.Get("kind")), Owner: query.Get("owner"),
		Severity: tickets.Severity(strings.ToLower(query.Get("severity"))), State: tickets.State(strings.ToLower(query.Get("state"))),
		FromDay: query.Get("date"), ToDay: query.Get("date"),
	}
	if f.State == "all" {
		f.State, f.IncludeClosed = "", true
	}
	var cursor string
	if cursor, f.Limit, err = c.page(); err != nil {
		return f, err
	}
	var badCursor error
	f.After, badCursor = strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	days, badDays := strconv.ParseUint(cmp.Or(query.Get("older_than_days"), "0"), 10, 16)
	_, badDate := reconcile.ParseDay(f.FromDay)
	switch invalid := refusal.ErrInvalidField; {
	case !slices.Contains([]tickets.State{"", tickets.Open, tickets.Proposed, tickets.Closed}, f.State):
		return f, invalid.With("must be open, proposed, closed or all").At("state")
	case !slices.Contains([]tickets.Severity{"", tickets.High, tickets.Medium, tickets.Low}, f.Severity):
		return f, invalid.With("must be high, medium or low").At("severity")
	case f.Kind != "" && reports.Explain(reconcile.Kind(f.Kind), reports.English).Meaning == "":
		return f, invalid.With("there is no kind %q; the runbook lists them", f.Kind).At("kind")
	case badCursor != nil:
		return f, invalid.With("must be the next_cursor of the page before").At("cursor")
	case badDays != nil:
		return f, invalid.With("must be a whole number of days").At("older_than_days")
	case f.FromDay != "" && badDate != nil:
		return f, invalid.With("%v", badDate).At("date")
	case f.FromDay != "" && days > 0:
		return f, invalid.With("cannot be combined with older_than_days").At("date")
	case days > 0:
		f.Until = now.AddDate(0, 0, -int(days))
	}
	return f, nil
}
