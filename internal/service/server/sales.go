package server

import (
	"net/http"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
)

func (s *server) saleRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodPost, path: "/v1/sales", urgency: trade, roles: shopOrOperators, status: http.StatusCreated,
			summary: "Declare a sale. Until it is removed, its SKU can be ordered only in its window, and up to its limit for each user.",
		}, s.declareSale),
		withJSON(route{method: http.MethodGet, path: "/v1/sales", urgency: trade, roles: anyToken, summary: "List the sales that have not been removed."}, s.listSales),
		{
			method: http.MethodDelete, path: "/v1/sales/{id}", urgency: trade, roles: shopOrOperators, status: http.StatusNoContent, handle: s.removeSale,
			summary: "Remove a sale, which makes its SKU an ordinary one again.",
		},
		withJSON(route{
			method: http.MethodGet, path: "/v1/sales/{id}/requests/{order_id}", urgency: trade, roles: anyToken,
			summary: "Ask what became of a queued order: QUEUED, PLACED, REFUSED or LOST.",
		}, s.pollOrder),
	}
}

func inUTC(sale fsm.Sale) fsm.Sale {
	sale.StartsAt, sale.EndsAt = sale.StartsAt.UTC(), sale.EndsAt.UTC()
	return sale
}

func (s *server) declareSale(c *call, in fsm.Sale) (fsm.Sale, error) {
	outcome, err := s.Sales.Declare(c, in)
	c.noteRepeat(outcome)
	return inUTC(in), err
}

func (s *server) listSales(c *call, _ api.None) (api.Sales, error) {
	sales, err := s.Machine.Sales(c)
	for i := range sales {
		sales[i] = inUTC(sales[i])
	}
	return api.Sales{Sales: sales}, err
}

func (s *server) removeSale(c *call) error {
	err := s.Sales.Remove(c, c.path("id"))
	if err == nil {
		c.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *server) pollOrder(c *call, _ api.None) (api.QueuedOrder, error) {
	answer := api.QueuedOrder{SaleID: c.path("id"), OrderID: c.path("order_id")}
	progress, err := s.Sales.Poll(c, answer.SaleID, answer.OrderID)
	switch answer.Status = progress.Status; progress.Status {
	case flashsale.Queued:
		c.Header().Set("Retry-After", "1")
	case flashsale.Placed:
		answer.Order = new(api.SummaryOf(progress.Order))
	case flashsale.Refused:
		answer.Code, answer.Detail = progress.Refusal.Code, progress.Refusal.Detail
	case flashsale.Lost:
		answer.Detail = "the queue does not have this request; send it again with the same order_id"
	}
	return answer, err
}
