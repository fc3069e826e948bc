// Package sql holds the database schema as embedded, numbered migrations.
package sql

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema means that a later release has migrated the database.
var ErrNewerSchema = errors.New("the database's schema is newer than this reconctl; upgrade reconctl")

// Migrate brings the database up to this release's schema. Of several callers at once, one migrates while
// the others wait. It returns ErrNewerSchema for a database that is ahead, and ErrNameClash for one that has another
// program's tables under reconctl's names.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return MigrateWithLog(ctx, pool, slog.New(slog.DiscardHandler))
}

// MigrateWithLog is Migrate, and logs what it does and which session it is waiting for.
func MigrateWithLog(ctx context.Context, pool *pgxpool.Pool, logger *slog.Logger) error {
	settings := pool.Config()
	settings.MinConns, settings.MinIdleConns, settings.MaxConns = 0, 0, 4
	settings.ConnConfig.RuntimeParams["application_name"] = applicationName
	own, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return err
	}
	defer own.Close()
	defer logWaits(ctx, own, logger)()
	// The lock belongs to a transaction, so that it ends whatever happens, even behind a pooler that keeps the session.
	return pgx.BeginTxFunc(ctx, own, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(guard pgx.Tx) error {
		_, err := guard.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
			SELECT pg_advisory_xact_lock(hashtext('reconctl.migrate'))`)
		if err != nil {
			return fmt.Errorf("wait for another server's migration: %w", err)
		}
		return migrate(ctx, own, logger)
	})
}

func migrate(ctx context.Context, pool *pgxpool.Pool, logger *slog.Logger) error {
	applied, latest, err := Versions(ctx, pool)
	if err != nil {
		return err
	}
	if applied > latest {
		return fmt.Errorf("schema version %d, and this release knows %d: %w", applied, latest, ErrNewerSchema)
	}
	if applied < latest {
		if err := CheckNames(ctx, pool); err != nil {
			return err
		}
		logger.Info("migrating the database", "from", applied, "to", latest)
	}
	queue, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := queue.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return errors.Join(err, provider.Close())
}

// Versions gives the database's schema version, 0 if it has none of reconctl's tables, and this release's. It writes nothing.
func Versions(ctx context.Context, pool *pgxpool.Pool) (applied, latest int64, err error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return 0, 0, err
	}
	if latest, err = goose.NumericComponent(files[len(files)-1].Name()); err != nil {
		return 0, 0, err
	}
	var migrated bool
	// Another program may keep its versions in a table of the same name.
	err = pool.QueryRow(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL AND to_regclass('stock_moves_once_per_cause') IS NOT NULL`).Scan(&migrated)
	if err == nil && migrated {
		err = pool.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version WHERE is_applied`).Scan(&applied)
	}
	return applied, latest, err
}
