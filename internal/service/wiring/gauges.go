package wiring

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	oldestEvent = prometheus.NewDesc("reconctl_oldest_undelivered_event_seconds",
		"How long the oldest event that the shop has not taken has waited. It is 0 if the shop polls.", nil, nil)
	pendingRefunds = prometheus.NewDesc("reconctl_pending_refunds", "Refunds that have not ended.", []string{"account"}, nil)
	oldestRefund   = prometheus.NewDesc("reconctl_oldest_pending_refund_seconds", "The age of the oldest refund that has not ended.", []string{"account"}, nil)
	connections    = prometheus.NewDesc("reconctl_database_connections", "This server's connections: in_use, idle, and the limit.", []string{"state"}, nil)
	connectionWait = prometheus.NewDesc("reconctl_database_wait_seconds_total", "Time spent waiting for a connection because none was idle.", nil, nil)
)

// gauges show what is waiting. They are read at each scrape.
type gauges struct{ *Service }

func (s *Service) addGauges() error { return s.Registry.Register(gauges{s}) }

func (gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{oldestEvent, pendingRefunds, oldestRefund, connections, connectionWait} {
		out <- desc
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	show := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	pool := g.Pool.Stat()
	show(connections, float64(pool.AcquiredConns()), "in_use")
	show(connections, float64(pool.IdleConns()), "idle")
	show(connections, float64(pool.MaxConns()), "limit")
	out <- prometheus.MustNewConstMetric(connectionWait, prometheus.CounterValue, pool.EmptyAcquireWaitTime().Seconds())

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if backlogs, err := g.Machine.RefundBacklogs(ctx); err != nil {
		out <- prometheus.NewInvalidMetric(pendingRefunds, err)
	} else {
		for _, account := range g.Cashier.Accounts() {
			show(pendingRefunds, float64(backlogs[account].Count), account)
			show(oldestRefund, backlogs[account].Age.Seconds(), account)
		}
	}
	if g.courier == nil {
		show(oldestEvent, 0)
	} else if age, err := g.courier.OldestUndelivered(ctx); err != nil {
		out <- prometheus.NewInvalidMetric(oldestEvent, err)
	} else {
		show(oldestEvent, age.Seconds())
	}
}
