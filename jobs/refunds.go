package jobs

import (
	"context"

	"github.com/riverqueue/river"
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

func (r *Runner) addRefundJobs() {
	c := r.config
	handle(r, jobTimeout, func(ctx context.Context, job sendRefund) error {
		return c.Cashier.SendRefund(ctx, job.OrderID, job.RefundID)
	})
	handle(r, jobTimeout, func(ctx context.Context, job queryRefund) error {
		return c.Cashier.QueryRefund(ctx, job.OrderID, job.RefundID)
	})
	r.sweep("refunds", queueRefunds, c.Machine.SweepRefunds)
}
