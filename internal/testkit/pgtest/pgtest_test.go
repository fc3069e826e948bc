package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/sql"
)

func TestEachTestHasItsOwnDatabase(t *testing.T) {
	for name, test := range map[string]struct {
		pool     func(testing.TB) *pgxpool.Pool
		migrated bool
	}{
		"first":  {pgtest.Pool, true},
		"second": {pgtest.Pool, true},
		"empty":  {func(t testing.TB) *pgxpool.Pool { return pgtest.Connect(t, pgtest.EmptyURL(t)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := test.pool(t)
			if _, err := pool.Exec(t.Context(), "CREATE TABLE mine ()"); err != nil {
				t.Fatal(err)
			}
			applied, latest, err := sql.Versions(t.Context(), pool)
			if err != nil || (applied == latest) != test.migrated {
				t.Fatalf("version %d of %d, error %v", applied, latest, err)
			}
		})
	}
}

func BenchmarkURL(b *testing.B) {
	pgtest.URL(b)
	for b.Loop() {
		pgtest.URL(b)
	}
}
