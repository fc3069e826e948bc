package spark

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

// The two sorts of task, which are also the job's actions that start them.
const (
	modeRead  = "read"
	modeMatch = "match"
)

// Task is what an executor runs. The first block that comes in is the plan.
func Task(ctx context.Context, mode string, in io.Reader, out io.Writer) error {
	next, stop := iter.Pull2(readBlocks(in))
	defer stop()
	plan, err, given := next()
	if err != nil || !given {
		return cmp.Or(err, errors.New("a task needs a plan"))
	}
	work := files.ReadShare
	if mode == modeMatch {
		work = reconcile.Work
	}
	emitted := newBlockWriter(out)
	err = work(ctx, plan.Payload, func(yield func(reconcile.Block, error) bool) {
		for block, err, more := next(); more; block, err, more = next() {
			if err == nil && mode == modeMatch { // a file comes as it is
				err = unpack(&block)
			}
			if !yield(block, err) {
				return
			}
		}
	}, emitted.write)
	if err != nil {
		return err
	}
	return emitted.close()
}
