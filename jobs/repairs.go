package jobs

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
)

const (
	queueRepairs    = "repairs"
	repairsPerSweep = 100
)

// repairTicket tries to put a harmless finding right.
type repairTicket ticketflow.Repair

func (repairTicket) Kind() string                 { return "repair_ticket" }
func (repairTicket) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueRepairs} }

func (r *Runner) addRepairJobs() {
	c := r.config
	// Repairs commit one at a time, so more workers would only hold connections.
	r.queues[queueRepairs] = river.QueueConfig{MaxWorkers: 4}
	handle(r, jobTimeout, func(ctx context.Context, job repairTicket) error { return c.Desk.Repair(ctx, job.TicketID) })
	r.sweep("repairs", queueRepairs, func(ctx context.Context) (more bool, err error) {
		err = pgx.BeginFunc(ctx, c.Pool, func(tx pgx.Tx) error {
			claimed, err := c.Desk.ClaimRepairs(ctx, tx, repairsPerSweep)
			if err != nil {
				return err
			}
			jobs := make([]river.JobArgs, len(claimed))
			for i, repair := range claimed {
				jobs[i] = repairTicket(repair)
			}
			more = len(claimed) == repairsPerSweep
			return c.Queue.insert(ctx, tx, jobs...)
		})
		return more, err
	})
}
