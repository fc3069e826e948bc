package reconcile

import "slices"

// rebook moves a decided finding's share of the bridge to the decision's step. One of an earlier run is brought in as cleared.
func (d *decider) rebook(f *Finding, action Action, reported bool) {
	from, to := ClassCleared, ClassAccepted
	if reported {
		from = Class(f.Kind)
	}
	if action == WriteOff {
		to = ClassWrittenOff
	}
	d.moveStep(f, from, to)
}

// moveStep takes a finding's share out of one step of its bridge, and puts it in another.
func (r *Result) moveStep(f *Finding, from, to Class) {
	leg, amount := f.bridgeShare()
	at := slices.IndexFunc(r.Bridges, func(b Bridge) bool { return b.Account == f.Account && b.Currency == f.Currency && b.Leg == leg })
	if at < 0 {
		return
	}
	b, count := &r.Bridges[at], int64(-1)
	if from == ClassCleared {
		count = 1
	} else if !slices.ContainsFunc(b.Steps, func(s Step) bool { return s.Class == from }) {
		return
	}
	b.Steps = slices.Clone(b.Steps)
	b.add(from, Total{count, -amount})
	b.add(to, Total{1, amount})
	b.Steps = slices.DeleteFunc(b.Steps, func(s Step) bool { return s.Total == Total{} })
	b.sortSteps()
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
