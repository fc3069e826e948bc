package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/internal/base/version"
)

// conclusion takes findings, a batch at a time, through people's decisions and the suggestions into their lists.
type conclusion struct {
	*lists
	last      Day
	decider   *decider        // nil if there is nothing to decide
	suggester *suggester      // nil in a part of a run
	arrived   map[string]bool // the credits that turned out to be payouts, and so are suggested to no order

	scratch [2][]byte
}

// conclude does what needs the whole run's findings, and completes the result.
func (r *run) conclude(ctx context.Context) error {
	result := r.result
	r.listChecks()
	r.listPrefixes()
	result.Versions, result.Settings = []string{version.String()}, r.options.settings()
	c := &conclusion{lists: r.lists, last: r.last, arrived: map[string]bool{}}
	for _, credit := range r.bankLines {
		c.arrived[credit.Key] = credit.Payouts != nil
	}
	if r.options.Part == PartAll {
		if waiting := r.lists.waiting.Len(); r.options.NoCarryOut && waiting > 0 {
			result.Warnings = append(result.Warnings, Warning{Code: WarnLeftWaiting, Count: waiting, Incomplete: true})
		}
		pairs := map[string][]handPair{}
		for _, p := range r.totals.handPairs {
			pairs[p.mover] = append(pairs[p.mover], p)
		}
		var err error
		if c.decider, err = result.newDecider(eachIn(ctx, r.batches), eachOf(result.Decided), r.options.Decisions, pairs); err != nil {
			return err
		}
		c.suggester = newSuggester(r.store, eachIn(ctx, r.lists.unclaimed))
	}
	if err := c.run(ctx, r.batches); err != nil {
		return err
	}
	defer result.sort()
	return r.publish(ctx)
}

// publish puts the lists in the result: whole, or else abridged with the rest left where it is.
func (r *run) publish(ctx context.Context) error {
	carry := r.result.Carry
	if !r.options.Abridge {
		carry.rest = r.carryRest(ctx)
		return cmp.Or(r.result.addLists(r.lists.whole(ctx)), carry.load())
	}
	if err := r.result.abridge(r.lists.whole(ctx), r.lists.store); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the result outlives the call
	r.result.rest.whole, carry.rest, r.resultStore = r.lists.whole(ctx), r.carryRest(ctx), nil
	return nil
}

// concludeAgain takes the findings of a result that is in memory through the same steps.
func (r *Result) concludeAgain(decide func(Each[batch]) (*decider, error)) (err error) {
	ctx, store := context.Background(), &disklist.Store{Memory: math.MaxInt32}
	defer func() { err = errors.Join(err, store.Close()) }()
	batches := disklist.New[batch](store, nil)
	batches.Add(&batch{r.Findings, r.Open, r.Cleared, r.SetAside})
	c := &conclusion{lists: newLists(store), last: r.To, suggester: newSuggester(store, eachOf(r.Unclaimed))}
	if c.decider, err = decide(eachIn(ctx, batches)); err != nil {
		return err
	}
	if err := c.run(ctx, batches); err != nil {
		return err
	}
	r.Findings, r.Open, r.Cleared, r.SetAside = nil, nil, nil, nil
	defer r.sort()
	return r.addLists(c.whole(ctx))
}

func (c *conclusion) run(ctx context.Context, batches *disklist.List[batch]) error {
	if err := drain(ctx, batches, c.take); err != nil {
		return err
	}
	if c.decider != nil {
		c.decider.finish(c.decided.Add)
	}
	if c.suggester == nil {
		return nil
	}
	return c.suggester.finish(ctx, c.addFinding)
}

func (c *conclusion) take(b *batch) {
	if c.decider != nil {
		c.decider.apply(b, c.decided.Add)
	}
	for i := range b.cleared {
		c.cleared.Add(&b.cleared[i])
	}
	for i := range b.setAside {
		c.setAside.Add(&b.setAside[i])
	}
	reports := make(map[string][]Finding, len(b.reported))
	for _, f := range b.reported {
		f.Age, f.Suggestion = int(c.last-f.Day), nil
		reports[f.Key] = append(reports[f.Key], f)
	}
	for i := range b.open {
		c.takeOpen(&listed{Finding: b.open[i], isOpen: true, earlier: reports[b.open[i].Key]})
		delete(reports, b.open[i].Key)
	}
	for _, ended := range reports {
		for _, f := range ended {
			c.findings.Add(&listed{Finding: f, isNew: true})
		}
	}
}

func (c *conclusion) takeOpen(f *listed) {
	if s := f.Suggestion; s != nil && (s.Basis == BasisOnlyAmount || s.Basis == BasisNearID || s.Basis == BasisNamed && c.arrived[s.With]) {
		f.Suggestion = nil
	}
	if last := len(f.earlier) - 1; last >= 0 {
		f.earlier[last].Suggestion = f.Suggestion
		c.scratch = [2][]byte{flat.Append(c.scratch[0][:0], &f.Finding), flat.Append(c.scratch[1][:0], &f.earlier[last])}
		if f.isNew = bytes.Equal(c.scratch[0], c.scratch[1]); f.isNew {
			f.earlier = f.earlier[:last]
		}
	}
	if c.suggester == nil || !c.suggester.take(f) {
		c.addFinding(f)
	}
}
