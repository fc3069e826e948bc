// Package bills checks statements and keeps their originals in the database.
package bills

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
)

// Kind says what a bill covers.
type Kind string

// The kinds of bill.
const (
	Trade Kind = "trade"
	Funds Kind = "funds"
	Bank  Kind = "bank"
)

// Origin says how a bill came.
type Origin string

// The origins.
const (
	Fetched  Origin = "fetched"
	Presumed Origin = "presumed" // the channel has no bill and the books no trades, so the day is taken for empty
	Imported Origin = "imported"
)

// Bill is a statement that was accepted. One with no Name declares a day without trades.
// Package runs exports it, so it has no exported methods.
type Bill struct {
	ID         int64         `json:"id,string"`
	Account    string        `json:"account"`
	Kind       Kind          `json:"kind"`
	From       reconcile.Day `json:"from"`
	To         reconcile.Day `json:"to"`
	Origin     Origin        `json:"origin"`
	Author     string        `json:"author,omitempty"`
	ReceivedAt time.Time     `json:"received_at"`
	Name       string        `json:"name,omitempty"`
	Format     string        `json:"format,omitempty"`
	Holders    []string      `json:"-"`
	Rows       int64         `json:"rows"`
	Bytes      int64         `json:"bytes"`
	SHA256     string        `json:"sha256,omitempty"`
	MadeAt     time.Time     `json:"-"`              // it holds all that happened before this
	Gaps       []string      `json:"gaps,omitempty"` // what it lacks, or its reader could not read
}

// DB is a pool or a transaction.
type DB interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

const selectBills = `
	SELECT id, account, kind, first_day - 'epoch'::date, last_day - 'epoch'::date, origin, author, received_at,
	       name, format, holders, row_count, size, sha256, coalesce(made_at, received_at), gaps
	FROM bills `

// Get gives bills by their ids, oldest first.
func Get(ctx context.Context, db DB, ids []int64) ([]Bill, error) {
	rows, _ := db.Query(ctx, selectBills+`WHERE id = ANY($1) ORDER BY id`, ids)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Bill])
}

// Current gives the bills that count on a day, of those received since a time and not withdrawn, oldest first.
func Current(ctx context.Context, db DB, day reconcile.Day, since time.Time) ([]Bill, error) {
	rows, _ := db.Query(ctx, selectBills+`
		WHERE last_day >= $1 AND first_day <= $1 AND received_at >= $2 AND id NOT IN (SELECT bill_id FROM bill_withdrawals) ORDER BY id`, day.String(), since)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Bill])
	var current []Bill
	for _, bill := range all {
		current = append(slices.DeleteFunc(current, func(older Bill) bool { return Replaces(bill, older) }), bill)
	}
	return current, err
}

// Replaces reports whether b stands in for an older bill on the days that they share.
// Statements of different bank accounts stand side by side. So do batches, and two reports of which one starts on the day that the other ends.
func Replaces(b, older Bill) bool {
	if b.Account != older.Account || b.Kind != older.Kind {
		return false
	}
	isBatch := statements.IsPartial(b.Format) || statements.IsPartial(older.Format)
	adjoins := b.Kind == Trade && b.From < b.To && older.From < older.To && (b.From == older.To || b.To == older.From)
	if b.SHA256 != older.SHA256 && b.Name != "" && older.Name != "" && (isBatch || adjoins) {
		return false
	}
	return b.Kind != Bank || len(b.Holders) == 0 || len(older.Holders) == 0 ||
		slices.ContainsFunc(b.Holders, func(holder string) bool { return slices.Contains(older.Holders, holder) })
}

// Find gives an account's bill of one kind, or nil.
func Find(among []Bill, account string, kind Kind) *Bill {
	if i := slices.IndexFunc(among, func(b Bill) bool { return b.Account == account && b.Kind == kind }); i >= 0 {
		return &among[i]
	}
	return nil
}

// Keep stores a bill and sets its ID. The file is empty for a day without trades.
func Keep(ctx context.Context, db DB, b *Bill, file original.Packed) error {
	return db.QueryRow(ctx, `
		INSERT INTO bills (account, kind, first_day, last_day, origin, author, received_at, name, format, holders, row_count, size, sha256,
		                   made_at, gaps, gzipped, content)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, coalesce($10::text[], '{}'), $11, $12, $13,
		        $14, coalesce($15::text[], '{}'), $16, coalesce($17::bytea, '')) RETURNING id`,
		b.Account, b.Kind, b.From.String(), b.To.String(), b.Origin, b.Author, b.ReceivedAt,
		b.Name, b.Format, b.Holders, b.Rows, b.Bytes, b.SHA256, b.MadeAt, b.Gaps, file.Gzipped, file.Content).Scan(&b.ID)
}

// Load gives the bill's file.
func Load(ctx context.Context, db DB, b Bill) (file original.Packed, err error) {
	err = db.QueryRow(ctx, `SELECT content, gzipped FROM bills WHERE id = $1`, b.ID).Scan(&file.Content, &file.Gzipped)
	return file, err
}

// Read gives deliver the bill's rows, from several goroutines.
func Read(ctx context.Context, db DB, b Bill, zone *time.Location, deliver func(arrow.Record) error) error {
	if b.Name == "" {
		return nil
	}
	file, err := Load(ctx, db, b)
	if err == nil {
		_, err = parse(ctx, b.Name, file.Content, zone, deliver)
	}
	return err
}

func parse(ctx context.Context, name string, content []byte, zone *time.Location, deliver func(arrow.Record) error) (*statements.Summary, error) {
	file, err := statements.FromBytes(name, content, statements.Options{Zone: zone})
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return file.Read(ctx, deliver)
}

// inFlight is how long a channel and the books may take to learn of the same trade.
const inFlight = time.Minute

// Statement describes the bill to the engine. In one that was made before its day ended, what came later must wait.
func Statement(b Bill, channel string, zone *time.Location) reconcile.Statement {
	covers := map[Kind]reconcile.Coverage{Trade: reconcile.CoversTrades, Funds: reconcile.CoversFunds, Bank: reconcile.CoversBank}
	if b.Kind == Bank {
		channel = reconcile.ChannelBank
	}
	statement := reconcile.Statement{Name: b.Name, Account: b.Account, Channel: channel, Format: b.Format, Covers: covers[b.Kind], From: b.From, To: b.To}
	if statement.Partial = statements.IsPartial(b.Format); b.Kind == Trade && reconcile.TraitsOf(channel).Settles == reconcile.SettlesInOneFile {
		statement.Covers |= reconcile.CoversFunds
	}
	if b.MadeAt.Before(End(b, channel, zone)) {
		statement.Until = b.MadeAt.Add(-inFlight)
	}
	return statement
}

// End gives the time at which the bill's last day ends: in its channel's zone, or else in the business's.
func End(b Bill, channel string, zone *time.Location) time.Time {
	return (b.To + 1).Start(cmp.Or(reconcile.TraitsOf(channel).Zone, zone))
}

// Input describes the bill in a result.
func Input(b Bill) reconcile.Input {
	roles := map[Kind]string{Trade: reconcile.RoleStatement, Funds: reconcile.RoleFunds, Bank: reconcile.RoleBank}
	input := reconcile.Input{Role: roles[b.Kind], Name: b.Name, Account: b.Account, Format: b.Format, Rows: b.Rows, Bytes: b.Bytes, SHA256: b.SHA256}
	if b.Name == "" {
		input.Notes = []string{"no file: the day had no trades"}
	}
	return input
}
