package batch

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// guestTries is few, because the host's locks are held meanwhile and may be what the others wait for.
const guestTries = 3

// guestSettings are all that a write may set for the rest of its transaction: those of Statements, and the wallet tables' guard.
var guestSettings = []string{"plan_cache_mode", "enable_seqscan", "jit", "lock_timeout", "reconctl.ledger"}

// AsGuest does a write inside someone else's transaction, and leaves that as it found it: with its own settings and, if
// the write fails, still usable and with none of the write's locks. A write that loses a race is tried again.
func AsGuest(ctx context.Context, host pgx.Tx, write func(tx pgx.Tx, retry bool) error) error {
	var isolation string
	var values []string
	err := host.QueryRow(ctx, `
		SELECT current_setting('transaction_isolation'),
		       ARRAY(SELECT coalesce(current_setting(name, true), '') FROM unnest($1::text[]) WITH ORDINALITY AS s (name, n) ORDER BY n)`,
		guestSettings).Scan(&isolation, &values)
	if err != nil {
		return err
	}
	// Each read after a lock must see what the last holder wrote.
	if isolation != "read committed" {
		return errors.New("the transaction must be READ COMMITTED, and is " + isolation)
	}
	for try := 1; ; try++ {
		err := pgx.BeginFunc(ctx, host, func(savepoint pgx.Tx) error {
			if err := write(savepoint, try > 1); err != nil {
				return err
			}
			_, err := savepoint.Exec(ctx, `SELECT set_config(name, value, true) FROM unnest($1::text[], $2::text[]) AS s (name, value)`, guestSettings, values)
			return err
		})
		if try == guestTries || !lostRace(err) {
			return err
		}
	}
}
