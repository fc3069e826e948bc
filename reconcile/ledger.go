package reconcile

import "slices"

// ledger is one worker's sums for one account.
type ledger struct {
	bridges []*Bridge
	trades  map[tradeKey]*tradeSums

	// Most lines are of the same day and currency as the one before.
	lastKey  tradeKey
	lastSums *tradeSums
}

func (w *worker) bridge(a *account, currency string, leg Leg) *Bridge {
	l := &w.ledgers[a.number]
	for _, b := range l.bridges {
		if b.Leg == leg && b.Currency == currency {
			return b
		}
	}
	l.bridges = append(l.bridges, &Bridge{Account: a.name, Currency: currency, Leg: leg, Steps: []Step{}})
	return l.bridges[len(l.bridges)-1]
}

func (t *Total) add(other Total) {
	t.Count += other.Count
	t.Amount += other.Amount
}

func (b *Bridge) add(class Class, total Total) {
	i := slices.IndexFunc(b.Steps, func(s Step) bool { return s.Class == class })
	if i < 0 {
		i, b.Steps = len(b.Steps), append(b.Steps, Step{Class: class})
	}
	b.Steps[i].add(total)
}

func (b *Bridge) remainder() int64 {
	remainder := b.Statement.Amount - b.Books.Amount
	for _, step := range b.Steps {
		remainder -= step.Amount
	}
	return remainder
}

var classOrder = []Class{
	ClassWaitingIn, ClassWaitingOut, ClassExplained, ClassCleared, ClassRevoked, ClassFailed, ClassOutOfScope, ClassOtherAccount,
}

func (c Class) rank() int {
	if i := slices.Index(classOrder, c); i >= 0 {
		return i
	}
	return len(classOrder) + Kind(c).rank()
}

func (c *Counts) add(other Counts) {
	c.Orders += other.Orders
	c.Refunds += other.Refunds
	c.Lines += other.Lines
	c.MatchedPayments += other.MatchedPayments
	c.MatchedRefunds += other.MatchedRefunds
}
