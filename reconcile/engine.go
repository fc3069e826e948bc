package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/reconctl/reconctl/internal/base/disklist"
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

	spools [streamCount]*spool.Spool
	lanes  []*lane
	idle   chan *lane

	store       *disklist.Store
	resultStore *disklist.Store // nil once an abridged result has taken it

	sources    numbering[source]
	accounts   numbering[string]
	currencies numbering[string]
	tariffs    numbering[tariff]

	carriedCredits *disklist.List[bankLine]
	settlement     carriedSettlement
	rulings        map[string]*ruling // the carry's, by key

	mu        sync.Mutex
	feeds     []*Feed
	layouts   map[string]OrderLayout // by source
	movements *disklist.List[heldMovement]
	wanted    clueSet   // by which something may ask for an order
	sent      rowCounts // to the cluster
}

// A run has these stages:
//  1. Intake (intake.go, feed.go) packs each row into a spool under its order id.
//  2. Finish works out what the statements cover (coverage.go).
//  3. Workers (stages.go, worker.go) fold each order's rows into tenders (order_rows.go, tenders.go), and take its story through the rules (rules*.go).
//     An order that depends on others waits until the export's figures are understood (figures.go) and stray lines are paired (pairing.go).
//  4. The settlement leg (settle*.go) does the same by transaction, and follows balances and payouts.
//  5. People's decisions are applied (decide.go), what is left gets its suggestions (suggest.go), and the lists are made (conclude.go).
//
// Whatever grows with the rows is in a spool or a disklist, and so within the memory limit. On a cluster (cluster*.go), tasks do 1, 3 and
// the first half of 4.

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
		options: options,
		layouts: map[string]OrderLayout{},
		clock:   newClock(options.Zone, options.Day, options.LastDay),
		grace:   int64(options.Grace.Seconds()),
		idle:    make(chan *lane, options.Workers),
	}
	for s := range e.spools {
		e.spools[s] = spool.New(options.Memory/5, options.TempDir)
	}
	e.spools[byOrder].Limit = options.Memory - options.Memory/5
	e.store, e.resultStore = options.newStore(), options.newStore()
	e.movements, e.carriedCredits = disklist.New(e.store, bySourceAndRow), disklist.New[bankLine](e.store, nil)
	for range options.Workers {
		l := e.newLane()
		e.lanes = append(e.lanes, l)
		e.idle <- l
	}
	if err := cmp.Or(checkDecisions(options.Decisions), e.openCarry()); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close removes the spill files. Call it also when the run failed or was interrupted, once nothing is adding rows.
func (e *Engine) Close() (err error) {
	for _, s := range e.spools {
		err = errors.Join(err, s.Close())
	}
	if e.resultStore != nil {
		err = errors.Join(err, e.resultStore.Close())
	}
	return errors.Join(err, e.store.Close())
}

// newStore allows for several lists growing at once, beside the spools.
func (o *Options) newStore() *disklist.Store {
	return &disklist.Store{Memory: int(min(max(o.Memory/32, 16<<10), 64<<20)), TempDir: o.TempDir}
}

// Finish matches everything that was added.
func (e *Engine) Finish(ctx context.Context) (*Result, error) {
	if err := e.checkSize(); err != nil {
		return nil, err
	}
	r, err := e.newRun()
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{r.sortMovements, r.matchOrders, r.settle, r.conclude} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r.result, nil
}

// checkSize refuses what the packed rows or a total could not hold, so that no later sum need be checked.
func (e *Engine) checkSize() error {
	if e.sources.full || e.accounts.full || e.currencies.full || e.tariffs.full {
		return fmt.Errorf("the inputs have more than %d files, accounts, currencies or fee rates; check which columns were read", maxNames)
	}
	if e.facts().magnitude > 1<<61 {
		return errors.New("the amounts or quantities are too large to add up; check which columns were read")
	}
	return nil
}
