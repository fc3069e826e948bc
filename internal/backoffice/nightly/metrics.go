package nightly

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconctl/reconctl/reconcile/runs"
)

var (
	lastFinished = prometheus.NewDesc("reconctl_run_last_finished_timestamp_seconds",
		"When the run of the newest day that checked the account finished; 0 before the first.", []string{"account"}, nil)
	lastDayEnd = prometheus.NewDesc("reconctl_run_last_day_end_timestamp_seconds",
		"The end of the newest day on which the account was checked; 0 before the first.", []string{"account"}, nil)
)

// metrics are read from the database at each scrape, so that every server gives the same.
type metrics struct {
	runner   *runs.Runner
	accounts []runs.Account
	zone     *time.Location
}

func (metrics) Describe(out chan<- *prometheus.Desc) {
	out <- lastFinished
	out <- lastDayEnd
}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	last, err := m.runner.LastChecked(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(lastFinished, err)
		return
	}
	for _, account := range m.accounts {
		var finished, dayEnd int64
		if run, checked := last[account.Name]; checked {
			finished, dayEnd = run.FinishedAt.Unix(), (run.Day + 1).Start(m.zone).Unix()
		}
		out <- prometheus.MustNewConstMetric(lastFinished, prometheus.GaugeValue, float64(finished), account.Name)
		out <- prometheus.MustNewConstMetric(lastDayEnd, prometheus.GaugeValue, float64(dayEnd), account.Name)
	}
}
