// Package nightly joins the runs to the rest of the service: its settings, wallets, tickets, alerts, metrics and reports.
package nightly

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Config is what the runs work with.
type Config struct {
	Settings *config.Config
	Pool     *pgxpool.Pool
	Gateways map[string]channels.Gateway
	Desk     *ticketflow.Desk
	Enqueue  func(context.Context, pgx.Tx, []runs.Task) error
	Alert    func(context.Context, pgx.Tx, alerts.Message) error
	Now      func() time.Time
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// NewRunner makes the service's runner, and registers its metrics.
func NewRunner(c Config) *runs.Runner {
	night := c.Settings.Nightly
	options := runs.Options{
		Pool: c.Pool, Now: c.Now, Enqueue: c.Enqueue, Observer: observer{c},
		Next: night.Schedule.Next, Deadline: night.Deadline.On, PartitionOrders: night.PartitionOrders,
		Rules: reconcile.Options{
			Zone: c.Settings.Zone.Location, PayoutDays: night.SettlementDays,
			Grace:    cmp.Or(night.Grace.Duration, -1), // to the engine, zero means its default
			FeeRates: map[string]reconcile.Rate{}, AccountScopes: map[string]reconcile.Scope{},
		},
	}
	for _, name := range c.Settings.AccountNames() {
		account := c.Settings.Accounts[name]
		options.Accounts = append(options.Accounts, c.account(name, account))
		if account.FeeRate != nil {
			options.Rules.FeeRates[name] = account.FeeRate.Rate
		}
		if len(account.OnlyPrefixes)+len(account.IgnorePrefixes) > 0 {
			options.Rules.AccountScopes[name] = account.Scope()
		}
	}
	runner := runs.New(options)
	c.Registry.MustRegister(metrics{runner, c.Settings})
	return runner
}

func (c Config) account(name string, settings config.Account) runs.Account {
	account := runs.Account{Name: name, Channel: string(settings.Kind), Merchant: cmp.Or(settings.MchID, settings.SellerID)}
	switch gateway := c.Gateways[name]; {
	case settings.Kind == config.KindWallet:
		account.Lines = func(ctx context.Context, snapshot pgx.Tx, from, to time.Time, each func(*reconcile.Line) error) error {
			return wallet.Statement(ctx, snapshot, name, from, to, func(m wallet.Movement) error { return each(lineOf(m)) })
		}
	case gateway != nil:
		account.FetchBill = gateway.FetchBill
	default: // a command's own process, which lacks the keys
		account.FetchBill = func(context.Context, channels.BillRequest, io.Writer) error {
			return errors.New("this process cannot reach the channel")
		}
	}
	return account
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
