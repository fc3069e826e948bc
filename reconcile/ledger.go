package reconcile

import "slices"

// ledger is one worker's sums for one account.
type ledger struct {
	bridges   []*Bridge
	trades    map[tradeKey]*tradeSums
	rates     []rateSum
	unchecked []uncheckedSum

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

// uncheckedSum is what the books had due on an account with no statement.
type uncheckedSum struct {
	account string
	leg     Leg
	Sum
}

func (l *ledger) addUnchecked(e *entry) {
	at := slices.IndexFunc(l.unchecked, func(s uncheckedSum) bool { return s.leg == e.leg() && s.Currency == e.Currency })
	if at < 0 {
		at, l.unchecked = len(l.unchecked), append(l.unchecked, uncheckedSum{e.Account, e.leg(), Sum{Currency: e.Currency}})
	}
	l.unchecked[at].add(Total{1, e.Amount})
}

func (t *Total) add(other Total) {
	t.Count += other.Count
	t.Amount += other.Amount
}

// classBooks stands for the books' end of a bridge, which a refund with no date enters on the day that it is judged.
const classBooks Class = ""

func (b *Bridge) sortSteps() {
	slices.SortFunc(b.Steps, func(a, b Step) int { return a.Class.rank() - b.Class.rank() })
}

func (b *Bridge) add(class Class, total Total) {
	if class == classBooks {
		b.Books.add(total)
		return
	}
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
	ClassTopUps, ClassWaitingIn, ClassWaitingOut, ClassExplained, ClassCleared, ClassRevoked, ClassFailed, ClassOutOfScope, ClassOtherAccount,
	ClassSmall, ClassAccepted, ClassWrittenOff,
}

func (c Class) rank() int {
	if i := slices.Index(classOrder, c); i >= 0 {
		return i
	}
	return len(classOrder) + Kind(c).Rank()
}

func (c *Counts) add(other Counts) {
	c.Orders += other.Orders
	c.OrderRows += other.OrderRows
	c.RepeatedRows += other.RepeatedRows
	c.TopUps += other.TopUps
	c.Refunds += other.Refunds
	c.Lines += other.Lines
	c.MatchedPayments += other.MatchedPayments
	c.MatchedRefunds += other.MatchedRefunds
}
