package server

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

func (s *server) deskRoutes() []route {
	return slices.Concat(s.ticketRoutes(), s.ticketBatchRoutes(), s.brakeRoutes())
}

var ticketFilters = []parameter{
	{"state", "open, proposed, closed or all; those that are not closed if absent."},
	{"severity", "high, medium or low."},
	{"kind", "Such as CALLBACK_LOST."},
	{"account", "An account's name."},
	{"order_id", "An order's id."},
	{"owner", "A person's name."},
	{"date", "The day whose run found them, such as 2026-03-14."},
	{"older_than_days", "Opened at least this many days ago."},
	{"search", "A ticket's number, or the start of any id on it."},
	{"sort", "age, which is oldest first and the default, newest or amount."},
}

func (s *server) ticketRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/tickets", roles: viewers, query: slices.Concat(ticketFilters, pageParameters),
			summary: "Page through tickets, and count them.",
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
		}, s.resolveTicket),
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
		onTicket(route{
			method: http.MethodPost, path: "/v1/tickets/{id}/reopen", roles: approvers,
			summary: "Take back a decision that moved no money or stock.",
		}, func(c *call, id int64, in api.Grounds) (ticketflow.Case, error) {
			return s.Desk.Reopen(c, id, c.caller, in.Reason)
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

func (s *server) resolveTicket(c *call, id int64, in api.Resolution) (ticketflow.Case, error) {
	action := kinds.Action(in.Action)
	if action == kinds.Pair {
		return s.Desk.Pair(c, id, c.caller, in.With, in.Reason)
	} else if len(in.With) > 0 {
		return ticketflow.Case{}, refusal.ErrInvalidField.With("is only for the action pair").At("with")
	}
	return s.Desk.Resolve(c, id, c.caller, action, in.Reason)
}

// listTickets refuses a parameter that it does not know, since a mistyped filter would list the wrong tickets in silence.
func (s *server) listTickets(c *call, _ api.None) (api.Tickets, error) {
	query := c.request.URL.Query()
	for name := range query {
		if !slices.ContainsFunc(slices.Concat(ticketFilters, pageParameters), func(p parameter) bool { return p.name == name }) {
			return api.Tickets{}, errUnknownField.At(name)
		}
	}
	cursor, limit, err := c.page()
	if err != nil {
		return api.Tickets{}, err
	}
	found, err := s.Desk.List(c, ticketflow.Filter{
		State: query.Get("state"), Severity: query.Get("severity"), Kind: query.Get("kind"), Account: query.Get("account"), OrderID: query.Get("order_id"),
		Owner: query.Get("owner"), Date: query.Get("date"), OlderThanDays: query.Get("older_than_days"), Search: query.Get("search"),
	}, query.Get("sort"), cursor, limit)
	page := api.Tickets{Tickets: make([]api.Ticket, len(found.Tickets)), Total: found.Total, NextCursor: found.NextCursor}
	for i, t := range found.Tickets {
		end := s.Now()
		if t.State == tickets.Closed {
			end = t.ClosedAt
		}
		page.Tickets[i] = api.Ticket{Ticket: t, AgeSeconds: int64(end.Sub(t.OpenedAt) / time.Second)}
	}
	return page, err
}
