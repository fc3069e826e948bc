package runs

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

// Record is what a day's last pass read and found or, if it has had none, what the database holds for it now.
type Record struct {
	Result *reconcile.Result // nil if the day has not been run
	Carry  *reconcile.Carry  // nil if the day before has not been run
	Bills  []Bill
	// Roles lists the service's own books, and Book gives the records of one. Outside books are Exports instead.
	Roles   []string
	Book    func(role string, deliver func(arrow.Record) error) error
	Exports []Export
}

// Record lends a day's record to use.
func (r *Runner) Record(ctx context.Context, day reconcile.Day, use func(Record) error) error {
	if err := r.checkBegun(day); err != nil {
		return err
	}
	ctx, release := context.WithCancel(ctx) // for the carry
	defer release()
	p, err := standingPass(ctx, r.pool, day)
	if err != nil {
		return err
	}
	var e Record
	if e.Carry, err = r.standingCarry(ctx, day); err != nil {
		return err
	}
	if p.ID == 0 && r.options.Outside == nil {
		return r.liveRecord(ctx, day, e, use)
	}
	if e.Result, err = r.Result(ctx, day, day); err != nil {
		return err
	}
	if e.Bills, err = bills.Get(ctx, r.pool, p.Bills); err != nil {
		return err
	}
	if r.options.Outside != nil {
		if e.Exports, err = exports.Get(ctx, r.pool, p.Exports); err != nil {
			return err
		}
		return use(e)
	}
	e.Roles = slices.DeleteFunc(slices.Clone(bookRoles), func(role string) bool {
		return !slices.ContainsFunc(p.Inputs, func(read reconcile.Input) bool { return read.Role == role })
	})
	e.Book = func(role string, deliver func(arrow.Record) error) error {
		var rows int64
		err := shards.Store{Pool: r.pool, RunID: p.ID}.Role(ctx, role, func(_ shards.Label, record arrow.Record) error {
			rows += record.NumRows()
			return deliver(shards.Current(role, record))
		})
		if err == nil && !slices.ContainsFunc(p.Inputs, func(read reconcile.Input) bool { return read.Role == role && read.Rows == rows }) {
			return errNoRun.With("%s has been run again meanwhile; export it again", day)
		}
		return err
	}
	return use(e)
}

// OpenBill gives a bill's file as it came.
func (r *Runner) OpenBill(ctx context.Context, bill Bill) (io.Reader, error) {
	file, err := bills.Load(ctx, r.pool, bill)
	if err != nil {
		return nil, err
	}
	return file.Open()
}

// OpenExport gives a file of outside books as it came.
func (r *Runner) OpenExport(ctx context.Context, export Export) (io.Reader, error) {
	file, err := exports.Load(ctx, r.pool, export)
	if err != nil {
		return nil, err
	}
	return file.Open()
}

func (r *Runner) liveRecord(ctx context.Context, day reconcile.Day, e Record, use func(Record) error) error {
	books, err := snapshot.Open(ctx, r.pool)
	if err != nil {
		return err
	}
	defer books.Close(ctx)
	var ids snapshot.IDs
	if err := r.ordersOf(ctx, books, day, e.Carry, &ids); err != nil {
		return err
	}
	e.Roles = bookRoles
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
