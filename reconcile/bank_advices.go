package reconcile

// A bank's advice (camt.054) tells of entries that its statement holds too, and often says more about them.

// advices counts the rows of the advices that no statement's row has yet been found to repeat.
type advices map[advised]int

type advised struct {
	account, bankAccount, currency string
	day                            Day
	amount                         int64
}

func adviceOf(f *Feed, m *Movement) advised {
	return advised{f.account.name, m.BankAccount, m.Currency, f.dayOf(m.Time), m.Amount}
}

// listAdvices counts each transfer, and each entry of several transfers, which a statement may give as one sum.
func (r *run) listAdvices() advices {
	type entry struct {
		source uint16
		row    int64
		day    Day
	}
	all := advices{}
	for _, f := range r.feeds {
		if f.statement.Covers&CoversBank == 0 || !f.statement.Partial {
			continue
		}
		sums, parts := map[entry]advised{}, map[entry]int{}
		for i := range f.movements {
			m := &f.movements[i]
			row, at := adviceOf(f, &m.Movement), entry{m.source, m.Row, f.dayOf(m.Time)}
			all[row]++
			row.amount += sums[at].amount
			sums[at], parts[at] = row, parts[at]+1
		}
		for at, sum := range sums {
			all[sum] += int(bit(parts[at] > 1))
		}
	}
	return all
}

// repeats reports whether a statement's row is one that an advice has given, and then ticks that off.
func (a advices) repeats(f *Feed, m *Movement) bool {
	if len(a) == 0 || f.statement.Partial || a[adviceOf(f, m)] == 0 {
		return false
	}
	a[adviceOf(f, m)]--
	return true
}
