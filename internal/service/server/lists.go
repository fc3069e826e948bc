package server

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

var createdParameters = []parameter{
	{"from", "Only those made at or after this RFC 3339 time, or from the start of this date in the business zone."},
	{"to", "Only those made before this RFC 3339 time, or up to the end of this date in the business zone."},
}

func (s *server) listRoutes() []route {
	return []route{
		listRoute("/v1/orders", "List orders, the newest first.", s.listOrders, slices.Concat([]parameter{
			{"status", "INIT, PAID, CANCELLED or REFUNDED."}, {"user_id", "Only this user's."},
		}, createdParameters)),
		listRoute("/v1/refunds", "List refunds, the newest first.", s.listRefunds, slices.Concat([]parameter{
			{"status", "PENDING, SUCCEEDED or FAILED."}, {"order_id", "Only this order's."}, {"channel", "Only this account's."},
			{"approval", "With the value waiting, only those that wait for an approver."},
		}, createdParameters)),
		listRoute("/v1/stock", "List SKUs with their balances, by name.", s.listStock, []parameter{
			{"prefix", "Only SKUs that begin with this."}, {"available_below", "Only SKUs with less than this available."},
		}),
	}
}

// listRoute refuses a parameter that it would not use, since a mistyped filter would list the wrong rows in silence.
func listRoute[Out any](path, summary string, list func(*call, url.Values, fsm.Paging) (Out, error), filters []parameter) route {
	known := slices.Concat(filters, pageParameters)
	return withJSON(route{method: http.MethodGet, path: path, summary: summary, roles: anyToken, query: known}, func(c *call, _ api.None) (none Out, _ error) {
		query, err := url.ParseQuery(c.request.URL.RawQuery)
		if err != nil {
			return none, refusal.ErrInvalidField.With("the query is not well formed: %v", err)
		}
		for name, values := range query {
			if !slices.ContainsFunc(known, func(p parameter) bool { return p.name == name }) {
				return none, errUnknownField.At(name)
			} else if len(values) > 1 {
				return none, refusal.ErrInvalidField.With("is given twice").At(name)
			}
		}
		cursor, limit, err := c.page()
		if err != nil {
			return none, err
		}
		return list(c, query, fsm.Paging{Cursor: cursor, Limit: limit})
	})
}

func (s *server) createdIn(query url.Values) (fsm.Period, error) {
	read := func(name string, daysOn int) (time.Time, error) {
		text := query.Get(name)
		if day, err := time.ParseInLocation(time.DateOnly, text, s.Zone); err == nil {
			return day.AddDate(0, 0, daysOn), nil
		}
		at, err := time.Parse(time.RFC3339, text)
		if err != nil && text != "" {
			return at, refusal.ErrInvalidField.With("must be a date such as 2026-03-14, or an RFC 3339 time with any + written as %%2B").At(name)
		}
		return at, nil
	}
	from, badFrom := read("from", 0)
	to, badTo := read("to", 1)
	return fsm.Period{From: from, To: to}, cmp.Or(badFrom, badTo)
}

func (s *server) listOrders(c *call, query url.Values, paging fsm.Paging) (api.OrderList, error) {
	created, err := s.createdIn(query)
	if err != nil {
		return api.OrderList{}, err
	}
	page, err := s.Machine.Orders(c, fsm.OrderFilter{Status: fsm.Status(query.Get("status")), UserID: query.Get("user_id"), Created: created}, paging)
	return api.OrderListOf(page), err
}

func (s *server) listRefunds(c *call, query url.Values, paging fsm.Paging) (api.RefundList, error) {
	created, err := s.createdIn(query)
	if err != nil {
		return api.RefundList{}, err
	}
	if query.Has("approval") && query.Get("approval") != string(fsm.ApprovalWaiting) {
		return api.RefundList{}, refusal.ErrInvalidField.With("must be waiting").At("approval")
	}
	page, err := s.Machine.Refunds(c, fsm.RefundFilter{
		Waiting: query.Has("approval"),
		Status:  fsm.RefundStatus(query.Get("status")), OrderID: query.Get("order_id"), Account: s.inBooks(query.Get("channel")), Created: created,
	}, paging)
	return api.RefundListOf(page), err
}

func (s *server) listStock(c *call, query url.Values, paging fsm.Paging) (api.StockList, error) {
	filter := fsm.StockFilter{Prefix: query.Get("prefix")}
	if query.Has("available_below") {
		below, err := strconv.ParseInt(query.Get("available_below"), 10, 64)
		if err != nil {
			return api.StockList{}, refusal.ErrInvalidField.With("must be a whole number").At("available_below")
		}
		filter.AvailableBelow = &below
	}
	page, err := s.Machine.SKUs(c, filter, paging)
	return api.StockListOf(page), err
}
