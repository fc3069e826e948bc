package sql_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/sql"
)

type lines chan string

func (l lines) Write(p []byte) (int, error) { l <- string(p); return len(p), nil }

func TestAMigrationSaysWhichSessionItWaitsFor(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	holder := st.Must(pool.Begin(t.Context()))(t)
	st.Must(holder.Exec(t.Context(), `SELECT pg_advisory_xact_lock(hashtext('reconctl.migrate'))`))(t)
	log, done := make(lines, 100), make(chan error)
	go func() { done <- sql.MigrateWithLog(t.Context(), pool, slog.New(slog.NewTextHandler(log, nil))) }()
	if line := <-log; !strings.Contains(line, fmt.Sprint("pid=", holder.Conn().PgConn().PID())) {
		t.Errorf("logged %s", line)
	}
	st.Equal(t, "migrating", errors.Join(holder.Rollback(t.Context()), <-done), nil)
}

func TestAnotherProgramsTablesAreNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), pgtest.EmptyURL(t)
	shop := pgtest.Connect(t, url)
	st.Must(shop.Exec(ctx, `
		CREATE TABLE orders (id int); CREATE TABLE goose_db_version (version_id bigint, is_applied boolean);
		INSERT INTO goose_db_version VALUES (3, true); CREATE SCHEMA pay`))(t)
	if err := sql.Migrate(ctx, shop); !errors.Is(err, sql.ErrNameClash) || !strings.Contains(err.Error(), "(orders, goose_db_version)") {
		t.Fatalf("got %v", err)
	}

	own := pgtest.Connect(t, url+"&search_path=pay")
	st.Equal(t, "migrating in a schema of its own", errors.Join(sql.Migrate(ctx, own), sql.Migrate(ctx, own)), nil)
	w := st.On(t, url+"&search_path=pay")
	w.Restock(st.SKU, 1)
	w.Sell("ORDER1", "wechat")
	w.Work()
	var tables int
	st.Equal(t, "counting", shop.QueryRow(ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables), nil)
	st.Equal(t, "tables in the shop's schema", tables, 2)
}
