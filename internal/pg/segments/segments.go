// Package segments spreads one balance over several rows, so that writers do not queue on one lock.
package segments

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Count is the number of rows that a balance has. It is part of the stored format.
const Count = 8

// Balance is what each segment holds.
type Balance [Count]int64

// Claim gives the transaction the lowest segment that no other writer of the named kind is using, or a
// random one when all are in use.
func Claim(ctx context.Context, tx pgx.Tx, kind string) (segment int, err error) {
	err = tx.QueryRow(ctx, `
		SELECT coalesce((SELECT n FROM generate_series(0, $2::int - 1) n WHERE pg_try_advisory_xact_lock(hashtext($1), n) LIMIT 1),
		                floor(random() * $2::int)::int)`, kind, Count).Scan(&segment)
	return segment, err
}

// Total is the whole balance.
func (b *Balance) Total() (total int64) {
	for _, part := range b {
		total += part
	}
	return total
}

// Gather moves enough from the other segments for one to cover need, which must not exceed the total. It
// takes half of what is then left as well, so that a busy segment seldom has to gather again.
func (b *Balance) Gather(segment int, need int64) {
	if b[segment] >= need {
		return
	}
	target := need + (b.Total()-need)/2
	for other := range b {
		if other != segment {
			moved := min(b[other], target-b[segment])
			b[other] -= moved
			b[segment] += moved
		}
	}
}
