// Package service puts the state machine, the channels, the jobs and the HTTP API together as one server.
package service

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
	"github.com/reconctl/reconctl/internal/cashier"
	"github.com/reconctl/reconctl/internal/config"
	"github.com/reconctl/reconctl/internal/events"
	"github.com/reconctl/reconctl/internal/server"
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
	Machine *fsm.Machine
	Cashier *cashier.Cashier
	Jobs    *jobs.Runner
	Handler http.Handler

	logger *slog.Logger
}

// New builds a service, and starts nothing.
func New(o Options) (*Service, error) {
	settings, registry := o.Settings, prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	queue, err := jobs.NewQueue(o.Pool)
	if err != nil {
		return nil, err
	}
	s := &Service{logger: o.Logger, Machine: fsm.New(o.Pool, fsm.Options{Now: o.Now, Enqueue: queue.Enqueue})}

	var accounts []cashier.Account
	for name, gateway := range o.Gateways {
		accounts = append(accounts, cashier.Account{Name: name, Channel: string(settings.Accounts[name].Kind), Gateway: gateway})
	}
	s.Cashier = cashier.New(s.Machine, accounts, o.Logger, registry)

	var courier *events.Courier
	if settings.Events.URL.Given() {
		if courier, err = events.NewCourier(o.Pool, settings.Events.URL.Reveal(), settings.Events.Secret.Reveal(), o.Now, o.Logger); err != nil {
			return nil, err
		}
	}

	s.Jobs = jobs.NewRunner(jobs.Config{
		Pool: o.Pool, Now: o.Now, Logger: o.Logger, Registry: registry,
		Queue:      queue,
		Machine:    s.Machine,
		Cashier:    s.Cashier,
		Courier:    courier,
		KeepEvents: time.Duration(settings.Events.KeepDays) * 24 * time.Hour,
	})
	s.Handler = server.New(server.Config{
		Pool: o.Pool, Now: o.Now, Logger: o.Logger, Registry: registry,
		ShopToken: settings.APIToken.Reveal(),
		Machine:   s.Machine,
		Cashier:   s.Cashier,
	})
	return s, nil
}

// Run serves and works until ctx ends, then finishes the requests and jobs in hand.
func (s *Service) Run(ctx context.Context, listener net.Listener) error {
	web := server.NewHTTP(s.Handler, s.logger)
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
