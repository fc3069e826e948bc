package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// failures gives a ticket to a job that has failed every attempt.
type failures struct{ *Runner }

func (f failures) HandlePanic(ctx context.Context, job *rivertype.JobRow, cause any, trace string) *river.ErrorHandlerResult {
	f.options.Logger.Error("job panicked", "kind", job.Kind, "trace", trace)
	return f.HandleError(ctx, job, fmt.Errorf("panic: %v", cause))
}

func (f failures) HandleError(ctx context.Context, job *rivertype.JobRow, failure error) *river.ErrorHandlerResult {
	f.options.Logger.Warn("job failed", "kind", job.Kind, "args", string(job.EncodedArgs), "attempt", job.Attempt, "error", failure)
	if job.Attempt < job.MaxAttempts {
		return nil
	}
	var about sendRefund // every job about an order or a refund names it in these fields
	_ = json.Unmarshal(job.EncodedArgs, &about)
	statements := &pgx.Batch{}
	tickets.Raise(statements, tickets.Ticket{
		Cause: tickets.JobCause(job.Kind, about.OrderID), Kind: kinds.JobFailing,
		OrderID: about.OrderID, RefundID: about.RefundID, OpenedAt: f.options.Now(),
		Evidence: fmt.Sprintf("The job %s %s has failed %d times: %v", job.Kind, job.EncodedArgs, job.Attempt, failure),
	}, fsm.System)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // the job's own time may be what ran out
	defer cancel()
	if err := f.queue.pool.SendBatch(ctx, statements).Close(); err != nil {
		f.options.Logger.Error("ticket for a failing job not filed", "kind", job.Kind, "error", err)
	}
	return nil
}
