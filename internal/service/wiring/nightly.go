package wiring

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/jobs"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	queueMatching = "matching"
	queueNightly  = "nightly"

	// runTimeout only ends a task that hangs. One whose server dies comes due again within a minute.
	runTimeout = 2 * time.Hour
)

// runTask is one step of a day's run. A retry of the job does nothing, because the task comes due again by itself.
type runTask struct{ runs.Task }

func (runTask) Kind() string { return "run_task" }
func (t runTask) InsertOpts() river.InsertOpts {
	if t.Heavy() {
		return river.InsertOpts{Queue: queueMatching}
	}
	return river.InsertOpts{Queue: queueNightly}
}

func (s *Service) enqueueRun(ctx context.Context, tx pgx.Tx, tasks []runs.Task) error {
	args := make([]river.JobArgs, len(tasks))
	for i, task := range tasks {
		args[i] = runTask{task}
	}
	return s.queue.Insert(ctx, tx, args...)
}

func (s *Service) addNightly() error {
	s.Runs = nightly.NewRunner(nightly.Config{
		Options: s.runOptions(), Language: s.Settings.Language, Desk: s.Desk, Alert: s.alert, Logger: s.Logger, Registry: s.Registry,
	})
	s.Files = nightly.Files{Zone: s.Settings.Zone.Location, Channels: map[string]string{}, Pool: s.Pool, Runs: s.Runs, Now: s.Now}
	for name, account := range s.Settings.Accounts {
		s.Files.Channels[name] = string(account.Kind)
	}
	// Two partitions at a time bound a server's memory, and leave the rest to other servers.
	s.Jobs.AddQueue(queueMatching, 2)
	s.Jobs.AddQueue(queueNightly, 4)
	jobs.Handle(s.Jobs, runTimeout, func(ctx context.Context, job runTask) error { return s.Runs.Do(ctx, job.Task) })
	s.Jobs.Every(jobs.SweepInterval, jobs.Timeout, "sweep runs", func(ctx context.Context) (bool, error) { return false, s.Runs.Sweep(ctx) })
	s.watchInbox()
	return nil
}

func (s *Service) runOptions() runs.Options {
	night := s.Settings.Nightly
	options := runs.Options{
		Pool: s.Pool, Now: s.Now, Enqueue: s.enqueueRun, Outside: OutsideBooks(s.Settings),
		Next: night.Schedule.Next, Deadline: night.Deadline.On, PartitionOrders: night.PartitionOrders,
		Rules: reconcile.Options{
			Zone: s.Settings.Zone.Location, PayoutDays: night.SettlementDays, Tolerance: night.Tolerance.Tolerance, ExpectFunds: night.ExpectFunds,
			Grace:    cmp.Or(night.Grace.Duration, -1), // to the engine, zero means its default
			FeeRates: map[string]reconcile.Rate{}, AccountScopes: map[string]reconcile.Scope{},
		},
	}
	for _, name := range s.Settings.AccountNames() {
		account := s.Settings.Accounts[name]
		options.Accounts = append(options.Accounts, s.runAccount(name, account))
		if account.FeeRate != nil {
			options.Rules.FeeRates[name] = account.FeeRate.Rate
		}
		for _, term := range account.FeeTerms {
			options.Rules.FeeTerms = append(options.Rules.FeeTerms, reconcile.FeeTerm{Account: name, Product: term.Product, From: term.From.Day, Rate: term.Rate.Rate})
		}
		if len(account.OnlyPrefixes)+len(account.IgnorePrefixes) > 0 {
			options.Rules.AccountScopes[name] = account.Scope()
		}
	}
	return options
}

func (s *Service) runAccount(name string, settings config.Account) runs.Account {
	account := runs.Account{Name: name, Channel: string(settings.Kind), Merchant: cmp.Or(settings.MchID, settings.SellerID)}
	switch gateway := s.Gateways[name]; {
	case settings.Kind == config.KindWallet:
		account.Lines = nightly.WalletLines(name)
	case gateway != nil:
		account.FetchBill = gateway.FetchBill
	case s.Settings.IsKeyless(name):
	default: // a command's own process, which lacks the keys
		account.FetchBill = func(context.Context, channels.BillRequest, io.Writer) error {
			return errors.New("this process cannot reach the channel")
		}
	}
	return account
}
