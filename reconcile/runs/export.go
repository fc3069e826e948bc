package runs

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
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

// Inputs is what a day's last pass read.
type Inputs struct {
	Bills []Bill
	Carry *reconcile.Carry // nil if the day before was never run

	read  []reconcile.Input
	store shards.Store
}

// Inputs gives what a day's last pass read.
func (r *Runner) Inputs(ctx context.Context, day reconcile.Day) (*Inputs, error) {
	p, err := lastPass(ctx, r.pool, day, true)
	if err != nil {
		return nil, err
	} else if p.ID == 0 {
		return nil, errNoRun.With("no run has finished for %s", day)
	}
	in := &Inputs{read: p.Inputs, store: shards.Store{Pool: r.pool, RunID: p.ID}}
	if in.Bills, err = bills.Get(ctx, r.pool, p.Bills); err != nil {
		return nil, err
	}
	in.Carry, _, err = carryInto(ctx, r.pool, day)
	return in, err
}

// Book gives the records of one of the four books, which is named by its role.
func (in *Inputs) Book(ctx context.Context, role string, deliver func(arrow.Record) error) error {
	rows := int64(0)
	err := in.store.Role(ctx, role, func(_ shards.Label, record arrow.Record) error {
		rows += record.NumRows()
		return deliver(record)
	})
	if i := slices.IndexFunc(in.read, func(input reconcile.Input) bool { return input.Role == role }); err == nil && (i < 0 || in.read[i].Rows != rows) {
		return errNoRun.With("the day has been run again meanwhile; export it again")
	}
	return err
}

// Original opens a bill's file as it came.
func (in *Inputs) Original(ctx context.Context, bill Bill) (io.Reader, error) {
	return bill.Original(ctx, in.store.Pool)
}
