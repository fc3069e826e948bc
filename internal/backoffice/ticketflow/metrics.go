package ticketflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/internal/brake"
)

// scrapeTimeout keeps a hung database from hiding the process's other metrics.
const scrapeTimeout = 2 * time.Second

var (
	openTickets = prometheus.NewDesc("reconctl_open_tickets",
		"Tickets that are not closed, by age: under 1d, under 7d, under 30d, or older. Each counts once.", []string{"severity", "age"}, nil)
	oldestTicket  = prometheus.NewDesc("reconctl_oldest_open_ticket_seconds", "The age of the oldest ticket that is not closed.", []string{"severity"}, nil)
	brakeEngaged  = prometheus.NewDesc("reconctl_brake_engaged", "1 while an account's repairs and automatic refunds are stopped.", []string{"account"}, nil)
	frozenWallets = prometheus.NewDesc("reconctl_frozen_wallets", "Wallets whose brake is on.", nil, nil)
)

// Describe is for [prometheus.Collector].
func (d *Desk) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- openTickets
	descriptions <- oldestTicket
	descriptions <- brakeEngaged
	descriptions <- frozenWallets
}

// Collect reads the database at each scrape, so that every server gives the same figures.
func (d *Desk) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	rows, _ := d.config.Pool.Query(ctx, `
		SELECT severity, coalesce(max(days) * 86400, 0), count(*) FILTER (WHERE days < 1), count(*) FILTER (WHERE days >= 1 AND days < 7),
		       count(*) FILTER (WHERE days >= 7 AND days < 30), count(*) FILTER (WHERE days >= 30)
		FROM unnest('{high,medium,low}'::text[]) AS severities (severity)
		LEFT JOIN (SELECT severity, date_part('epoch', $1 - opened_at) / 86400 AS days FROM tickets WHERE state <> 'closed') aged USING (severity)
		GROUP BY severity`, d.config.Now())
	var severity string
	var oldest float64
	var counts [4]int64
	if _, err := pgx.ForEachRow(rows, []any{&severity, &oldest, &counts[0], &counts[1], &counts[2], &counts[3]}, func() error {
		metrics <- prometheus.MustNewConstMetric(oldestTicket, prometheus.GaugeValue, oldest, severity)
		for i, age := range []string{"1d", "7d", "30d", "older"} {
			metrics <- prometheus.MustNewConstMetric(openTickets, prometheus.GaugeValue, float64(counts[i]), severity, age)
		}
		return nil
	}); err != nil {
		metrics <- prometheus.NewInvalidMetric(openTickets, err)
	}
	brakes, err := d.Brakes(ctx)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(brakeEngaged, err)
	}
	var frozen float64
	for _, b := range brakes {
		if brake.IsOnWallet(b.Account) {
			frozen++ // a user's id does not belong in a label
			continue
		}
		var engaged float64
		if b.Engaged {
			engaged = 1
		}
		metrics <- prometheus.MustNewConstMetric(brakeEngaged, prometheus.GaugeValue, engaged, b.Account)
	}
	metrics <- prometheus.MustNewConstMetric(frozenWallets, prometheus.GaugeValue, frozen)
}
