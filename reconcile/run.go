package reconcile

import (
	"cmp"
	"context"
	"fmt"
)

// run is the engine once every input is in.
type run struct {
	*Engine
	first, last Day
	accounts    []*account // by number
	days        []today
	scoped      bool // some orders may be out of scope

	since Day // the first day of the runs whose refund lines the carry remembers

	exports         []*export // by source
	distinctExports []*export
	refundsInColumn bool // the orders' refunded column stands in for the refunds table
	refundsFrom     Day  // the earliest day in the refunds table

	pairing   pairing
	bankLines []*bankLine // the carried credits and the run's rows, oldest first
	unchecked []uncheckedSum
	trades    map[tradeKey]tradeSums
	money     moneyBook
	missed    map[NotChecked]bool
	result    *Result
}

// today is one day of the run.
type today struct {
	*run
	day     Day
	figures bool // refunds are checked against the orders' refunded figures
}

func (e *Engine) newRun() (*run, error) {
	o := &e.options
	r := &run{
		Engine: e, first: o.Day, last: o.LastDay,
		scoped: len(o.Scope.OnlyPrefixes)+len(o.Scope.IgnorePrefixes)+len(o.AccountScopes) > 0,
		trades: map[tradeKey]tradeSums{}, missed: map[NotChecked]bool{},
		result: &Result{From: o.Day, To: o.LastDay, Carry: &Carry{Version: CarryVersion, Day: o.LastDay, Since: o.Day}},
	}
	if o.Carry != nil {
		r.result.Carry.Since, r.result.Carry.Decisions = cmp.Or(o.Carry.Since, o.Day), o.Carry.Decisions
	}
	r.since = r.result.Carry.Since
	for _, l := range e.lanes {
		if day := e.clock.dayOf(l.firstRefund); l.firstRefund != 0 {
			r.refundsFrom = min(cmp.Or(r.refundsFrom, day), day)
		}
	}
	r.openExports()
	r.openHandPairs()
	for day := r.first; day <= r.last; day++ {
		r.days = append(r.days, today{r, day, r.refundsInColumn})
	}
	r.sortFeeds()
	if err := r.openAccounts(); err != nil {
		return nil, err
	}
	if err := r.coverDays(); err != nil {
		return nil, err
	}
	r.coverAnyBank()
	return r, r.listBankLines()
}

func (r *run) dayCount() int         { return int(r.last-r.first) + 1 }
func (r *run) includes(day Day) bool { return r.first <= day && day <= r.last }
func (r *run) on(day Day) *today     { return &r.days[day-r.first] }

func (r *run) stockChecked() bool {
	books := r.options.Books
	return books.Orders && books.Items && books.Stock
}

func (r *run) scopeOf(account string) *Scope {
	if scope, own := r.options.AccountScopes[account]; own {
		return &scope
	}
	return &r.options.Scope
}

// has reports whether the account's statements cover all of what is named.
func (t *today) has(a *account, what Coverage) bool { return a.covers[t.day-t.first]&what == what }

// covered reports whether both sides of the account's payments, or else of its refunds, are given.
func (t *today) covered(a *account, payments bool) bool {
	if payments {
		return t.options.Books.Orders && t.has(a, CoversPayments)
	}
	return t.options.Books.Orders && (t.options.Books.Refunds || t.figures) && t.has(a, CoversRefunds)
}

func (t *today) checked(e *entry) bool { return t.covered(e.account, e.isPayment()) }

func (t *today) nearEnd(a *account, unix int64) bool {
	return unix >= min(a.clock.start(t.day+1), t.clock.start(t.day+1))-t.grace || a.until != 0 && unix >= a.until
}

// lacksCarry reports whether the day before, of which nothing is known, could explain a record.
func (t *today) lacksCarry(a *account, unix int64) bool {
	return t.options.Carry == nil && t.day == t.first && unix < max(a.clock.start(t.day), t.clock.start(t.day))+t.grace
}

func (r *run) startWorkers() []*worker {
	r.openPairing()
	workers := make([]*worker, len(r.lanes))
	for i, l := range r.lanes {
		workers[i] = r.newWorker(l)
	}
	return workers
}

func inTurn(stages ...func() error) error {
	for _, stage := range stages {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// matchOrders judges every order, each on one of the lanes.
func (r *run) matchOrders(ctx context.Context) error {
	workers := r.startWorkers()
	err := inTurn(
		func() error { return visitAll(ctx, r.byOrder, workers, (*worker).meet) },
		r.byOrder.Close,
		func() error { return r.settleFigures(workers) },
		func() error { return r.pair(ctx, workers) },
		func() error { return visitAll(ctx, r.pairing.deferred, workers, (*worker).meetAgain) },
		r.pairing.deferred.Close,
		func() error { return inputErrors(workers) },
		func() error { return r.checkPrefixes(workers) },
	)
	if err != nil {
		return err
	}
	for _, w := range workers {
		r.result.add(w.finish())
	}
	r.result.combine()
	for _, b := range r.result.Bridges {
		if remainder := b.remainder(); remainder != 0 {
			return fmt.Errorf("the bridge of %s in %s (%s) leaves %d minor units unexplained; this is a fault in reconctl, please report it",
				b.Account, b.Currency, b.Leg, remainder)
		}
	}
	return nil
}

// conclude does what needs the whole run's findings at once.
func (r *run) conclude() error {
	r.suggestNamingCredits()
	if waiting := len(r.result.Waiting); r.options.NoCarryOut && waiting > 0 {
		r.result.Warnings = append(r.result.Warnings, Warning{Code: WarnLeftWaiting, Count: int64(waiting), Incomplete: true})
	}
	pairs := map[string][]handPair{}
	for _, p := range r.pairing.hand.made {
		pairs[p.mover] = append(pairs[p.mover], p)
	}
	return r.result.decide(r.options.Decisions, pairs)
}
