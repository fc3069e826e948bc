package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
)

// queuePollInterval is most of a queued order's wait while the queue is short.
const queuePollInterval = 50 * time.Millisecond

func (r *Runner) addSaleJobs() {
	c := r.config
	r.every(sweepInterval, 5*time.Second, "read switches", func(ctx context.Context) (bool, error) { return false, c.Limiter.Refresh(ctx) })
	if c.Sales.Redis == nil {
		return
	}
	r.every(sweepInterval, 5*time.Second, "follow sales", func(ctx context.Context) (bool, error) { return false, c.Sales.Follow(ctx) })
	r.every(sweepInterval, time.Minute, "compare sales", func(ctx context.Context) (bool, error) {
		drifts, err := c.Sales.Compare(ctx)
		for _, drift := range drifts {
			err = errors.Join(err, pgx.BeginFunc(ctx, c.Pool, func(tx pgx.Tx) error {
				return c.Queue.Alert(ctx, tx, driftAlert(drift, c.Settings.Language))
			}))
		}
		return false, err
	})
	r.every(queuePollInterval, jobTimeout, "place queued orders", c.Sales.Consume)
}

func driftAlert(drift flashsale.Drift, language string) alerts.Message {
	title, text := "Redis was corrected for sale %s", "%d of its entries differed from the database. Nothing was oversold."
	switch {
	case language == "zh" && drift.Rebuilt:
		title, text = "Redis 丢失了抢购 %s 的数据", "已从数据库恢复 %d 条记录，没有超卖。排队中的请求可能已丢失。"
	case language == "zh":
		title, text = "已校正 Redis 中抢购 %s 的数据", "有 %d 条记录与数据库不一致，没有超卖。"
	case drift.Rebuilt:
		title, text = "Redis had lost sale %s", "%d entries were rebuilt from the database. Nothing was oversold, but queued requests may be lost."
	}
	return alerts.Message{Severity: alerts.Warning, Title: fmt.Sprintf(title, drift.SaleID), Text: fmt.Sprintf(text, drift.Corrections)}
}
