package wiring

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/jobs"
)

const (
	queueEvents    = "events"
	eventsPerSweep = 500
)

// deliverEvent posts one event to the shop.
type deliverEvent struct {
	events.Delivery
	priority int
}

func (deliverEvent) Kind() string { return "deliver_event" }
func (j deliverEvent) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queueEvents, Priority: j.priority}
}

func (s *Service) addEvents() (err error) {
	settings := s.Settings.Events
	if !settings.URL.Given() { // the shop polls for its events
		return nil
	}
	target := events.Target{URL: settings.URL.Reveal(), Secrets: []string{settings.Secret.Reveal()}, Concurrency: settings.Concurrency}
	if settings.PreviousSecret.Given() {
		target.Secrets = append(target.Secrets, settings.PreviousSecret.Reveal())
	}
	if s.courier, err = events.NewCourier(s.Pool, target, s.Now, s.Logger); err != nil {
		return err
	}
	s.Jobs.AddQueue(queueEvents, settings.Concurrency)
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job deliverEvent) error {
		failed, err := s.courier.Deliver(ctx, job.Delivery)
		if failed && err == nil {
			return jobs.ErrRescheduled
		}
		return err
	})
	s.sweepEvents(false, 1)
	s.sweepEvents(true, 2)
	return nil
}

func (s *Service) sweepEvents(routine bool, priority int) {
	claim := func(ctx context.Context, tx pgx.Tx, limit int) ([]events.Delivery, error) {
		if !s.Limiter.MayDeliverEvents() {
			return nil, nil
		}
		return s.courier.Claim(ctx, tx, routine, limit)
	}
	jobs.Sweep(s.Jobs, jobs.Lane{Queue: queueEvents, Priority: priority}, eventsPerSweep, claim,
		func(d events.Delivery) deliverEvent { return deliverEvent{d, priority} })
}
