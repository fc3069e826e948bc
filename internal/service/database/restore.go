package database

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/pg/era"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/sql"
)

const holdReason = "The database was restored, and lacks what happened after its backup."

// Hold is what a restore stopped, besides the delivery of events.
type Hold struct {
	Brakes []string
	People []staff.Person // whose tokens were revoked
}

// Restore makes a backup the private database, with its automatic work held. It returns where the database that it
// replaced is kept, if there was one.
func Restore(ctx context.Context, c *config.Config, backup string, now time.Time) (hold *Hold, kept string, err error) {
	kept, err = local.Restore(ctx, c.DataDir, backup, now, func(url string) error {
		pool, err := connect(ctx, url, 2)
		if err != nil {
			return err
		}
		defer pool.Close()
		hold, err = MarkRestored(ctx, pool, c, now)
		return err
	})
	return hold, kept, err
}

// MarkRestored brings a restored database up to this release's schema, and holds its automatic work.
func MarkRestored(ctx context.Context, pool *pgxpool.Pool, c *config.Config, now time.Time) (*Hold, error) {
	if applied, _, err := sql.Versions(ctx, pool); err != nil {
		return nil, err
	} else if applied == 0 {
		return nil, errors.New("it is not a backup of a reconctl database")
	}
	if err := sql.Migrate(ctx, pool); err != nil {
		return nil, err
	}
	return holdAfterRestore(ctx, pool, c, now, true)
}

// holdAfterRestore gives nil unless a restore is known, or shows in the database.
//
// Restored books are wrong in ways that look like ordinary faults. An order that was paid and shipped after the backup
// expires, so the shop would be told to cancel it and the night would refund it. A revoked token works again.
func holdAfterRestore(ctx context.Context, pool *pgxpool.Pool, c *config.Config, now time.Time, known bool) (*Hold, error) {
	tx, err := pool.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it does nothing after a commit
	if err := era.Lock(ctx, tx); err != nil {
		return nil, err
	}
	if ended, err := era.Ended(ctx, tx); err != nil || !ended && !known {
		return nil, err
	}
	hold := &Hold{}
	if hold.Brakes, err = setEveryBrake(ctx, tx, c, now); err != nil {
		return nil, err
	}
	if err := limits.TurnOff(ctx, tx, limits.Events, now, fsm.System, holdReason); err != nil {
		return nil, err
	}
	if hold.People, err = staff.RevokeAll(ctx, tx, fsm.System, now); err != nil {
		return nil, err
	}
	if err := era.Begin(ctx, tx); err != nil {
		return nil, err
	}
	if err := tx.Commit(ctx); err != nil {
		return nil, err
	}
	return hold, nil
}

func setEveryBrake(ctx context.Context, tx pgx.Tx, c *config.Config, now time.Time) ([]string, error) {
	known, err := accounts.List(ctx, tx)
	if err != nil {
		return nil, err
	}
	names := append(c.AccountNames(), brake.Stock)
	for _, account := range known {
		if account.RetiredAt.IsZero() && !slices.Contains(names, account.Name) {
			names = append(names, account.Name)
		}
	}
	for _, name := range names {
		if _, err := brake.Apply(ctx, tx, brake.Change{Account: name, Engaged: true, At: now, Author: fsm.System, Reason: holdReason}); err != nil {
			return nil, err
		}
	}
	return names, nil
}
