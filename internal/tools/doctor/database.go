package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/pg/era"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/sql"
)

const (
	skewWarning = 2 * time.Second // orders are to close within five
	skewFailure = 5 * time.Minute // WeChat Pay's notices and signatures are stale after this

	checkDatabase = "See that PostgreSQL is up, and that the URL's host, user and password are right."
)

// server is what the checks need to know of PostgreSQL, as our own sessions see it.
type server struct {
	version, encoding               string
	fsync, fullPageWrites, readOnly bool
	connections                     int32
}

func (e *examination) database(ctx context.Context) {
	const name = "database"
	db, err := database.Open(ctx, e.settings, false, nil)
	switch {
	case errors.Is(err, local.ErrNoDatabase):
		if err := local.CheckInstalled(ctx); err != nil {
			e.fail(name, err.Error(), "Install PostgreSQL, or set database_url.")
		} else {
			e.pass(name, "none yet: `reconctl serve` will make a private one in "+e.settings.DataDir)
		}
		return
	case errors.Is(err, local.ErrUnsupported):
		e.fail(name, local.ErrUnsupported.Error(), "Set database_url.")
		return
	case errors.Is(err, database.ErrSharedSessions):
		e.fail(name, err.Error(), "docs/operations.md has the settings for PgBouncer.")
		return
	case err != nil && e.settings.DatabaseURL.Given():
		e.fail(name, err.Error(), checkDatabase)
		return
	case err != nil:
		e.fail(name, err.Error(), "If that does not say what to do: run as the owner of the data folder, and read postgres.log there.")
		return
	}
	place := "private, in " + e.settings.DataDir
	if db.Private == nil {
		connection := db.Pool.Config().ConnConfig
		place = connection.Database + " at " + connection.Host
	}
	if err := errors.Join(e.inspect(ctx, db.Pool, place), db.Close()); err != nil {
		e.fail(name, err.Error(), checkDatabase)
	}
}

func (e *examination) inspect(ctx context.Context, pool *pgxpool.Pool, place string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var s server
	err := pool.QueryRow(ctx, `SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('server_encoding'),
		current_setting('fsync')::bool, current_setting('full_page_writes')::bool,
		current_setting('transaction_read_only')::bool,
		current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int`,
	).Scan(&s.version, &s.encoding, &s.fsync, &s.fullPageWrites, &s.readOnly, &s.connections)
	if err != nil {
		return err
	}
	e.fitness(s, place)
	e.durability(s)
	return errors.Join(e.schema(ctx, pool), e.clock(ctx, pool))
}

func (e *examination) fitness(s server, place string) {
	const name = "database"
	e.pass(name, "PostgreSQL "+s.version+", "+place)
	if s.readOnly {
		e.fail(name, "it is read-only", "Point database_url at the primary, or turn default_transaction_read_only off.")
	}
	if s.encoding != "UTF8" {
		e.fail(name, "its encoding is "+s.encoding, "Use a database created with ENCODING 'UTF8'.")
	}
	if wanted := e.settings.DatabaseConnections; wanted >= s.connections {
		e.warn(name, fmt.Sprintf("it allows %d connections, and each server may take %d and one to listen on", s.connections, wanted),
			"Lower database_connections, or raise PostgreSQL's max_connections.")
	}
}

func (e *examination) durability(s server) {
	const name = "durability"
	before := len(e.Checks)
	turnOn := func(setting string) string {
		return "Turn " + setting + " on, in postgresql.conf and wherever the database, the user or the URL overrides it."
	}
	if !s.fsync {
		e.fail(name, "fsync is off: a power cut can corrupt the database", turnOn("fsync"))
	}
	if !s.fullPageWrites {
		e.warn(name, "full_page_writes is off, which is safe only on storage that never tears a page", turnOn("full_page_writes"))
	}
	if len(e.Checks) == before {
		e.pass(name, "fsync and full_page_writes are on, and reconctl keeps synchronous_commit on in its own sessions")
	}
}

func (e *examination) schema(ctx context.Context, pool *pgxpool.Pool) error {
	const name = "schema"
	applied, latest, err := sql.Versions(ctx, pool)
	detail := fmt.Sprintf("version %d, and this release's is %d", applied, latest)
	if err == nil && applied < latest {
		err = sql.CheckNames(ctx, pool)
	}
	switch {
	case errors.Is(err, sql.ErrNameClash):
		e.fail(name, err.Error(), "docs/operations.md shows how, under \"Sharing a database\".")
	case err != nil:
		return err
	case applied > latest:
		e.fail(name, detail, "Upgrade reconctl: a later release has migrated this database.")
	case applied == 0:
		e.warn(name, "the database is empty", "`reconctl serve` creates the schema. If you expected orders here, this is the wrong database.")
	case applied < latest:
		e.warn(name, detail, "Make a backup; `reconctl serve` then migrates it.")
	default:
		e.pass(name, fmt.Sprintf("version %d", applied))
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return e.books(ctx, tx) })
	}
	return nil
}

// books finds what would stop the next start, or hold its work.
func (e *examination) books(ctx context.Context, tx pgx.Tx) error {
	const name = "books"
	switch err := accounts.Check(ctx, tx, database.Accounts(e.settings)); {
	case errors.Is(err, accounts.ErrChanged):
		e.fail(name, err.Error(), "`reconctl serve` does not start until they agree.")
	case err != nil:
		return err
	default:
		e.pass(name, "every account that has traded is configured or retired")
	}
	restored, err := era.Ended(ctx, tx)
	if restored {
		e.warn(name, "the database was loaded from a dump", "The next start sets every brake, pauses events and revokes people's tokens. docs/operations.md says how to resume.")
	}
	return err
}

// clock counts only the skew that the query's own round trip cannot explain.
func (e *examination) clock(ctx context.Context, pool *pgxpool.Pool) error {
	const name, fix = "clock", "Run NTP on this machine and on the database's."
	var theirs time.Time
	sent := e.Now()
	if err := pool.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&theirs); err != nil {
		return err
	}
	skew, direction := sent.Sub(theirs), "ahead of"
	if behind := theirs.Sub(e.Now()); behind > skew {
		skew, direction = behind, "behind"
	}
	detail := fmt.Sprintf("this machine is %s %s the database", skew.Round(time.Second), direction)
	switch {
	case skew >= skewFailure:
		e.fail(name, detail, fix)
	case skew >= skewWarning:
		e.warn(name, detail, fix)
	default:
		e.pass(name, "within "+skewWarning.String()+" of the database's")
	}
	return nil
}
