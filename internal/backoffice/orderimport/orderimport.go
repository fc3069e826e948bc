// Package orderimport moves another system's paid and open orders into the order service, from the exports that the file command reads.
package orderimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

const (
	batchOrders = 500
	// maxListed is how many bad rows an error names.
	maxListed = 20
)

// Job is one import.
type Job struct {
	Orders, Items, Refunds []string // files
	Mapping                string
	UserColumn             string
	Table                  table.Options
	Accounts               map[string]string // the channel of each of the service's accounts
	ExpiresIn              time.Duration     // for the open orders
	Author                 string
	DryRun                 bool
	Now                    func() time.Time
}

// Receipt counts the export's orders by what became of them.
type Receipt struct {
	Paid      int      `json:"paid"` // new, or with a new payment or refund
	Open      int      `json:"open"`
	Unchanged int      `json:"unchanged"`
	Cancelled int      `json:"cancelled"` // these are left out
	NoUser    int      `json:"no_user"`   // of those that were not cancelled
	Notes     []string `json:"notes,omitempty"`
}

type badRow struct {
	reconcile.Source
	orderID string
	problem error
}

// importer is a job that is under way.
type importer struct {
	Job
	pool    *pgxpool.Pool
	tx      pgx.Tx // begun with the first batch, since it may not sit idle while the files are read
	buyers  map[string]string
	receipt Receipt

	batch   []fsm.ImportedOrder
	sources []reconcile.Source
	bad     []badRow // the first of them
	faults  int
}

// Run imports in one transaction, so that a bad row changes nothing.
func Run(ctx context.Context, pool *pgxpool.Pool, job Job) (Receipt, error) {
	in := &importer{Job: job, pool: pool, buyers: map[string]string{}}
	defer func() {
		if in.tx != nil {
			_ = in.tx.Rollback(context.WithoutCancel(ctx))
		}
	}()
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := in.read(reading, func(order reconcile.BookedOrder) {
		if in.take(order); len(in.batch) >= batchOrders {
			if err := in.flush(reading); err != nil {
				stop(err)
			}
		}
	})
	if err = cmp.Or(context.Cause(reading), err); err == nil {
		err = in.flush(ctx)
	}
	if err = cmp.Or(err, in.refusals()); err != nil {
		return Receipt{}, err
	}
	if !job.DryRun {
		err = in.tx.Commit(ctx)
	}
	return in.receipt, err
}

func (in *importer) take(booked reconcile.BookedOrder) {
	switch {
	case len(booked.Tenders) == 0 && len(booked.Refunds) > 0:
		in.refuse(booked.Refunds[0].Source, booked.OrderID, errors.New("has a refund, and is not among the orders; export it too, or take the refund out"))
	case len(booked.Tenders) == 0: // the goods of an order that is not being moved
	case booked.Status == reconcile.OrderCancelled:
		in.receipt.Cancelled++
	default:
		if order, source, err := in.translate(booked); err != nil {
			in.refuse(source, booked.OrderID, err)
		} else {
			in.batch, in.sources = append(in.batch, order), append(in.sources, source)
		}
	}
}

func (in *importer) flush(ctx context.Context) (err error) {
	batch, sources := in.batch, in.sources
	in.batch, in.sources = nil, nil
	if in.tx == nil {
		tx, err := in.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
		if err != nil {
			return err
		}
		in.tx = tx
	}
	results, err := fsm.New(in.pool, fsm.Options{Now: in.Now}).Import(ctx, in.tx, batch)
	for i, result := range results {
		switch {
		case result.Refusal != nil:
			in.refuse(sources[i], batch[i].ID, result.Refusal)
		case result.Outcome == fsm.Repeated:
			in.receipt.Unchanged++
		case len(batch[i].Payments) > 0 || batch[i].Free:
			in.receipt.Paid++
		default:
			in.receipt.Open++
		}
	}
	return err
}

func (in *importer) refuse(source reconcile.Source, orderID string, problem error) {
	in.faults++
	in.bad = append(in.bad, badRow{source, orderID, problem})
	slices.SortFunc(in.bad, func(a, b badRow) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row)) })
	in.bad = in.bad[:min(len(in.bad), maxListed)]
}

func (in *importer) refusals() error {
	if in.faults == 0 {
		return nil
	}
	errs := []error{fmt.Errorf("nothing was imported, because %d of the orders cannot be", in.faults)}
	for _, row := range in.bad {
		errs = append(errs, fmt.Errorf("%s:%d: order %s: %w", row.File, row.Row, row.orderID, row.problem))
	}
	return errors.Join(errs...)
}
