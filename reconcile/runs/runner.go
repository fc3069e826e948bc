// Package runs reconciles a merchant's books each night, with the engine of package reconcile. They are the service's own,
// or those of another system, which come as files or from its database.
//
// A day's work is a few tasks in the database: fetch the bills, read the books, match each partition, finish.
// [Runner.Sweep] hands out those that are due and [Runner.Do] does one, on any server. A task whose server dies
// comes due again. Days run in order, because each starts from the carry of the one before.
package runs

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/reconcile"
)

// Options are what a runner works with. All but Outside are needed.
type Options struct {
	Pool     *pgxpool.Pool // on a migrated database
	Now      func() time.Time
	Accounts []Account
	// Outside says where the books come from. If it is nil they are the service's own.
	Outside *Outside
	// Rules are the engine's options, apart from those about one run's days, inputs and resources.
	Rules reconcile.Options
	// PartitionOrders is the most orders that one task matches.
	PartitionOrders int

	// Next gives the first time after another at which the days that have ended are run.
	Next func(time.Time) time.Time
	// Deadline gives the time by which a day should be finished, from the day's end.
	Deadline func(end time.Time) time.Time

	// Enqueue arranges for Do to be called with each task, if the transaction commits.
	Enqueue  func(context.Context, pgx.Tx, []Task) error
	Observer Observer
}

// Account is one account to reconcile. With neither FetchBill nor Lines, its bills come only by import.
type Account struct {
	Name, Channel string
	Merchant      string // a bill of another merchant id is refused, unless this is empty
	// FetchBill is that of the account's gateway.
	FetchBill func(context.Context, channels.BillRequest, io.Writer) error
	// Lines gives the statement of an account that is kept in the same database, from one time up to another.
	Lines func(ctx context.Context, snapshot pgx.Tx, from, to time.Time, each func(*reconcile.Line) error) error
}

// hasBills is false for an account that is not configured, or that the database itself keeps.
func (a Account) hasBills() bool { return a.Name != "" && a.Lines == nil }

// Observer acts on what the runs find. What it does in a transaction commits with the run's own record, and so happens once.
type Observer interface {
	// Passed is told of each pass that differs from the one before.
	Passed(context.Context, pgx.Tx, Pass) error
	// Overdue is told, once, of a day that lacks a bill or has not finished at its deadline.
	Overdue(context.Context, pgx.Tx, Status) error
	// Stalled is told of a day that keeps failing and so holds up the later ones, each time that it is tried again.
	Stalled(ctx context.Context, tx pgx.Tx, day reconcile.Day, problem string) error
	// Resumed is told whenever a day has stopped holding up the later ones, whether or not it had stalled.
	Resumed(ctx context.Context, tx pgx.Tx, day reconcile.Day, how string) error
	// Verify makes any other checks, once a night.
	Verify(context.Context) error
}

// Pass is one reconciliation of a day, with the bills that had come by then.
type Pass struct {
	Run
	Result *reconcile.Result // abridged; its Open also holds what people have accepted or written off
	// News is true of the first pass that checks every account, and of a later one with other findings.
	News bool
}

// Runner makes the nightly runs. Any number may share a database.
type Runner struct {
	options    Options
	pool       *pgxpool.Pool
	zone       *time.Location
	quietUntil atomic.Int64 // Unix seconds before which the schedule has no new day
}

// New makes a runner, and starts nothing.
func New(o Options) *Runner { return &Runner{options: o, pool: o.Pool, zone: o.Rules.Zone} }

func (r *Runner) now() time.Time { return r.options.Now().In(r.zone) }

// account gives the zero Account for a name that is not configured.
func (r *Runner) account(name string) Account {
	if i := slices.IndexFunc(r.options.Accounts, func(a Account) bool { return a.Name == name }); i >= 0 {
		return r.options.Accounts[i]
	}
	return Account{}
}

// lockPlan also leaves its holder the time to pack a large result between two statements.
const lockPlan = `SET LOCAL idle_in_transaction_session_timeout = '1min'; SELECT pg_advisory_xact_lock(hashtext('reconctl.runs'))`

// plan runs a transaction that changes what is to be done. They go one at a time, among all servers.
func (r *Runner) plan(ctx context.Context, change func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, r.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lockPlan); err != nil {
			return err
		}
		return change(tx)
	})
}
