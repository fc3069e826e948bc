package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

var bookRoles = []string{reconcile.RoleOrders, reconcile.RoleTopUps, reconcile.RoleItems, reconcile.RoleRefunds, reconcile.RoleStock}

// reading is a pass while it takes in the service's own books and the trade bills, and deals them out to its partitions.
type reading struct {
	*Runner
	pass
	store     shards.Store
	books     *snapshot.Reader
	ids       snapshot.IDs
	digest    uint64            // of every row that came from the database
	transfers bool              // some order was paid by bank transfer
	billedOn  map[string]string // the account of each id that only a bill has named

	mu   sync.Mutex
	rows tally
}

// read starts a pass.
func (r *Runner) read(ctx context.Context, task Task) error {
	held, err := r.currentBills(ctx, r.pool, task.Day)
	if err != nil {
		return err
	}
	carry, carryHash, err := r.carryFor(ctx, task.Day)
	if err != nil {
		return err
	}
	p := pass{Day: task.Day, CarryIn: carryHash}
	if err := r.begin(ctx, task, &p); err != nil {
		return err
	}
	if r.options.Outside != nil {
		return r.readOutside(ctx, task, p, held, carry)
	}
	in := &reading{Runner: r, pass: p, rows: tally{}, billedOn: map[string]string{}}
	if err := in.takeIn(ctx, held, carry); err != nil {
		return err
	}
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		if in.transfers {
			return r.proceed(ctx, tx, task, in.pass, wholePart, wholePart)
		}
		return r.proceed(ctx, tx, task, in.pass, settlementPart, in.Boundaries.Parts()-1)
	})
}

// takeIn reads the day's orders, and any others that a bill names.
func (in *reading) takeIn(ctx context.Context, held []bills.Bill, carry *reconcile.Carry) (err error) {
	in.store = shards.Store{Pool: in.pool, RunID: in.ID}
	if in.books, err = snapshot.Open(ctx, in.pool); err != nil {
		return err
	}
	defer in.books.Close(ctx)
	in.books.BilledOn = in.accountsBilled(ctx)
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

	var books []reconcile.Input
	for _, role := range bookRoles {
		if rows := in.rows[source{role: role}]; rows > 0 || role != reconcile.RoleTopUps {
			books = append(books, reconcile.Input{Role: role, Name: role, Rows: rows})
		}
	}
	in.Inputs = slices.Concat(books, in.use(held), in.Inputs)
	for i, input := range in.Inputs {
		if input.Role == reconcile.RoleStatement {
			in.Inputs[i].Rows = in.rows[source{input.Role, input.Account}]
		}
	}
	in.Fingerprint = in.fingerprint(in.pass, held, fmt.Sprint(in.digest))
	return nil
}

// accountsBilled finds the account of a top-up that names none: that of its line, today or in what the day before left.
func (in *reading) accountsBilled(ctx context.Context) func(id string) (string, error) {
	carried := sync.OnceValues(func() (map[string]string, error) {
		before, err := lastPass(ctx, in.pool, in.Day-1, true)
		if before.ID == 0 {
			return nil, err
		}
		accounts := map[string]string{}
		_, err = before.row().scan(ctx, in.pool, reconcile.Visitors{
			Waiting: func(w *reconcile.Waiting) { accounts[w.OrderID] = w.Account },
			Open:    func(f *reconcile.Finding) { accounts[f.OrderID] = f.Account },
			Decided: func(d *reconcile.Decided) {
				if d.Action != reconcile.Pair {
					accounts[d.OrderID] = d.Account
				}
			},
		})
		return accounts, err
	})
	return func(id string) (string, error) {
		if account := in.billedOn[id]; account != "" {
			return account, nil
		}
		accounts, err := carried()
		return accounts[id], err
	}
}

// ordersOf adds the orders that changed on a day, and those that are carried into it.
func (r *Runner) ordersOf(ctx context.Context, books *snapshot.Reader, day reconcile.Day, carry *reconcile.Carry, ids *snapshot.IDs) error {
	if carry != nil {
		err := carry.EachOrder(func(order *reconcile.CarriedOrder) error {
			ids.Add(order.OrderID)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return books.Changed(ctx, day.Start(r.zone), beijing.LaterMidnight((day + 1).Start(r.zone)), ids)
}

// takeStatements deals out the trade bills that have come, and the lines of the accounts that the database itself keeps.
func (in *reading) takeStatements(ctx context.Context, held []bills.Bill) (err error) {
	deal := func(account string, read func(arrowstream.Deliver) error) error {
		lines := &shards.Lines{Store: in.store, Boundaries: in.Boundaries, Account: account, Seen: func(id string) {
			if in.ids.Add(id) {
				in.billedOn[strings.Clone(id)] = account
			}
		}}
		err := read(func(record arrow.Record) error {
			in.count(source{reconcile.RoleStatement, account}, record)
			return lines.Add(ctx, record)
		})
		if err != nil {
			return err
		}
		return lines.Flush(ctx)
	}
	for _, bill := range held {
		if bill.Kind == bills.Trade && err == nil {
			err = deal(bill.Account, func(deliver arrowstream.Deliver) error {
				return bills.Read(ctx, in.pool, bill, in.zone, in.underOrderIDs(ctx, deliver))
			})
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
		in.digest, in.transfers = in.digest+reader.Digest, in.transfers || reader.Transfers
	}
	return err
}

func (in *reading) deliverTo(ctx context.Context, part int) snapshot.Deliver {
	return func(role string, record arrow.Record) error {
		in.count(source{role: role}, record)
		return in.store.Put(ctx, shards.Label{Part: part, Role: role}, record)
	}
}

func (in *reading) count(of source, record arrow.Record) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rows[of] += record.NumRows()
}
