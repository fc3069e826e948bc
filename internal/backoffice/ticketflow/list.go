package ticketflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// Filter narrows a list, in the words that a person gives. Its zero value is every ticket that is not closed.
type Filter struct {
	State         string `json:"state,omitempty"` // open, proposed, closed or all
	Severity      string `json:"severity,omitempty"`
	Kind          string `json:"kind,omitempty"`
	Account       string `json:"account,omitempty"`
	OrderID       string `json:"order_id,omitempty"`
	Owner         string `json:"owner,omitempty"`
	Date          string `json:"date,omitempty"`
	OlderThanDays string `json:"older_than_days,omitempty"`
	Search        string `json:"search,omitempty"` // a ticket's number, or the start of any id on it
}

// parse refuses what it does not know, since a mistyped filter that lists nothing would read as "nothing is wrong".
func (d *Desk) parse(given Filter) (f tickets.Filter, _ error) {
	if err := cmp.Or(refusal.CheckText("account", given.Account, 64), refusal.CheckText("order_id", given.OrderID, 255),
		refusal.CheckText("owner", given.Owner, 64), refusal.CheckText("search", given.Search, 255)); err != nil {
		return f, err
	}
	f = tickets.Filter{
		OrderID: given.OrderID, Account: given.Account, Kind: strings.ToUpper(given.Kind), Owner: given.Owner, Search: strings.TrimSpace(given.Search),
		Severity: tickets.Severity(strings.ToLower(given.Severity)), State: tickets.State(strings.ToLower(given.State)),
		FromDay: given.Date, ToDay: given.Date,
	}
	if f.State == "all" {
		f.State, f.IncludeClosed = "", true
	}
	days, badDays := strconv.ParseUint(cmp.Or(given.OlderThanDays, "0"), 10, 16)
	_, badDate := reconcile.ParseDay(f.FromDay)
	switch invalid := refusal.ErrInvalidField; {
	case !slices.Contains([]tickets.State{"", tickets.Open, tickets.Proposed, tickets.Closed}, f.State):
		return f, invalid.With("must be open, proposed, closed or all").At("state")
	case !slices.Contains([]tickets.Severity{"", tickets.High, tickets.Medium, tickets.Low}, f.Severity):
		return f, invalid.With("must be high, medium or low").At("severity")
	case f.Kind != "" && kinds.Kind(f.Kind).Rank() < 0:
		return f, invalid.With("there is no kind %.64q; the runbook lists them", f.Kind).At("kind")
	case badDays != nil:
		return f, invalid.With("must be a whole number of days").At("older_than_days")
	case f.FromDay != "" && badDate != nil:
		return f, invalid.With("%v", badDate).At("date")
	case f.FromDay != "" && days > 0:
		return f, invalid.With("cannot be combined with older_than_days").At("date")
	case days > 0:
		f.Until = d.config.Now().AddDate(0, 0, -int(days))
	}
	return f, nil
}

// Page is a run of the tickets that a filter lets through.
type Page struct {
	Tickets    []tickets.Ticket
	Total      int64  // on all pages
	NextCursor string // empty on the last
}

// List gives up to limit tickets after a cursor, or from the start if it is empty. Sort is age, the default, newest or amount.
func (d *Desk) List(ctx context.Context, filter Filter, sort, cursor string, limit int) (page Page, _ error) {
	f, err := d.parse(filter)
	if err != nil {
		return page, err
	}
	if f.Sort = tickets.Sort(cmp.Or(sort, string(tickets.ByAge))); !slices.Contains([]tickets.Sort{tickets.ByAge, tickets.Newest, tickets.ByAmount}, f.Sort) {
		return page, refusal.ErrInvalidField.With("must be age, newest or amount").At("sort")
	}
	if cursor != "" {
		id, amount, hasAmount := strings.Cut(cursor, ".")
		var badID, badAmount error
		f.After, badID = strconv.ParseInt(id, 10, 64)
		f.AfterAmount, badAmount = strconv.ParseInt(cmp.Or(amount, "0"), 10, 64)
		if badID != nil || badAmount != nil || hasAmount != (f.Sort == tickets.ByAmount) {
			return page, refusal.ErrInvalidField.With("must be the next_cursor of the page before").At("cursor")
		}
	}
	if page.Total, err = tickets.Count(ctx, d.config.Pool, f); err != nil {
		return page, err
	}
	f.Limit = limit + 1
	if page.Tickets, err = tickets.List(ctx, d.config.Pool, f); len(page.Tickets) > limit {
		last := page.Tickets[limit-1]
		if page.Tickets, page.NextCursor = page.Tickets[:limit], fmt.Sprint(last.ID); f.Sort == tickets.ByAmount {
			page.NextCursor += fmt.Sprint(".", last.Amount)
		}
	}
	return page, err
}
