package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
)

func (s *server) eventRoutes() []route {
	return []route{withJSON(route{
		method: http.MethodGet, path: "/v1/events", roles: anyToken, query: pageParameters,
		summary: "Page through the events for the shop, oldest first.",
	}, s.listEvents)}
}

func (s *server) listEvents(c *call, _ api.None) (events.Page, error) {
	cursor, limit, err := c.page()
	if err != nil {
		return events.Page{}, err
	}
	return events.Read(c, s.Pool, cursor, limit)
}
