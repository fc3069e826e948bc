package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
)

// queryAttempt asks about a payment whose notice is late.
type queryAttempt struct {
	OrderID string `json:"order_id"`
	Account string `json:"account"`
}

func (queryAttempt) Kind() string { return string(fsm.TaskQueryAttempt) }
func (queryAttempt) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queueOrders, Priority: 2}
}

// closeOrder closes an order's attempts at their channels, and cancels it if it has expired.
type closeOrder struct {
	OrderID string `json:"order_id"`
}

func (closeOrder) Kind() string                 { return string(fsm.TaskCloseOrder) }
func (closeOrder) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueOrders} }

func (r *Runner) addOrderJobs(machine *fsm.Machine, cashier *payments.Cashier) {
	r.AddQueue(queueOrders, 200)
	Handle(r, Timeout, func(ctx context.Context, job queryAttempt) error {
		return cashier.QueryAttempt(ctx, job.OrderID, job.Account)
	})
	Handle(r, Timeout, func(ctx context.Context, job closeOrder) error { return cashier.CloseOrder(ctx, job.OrderID) })
	r.Every(SweepInterval, Timeout, "expire orders", machine.ExpireOrders)
	r.sweep("attempts", queueOrders, machine.SweepAttempts)
}
