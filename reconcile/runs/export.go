package runs

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

// Export is what a day's last pass read and found or, if it has had none, what the database holds for it now.
type Export struct {
	Result *reconcile.Result // nil if the day has not been run
	Carry  *reconcile.Carry  // nil if the day before has not been run
	Bills  []Bill
	// Book gives the records of one of the four books, which is named by its role.
	Book func(role string, deliver func(arrow.Record) error) error
	// Original opens a bill's file as it came.
	Original func(Bill) (io.Reader, error)
}

// Export lends a day's export to use.
func (r *Runner) Export(ctx context.Context, day reconcile.Day, use func(Export) error) error {
	if err := r.checkBegun(day); err != nil {
		return err
	}
	p, err := lastPass(ctx, r.pool, day, true)
	if err != nil {
		return err
	}
	e := Export{Original: func(bill Bill) (io.Reader, error) { return bills.Original(ctx, r.pool, bill) }}
	if e.Carry, _, err = carryInto(ctx, r.pool, day); err != nil {
		return err
	}
	if p.ID == 0 {
		return r.exportLive(ctx, day, e, use)
	}
	if e.Result, err = p.result(ctx, r.pool); err != nil {
		return err
	}
	if e.Bills, err = bills.Get(ctx, r.pool, p.Bills); err != nil {
		return err
	}
	e.Book = func(role string, deliver func(arrow.Record) error) error {
		var rows int64
		err := shards.Store{Pool: r.pool, RunID: p.ID}.Role(ctx, role, func(_ shards.Label, record arrow.Record) error {
			rows += record.NumRows()
			return deliver(record)
		})
		if err == nil && !slices.ContainsFunc(p.Inputs, func(read reconcile.Input) bool { return read.Role == role && read.Rows == rows }) {
			return errNoRun.With("%s has been run again meanwhile; export it again", day)
		}
		return err
	}
	return use(e)
}

func (r *Runner) exportLive(ctx context.Context, day reconcile.Day, e Export, use func(Export) error) error {
	books, err := snapshot.Open(ctx, r.pool)
	if err != nil {
		return err
	}
	defer books.Close(ctx)
	var ids snapshot.IDs
	if err := r.ordersOf(ctx, books, day, e.Carry, &ids); err != nil {
		return err
	}
	e.Book = func(wanted string, deliver func(arrow.Record) error) error {
		only := func(role string, record arrow.Record) error {
			if role != wanted {
				return nil
			}
			return deliver(record)
		}
		for batch := range slices.Chunk(ids.Sorted(), shards.BatchRows) {
			if err := books.Orders(ctx, batch, only); err != nil {
				return err
			}
		}
		return books.Adjustments(ctx, day.Start(r.zone), (day + 1).Start(r.zone), only)
	}
	return use(e)
}
