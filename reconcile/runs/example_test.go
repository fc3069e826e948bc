package runs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/sql"
)

type printer struct{}

func (printer) Passed(_ context.Context, _ pgx.Tx, pass runs.Pass) error {
	fmt.Println(pass.Day, "version", pass.Version, "has", pass.Findings, "findings")
	return nil
}
func (printer) Overdue(context.Context, pgx.Tx, runs.Status) error           { return nil }
func (printer) Stalled(context.Context, pgx.Tx, reconcile.Day, string) error { return nil }
func (printer) Resumed(context.Context, pgx.Tx, reconcile.Day, string) error { return nil }
func (printer) Verify(context.Context) error                                 { return nil }

// One process with no job queue runs a day twice. The second time changes nothing.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer pool.Close()
	check(sql.Migrate(ctx, pool))

	var queue []runs.Task
	runner := runs.New(runs.Options{
		Pool: pool, Now: time.Now, Rules: reconcile.Options{Zone: time.UTC}, PartitionOrders: 250_000, Observer: printer{},
		Next:     func(t time.Time) time.Time { return t.Add(time.Hour) },
		Deadline: func(end time.Time) time.Time { return end.Add(12 * time.Hour) },
		Enqueue: func(_ context.Context, _ pgx.Tx, tasks []runs.Task) error {
			queue = append(queue, tasks...)
			return nil
		},
	})
	day, err := reconcile.ParseDay("2026-03-14")
	check(err)
	for range 2 {
		check(runner.Start(ctx, day))
		for check(runner.Sweep(ctx)); len(queue) > 0; queue = queue[1:] {
			check(runner.Do(ctx, queue[0]))
		}
	}
	// Prints: 2026-03-14 version 1 has 0 findings
}
