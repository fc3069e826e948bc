package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// MaxDays is the length of the longest range of days.
const MaxDays = 366

// Engine is one run. Give it the books and the statements, from any number of goroutines and in any order,
// then call Finish once, and Close.
type Engine struct {
	options Options
	clock   *clock
	grace   int64 // seconds

	byOrder       *spool.Spool
	byTransaction *spool.Spool // the settlement leg's
	lanes         []*lane
	idle          chan *lane

	sources    numbering[source]
	accounts   numbering[string]
	currencies numbering[string]

	carried    []*carriedOrder
	settlement carriedSettlement

	mu      sync.Mutex
	feeds   []*Feed
	layouts map[string]OrderLayout // by source
}

// A run has three stages. Intake (intake.go, feed.go) packs each row into a spool under its order id. Finish works out
// what the statements cover (coverage.go), and a worker (worker.go) takes each order's story through the rules (rules*.go).
// The settlement leg (settle*.go) then does the same by transaction, and follows balances and payouts.

// source is a file, and the statement that it belongs to, if any.
type source struct {
	file string
	feed *Feed
}

// New starts a run.
func New(options Options) (*Engine, error) {
	options.LastDay = cmp.Or(options.LastDay, options.Day)
	options.Grace = max(0, cmp.Or(options.Grace, DefaultGrace))
	options.PayoutDays = cmp.Or(options.PayoutDays, DefaultPayoutDays)
	options.Memory = cmp.Or(options.Memory, DefaultMemory/2)
	switch {
	case options.Day == 0 || options.Zone == nil:
		return nil, errors.New("a run needs a day and a zone")
	case options.LastDay < options.Day:
		return nil, fmt.Errorf("the last day, %s, is before the first, %s", options.LastDay, options.Day)
	case options.LastDay-options.Day >= MaxDays:
		return nil, fmt.Errorf("%s to %s is more than %d days; run it in parts, with a carry file", options.Day, options.LastDay, MaxDays)
	}
	affordable := max(2, int(options.Memory/4/spool.WriterBytes))
	options.Workers = min(affordable, cmp.Or(max(0, options.Workers), runtime.GOMAXPROCS(0)))

	e := &Engine{
		options:       options,
		layouts:       map[string]OrderLayout{},
		clock:         newClock(options.Zone, options.Day, options.LastDay),
		grace:         int64(options.Grace.Seconds()),
		byOrder:       spool.New(options.Memory-options.Memory/5, options.TempDir),
		byTransaction: spool.New(options.Memory/5, options.TempDir),
		idle:          make(chan *lane, options.Workers),
	}
	for range options.Workers {
		l := e.newLane()
		e.lanes = append(e.lanes, l)
		e.idle <- l
	}
	if err := e.openCarry(); err != nil {
		return nil, err
	}
	return e, nil
}

// Close removes the spill files. Call it also when the run failed or was interrupted, once nothing is adding rows.
func (e *Engine) Close() error { return errors.Join(e.byOrder.Close(), e.byTransaction.Close()) }

// Finish matches everything that was added.
func (e *Engine) Finish(ctx context.Context) (*Result, error) {
	if err := e.checkSize(); err != nil {
		return nil, err
	}
	r, err := e.newRun()
	if err != nil {
		return nil, err
	}
	if err := r.findOrders(ctx); err != nil {
		return nil, err
	}
	if err := r.matchOrders(ctx); err != nil {
		return nil, err
	}
	if e.options.Part != PartOrders {
		if err := r.settle(ctx); err != nil {
			return nil, err
		}
	}
	r.listChecks()
	r.result.sort()
	return r.result, nil
}

// checkSize refuses what the packed rows or a total could not hold, so that no later sum need be checked.
func (e *Engine) checkSize() error {
	if e.sources.full || e.accounts.full || e.currencies.full {
		return fmt.Errorf("the inputs have more than %d files, accounts or currencies; check which columns were read", maxNames)
	}
	var magnitude float64
	for _, l := range e.lanes {
		magnitude += l.magnitude
	}
	if magnitude > 1<<61 {
		return errors.New("the amounts or quantities are too large to add up; check which columns were read")
	}
	return nil
}
