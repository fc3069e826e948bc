package database

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/sql"
)

// Prepare does what must come before a server starts. It migrates, stops if an account that has traded is gone, and
// holds the automatic work if the database has been loaded from a dump.
func Prepare(ctx context.Context, pool *pgxpool.Pool, c *config.Config, now time.Time, logger *slog.Logger) error {
	if err := sql.MigrateWithLog(ctx, pool, logger); err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return accounts.Enrol(ctx, tx, Accounts(c)) }); err != nil {
		return err
	}
	hold, err := holdAfterRestore(ctx, pool, c, now, false)
	if hold != nil {
		logger.Warn("the database was restored from a dump: every brake is set, events are not delivered, and people's tokens are revoked; "+
			"docs/operations.md says how to resume", "brakes", hold.Brakes, "people", hold.People)
	}
	return err
}

// Accounts gives the configured accounts as the books know them.
func Accounts(c *config.Config) (configured []accounts.Account) {
	for _, name := range c.AccountNames() {
		configured = append(configured, accounts.Account{Name: name, Kind: string(c.Accounts[name].Kind), MerchantID: c.Accounts[name].MerchantID()})
	}
	return configured
}
