package reconcile

import "slices"

// plan is all that a task needs in order to be a worker of the driver's run.
type plan struct {
	stage        stage
	options      Options
	listsMatches bool

	names   *names
	feeds   []plannedFeed
	feedOf  []int // the rank of each source's statement
	layouts map[string]OrderLayout
	facts   intakeFacts
	wanted  clueSet

	exports []*export
	strays  int
}

type plannedFeed struct {
	statement Statement
	declared  bool
	slots     map[Day]*daySlots
}

func (r *run) plan(s stage) *plan {
	p := &plan{
		stage: s, options: r.options, listsMatches: r.options.Matched != nil,
		names: r.names(), layouts: r.layouts, facts: r.facts(), wanted: r.wanted, exports: r.distinctExports, strays: r.totals.strays,
	}
	p.options.TempDir, p.options.Workers = "", 1
	p.options.Decisions = slices.DeleteFunc(slices.Clone(r.options.Decisions), func(d Decision) bool { return d.Action != Pair })
	if c := r.options.Carry; c != nil {
		p.options.Carry = &Carry{Version: c.Version, Day: c.Day, Since: c.Since, Decisions: c.Decisions, NotChecked: c.NotChecked}
	}
	for _, f := range r.feeds {
		p.feeds = append(p.feeds, plannedFeed{f.statement, f.declared, f.slots})
	}
	for _, from := range r.sources.values {
		p.feedOf = append(p.feedOf, slices.Index(r.feeds, from.feed))
	}
	return p
}

// start makes an empty engine into the driver's run, but for its rows.
func (p *plan) start(e *Engine) (*run, error) {
	for _, planned := range p.feeds {
		f := e.NewFeed()
		f.statement, f.described, f.declared, f.slots = planned.statement, true, planned.declared, planned.slots
	}
	e.renumber(p.names, func(at int) *Feed { return e.feeds[p.feedOf[at]] })
	e.layouts, e.wanted, e.lanes[0].intakeFacts = p.layouts, p.wanted, p.facts
	r, err := e.newRun()
	if err != nil {
		return nil, err
	}
	for i, settled := range p.exports {
		*r.distinctExports[i] = *settled
	}
	r.totals.strays = p.strays
	return r, nil
}
