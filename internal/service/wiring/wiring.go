// Package wiring puts the state machine, the channels, the jobs and the HTTP API together as one server.
// It is where settings become options: each file builds one part, gives it what it uses, and registers its jobs.
package wiring

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/backoffice/audit"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/server"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/jobs"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// drainTimeout is how long requests in hand may take once the server is told to stop.
const drainTimeout = 10 * time.Second

// Options are what a service stands on.
type Options struct {
	Settings *config.Config
	Pool     *pgxpool.Pool // on a migrated database
	Gateways map[string]channels.Gateway
	Now      func() time.Time
	Logger   *slog.Logger
}

// Service is one server. It holds no state, so any number may share a database.
type Service struct {
	Options
	Registry *prometheus.Registry

	Machine *fsm.Machine
	Cashier *payments.Cashier
	Ledger  *wallet.Ledger
	Desk    *ticketflow.Desk
	Auditor *audit.Auditor
	Runs    *runs.Runner
	Files   nightly.Files

	Calendar periods.Calendar

	Sales   *flashsale.Gate
	Limiter *limits.Limiter
	Jobs    *jobs.Runner
	Handler http.Handler

	queue   *jobs.Queue
	courier *events.Courier // nil if the shop polls for its events
	closers []func() error
}

// New builds a service, and starts nothing.
func New(o Options) (_ *Service, err error) {
	s := &Service{Options: o, Registry: prometheus.NewRegistry()}
	s.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.queue, err = jobs.NewQueue(o.Pool); err != nil {
		return nil, err
	}
	for _, add := range []func() error{s.addOrders, s.addEvents, s.addAlerts, s.addTickets, s.addNightly, s.addPeriods, s.addAudits, s.addSales, s.addRetention, s.addGauges} {
		if err := add(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	routes := server.New(server.Options{
		MetricsToken: o.Settings.MetricsToken.Reveal(), Renamed: o.Settings.Renamed, Zone: o.Settings.Zone.Location,
		ShopToken: o.Settings.APIToken.Reveal(), Language: o.Settings.Language, Pool: o.Pool, Now: o.Now, Logger: o.Logger, Registry: s.Registry,
		Machine: s.Machine, Cashier: s.Cashier, Ledger: s.Ledger, Desk: s.Desk, Runs: s.Runs, Files: s.Files, Calendar: s.Calendar, Sales: s.Sales, Limiter: s.Limiter,
		OutsideBooks: o.Settings.Books.AreOutside(), JobsReady: s.Jobs.Ready, Courier: s.courier,
	})
	s.Handler = s.addConsole().Beside(routes)
	return s, nil
}

// Close frees what the service opened itself. The pool stays the caller's.
func (s *Service) Close() (err error) {
	for _, closer := range s.closers {
		err = errors.Join(err, closer())
	}
	return err
}

// Run serves and works until ctx ends, then finishes the requests and jobs in hand.
func (s *Service) Run(ctx context.Context, listener net.Listener) error {
	web := server.NewHTTP(s.Handler, s.Logger)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Jobs.Run(ctx) })
	group.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if web.Shutdown(draining) != nil {
			return web.Close()
		}
		return nil
	})
	return group.Wait()
}
