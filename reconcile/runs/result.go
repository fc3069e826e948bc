package runs

import (
	"context"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

// Result gives what the runs of some days found, as one result. Days between two that were run count as not checked
// if they were not run themselves. What people have decided since the runs is listed as decided.
func (r *Runner) Result(ctx context.Context, from, to reconcile.Day) (*reconcile.Result, error) {
	var days, gap []*reconcile.Result
	for day := from; day <= to; day++ {
		p, err := standingPass(ctx, r.pool, day)
		if err != nil {
			return nil, err
		}
		if p.ID == 0 {
			if len(days) > 0 {
				gap = append(gap, lacking(day, r.awaited(nil)))
			}
			continue
		}
		result, err := p.result(ctx, r.pool)
		if err != nil {
			return nil, err
		}
		days, gap = append(append(days, gap...), result), nil
	}
	if len(days) == 0 {
		return nil, errNoRun.With("no run has finished for %s", span(from, to))
	}
	result := days[0]
	if len(days) > 1 {
		result = reconcile.Chain(days...)
	}
	return result, r.decide(ctx, result)
}

// List names one of a result's lists of findings.
type List string

// The lists.
const (
	ListNew     List = "new"
	ListOpen    List = "open"
	ListDecided List = "decided"
	ListCleared List = "cleared"
)

// Findings gives up to limit of one list of a day's result, from an offset, and the length of the whole list.
func (r *Runner) Findings(ctx context.Context, day reconcile.Day, list List, offset, limit int) (page []reconcile.Finding, total int, _ error) {
	result, err := r.Result(ctx, day, day)
	if err != nil {
		return nil, 0, err
	}
	var decided []reconcile.Finding
	for _, d := range result.Decided {
		decided = append(decided, d.Finding)
	}
	all, known := map[List][]reconcile.Finding{ListNew: result.Findings, ListOpen: result.Open, ListDecided: decided, ListCleared: result.Cleared}[list]
	if !known {
		return nil, 0, refusal.ErrInvalidField.With("must be new, open, decided or cleared").At("list")
	}
	rest := all[min(offset, len(all)):]
	return append([]reconcile.Finding{}, rest[:min(limit, len(rest))]...), len(all), nil
}

func span(from, to reconcile.Day) string {
	if from == to {
		return from.String()
	}
	return from.String() + " to " + to.String()
}
