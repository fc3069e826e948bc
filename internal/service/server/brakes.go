package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *server) brakeRoutes() []route {
	move := func(engaged bool) func(*call, api.Grounds) (brake.Status, error) {
		return func(c *call, in api.Grounds) (brake.Status, error) {
			return s.Desk.MoveBrake(c, brake.Change{Account: c.path("account"), Engaged: engaged, Author: c.caller.Name, Reason: in.Reason})
		}
	}
	readers := viewers
	if s.OutsideBooks { // the merchant's own system must obey them
		readers = anyToken
	}
	return []route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/brakes", roles: readers,
			summary: "Read every brake, with the work that it holds.",
		}, func(c *call, _ api.None) (api.Brakes, error) {
			brakes, err := s.Desk.Brakes(c)
			return api.Brakes{Brakes: brakes}, err
		}),
		withJSON(route{
			method: http.MethodPost, path: "/v1/brakes/{account}/set", roles: operators, urgency: essential,
			summary: "Stop an account's repairs and automatic refunds.",
		}, move(true)),
		withJSON(route{
			method: http.MethodPost, path: "/v1/brakes/{account}/release", roles: approvers, urgency: essential,
			summary: "Release a brake, so that the work that it held goes out.",
		}, move(false)),
	}
}
