package runs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

var bookRoles = []string{reconcile.RoleOrders, reconcile.RoleItems, reconcile.RoleRefunds, reconcile.RoleStock}

// reading is a pass while it takes in the books and the trade bills, and deals them out to its partitions.
type reading struct {
	*Runner
	pass
	store  shards.Store
	books  *snapshot.Reader
	ids    snapshot.IDs
	digest uint64 // of every row that came from the database

	mu   sync.Mutex
	rows map[string]int64 // by book
}

// read starts a pass. If it has read exactly what the last one did, that is the end of it.
func (r *Runner) read(ctx context.Context, task Task) error {
	held, err := r.currentBills(ctx, r.pool, task.Day)
	if err != nil {
		return err
	}
	carry, carryHash, err := carryInto(ctx, r.pool, task.Day)
	if err != nil {
		return err
	}
	in := &reading{Runner: r, pass: pass{Day: task.Day, CarryIn: carryHash, Bills: []int64{}}, rows: map[string]int64{}}
	for _, bill := range held {
		in.Bills = append(in.Bills, bill.ID)
	}
	if err := in.begin(ctx, task); err != nil {
		return err
	}
	if err := in.takeIn(ctx, held, carry); err != nil {
		return err
	}
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		last, err := lastPass(ctx, tx, task.Day, true)
		if err != nil {
			return err
		}
		if last.Fingerprint == in.Fingerprint {
			_, err := tx.Exec(ctx, `DELETE FROM runs WHERE id = $1`, in.ID)
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH described AS (UPDATE runs SET boundaries = $2, inputs = $3, fingerprint = $4 WHERE id = $1)
			INSERT INTO run_tasks (day, step, part, due_at)
			SELECT $5::date, 'match', generate_series($6::integer, $7::integer), $8::timestamptz UNION ALL SELECT $5, 'finish', 0, $8`,
			in.ID, in.Boundaries, in.Inputs, in.Fingerprint, task.Day.String(), settlementPart, in.Boundaries.Parts()-1, r.now())
		return err
	})
}

// begin clears away what an interrupted pass left.
func (in *reading) begin(ctx context.Context, task Task) error {
	return in.plan(ctx, func(tx pgx.Tx) error {
		var claimed bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM run_tasks WHERE claim = $1)`, task.Claim).Scan(&claimed); err != nil {
			return err
		} else if !claimed {
			return errClaimLost
		}
		return tx.QueryRow(ctx, `
			WITH abandoned AS (DELETE FROM runs WHERE day = $1 AND finished_at IS NULL)
			INSERT INTO runs (day, started_at, bills, carry_in) VALUES ($1, $2, $3, $4) RETURNING id`,
			in.Day.String(), in.now(), in.Bills, in.CarryIn).Scan(&in.ID)
	})
}

// takeIn reads the day's orders, and any others that a bill names.
func (in *reading) takeIn(ctx context.Context, held []bills.Bill, carry *reconcile.Carry) (err error) {
	in.store = shards.Store{Pool: in.pool, RunID: in.ID}
	if in.books, err = snapshot.Open(ctx, in.pool); err != nil {
		return err
	}
	defer in.books.Close(ctx)
	if err := in.ordersOf(ctx, in.books, in.Day, carry, &in.ids); err != nil {
		return err
	}
	in.Boundaries = shards.Split(in.ids.Sorted(), in.options.PartitionOrders)
	if err := in.takeStatements(ctx, held); err != nil {
		return err
	}
	if err := in.takeBooks(ctx); err != nil {
		return err
	}

	var inputs []reconcile.Input
	for _, role := range bookRoles {
		inputs = append(inputs, reconcile.Input{Role: role, Name: role, Rows: in.rows[role]})
	}
	for _, bill := range held {
		inputs = append(inputs, bills.Input(bill))
	}
	in.Inputs = append(inputs, in.Inputs...)
	rules := in.options.Rules
	in.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, in.digest, in.Bills, in.CarryIn, in.awaited(held),
		rules.Zone, rules.Grace, rules.PayoutDays, rules.FeeRates, rules.Scope, rules.AccountScopes)))
	return nil
}

// ordersOf adds the orders that changed on a day, and those that are carried into it.
func (r *Runner) ordersOf(ctx context.Context, books *snapshot.Reader, day reconcile.Day, carry *reconcile.Carry, ids *snapshot.IDs) error {
	if carry != nil {
		for _, order := range carry.Orders {
			ids.Add(order.OrderID)
		}
	}
	return books.Changed(ctx, day.Start(r.zone), (day + 1).Start(r.zone), ids)
}

func (r *Runner) awaited(held []bills.Bill) []Awaited {
	return r.published(held, func(_ bills.Kind, held *bills.Bill) bool { return held == nil })
}

// takeStatements deals out the trade bills that have come, and the lines of the accounts that the database itself keeps.
func (in *reading) takeStatements(ctx context.Context, held []bills.Bill) (err error) {
	deal := func(account string, read func(arrowstream.Deliver) error) error {
		lines := &shards.Lines{Store: in.store, Boundaries: in.Boundaries, Account: account, Seen: in.ids.Add}
		if err := read(func(record arrow.Record) error { return lines.Add(ctx, record) }); err != nil {
			return err
		}
		return lines.Flush(ctx)
	}
	for _, bill := range held {
		if bill.Kind == bills.Trade && err == nil {
			err = deal(bill.Account, func(deliver arrowstream.Deliver) error { return bills.Read(ctx, in.pool, bill, in.zone, deliver) })
		}
	}
	for _, account := range in.options.Accounts {
		if account.Lines != nil && err == nil {
			err = deal(account.Name, func(deliver arrowstream.Deliver) error { return in.readOwnLines(ctx, account, deliver) })
		}
	}
	return err
}

func (in *reading) readOwnLines(ctx context.Context, account Account, deliver arrowstream.Deliver) error {
	input := reconcile.Input{Role: reconcile.RoleStatement, Name: account.Name + "-ledger", Account: account.Name, Format: account.Channel}
	stream := arrowstream.NewStream(&reconcile.LineBatch{}, input.Name, deliver)
	err := account.Lines(ctx, in.books.Tx, in.Day.Start(in.zone), (in.Day + 1).Start(in.zone), func(line *reconcile.Line) error {
		input.Rows++
		line.Row = input.Rows
		in.digest += xxh3.Hash(fmt.Append(nil, *line))
		return stream.Append(line)
	})
	if err != nil {
		return err
	}
	in.Inputs = append(in.Inputs, input)
	return stream.Flush()
}

// takeBooks reads the orders a batch at a time. A large day gets a second connection to the same snapshot.
func (in *reading) takeBooks(ctx context.Context) error {
	if err := in.books.Adjustments(ctx, in.Day.Start(in.zone), (in.Day + 1).Start(in.zone), in.deliverTo(ctx, 0)); err != nil {
		return err
	}
	ids, readers := in.ids.Sorted(), []*snapshot.Reader{in.books}
	in.ids = snapshot.IDs{} // only the list is needed from here on
	if len(ids) > shards.BatchRows {
		second, err := in.books.Clone(ctx)
		if err != nil {
			return err
		}
		defer second.Close(ctx)
		readers = append(readers, second)
	}
	batches := in.Boundaries.Batches(ids)
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, reader := range readers {
		group.Go(func() error {
			for next := taken.Add(1); next <= int64(len(batches)); next = taken.Add(1) {
				batch := batches[next-1]
				if err := reader.Orders(ctx, batch, in.deliverTo(ctx, in.Boundaries.Of(batch[0]))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	for _, reader := range readers {
		in.digest += reader.Digest
	}
	return err
}

func (in *reading) deliverTo(ctx context.Context, part int) snapshot.Deliver {
	return func(role string, record arrow.Record) error {
		in.mu.Lock()
		in.rows[role] += record.NumRows()
		in.mu.Unlock()
		return in.store.Put(ctx, shards.Label{Part: part, Role: role}, record)
	}
}
