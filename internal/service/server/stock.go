package server

import (
	"net/http"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *server) stockRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodPost, path: "/v1/stock/{sku}/adjustments", urgency: trade, roles: shopOrOperators, status: http.StatusCreated,
			summary: "Add to a SKU's available stock, or take from it. A SKU exists from its first adjustment.",
		}, s.adjustStock),
		withJSON(route{method: http.MethodGet, path: "/v1/stock/{sku}", urgency: trade, roles: anyToken, summary: "Read a SKU's balances."}, s.getStock),
	}
}

func (s *server) adjustStock(c *call, in api.Adjustment) (api.Adjustment, error) {
	outcome, err := s.Machine.Adjust(c, fsm.Adjustment{ID: in.ID, SKU: c.path("sku"), Quantity: in.Quantity, Reason: in.Reason, Author: c.caller.Name})
	c.noteRepeat(outcome)
	return in, err
}

func (s *server) getStock(c *call, _ api.None) (api.Stock, error) {
	levels, err := s.Machine.Stock(c, c.path("sku"))
	return api.Stock{SKU: c.path("sku"), Levels: levels}, err
}
