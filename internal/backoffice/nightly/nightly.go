// Package nightly joins the runs to the rest of the service: its wallets, tickets, alerts, metrics and reports.
package nightly

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Config is what the runs work with.
type Config struct {
	runs.Options // all but the observer, which this package supplies

	Language string // of alerts: "en" or "zh"
	Desk     *ticketflow.Desk
	Alert    func(context.Context, pgx.Tx, alerts.Message) error
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// NewRunner makes the service's runner, and registers its metrics.
func NewRunner(c Config) *runs.Runner {
	c.Observer = observer{c}
	runner := runs.New(c.Options)
	c.Registry.MustRegister(metrics{runner, c.Accounts, c.Rules.Zone})
	return runner
}

// WalletLines reads a wallet account's movements as the lines of its statement. It is for runs.Account.
func WalletLines(account string) func(context.Context, pgx.Tx, time.Time, time.Time, func(*reconcile.Line) error) error {
	return func(ctx context.Context, snapshot pgx.Tx, from, to time.Time, each func(*reconcile.Line) error) error {
		return wallet.Statement(ctx, snapshot, account, from, to, func(m wallet.Movement) error { return each(lineOf(m)) })
	}
}

func lineOf(m wallet.Movement) *reconcile.Line {
	line := &reconcile.Line{
		Kind: reconcile.LinePayment, OrderID: m.OrderID, TransactionID: m.TransactionID(),
		Currency: m.Currency, Amount: m.Amount, FeeBase: m.Amount, Time: m.At.Unix(),
	}
	if m.Kind == wallet.Refund {
		line.Kind, line.RefundID = reconcile.LineRefund, m.Cause
	}
	return line
}
