package wiring

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/jobs"
)

const (
	queueEvents    = "events"
	eventsPerSweep = 500
	eventsPerPrune = 5000
)

// deliverEvent posts one event to the shop.
type deliverEvent events.Delivery

func (deliverEvent) Kind() string                 { return "deliver_event" }
func (deliverEvent) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueEvents} }

func (s *Service) addEvents() error {
	settings := s.Settings.Events
	s.Jobs.Every(time.Hour, time.Minute, "prune events", func(ctx context.Context) (bool, error) {
		return events.Prune(ctx, s.Pool, s.Now().AddDate(0, 0, -settings.KeepDays), eventsPerPrune)
	})
	if !settings.URL.Given() { // the shop polls for its events
		return nil
	}
	courier, err := events.NewCourier(s.Pool, settings.URL.Reveal(), settings.Secret.Reveal(), s.Now, s.Logger)
	if err != nil {
		return err
	}
	s.Jobs.AddQueue(queueEvents, 32)
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job deliverEvent) error { return courier.Deliver(ctx, events.Delivery(job)) })
	jobs.Sweep(s.Jobs, queueEvents, eventsPerSweep, func(ctx context.Context, tx pgx.Tx, limit int) ([]events.Delivery, error) {
		if !s.Limiter.MayDeliverEvents() {
			return nil, nil
		}
		return courier.Claim(ctx, tx, limit)
	}, func(d events.Delivery) deliverEvent { return deliverEvent(d) })
	return nil
}
