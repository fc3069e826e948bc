package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

var errNoRun = refusal.New(refusal.NotFound, "run_not_found", "there is no such run")

// Run is one version of a day's reconciliation.
type Run struct {
	Day        reconcile.Day `json:"date"`
	Version    int           `json:"version"`
	StartedAt  time.Time     `json:"started_at"`
	FinishedAt time.Time     `json:"finished_at"`
	Checked    []string      `json:"checked"` // accounts
	Awaited    []Awaited     `json:"awaited"`
	Findings   int           `json:"findings"`             // new on the day
	Open       int           `json:"open"`                 // with those of earlier days
	Incomplete bool          `json:"incomplete,omitempty"` // something was not checked or not read, so the day is not clean
}

// Complete reports whether the books and every account's trade bill had come.
func (r Run) Complete() bool { return !slices.ContainsFunc(r.Awaited, Awaited.isNeeded) }

// State says how far a day has come.
type State string

// The states of a day.
const (
	Running  State = "running"
	Waiting  State = "waiting" // for a trade bill, or for outside books
	Finished State = "finished"
	Skipped  State = "skipped" // by a person, so that later days can run
)

// Status is where a day stands.
type Status struct {
	Day       reconcile.Day `json:"date"`
	State     State         `json:"state"`
	Problem   string        `json:"problem,omitempty"` // why a step failed; it is being tried again
	Unfetched []Awaited     `json:"unfetched"`         // the bills and books that did not come when they were last asked for
	Runs      []Run         `json:"runs"`              // newest first
	Bills     []Bill        `json:"bills"`             // that count now
	Books     []Export      `json:"books,omitempty"`   // the files of outside books that count now
	Refused   string        `json:"refused,omitempty"` // why the last export that was given for the day could not be read
	Skip      *Skip         `json:"skip,omitempty"`
}

// Status says where a day stands.
func (r *Runner) Status(ctx context.Context, day reconcile.Day) (status Status, err error) {
	err = pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		status, err = r.status(ctx, tx, day)
		return err
	})
	return status, err
}

func (r *Runner) status(ctx context.Context, tx pgx.Tx, day reconcile.Day) (Status, error) {
	s := Status{Day: day, State: Running}
	var busy bool
	var booksProblem string
	if err := tx.QueryRow(ctx, `SELECT coalesce((SELECT problem FROM refused_exports WHERE day = $1), '')`, day.String()).Scan(&s.Refused); err != nil {
		return s, err
	}
	// A day that waits behind an earlier one shows that one's problem.
	err := tx.QueryRow(ctx, `
		SELECT problems, skipped, books_problem, EXISTS (SELECT FROM run_tasks WHERE day = $1 AND stage IS NOT NULL),
		       coalesce((SELECT day || ', ' || step || ': ' || problem FROM run_tasks
		                 WHERE day <= $1 AND stage IS NOT NULL AND problem <> '' ORDER BY day LIMIT 1), '')
		FROM run_days WHERE day = $1`, day.String()).Scan(&s.Unfetched, &s.Skip, &booksProblem, &busy, &s.Problem)
	switch {
	case errors.Is(err, pgx.ErrNoRows) && s.Refused != "":
		return Status{Day: day, State: Waiting, Refused: s.Refused, Unfetched: []Awaited{}, Runs: []Run{}, Bills: []Bill{}}, nil
	case errors.Is(err, pgx.ErrNoRows):
		return s, errNoRun.With("%s has not been run", day)
	case err != nil:
		return s, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT DISTINCT ON (version) day - 'epoch'::date, version, started_at, finished_at, checked, awaited, findings, still_open, incomplete
		FROM runs WHERE day = $1 AND finished_at IS NOT NULL ORDER BY version DESC, id DESC`, day.String())
	if s.Runs, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Run]); err != nil {
		return s, err
	}
	for i := range s.Runs {
		s.Runs[i].StartedAt, s.Runs[i].FinishedAt = s.Runs[i].StartedAt.In(r.zone), s.Runs[i].FinishedAt.In(r.zone)
	}
	held, err := r.currentBills(ctx, tx, day)
	if err != nil {
		return s, err
	}
	s.Bills = append([]Bill{}, held...)
	s.Unfetched = slices.DeleteFunc(s.Unfetched, func(a Awaited) bool {
		bill := bills.Find(held, a.Account, bills.Kind(a.Kind))
		return bill != nil && bill.Origin == bills.Imported
	})
	if booksProblem != "" {
		s.Unfetched = append(s.Unfetched, Awaited{Kind: awaitedBooks, Problem: booksProblem})
	}
	if r.options.Outside != nil {
		s.Books, err = r.currentExports(ctx, tx, day)
	}
	switch {
	case s.Skip != nil:
		s.State = Skipped
	case busy || len(s.Runs) == 0:
	case s.Runs[0].Complete() && booksProblem == "":
		s.State = Finished
	default:
		s.State = Waiting
	}
	return s, err
}

// List gives the days that were started, newest first. If before is not zero they are earlier than it.
func (r *Runner) List(ctx context.Context, before reconcile.Day, limit int) ([]Status, error) {
	rows, _ := r.pool.Query(ctx, `SELECT day - 'epoch'::date FROM run_days WHERE $1 = 0 OR day < 'epoch'::date + $1 ORDER BY day DESC LIMIT $2`, int(before), limit)
	days, err := pgx.CollectRows(rows, pgx.RowTo[reconcile.Day])
	list := make([]Status, len(days))
	for i := 0; i < len(days) && err == nil; i++ {
		list[i], err = r.Status(ctx, days[i])
	}
	return list, err
}

// LastChecked gives, for each account that was ever checked, the newest day that checked it and when that was.
func (r *Runner) LastChecked(ctx context.Context) (map[string]Run, error) {
	var names []string
	for _, account := range r.options.Accounts {
		names = append(names, account.Name)
	}
	rows, _ := r.pool.Query(ctx, `
		SELECT account, day - 'epoch'::date, finished_at FROM unnest($1::text[]) account,
		LATERAL (SELECT day, finished_at FROM runs WHERE account = ANY(checked) ORDER BY day DESC, id DESC LIMIT 1) newest`, names)
	last := map[string]Run{}
	var account string
	var run Run
	_, err := pgx.ForEachRow(rows, []any{&account, &run.Day, &run.FinishedAt}, func() error {
		last[account] = run
		return nil
	})
	return last, err
}
