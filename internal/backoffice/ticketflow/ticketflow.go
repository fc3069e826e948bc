// Package ticketflow turns findings into tickets, repairs the harmless ones, and carries out what people decide.
//
// Locks are taken in one order: the desk's own, the brakes, an order and its payments, its ticket, then stock. Filing
// locks no order. No channel is called with a transaction open.
package ticketflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile"
)

// Config is what a desk works with.
type Config struct {
	Policy   Policy
	Accounts []string // every account, wallets included
	Zone     *time.Location
	Language string // of alerts: "en" or "zh"
	// OutsideBooks says that another system keeps the orders, so that no ticket moves money or stock.
	OutsideBooks bool

	Pool    *pgxpool.Pool
	Machine *fsm.Machine
	Cashier *payments.Cashier
	Ledger  *wallet.Ledger
	Now     func() time.Time
	// Alert sends a message once the transaction commits.
	Alert func(context.Context, pgx.Tx, alerts.Message) error
	// Unclaimed and RunAgainSince are those of the runs.
	Unclaimed     func(context.Context) ([]reconcile.BankLine, error)
	RunAgainSince func(context.Context, pgx.Tx, time.Time) error
}

// Desk works tickets. Any number may share a database, and each is safe for concurrent use.
type Desk struct{ config Config }

// New makes a desk.
func New(c Config) *Desk { return &Desk{c} }

// lockDesk makes filings and repairs take turns among all servers, so that each repair sees the day's sum so far.
const lockDesk = `SELECT pg_advisory_xact_lock(hashtext('reconctl.desk'))`

func (d *Desk) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, d.config.Pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, work)
}
