// Package server is the HTTP API. Each file of routes serves one kind of resource, and the OpenAPI document
// is made from the same table that serves them.
package server

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Options are what the routes call.
type Options struct {
	ShopToken    string
	MetricsToken string            // none if empty
	Renamed      map[string]string // an account's name in the books, by its new name
	Zone         *time.Location
	Language     string // of a report that names none
	OutsideBooks bool   // another system keeps the orders

	Pool      *pgxpool.Pool
	Now       func() time.Time
	Logger    *slog.Logger
	Registry  *prometheus.Registry
	JobsReady func() error

	Machine *fsm.Machine
	Cashier *payments.Cashier
	Ledger  *wallet.Ledger
	Desk    *ticketflow.Desk
	Runs    *runs.Runner
	Files   nightly.Files

	Calendar periods.Calendar

	Sales   *flashsale.Gate
	Limiter *limits.Limiter
	Courier *events.Courier // nil if the shop polls for its events
}

type server struct {
	Options
	shopToken    tokenHash
	metricsToken tokenHash
	requests     *prometheus.CounterVec
	durations    *prometheus.HistogramVec
	complaints   rate.Sometimes // so that an outage is not logged once for each request
}

func (s *server) routes() []route {
	return slices.Concat(
		s.ownBooksOnly(slices.Concat(s.stockRoutes(), s.orderRoutes(), s.paymentRoutes(), s.saleRoutes(), s.walletRoutes(), s.hookRoutes())),
		s.eventRoutes(),
		s.deskRoutes(),
		s.runRoutes(),
		s.periodRoutes(),
		s.limitRoutes(),
		s.statusRoutes(),
	)
}

// New makes the API's handler, and registers its metrics.
func New(o Options) http.Handler {
	metrics := promauto.With(o.Registry)
	s := &server{
		Options: o, shopToken: hashToken(o.ShopToken), metricsToken: hashToken(o.MetricsToken),
		complaints: rate.Sometimes{First: 10, Interval: time.Second},
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "reconctl_http_requests_total", Help: "HTTP requests that were answered.",
		}, []string{"route", "status"}),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reconctl_http_request_duration_seconds", Help: "Time to answer an HTTP request.",
			Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
		}, []string{"route"}),
	}
	mux, allowed := http.NewServeMux(), map[string][]string{}
	for _, r := range s.routes() {
		mux.Handle(r.method+" "+r.path, s.serve(r))
		allowed[r.path] = append(allowed[r.path], r.method)
	}
	for path, methods := range allowed {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(methods, ", "))
			writeProblem(w, &api.Problem{Status: http.StatusMethodNotAllowed, Code: "method_not_allowed", Detail: "use " + strings.Join(methods, " or ")})
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, &api.Problem{Status: http.StatusNotFound, Code: "route_not_found", Detail: "there is no such route; /openapi.json lists them"})
	})
	return mux
}

// NewHTTP puts limits round a handler, so that a slow or greedy client cannot keep a connection.
func NewHTTP(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    16 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      channelTimeout + 10*time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}
