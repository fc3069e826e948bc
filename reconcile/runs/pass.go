package runs

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
)

// pass is a row of runs, without its result and carry.
type pass struct {
	ID          int64
	Day         reconcile.Day
	Bills       []int64
	CarryIn     string
	Boundaries  shards.Boundaries
	Inputs      []reconcile.Input
	Fingerprint string
	Version     int
	Awaited     []Awaited
}

// lastPass gives a day's last finished pass, or the one under way. Its ID is zero if there is none.
func lastPass(ctx context.Context, db bills.DB, day reconcile.Day, finished bool) (pass, error) {
	rows, _ := db.Query(ctx, `
		SELECT id, day - 'epoch'::date, bills, carry_in, boundaries, inputs, fingerprint, coalesce(version, 0), awaited
		FROM runs WHERE day = $1 AND (finished_at IS NOT NULL) = $2 ORDER BY id DESC LIMIT 1`, day.String(), finished)
	p, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[pass])
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return p, err
}

func (p pass) result(ctx context.Context, db bills.DB) (*reconcile.Result, error) {
	var content []byte
	if err := db.QueryRow(ctx, `SELECT result FROM runs WHERE id = $1`, p.ID).Scan(&content); err != nil {
		return nil, err
	}
	return unpackResult(content)
}

// carryInto gives what the day before left, and its hash. It is nil if that day was never run.
func carryInto(ctx context.Context, db bills.DB, day reconcile.Day) (_ *reconcile.Carry, hash string, _ error) {
	var content []byte
	err := db.QueryRow(ctx, `SELECT carry, carry_hash FROM runs WHERE day = $1 AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1`,
		(day-1).String()).Scan(&content, &hash)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	carry, err := unpackCarry(content)
	return carry, hash, err
}
