package reconcile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reconctl/reconctl/internal/base/disklist"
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

	pairing     pairing
	bankRows    *disklist.List[bankLine] // the carried credits and the bank's rows of the run, but for its reversals
	bankLines   []*bankLine              // those that stay in memory (bank_held.go), oldest first
	fundsRows   *disklist.List[heldMovement]
	payoutSigns payoutSigns

	collect       func(*harvest)
	batches       *disklist.List[batch]
	lists         *lists
	totals        sums
	stockFindings map[string]int64 // by SKU
	trades        map[tradeKey]tradeSums
	money         moneyBook
	result        *Result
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
		trades: map[tradeKey]tradeSums{}, stockFindings: map[string]int64{},
		bankRows: disklist.New[bankLine](e.store, nil), batches: disklist.New[batch](e.store, nil), lists: newLists(e.resultStore),
		result: &Result{From: o.Day, To: o.LastDay, Carry: &Carry{Version: CarryVersion, Day: o.LastDay, Since: o.Day}},
	}
	if o.Carry != nil {
		r.result.Carry.Since, r.result.Carry.Decisions = cmp.Or(o.Carry.Since, o.Day), o.Carry.Decisions
	}
	r.since = r.result.Carry.Since
	if at := e.facts().firstRefund; at != 0 {
		r.refundsFrom = e.clock.dayOf(at)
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
	r.openPairing()
	r.collect, r.totals = r.take, r.newSums()
	return r, nil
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

// matchOrders judges every order.
func (r *run) matchOrders(ctx context.Context) error {
	err := inTurn(
		func() error { return r.stage(ctx, stageMeet) },
		r.settleFigures,
		func() error { return r.pair(ctx) },
		func() error { return r.stage(ctx, stageMeetAgain) },
		r.inputErrors,
		r.checkPrefixes,
	)
	if err != nil {
		return err
	}
	r.result.Stock = r.stockTotals()
	for sku, findings := range r.stockFindings {
		r.result.Stock = append(r.result.Stock, SKUTotal{SKU: sku, Findings: findings})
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
