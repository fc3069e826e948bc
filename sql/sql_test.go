package sql_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/sql"
)

func TestServersThatStartAtOnceMigrateOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.EmptyURL(t)
	var servers errgroup.Group
	for range 3 {
		pool := pgtest.Connect(t, url)
		servers.Go(func() error { return sql.Migrate(t.Context(), pool) })
	}
	if err := servers.Wait(); err != nil {
		t.Fatal(err)
	}
	pool := pgtest.Connect(t, url)
	applied, latest, err := sql.Versions(t.Context(), pool)
	if err != nil || applied != latest {
		t.Fatalf("version %d of %d: %v", applied, latest, err)
	}
	var repeats int
	err = pool.QueryRow(t.Context(), `SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version`).Scan(&repeats)
	if err != nil || repeats != 0 {
		t.Fatalf("%d migrations ran twice: %v", repeats, err)
	}
}

func TestAnOlderReleaseRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	if _, err := pool.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`); err != nil {
		t.Fatal(err)
	}
	if err := sql.Migrate(t.Context(), pool); !errors.Is(err, sql.ErrNewerSchema) {
		t.Fatalf("got %v", err)
	}
}
