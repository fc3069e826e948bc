package server

import (
	"net/http"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/api"
)

func (s *server) orderRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders", urgency: trade, roles: shopOnly, status: http.StatusCreated,
			summary: "Make an order and reserve its stock.",
		}, s.placeOrder),
		withJSON(route{
			method: http.MethodGet, path: "/v1/orders/{id}", urgency: trade, roles: anyToken,
			summary: "Read an order with its history, payments and refunds.",
		}, s.getOrder),
		withJSON(route{
			method: http.MethodPost, path: "/v1/orders/{id}/cancel", urgency: trade, roles: shopOnly, timeout: channelTimeout,
			summary: "Close an unpaid order at its channels, cancel it and release its stock.",
		}, s.cancelOrder),
	}
}

func (s *server) placeOrder(c *call, in api.NewOrder) (api.OrderSummary, error) {
	result, err := s.Machine.Place(c, in.Request())
	c.noteRepeat(result.Outcome)
	return api.SummaryOf(result.Order), err
}

func (s *server) getOrder(c *call, _ api.None) (api.Order, error) {
	story, err := s.Machine.Order(c, c.path("id"))
	return api.OrderOf(story), err
}

func (s *server) cancelOrder(c *call, _ api.None) (api.OrderSummary, error) {
	result, err := s.Cashier.Cancel(c, c.path("id"), fsm.Origin{Author: c.caller.Name})
	c.noteRepeat(result.Outcome)
	return api.SummaryOf(result.Order), err
}
