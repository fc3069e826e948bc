package reconcile

import "slices"

// moves sums the findings' shares that go from one step of a bridge to another.
type moves map[move]Total

type move struct {
	account, currency string
	leg               Leg
	from, to          Class
}

// rebook moves a decided finding's share to the decision's step. One of an earlier run is brought in as cleared.
func (m moves) rebook(f *Finding, action Action, reported bool) {
	from, to := ClassCleared, ClassAccepted
	if reported {
		from = Class(f.Kind)
	}
	if action == WriteOff {
		to = ClassWrittenOff
	}
	m.add(f, from, to)
}

func (m moves) add(f *Finding, from, to Class) {
	leg, amount := f.bridgeShare()
	at := move{f.Account, f.Currency, leg, from, to}
	m[at] = Total{m[at].Count + 1, m[at].Amount + amount}
}

func (m moves) apply(bridges []Bridge) {
	for i := range bridges {
		b, moved := &bridges[i], bridges[i]
		moved.Steps = slices.Clone(b.Steps)
		for at, total := range m {
			switch {
			case at.account != b.Account || at.currency != b.Currency || at.leg != b.Leg:
				continue
			case at.from == ClassCleared:
				moved.add(at.from, Total{total.Count, -total.Amount})
			case slices.ContainsFunc(b.Steps, func(s Step) bool { return s.Class == at.from }):
				moved.add(at.from, Total{-total.Count, -total.Amount})
			default:
				continue
			}
			moved.add(at.to, total)
		}
		b.Steps = slices.DeleteFunc(moved.Steps, func(s Step) bool { return s.Total == Total{} })
		b.sortSteps()
	}
}

// bridgeShare gives what the finding adds to the statement's lead over the books. The leg is empty if it is in no bridge.
func (f *Finding) bridgeShare() (Leg, int64) {
	leg := f.Kind.Leg()
	switch {
	case f.Kind == FeeMismatch || f.Kind == RefundStuck || f.Kind == OverRefund:
		return "", 0
	case f.Kind == DuplicateLine && f.Statement != nil && f.Statement.Status != LinePayment.String():
		return LegRefunds, f.Amount
	case leg == LegPayments && f.Side == SideShort, leg == LegRefunds && f.Side == SideOver:
		return leg, -f.Amount
	}
	return leg, f.Amount
}
