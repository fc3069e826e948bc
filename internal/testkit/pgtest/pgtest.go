// Package pgtest gives each test a database of its own on a real PostgreSQL.
//
// One server serves the whole test binary. It starts on first use and is gone when the binary ends, even by a panic, so no
// TestMain is needed. It runs without fsync; a test of crashes or of speed takes a Server instead.
package pgtest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/sql"
)

const (
	emptyTemplate    = "template0"
	migratedTemplate = "migrated"
	poolSize         = 16 // enough for real races; a dozen parallel tests still fit the server's 200
)

var databaseCount atomic.Int64

var sharedServer = sync.OnceValues(func() (*local.Server, error) {
	return local.OpenTemporary(context.Background(), local.Options{NoSync: true})
})

var migrateTemplate = sync.OnceValue(func() error {
	server, err := sharedServer()
	if err != nil {
		return err
	}
	if err := execute(server, "CREATE DATABASE "+migratedTemplate); err != nil {
		return err
	}
	return migrate(server.DatabaseURL(migratedTemplate))
})

// URL makes a database with the current schema, and drops it when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	must(t, migrateTemplate())
	return clone(t, migratedTemplate)
}

// EmptyURL makes a database with no schema, and drops it when the test ends.
func EmptyURL(t testing.TB) string {
	t.Helper()
	return clone(t, emptyTemplate)
}

// Pool connects to a new database with the current schema.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return Connect(t, URL(t))
}

// Connect opens a pool that is closed when the test ends. Two pools on one URL stand for two servers.
func Connect(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	must(t, err)
	config.MaxConns = poolSize
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	must(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// Server starts a PostgreSQL for this test alone, with fsync on and the current schema at its URL. The test may crash it.
func Server(t testing.TB) *local.Server {
	t.Helper()
	server, err := local.OpenTemporary(t.Context(), local.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	must(t, migrate(server.URL()))
	return server
}

func clone(t testing.TB, template string) string {
	t.Helper()
	server, err := sharedServer()
	must(t, err)
	name := fmt.Sprintf("test_%d", databaseCount.Add(1))
	must(t, execute(server, "CREATE DATABASE "+name+" TEMPLATE "+template))
	t.Cleanup(func() { must(t, execute(server, "DROP DATABASE "+name+" WITH (FORCE)")) })
	return server.DatabaseURL(name)
}

func migrate(url string) error {
	pool, err := pgxpool.New(context.Background(), url)
	if err != nil {
		return err
	}
	defer pool.Close()
	return sql.Migrate(context.Background(), pool)
}

func execute(server *local.Server, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // the statement's result is what counts
	_, err = conn.Exec(ctx, statement)
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("test database: %v", err)
	}
}
