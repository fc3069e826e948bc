package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/limits"
)

func (s *server) limitRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/switches", urgency: always, roles: anyToken,
			summary: "List the switches that shed load.",
		}, s.listSwitches),
		withJSON(route{
			method: http.MethodPost, path: "/v1/switches/{name}", urgency: always, roles: operators,
			summary: "Turn a switch on or off, on every server within a second.",
		}, s.flipSwitch),
	}
}

var limitedUrgency = [...]limits.Urgency{background: limits.Background, trade: limits.Trade, essential: limits.Essential}

// admit lets a request in, or sheds it. The caller calls done when the request is over.
func (s *server) admit(c *call, u urgency) (done func(), err error) {
	if u == always {
		return func() {}, nil
	}
	return s.Limiter.Admit(c, limitedUrgency[u])
}

func (s *server) listSwitches(c *call, _ api.None) (api.Switches, error) {
	switches, err := s.Limiter.Switches(c)
	return api.Switches{Switches: switches}, err
}

func (s *server) flipSwitch(c *call, in api.Flip) (api.Switch, error) {
	if in.On == nil {
		return api.Switch{}, refusal.ErrInvalidField.With("must be true or false").At("on")
	}
	return s.Limiter.Flip(c, c.path("name"), *in.On, c.caller.Name, in.Reason)
}
