// Package era tells a restored database from the one that was backed up. An era lasts from one restore to the next.
package era

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// ErrOldCursor refuses a cursor from another era. The same positions now hold other rows, which it would skip.
var ErrOldCursor = refusal.New(refusal.Conflict, "cursor_before_restore",
	"the database was restored since this cursor was given; read again with no cursor, and drop what you have seen by its id")

// Ended reports whether the database was loaded from a dump since its era began.
func Ended(ctx context.Context, tx pgx.Tx) (ended bool, err error) {
	err = tx.QueryRow(ctx, `SELECT NOT (xmin = written_by AND tableoid = table_oid) FROM era`).Scan(&ended)
	return ended, err
}

// Lock makes the servers that start at once take turns, so that one of them begins the new era.
func Lock(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `LOCK TABLE era IN EXCLUSIVE MODE`)
	return err
}

// Begin starts a new era. Its name is random, because one backup may be restored twice.
func Begin(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE era SET name = $1, written_by = DEFAULT, table_oid = tableoid`, rand.Text()[:8])
	return err
}

// Cursor is a reader's place in a table that only grows.
type Cursor struct {
	After int64
	era   string
}

// Resume reads a cursor that a client sent. The empty one is the start.
func Resume(ctx context.Context, pool *pgxpool.Pool, text string) (c Cursor, err error) {
	if err := pool.QueryRow(ctx, `SELECT name FROM era`).Scan(&c.era); err != nil || text == "" {
		return c, err
	}
	position, era, _ := strings.Cut(text, "_")
	if c.After, err = strconv.ParseInt(position, 10, 64); err != nil || c.After < 0 {
		return Cursor{}, refusal.ErrInvalidField.With("must be a next_cursor from an earlier page").At("cursor")
	}
	if era != c.era {
		return Cursor{}, ErrOldCursor.At("cursor")
	}
	return c, nil
}

func (c Cursor) String() string {
	return strings.TrimSuffix(strconv.FormatInt(c.After, 10)+"_"+c.era, "_")
}
