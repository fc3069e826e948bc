// Package retention prunes what the database need not keep. It never touches money, tickets, decisions or bills.
// Finished jobs are left to the job queue, which prunes its own.
package retention

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	eventsPerPass = 5000 // the feed waits for whoever writes its table
	runsPerPass   = 5    // a wrong bill makes a carry as large as its day
)

// Pruner holds how many days each thing is kept. Any number of servers may prune at once.
type Pruner struct {
	DeliveredEventDays int
	PolledEventDays    int // for a shop that takes no webhooks; zero keeps them for ever
	SupersededRunDays  int

	Pool   *pgxpool.Pool
	Runs   *runs.Runner
	Now    func() time.Time
	Logger *slog.Logger
}

// Pass prunes one batch of each thing, and reports whether there may be more.
func (p Pruner) Pass(ctx context.Context) (more bool, _ error) {
	now := p.Now()
	expiry := events.Expiry{DeliveredBefore: now.AddDate(0, 0, -p.DeliveredEventDays)}
	if p.PolledEventDays > 0 {
		expiry.UndeliveredBefore = now.AddDate(0, 0, -p.PolledEventDays)
	}
	prunedEvents, err := events.Prune(ctx, p.Pool, expiry, eventsPerPass)
	if err != nil {
		return false, fmt.Errorf("events: %w", err)
	}
	prunedRuns, err := p.Runs.PruneSuperseded(ctx, now.AddDate(0, 0, -p.SupersededRunDays), runsPerPass)
	if err != nil {
		return false, fmt.Errorf("superseded runs: %w", err)
	}
	if prunedEvents+prunedRuns > 0 {
		p.Logger.Info("pruned", "events", prunedEvents, "superseded_runs", prunedRuns)
	}
	return prunedEvents == eventsPerPass || prunedRuns == runsPerPass, nil
}
