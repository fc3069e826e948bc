package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
)

var errNoWebhooks = refusal.New(refusal.Conflict, "webhooks_not_configured", "events.url is not set, so nothing is sent; read the feed from an earlier cursor instead")

func (s *server) eventRoutes() []route {
	return []route{withJSON(route{
		method: http.MethodGet, path: "/v1/events", roles: anyToken, query: pageParameters,
		summary: "Page through the events for the shop, oldest first.",
	}, s.listEvents), withJSON(route{
		method: http.MethodPost, path: "/v1/events/resend", roles: shopOrOperators, timeout: channelTimeout,
		summary: "Send again the events of an order, or those since a time. With neither, try the undelivered ones now.",
	}, s.resendEvents)}
}

func (s *server) resendEvents(c *call, in events.Selection) (api.Resent, error) {
	if s.Courier == nil {
		return api.Resent{}, errNoWebhooks
	}
	count, err := s.Courier.Resend(c, in)
	return api.Resent{Events: count}, err
}

func (s *server) listEvents(c *call, _ api.None) (events.Page, error) {
	cursor, limit, err := c.page()
	if err != nil {
		return events.Page{}, err
	}
	return events.Read(c, s.Pool, cursor, limit)
}
