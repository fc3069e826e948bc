// Package uploads holds the files that a person has dropped, while they check what each was taken for, and then imports them.
package uploads

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// The most that one batch may hold. A file is held in memory while it is read.
const (
	MaxBytes = 200 << 20
	MaxFiles = 100
)

// life is how long a batch is kept.
const life = 24 * time.Hour

// The refusals.
var (
	ErrTooLarge = refusal.New(refusal.Invalid, "upload_too_large", "").
			With("one upload takes at most %d files, of %d MB in all; zip a large file, or upload them in turns", MaxFiles, MaxBytes>>20).At("files")
	errNotFound = refusal.New(refusal.NotFound, "upload_not_found", "there is no such upload; files that are not imported are kept for a day")
)

// Tray keeps batches of files in the database, so that any server can go on with one.
type Tray struct {
	Pool         *pgxpool.Pool
	Runs         *runs.Runner
	OutsideBooks bool
	Zone         *time.Location
	Now          func() time.Time
}

// Outcome says whether a file was imported.
type Outcome string

// The outcomes. A file that has none is yet to be imported.
const (
	Imported Outcome = "imported"
	Repeated Outcome = "repeated" // it was in use already
)

// File is one of a batch.
type File struct {
	ID           int64
	Name         string
	Size         int64
	Role         string // one of the engine's roles of an input; empty for a file that is left out
	Channel      string // of a statement
	Account      string // that a person chose
	From, To     reconcile.Day
	NeedsMapping bool
	Problem      string
	Outcome      Outcome
}

// IsBooks reports whether the file is a table of the books.
func (f File) IsBooks() bool { return slices.Contains(runs.BookRoles(), f.Role) }

// Add puts a file in a batch, with what it seems to be.
func (t Tray) Add(ctx context.Context, batch, author, name string, content io.Reader) error {
	var files, bytes int64
	if err := t.Pool.QueryRow(ctx, `SELECT count(*), coalesce(sum(size), 0) FROM uploads WHERE batch = $1`, batch).Scan(&files, &bytes); err != nil {
		return err
	}
	whole, err := io.ReadAll(io.LimitReader(content, MaxBytes-bytes+1))
	if err != nil {
		return err
	} else if files >= MaxFiles || bytes+int64(len(whole)) > MaxBytes {
		return ErrTooLarge
	}
	f := File{Name: name}
	if err := t.recognise(ctx, &f, whole); err != nil {
		return err
	}
	// A corrected file takes the place of the one that it corrects.
	_, err = t.Pool.Exec(ctx, `
		WITH corrected AS (DELETE FROM uploads WHERE batch = $1 AND name = $4 AND problem <> '')
		INSERT INTO uploads (batch, author, at, name, size, role, channel, first_day, last_day, needs_mapping, problem, content)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		batch, author, t.Now(), name, len(whole), f.Role, f.Channel, int(f.From), int(f.To), f.NeedsMapping, f.Problem, whole)
	return err
}

// Files lists a batch, in the order in which its files came.
func (t Tray) Files(ctx context.Context, batch string) ([]File, error) {
	if refusal.CheckText("batch", batch, 64) != nil {
		return nil, errNotFound
	}
	rows, _ := t.Pool.Query(ctx, `
		SELECT id, name, size, role, channel, account, first_day, last_day, needs_mapping, problem, outcome FROM uploads WHERE batch = $1 ORDER BY id`, batch)
	files, err := pgx.CollectRows(rows, pgx.RowToStructByPos[File])
	if err == nil && len(files) == 0 {
		return nil, errNotFound
	}
	return files, err
}

// Open gives one file of a batch, with its content.
func (t Tray) Open(ctx context.Context, batch string, id int64) (File, []byte, error) {
	files, err := t.Files(ctx, batch)
	if i := slices.IndexFunc(files, func(f File) bool { return f.ID == id }); i >= 0 {
		content, err := t.content(ctx, files[i])
		return files[i], content, err
	} else if err == nil {
		err = errNotFound
	}
	return File{}, nil, err
}

func (t Tray) content(ctx context.Context, f File) (content []byte, _ error) {
	err := t.Pool.QueryRow(ctx, `SELECT content FROM uploads WHERE id = $1`, f.ID).Scan(&content)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, errNotFound
	}
	return content, err
}

func (t Tray) update(ctx context.Context, f File) error {
	_, err := t.Pool.Exec(ctx, `
		UPDATE uploads SET role = $2, account = $3, first_day = $4, last_day = $5, needs_mapping = $6, problem = $7, outcome = $8 WHERE id = $1`,
		f.ID, f.Role, f.Account, int(f.From), int(f.To), f.NeedsMapping, f.Problem, f.Outcome)
	return err
}

// Tidy deletes the batches that are old.
func (t Tray) Tidy(ctx context.Context) error {
	_, err := t.Pool.Exec(ctx, `DELETE FROM uploads WHERE at < $1`, t.Now().Add(-life))
	return err
}
