package jobs

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
)

const (
	queueOrders = "orders"
	// orderWorkers is for each account. Workers mostly wait for a channel, so there are many.
	orderWorkers = 200
	// tasksPerSweep keeps a sweep's transaction short.
	tasksPerSweep = 500
	// A query can wait for a closing or a new refund, which someone is waiting for.
	queryPriority = 2
)

// queryAttempt asks about a payment whose notice is late.
type queryAttempt struct {
	OrderID string `json:"order_id"`
	Account string `json:"account"`
	Number  string `json:"number,omitempty"`
	queue   string
}

func (queryAttempt) Kind() string { return string(fsm.TaskQueryAttempt) }
func (j queryAttempt) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: j.queue, Priority: queryPriority}
}

// closeOrder closes an order's attempt at its channel, and cancels the order if it has expired.
type closeOrder queryAttempt

func (closeOrder) Kind() string                   { return string(fsm.TaskCloseOrder) }
func (j closeOrder) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: j.queue} }

func (r *Runner) addOrderJobs(machine *fsm.Machine, cashier *payments.Cashier) {
	r.addAccountQueues(queueOrders, orderWorkers)
	Handle(r, Timeout, func(ctx context.Context, job queryAttempt) error {
		return cashier.QueryAttempt(ctx, job.OrderID, job.Account, job.Number)
	})
	Handle(r, Timeout, func(ctx context.Context, job closeOrder) error {
		return cashier.CloseOrder(ctx, job.OrderID, job.Account, job.Number)
	})
	r.Every(SweepInterval, Timeout, "expire orders", machine.ExpireOrders)
	r.sweepAccounts("attempts", machine.AccountsWithAttemptsDue, func(ctx context.Context, account string) (more bool, err error) {
		if cashier.IsDown(account) {
			// One job goes on asking, and so finds when the channel is back. The rest would only fail, at a job's cost each.
			if _, err = r.queueTasks(ctx, queueOrders, account, 1, machine.ClaimAttempts); err == nil {
				if more, err = cashier.PassOverAttempts(ctx, account); err == nil {
					return more, nil
				}
			}
		}
		// If a batch has failed, jobs find the order at fault.
		more, failure := r.queueTasks(ctx, queueOrders, account, tasksPerSweep, machine.ClaimAttempts)
		return more, errors.Join(err, failure)
	})
}

func (r *Runner) addAccountQueues(queue string, workers int) {
	r.AddQueue(queue, workers)
	for account := range r.queue.served {
		r.AddQueue(r.queue.queueOf(queue, account), workers)
	}
}

// sweepAccounts gives each account that has work due one turn in every pass, so that no backlog makes another wait long.
func (r *Runner) sweepAccounts(name string, due func(context.Context) ([]string, error), turn func(context.Context, string) (more bool, err error)) {
	r.Every(SweepInterval, Timeout, "sweep "+name, func(ctx context.Context) (more bool, _ error) {
		accounts, err := due(ctx)
		for _, account := range accounts {
			some, failure := turn(ctx, account)
			more, err = more || some, errors.Join(err, failure)
		}
		return more, err
	})
}

func (r *Runner) queueTasks(ctx context.Context, queue, account string, limit int,
	claim func(context.Context, pgx.Tx, string, int) ([]fsm.Task, error)) (more bool, err error) {
	lane := Lane{r.queue.queueOf(queue, account), queryPriority}
	return r.queue.fill(ctx, lane, limit, func(ctx context.Context, tx pgx.Tx, limit int) (jobs []river.JobArgs, _ error) {
		tasks, err := claim(ctx, tx, account, limit)
		for _, task := range tasks {
			jobs = append(jobs, r.queue.jobOf(task))
		}
		return jobs, err
	})
}
