package database

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/sql"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settings(t *testing.T, url string) *config.Config {
	c := config.Default()
	c.DataDir, c.DatabaseURL = filepath.Join(t.TempDir(), "data"), config.NewSecret(url)
	return c
}

func TestDatabaseURLNeverFallsBackOrLeaks(t *testing.T) {
	for url, want := range map[string]string{
		"env:NO_SUCH_URL":                             "database_url: the environment variable NO_SUCH_URL is not set",
		"postgres://u:hunter2@host:port/d":            "is not of the form",
		"postgres://u:hunter2@/d?host=" + t.TempDir(): "failed to connect",
		"": "holds no database",
	} {
		_, err := Open(t.Context(), settings(t, url), url != "", nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}

func TestCommitsAreDurableWhateverTheSessionInherits(t *testing.T) {
	t.Parallel()
	url := pgtest.EmptyURL(t)
	for inherited, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		db, err := Open(t.Context(), settings(t, url+"&synchronous_commit="+inherited), false, nil)
		must(t, err)
		var got string
		must(t, errors.Join(db.Pool.QueryRow(t.Context(), "SHOW synchronous_commit").Scan(&got), db.Close()))
		if got != want {
			t.Errorf("after %s: got %s", inherited, got)
		}
	}
}

// The drill shows that this frees a frozen server's locks.
func TestASessionMayNotSitIdleInATransaction(t *testing.T) {
	t.Parallel()
	db, err := Open(t.Context(), settings(t, pgtest.EmptyURL(t)), false, nil)
	must(t, err)
	var got string
	must(t, errors.Join(db.Pool.QueryRow(t.Context(), "SHOW idle_in_transaction_session_timeout").Scan(&got), db.Close()))
	if got != "20s" {
		t.Errorf("the limit is %s", got)
	}
}

func TestRestoreTakesOnlyASchemaThatItCanUse(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	source := pgtest.Server(t)
	current, newer := filepath.Join(folder, "current.dump"), filepath.Join(folder, "newer.dump")
	must(t, source.Backup(ctx, current))
	_, err := pgtest.Connect(t, source.URL()).Exec(ctx, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	must(t, err)
	must(t, source.Backup(ctx, newer))

	c := settings(t, "")
	if _, _, err := Restore(ctx, c, newer, time.Now()); !errors.Is(err, sql.ErrNewerSchema) {
		t.Fatalf("got %v", err)
	}
	_, kept, err := Restore(ctx, c, current, time.Now())
	must(t, err)
	db, err := Open(ctx, c, false, nil)
	must(t, err)
	applied, latest, err := sql.Versions(ctx, db.Pool)
	must(t, errors.Join(err, sql.Migrate(ctx, db.Pool), db.Close()))
	if kept != "" || applied != latest {
		t.Errorf("kept %q, version %d of %d", kept, applied, latest)
	}
}
