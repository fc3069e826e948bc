package wiring

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/shop/redislink"
	"github.com/reconctl/reconctl/jobs"
)

// queuePollInterval is most of a queued order's wait while the queue is short.
const queuePollInterval = 50 * time.Millisecond

func (s *Service) addSales() (err error) {
	var link *redislink.Link
	// A command's shell may lack the variable that holds the URL. A server does not start without it.
	if url := s.Settings.RedisURL.Reveal(); url != "" {
		if link, err = redislink.Open(url, s.Logger, s.Registry); err != nil {
			return err
		}
		s.closers = append(s.closers, link.Close)
	}
	s.Sales = flashsale.New(flashsale.Config{Pool: s.Pool, Machine: s.Machine, Redis: link, Now: s.Now, Registry: s.Registry})
	s.Limiter = limits.New(limits.Config{Settings: limitSettings(s.Settings.Limits), Pool: s.Pool, Redis: link, Now: s.Now, Registry: s.Registry})

	s.Jobs.Every(jobs.SweepInterval, 5*time.Second, "read switches", func(ctx context.Context) (bool, error) { return false, s.Limiter.Refresh(ctx) })
	if link != nil {
		s.Jobs.Every(jobs.SweepInterval, 5*time.Second, "follow sales", func(ctx context.Context) (bool, error) { return false, s.Sales.Follow(ctx) })
		s.Jobs.Every(jobs.SweepInterval, time.Minute, "compare sales", s.compareSales)
		s.Jobs.Every(queuePollInterval, jobs.Timeout, "place queued orders", s.Sales.Consume)
	}
	return nil
}

func limitSettings(l config.Limits) limits.Settings {
	settings := limits.Settings{
		UserRate: l.UserRate, UserBurst: l.UserBurst, AddressRate: l.AddressRate, AddressBurst: l.AddressBurst, Concurrency: l.Concurrency, Queue: l.Queue,
	}
	for _, proxy := range l.TrustedProxies {
		settings.TrustedProxies = append(settings.TrustedProxies, proxy.Prefix)
	}
	return settings
}

func (s *Service) compareSales(ctx context.Context) (more bool, err error) {
	drifts, err := s.Sales.Compare(ctx)
	for _, drift := range drifts {
		err = errors.Join(err, pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return s.alert(ctx, tx, driftAlert(drift, text.Language(s.Settings.Language))) }))
	}
	return false, err
}

func driftAlert(drift flashsale.Drift, language text.Language) alerts.Message {
	title, detail := text.RedisCorrected, text.RedisCorrections
	if drift.Rebuilt {
		title, detail = text.RedisLost, text.RedisRebuilt
	}
	return alerts.Message{Severity: alerts.Warning, Title: title.In(language, drift.SaleID), Text: detail.In(language, drift.Corrections)}
}
