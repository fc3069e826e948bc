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
// the others wait. It returns ErrNewerSchema for a database that is ahead.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	// The lock lives on a connection of its own, so that it ends with the connection, whatever happens.
	guard, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = guard.Close(context.WithoutCancel(ctx)) }()
	if _, err := guard.Exec(ctx, `SELECT pg_advisory_lock(hashtext('reconctl.migrate'))`); err != nil {
		return fmt.Errorf("wait for another server's migration: %w", err)
	}

	applied, latest, err := Versions(ctx, pool)
	if err != nil {
		return err
	}
	if applied > latest {
		return fmt.Errorf("schema version %d, and this release knows %d: %w", applied, latest, ErrNewerSchema)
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
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDB(*pool.Config().ConnConfig), files)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return errors.Join(err, provider.Close())
}

// Versions gives the database's schema version, 0 if it is empty, and this release's. It writes nothing.
func Versions(ctx context.Context, pool *pgxpool.Pool) (applied, latest int64, err error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return 0, 0, err
	}
	if latest, err = goose.NumericComponent(files[len(files)-1].Name()); err != nil {
		return 0, 0, err
	}
	var migrated bool
	err = pool.QueryRow(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL`).Scan(&migrated)
	if err == nil && migrated {
		err = pool.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version WHERE is_applied`).Scan(&applied)
	}
	return applied, latest, err
}
