package jobs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/shop/events"
)

const (
	eventsPerSweep = 500
	eventsPerPrune = 5000
)

// deliverEvent posts one event to the shop.
type deliverEvent events.Delivery

func (deliverEvent) Kind() string                 { return "deliver_event" }
func (deliverEvent) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueEvents} }

func (r *Runner) addEventJobs() {
	c := r.config
	r.every(time.Hour, time.Minute, "prune events", func(ctx context.Context) (bool, error) {
		return events.Prune(ctx, c.Pool, c.Now().AddDate(0, 0, -c.Settings.Events.KeepDays), eventsPerPrune)
	})
	if c.Courier == nil {
		return
	}
	r.queues[queueEvents] = river.QueueConfig{MaxWorkers: 32}
	handle(r, jobTimeout, func(ctx context.Context, job deliverEvent) error { return c.Courier.Deliver(ctx, events.Delivery(job)) })
	r.sweep("events", queueEvents, func(ctx context.Context) (more bool, err error) {
		if !c.Limiter.MayDeliverEvents() {
			return false, nil
		}
		err = pgx.BeginFunc(ctx, c.Pool, func(tx pgx.Tx) error {
			claimed, err := c.Courier.Claim(ctx, tx, eventsPerSweep)
			if err != nil {
				return err
			}
			jobs := make([]river.JobArgs, len(claimed))
			for i, delivery := range claimed {
				jobs[i] = deliverEvent(delivery)
			}
			more = len(claimed) == eventsPerSweep
			return c.Queue.insert(ctx, tx, jobs...)
		})
		return more, err
	})
}
