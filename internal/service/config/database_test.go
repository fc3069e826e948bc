package config

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/sql"
)

func TestRestoreTakesOnlyASchemaThatItCanUse(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	source := pgtest.Server(t)
	current, newer := filepath.Join(folder, "current.dump"), filepath.Join(folder, "newer.dump")
	must(t, source.Backup(ctx, current))
	_, err := pgtest.Connect(t, source.URL()).Exec(ctx, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	must(t, err)
	must(t, source.Backup(ctx, newer))

	c := load(t, "")
	if _, err := c.Restore(ctx, newer, time.Now()); !errors.Is(err, sql.ErrNewerSchema) {
		t.Fatalf("got %v", err)
	}
	kept, err := c.Restore(ctx, current, time.Now())
	must(t, err)
	db, err := c.OpenDatabase(ctx, false, nil)
	must(t, err)
	applied, latest, err := sql.Versions(ctx, db.Pool)
	must(t, errors.Join(err, sql.Migrate(ctx, db.Pool), db.Close()))
	if kept != "" || applied != latest {
		t.Errorf("kept %q, version %d of %d", kept, applied, latest)
	}
}
