package ticketflow

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/shop/events"
)

// announce tells another system, whose books these are, of the tickets that the transaction has opened and of some changes
// to the brakes. Only that system can stop what a brake is meant to stop.
func (d *Desk) announce(ctx context.Context, tx pgx.Tx, changes ...brake.Change) error {
	if !d.config.OutsideBooks {
		return nil
	}
	for _, change := range changes {
		if err := events.AnnounceBrake(ctx, tx, change); err != nil {
			return err
		}
	}
	return events.AnnounceOpenings(ctx, tx)
}
