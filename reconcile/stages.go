package reconcile

import (
	"context"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// A stream is rows that are brought together by a key. A stage visits each key of one stream, and adds rows to later ones.
// It reads nothing else but what the run knew as it began, so its keys may be shared out among cores or machines.
type stream uint8

const (
	byOrder       stream = iota
	deferred             // by order too: those that wait for the pairing
	byRefund             // lines that name no order, and the orders that have their refund numbers
	clues                // by transaction id: stray lines, and the orders that claim them
	byTransaction        // the settlement leg's
	streamCount
)

func (s stream) String() string {
	return [...]string{"orders", "deferred", "refunds", "clues", "funds"}[s]
}

type stage uint8

const (
	stageMeet stage = iota
	stageClaim
	stageFindRefunds
	stageResolve
	stageMeetAgain
	stageFunds
)

type visitor func(w *worker, key string, values [][]byte)

func (s stage) work() (stream, visitor) {
	switch s {
	case stageMeet:
		return byOrder, (*worker).meet
	case stageClaim:
		return deferred, (*worker).claim
	case stageFindRefunds:
		return byRefund, (*worker).findByRefund
	case stageResolve:
		return clues, (*worker).resolve
	case stageMeetAgain:
		return deferred, (*worker).meetAgain
	}
	return byTransaction, (*worker).matchFunds
}

// stage runs one, here or on the cluster, and lets go of its rows unless a later stage reads them too.
func (r *run) stage(ctx context.Context, s stage) (err error) {
	input, visit := s.work()
	if r.options.Cluster != nil {
		return r.runOnCluster(ctx, s)
	}
	if err := r.visit(ctx, r.spools[input], visit); err != nil || s == stageClaim {
		return err
	}
	return r.spools[input].Close()
}

// visit gives each of a spool's keys to a worker on one of the lanes, and collects what they find.
func (r *run) visit(ctx context.Context, rows *spool.Spool, visit visitor) error {
	workers, visitors := make([]*worker, len(r.lanes)), make([]spool.Visit, len(r.lanes))
	for i, l := range r.lanes {
		w := r.newWorker(l)
		workers[i], visitors[i] = w, func(key string, values [][]byte) {
			if visit(w, key, values); w.found.isLarge() {
				r.collect(&w.found)
				w.found = harvest{}
			}
		}
	}
	if err := rows.Each(ctx, visitors); err != nil {
		return err
	}
	for _, w := range workers {
		w.found.sums = w.finish()
		r.collect(&w.found)
	}
	return nil
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
