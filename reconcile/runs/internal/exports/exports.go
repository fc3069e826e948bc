// Package exports keeps the files of outside books in the database, and reads them into the engine.
// What a merchant's own database answers is kept as such a file too.
package exports

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
)

// Origin says how an export came.
type Origin string

// The origins.
const (
	Imported Origin = "imported" // with all the other tables of its days
	Inbox    Origin = "inbox"    // in place of its own table alone
	Queried  Origin = "queried"
)

// Export describes one file of one table. Package runs exports it, so it has no exported methods.
type Export struct {
	ID         int64         `json:"id,string"`
	Delivery   int64         `json:"-"`
	Role       string        `json:"table"`
	From       reconcile.Day `json:"from"`
	To         reconcile.Day `json:"to"`
	Origin     Origin        `json:"origin"`
	Author     string        `json:"author,omitempty"`
	ReceivedAt time.Time     `json:"received_at"`
	Name       string        `json:"name"`
	Rows       int64         `json:"rows"`
	Bytes      int64         `json:"bytes"`
	SHA256     string        `json:"sha256"`
	Digest     string        `json:"-"` // the same for a query's rows in any order
}

// File is an export with its content.
type File struct {
	Export
	original.Packed
}

const selectExports = `
	SELECT id, delivery, role, first_day - 'epoch'::date, last_day - 'epoch'::date, origin, author, received_at, name, row_count, size, sha256, digest
	FROM exports `

// Get gives exports by their ids, oldest first.
func Get(ctx context.Context, db bills.DB, ids []int64) ([]Export, error) {
	rows, _ := db.Query(ctx, selectExports+`WHERE id = ANY($1) ORDER BY id`, ids)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Export])
}

// Current gives the exports that count on a day, of those received since a time, oldest first. Files outrank a query's answer.
func Current(ctx context.Context, db bills.DB, day reconcile.Day, since time.Time) ([]Export, error) {
	rows, _ := db.Query(ctx, selectExports+`WHERE last_day >= $1 AND first_day <= $1 AND received_at >= $2 ORDER BY origin <> 'queried', delivery, id`,
		day.String(), since)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Export])
	var current []Export
	for _, e := range all {
		current = append(slices.DeleteFunc(current, func(older Export) bool {
			return older.Delivery != e.Delivery && (e.Origin != Inbox || older.Origin == Queried || older.Role == e.Role)
		}), e)
	}
	return current, err
}

// Keep stores the files of one delivery, and sets their ids.
func Keep(ctx context.Context, tx pgx.Tx, files []File) error {
	var delivery int64
	err := tx.QueryRow(ctx, `SELECT nextval('deliveries')`).Scan(&delivery)
	for i := 0; i < len(files) && err == nil; i++ {
		f := &files[i]
		f.Delivery = delivery
		err = tx.QueryRow(ctx, `
			INSERT INTO exports (delivery, role, first_day, last_day, origin, author, received_at, name, row_count, size, sha256, digest, gzipped, content)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) RETURNING id`,
			f.Delivery, f.Role, f.From.String(), f.To.String(), f.Origin, f.Author, f.ReceivedAt, f.Name, f.Rows, f.Bytes, f.SHA256, f.Digest,
			f.Gzipped, f.Content).Scan(&f.ID)
	}
	return err
}

// Load gives an export's content.
func Load(ctx context.Context, db bills.DB, e Export) (file original.Packed, err error) {
	err = db.QueryRow(ctx, `SELECT content, gzipped FROM exports WHERE id = $1`, e.ID).Scan(&file.Content, &file.Gzipped)
	return file, err
}
