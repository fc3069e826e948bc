// Package parts names what one server is made of, for its routes and its jobs to work with.
package parts

import (
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/backoffice/audit"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Parts are built by package wiring.
type Parts struct {
	Settings *config.Config
	Pool     *pgxpool.Pool
	Now      func() time.Time
	Logger   *slog.Logger
	Registry *prometheus.Registry

	Machine *fsm.Machine
	Cashier *payments.Cashier
	Courier *events.Courier // nil if the shop polls for its events
	Ledger  *wallet.Ledger
	Desk    *ticketflow.Desk
	Auditor *audit.Auditor
	Runs    *runs.Runner
	Sales   *flashsale.Gate
	Limiter *limits.Limiter
}
