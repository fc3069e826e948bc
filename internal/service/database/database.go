// Package database opens the PostgreSQL that the configuration names, and makes it safe to serve from, also after a restore.
package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/config"
)

// connectTimeout turns an unreachable database into a quick error. The URL's connect_timeout overrides it.
const connectTimeout = 5 * time.Second

// slowOpening is longer than a private PostgreSQL usually takes to start.
const slowOpening = 3 * time.Second

// Database is a pool on the configured database.
type Database struct {
	Pool    *pgxpool.Pool
	Private *local.Server // nil when a URL is given
}

// Open connects to database_url or, without one, starts or joins the private PostgreSQL, which it makes only if
// create is set. It applies no migration. The logger may be nil.
func Open(ctx context.Context, c *config.Config, create bool, logger *slog.Logger) (*Database, error) {
	db := &Database{}
	url := c.DatabaseURL.Reveal()
	if err := c.DatabaseURL.Check(); err != nil {
		return nil, c.Fault("database_url", err) // never fall back to the private database: orders would be split between two
	}
	if logger != nil {
		defer time.AfterFunc(slowOpening, func() {
			logger.Info("waiting for the database: it may be replaying its log, or another reconctl may be starting, stopping or restoring it")
		}).Stop()
	}
	var err error
	if !c.DatabaseURL.Given() {
		db.Private, err = local.Open(ctx, c.DataDir, local.Options{Create: create, Logger: logger})
		switch {
		case errors.Is(err, local.ErrNoDatabase):
			return nil, fmt.Errorf("%w: `reconctl serve` makes one; for another, give --config, --data-dir or --database-url", err)
		case errors.Is(err, local.ErrUnsupported):
			return nil, fmt.Errorf("%w; give --server to use a service on another machine, or --database-url for a PostgreSQL of your own", err)
		case err != nil:
			return nil, err
		}
		url = db.Private.URL()
	}
	if db.Pool, err = connect(ctx, url, c.DatabaseConnections); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func connect(ctx context.Context, url string, connections int32) (*pgxpool.Pool, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser hides the password only where it can find it.
		return nil, errors.New("the database's URL is not of the form postgres://user:password@host:5432/name, " +
			"or names a certificate that cannot be read; write @ / ? # in a password as %40 %2F %3F %23")
	}
	settings.MaxConns = connections
	if settings.ConnConfig.ConnectTimeout == 0 {
		settings.ConnConfig.ConnectTimeout = connectTimeout
	}
	if settings.ConnConfig.RuntimeParams["application_name"] == "" {
		settings.ConnConfig.RuntimeParams["application_name"] = "reconctl"
	}
	if err := refuseSharedSessions(ctx, settings.ConnConfig); err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	settings.AfterConnect = setUpSession
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("database: %w", err)
	}
	return pool, nil
}

// Close closes the pool, and stops the private PostgreSQL unless another process is using it.
func (db *Database) Close() error {
	if db.Pool != nil {
		db.Pool.Close()
	}
	if db.Private != nil {
		return db.Private.Close()
	}
	return nil
}
