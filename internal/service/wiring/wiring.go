// Package wiring puts the state machine, the channels, the jobs and the HTTP API together as one server.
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
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/parts"
	"github.com/reconctl/reconctl/internal/service/server"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/jobs"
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
	parts.Parts
	Jobs    *jobs.Runner
	Handler http.Handler

	gateways map[string]channels.Gateway
	queue    *jobs.Queue
	closers  []func() error
}

// New builds a service, and starts nothing.
func New(o Options) (_ *Service, err error) {
	s := &Service{gateways: o.Gateways, Parts: parts.Parts{Settings: o.Settings, Pool: o.Pool, Now: o.Now, Logger: o.Logger, Registry: prometheus.NewRegistry()}}
	s.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.queue, err = jobs.NewQueue(o.Pool); err != nil {
		return nil, err
	}
	for _, add := range []func() error{s.addOrders, s.addCourier, s.addDesk, s.addAuditor, s.addRuns, s.addSales} {
		if err := add(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.Jobs, s.Handler = jobs.NewRunner(s.Parts, s.queue), server.New(s.Parts)
	return s, nil
}

func (s *Service) addCourier() (err error) {
	if target := s.Settings.Events; target.URL.Given() {
		s.Courier, err = events.NewCourier(s.Pool, target.URL.Reveal(), target.Secret.Reveal(), s.Now, s.Logger)
	}
	return err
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
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if web.Shutdown(patience) != nil {
			return web.Close()
		}
		return nil
	})
	return group.Wait()
}
