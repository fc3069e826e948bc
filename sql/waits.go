package sql

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	applicationName = "reconctl migrate"
	firstWaitReport = time.Second
	laterWaitReport = 10 * time.Second
)

// logWaits names the sessions whose locks hold a migration up, until the function that it returns is called.
func logWaits(ctx context.Context, pool *pgxpool.Pool, logger *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pause := firstWaitReport; ; pause = laterWaitReport {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			var pid int32
			var application, client, state string
			rows, _ := pool.Query(ctx, `
				SELECT DISTINCT holder.pid, coalesce(holder.application_name, ''), coalesce(host(holder.client_addr), 'local'), coalesce(holder.state, '')
				FROM pg_stat_activity waiter JOIN pg_stat_activity holder ON holder.pid = ANY (pg_blocking_pids(waiter.pid))
				WHERE waiter.application_name = $1 AND waiter.datname = current_database()`, applicationName)
			// If this fails, so does the migration, which says why.
			_, _ = pgx.ForEachRow(rows, []any{&pid, &application, &client, &state}, func() error {
				logger.Warn("the migration is waiting for another session's lock; if that session is stuck, pg_terminate_backend(pid) ends it",
					"pid", pid, "application", application, "client", client, "state", state)
				return nil
			})
		}
	})
	return func() { cancel(); watcher.Wait() }
}
