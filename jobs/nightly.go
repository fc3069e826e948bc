package jobs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	queueMatching = "matching"
	queueNightly  = "nightly"

	// runTimeout only ends a task that hangs. One whose server dies comes due again within a minute.
	runTimeout = 2 * time.Hour
)

// runTask is one step of a day's run. A retry of the job does nothing, because the task comes due again by itself.
type runTask struct{ runs.Task }

func (runTask) Kind() string { return "run_task" }
func (t runTask) InsertOpts() river.InsertOpts {
	if t.Heavy() {
		return river.InsertOpts{Queue: queueMatching}
	}
	return river.InsertOpts{Queue: queueNightly}
}

// EnqueueRun is for runs.Options.
func (q *Queue) EnqueueRun(ctx context.Context, tx pgx.Tx, tasks []runs.Task) error {
	jobs := make([]river.JobArgs, len(tasks))
	for i, task := range tasks {
		jobs[i] = runTask{task}
	}
	return q.insert(ctx, tx, jobs...)
}

func (r *Runner) addNightlyJobs() {
	c := r.config
	// Two partitions at a time bound a server's memory, and leave the rest to other servers.
	r.queues[queueMatching] = river.QueueConfig{MaxWorkers: 2}
	r.queues[queueNightly] = river.QueueConfig{MaxWorkers: 4}
	handle(r, runTimeout, func(ctx context.Context, job runTask) error { return c.Runs.Do(ctx, job.Task) })
	r.every(sweepInterval, jobTimeout, "sweep runs", func(ctx context.Context) (bool, error) { return false, c.Runs.Sweep(ctx) })
}
