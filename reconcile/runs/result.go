package runs

import (
	"context"

	"github.com/reconctl/reconctl/reconcile"
)

// Result gives what the runs of some days found, as one result. Days between two that were run count as not checked
// if they were not run themselves.
func (r *Runner) Result(ctx context.Context, from, to reconcile.Day) (*reconcile.Result, error) {
	var days, gap []*reconcile.Result
	for day := from; day <= to; day++ {
		p, err := lastPass(ctx, r.pool, day, true)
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
	switch len(days) {
	case 0:
		return nil, errNoRun.With("no run has finished for %s", span(from, to))
	case 1:
		return days[0], nil
	}
	return reconcile.Chain(days...), nil
}

func span(from, to reconcile.Day) string {
	if from == to {
		return from.String()
	}
	return from.String() + " to " + to.String()
}
