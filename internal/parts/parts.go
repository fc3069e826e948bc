// Package parts names what one server is made of, for its routes and its jobs to work with.
package parts

import (
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/audit"
	"github.com/reconctl/reconctl/internal/cashier"
	"github.com/reconctl/reconctl/internal/config"
	"github.com/reconctl/reconctl/internal/desk"
	"github.com/reconctl/reconctl/internal/events"
	"github.com/reconctl/reconctl/internal/ledger"
	"github.com/reconctl/reconctl/internal/limits"
	"github.com/reconctl/reconctl/internal/sales"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Parts are built by package service.
type Parts struct {
	Settings *config.Config
	Pool     *pgxpool.Pool
	Now      func() time.Time
	Logger   *slog.Logger
	Registry *prometheus.Registry

	Machine *fsm.Machine
	Cashier *cashier.Cashier
	Courier *events.Courier // nil if the shop polls for its events
	Ledger  *ledger.Ledger
	Desk    *desk.Desk
	Auditor *audit.Auditor
	Runs    *runs.Runner
	Sales   *sales.Gate
	Limiter *limits.Limiter
}
