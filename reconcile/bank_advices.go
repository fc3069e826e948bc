package reconcile

import (
	"context"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// A bank's advice (camt.054) tells of entries that its statement holds too, and often says more about them.

// advices ticks the statements' rows off against the advices' transfers, and against each entry of several transfers,
// which a statement may give as one sum.
type advices struct {
	*run
	sums *disklist.List[advised]

	entry *heldMovement // the last of the advices' rows
	whole sumOnDay      // of the transfers of its entry
	parts int
}

type sumOnDay struct {
	account, bankAccount, currency string
	day                            Day
	amount                         int64
}

// advised is what an advice tells of or, with a row, what a statement holds.
type advised struct {
	sumOnDay
	row *heldMovement
}

func (r *run) newAdvices() *advices {
	return &advices{run: r, sums: disklist.New(r.store, func(k disklist.Key, a *advised) disklist.Key {
		if k = k.Text(a.account).Text(a.bankAccount).Text(a.currency).Int(int64(a.day)).Int(a.amount); a.row == nil {
			return k.Int(-1)
		}
		return k.Int(int64(r.feedOf(a.row).rank)).Int(a.row.turn)
	})}
}

// add takes the rows of each file in order.
func (a *advices) add(m *heldMovement) {
	f := a.feedOf(m)
	sum := sumOnDay{f.account.name, m.BankAccount, m.Currency, f.dayOf(m.Time), m.Amount}
	if !f.statement.Partial {
		a.sums.Add(&advised{sum, m})
		return
	}
	a.sums.Add(&advised{sumOnDay: sum})
	if a.entry == nil || a.entry.source != m.source || a.entry.Row != m.Row || a.whole.day != sum.day {
		a.endEntry()
	}
	sum.amount += a.whole.amount
	a.entry, a.whole, a.parts = m, sum, a.parts+1
}

func (a *advices) endEntry() {
	if a.parts > 1 {
		a.sums.Add(&advised{sumOnDay: a.whole})
	}
	a.whole, a.parts = sumOnDay{}, 0
}

// each gives the statements' rows, and says of each whether an advice has given it. The advices may be nil.
func (a *advices) each(ctx context.Context, take func(m *heldMovement, advised bool)) error {
	if a == nil {
		return nil
	}
	a.endEntry()
	var sum sumOnDay
	var unticked int
	return drain(ctx, a.sums, func(next *advised) {
		if next.sumOnDay != sum {
			sum, unticked = next.sumOnDay, 0
		}
		if next.row == nil {
			unticked++
			return
		}
		take(next.row, unticked > 0)
		unticked--
	})
}
