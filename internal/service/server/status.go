package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/reconctl/reconctl/internal/service/api"
)

type health struct {
	Status string `json:"status"`
}

func (s *server) statusRoutes() []route {
	metrics := promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return []route{
		withJSON(route{method: http.MethodGet, path: "/healthz", urgency: always, summary: "Succeeds while the process is alive."},
			func(*call, api.None) (health, error) { return health{"ok"}, nil }),
		withJSON(route{method: http.MethodGet, path: "/readyz", urgency: always, timeout: 2 * time.Second, summary: "Succeeds while the database takes writes and the job queues are worked."},
			func(c *call, _ api.None) (health, error) {
				return health{"ok"}, errors.Join(s.checkWritable(c), s.JobsReady())
			}),
		{method: http.MethodGet, path: "/metrics", roles: monitors, urgency: always, summary: "Prometheus metrics.", handle: func(c *call) error {
			metrics.ServeHTTP(c, c.request)
			return nil
		}},
		withJSON(route{method: http.MethodGet, path: "/v1/zone", roles: anyToken, urgency: always, summary: "Name the business zone, in which days begin and end."},
			func(*call, api.None) (api.Zone, error) { return api.Zone{Name: s.Zone.String()}, nil }),
		{method: http.MethodGet, path: "/openapi.json", urgency: always, summary: "This document.", handle: func(c *call) error {
			writeJSON(c, http.StatusOK, "application/json", describe(s.routes()))
			return nil
		}},
	}
}

func (s *server) checkWritable(ctx context.Context) error {
	var readOnly bool
	err := s.Pool.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	if readOnly {
		return errors.New("the database is read-only")
	}
	return err
}
