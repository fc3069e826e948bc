package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
)

// sendRefund sends a refund to its channel.
type sendRefund struct {
	OrderID  string `json:"order_id"`
	RefundID string `json:"refund_id"`
}

func (sendRefund) Kind() string                 { return "send_refund" }
func (sendRefund) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueRefunds} }

// queryRefund asks about a refund that has not finished.
type queryRefund sendRefund

func (queryRefund) Kind() string { return "query_refund" }
func (queryRefund) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queueRefunds, Priority: 2}
}

func (r *Runner) addRefundJobs(machine *fsm.Machine, cashier *payments.Cashier) {
	r.AddQueue(queueRefunds, 100)
	Handle(r, Timeout, func(ctx context.Context, job sendRefund) error {
		return cashier.SendRefund(ctx, job.OrderID, job.RefundID)
	})
	Handle(r, Timeout, func(ctx context.Context, job queryRefund) error {
		return cashier.QueryRefund(ctx, job.OrderID, job.RefundID)
	})
	r.sweep("refunds", queueRefunds, machine.SweepRefunds)
}
