package jobs

import (
	"context"

	"github.com/riverqueue/river"
)

// queryAttempt asks about a payment whose notice is late.
type queryAttempt struct {
	OrderID string `json:"order_id"`
	Account string `json:"account"`
}

func (queryAttempt) Kind() string { return "query_attempt" }
func (queryAttempt) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queueOrders, Priority: 2}
}

// closeOrder closes an order's attempts at their channels, and cancels it if it has expired.
type closeOrder struct {
	OrderID string `json:"order_id"`
}

func (closeOrder) Kind() string                 { return "close_order" }
func (closeOrder) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueOrders} }

func (r *Runner) addOrderJobs() {
	c := r.config
	handle(r, jobTimeout, func(ctx context.Context, job queryAttempt) error {
		return c.Cashier.QueryAttempt(ctx, job.OrderID, job.Account)
	})
	handle(r, jobTimeout, func(ctx context.Context, job closeOrder) error { return c.Cashier.CloseOrder(ctx, job.OrderID) })
	r.every(sweepInterval, jobTimeout, "expire orders", c.Machine.ExpireOrders)
	r.sweep("attempts", queueOrders, c.Machine.SweepAttempts)
}
