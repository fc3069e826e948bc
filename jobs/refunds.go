package jobs

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
)

const (
	queueRefunds  = "refunds"
	refundWorkers = 100 // for each account
)

// sendRefund sends a refund to its channel.
type sendRefund struct {
	OrderID  string `json:"order_id"`
	RefundID string `json:"refund_id"`
	queue    string
}

func (sendRefund) Kind() string                   { return string(fsm.TaskSendRefund) }
func (j sendRefund) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: j.queue} }

// queryRefund asks about a refund that has not finished.
type queryRefund sendRefund

func (queryRefund) Kind() string { return string(fsm.TaskQueryRefund) }
func (j queryRefund) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: j.queue, Priority: queryPriority}
}

func (r *Runner) addRefundJobs(machine *fsm.Machine, cashier *payments.Cashier) {
	r.addAccountQueues(queueRefunds, refundWorkers)
	Handle(r, Timeout, func(ctx context.Context, job sendRefund) error {
		return cashier.SendRefund(ctx, job.OrderID, job.RefundID)
	})
	Handle(r, Timeout, func(ctx context.Context, job queryRefund) error {
		return cashier.QueryRefund(ctx, job.OrderID, job.RefundID)
	})
	r.sweepAccounts("refunds", machine.AccountsWithRefundsDue, func(ctx context.Context, account string) (bool, error) {
		return r.queueTasks(ctx, queueRefunds, account, tasksPerSweep, machine.ClaimRefunds)
	})
}
