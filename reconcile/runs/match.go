package runs

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
)

const (
	// settlementPart follows the money to the bank. The partitions of orders count from zero.
	settlementPart = -1
	// wholePart takes the place of all the others if a transfer paid an order, since a bank's credit names no partition.
	wholePart = -2
	// partMemory holds a partition of the default size. A larger one spills to a temporary folder.
	partMemory = 192 << 20
)

// match reconciles one part of the pass that is under way.
func (r *Runner) match(ctx context.Context, task Task) (err error) {
	p, err := lastPass(ctx, r.pool, task.Day, false)
	if err != nil {
		return err
	}
	options, err := r.rulesFor(ctx, p, task.Part)
	if err != nil {
		return err
	}
	engine, err := reconcile.New(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	given := tally{}
	switch task.Part {
	case settlementPart:
		err = r.feedSettlement(ctx, engine, p, given)
	case wholePart:
		err = r.feedWhole(ctx, engine, p, given)
	default:
		err = r.feedOrders(ctx, engine, p, task.Part, given)
	}
	if err != nil {
		return err
	}
	result, err := engine.Finish(ctx)
	if err != nil {
		return err
	}
	result.Inputs = given.inputs()
	part, err := packWithCarry(result, result.Whole())
	if err := errors.Join(err, result.Close()); err != nil {
		return err
	}
	defer part.close()
	return r.complete(ctx, task, func(tx pgx.Tx) error { return part.keepAsPart(ctx, tx, p, task.Part) })
}

// rulesFor gives a part its share of the carry.
func (r *Runner) rulesFor(ctx context.Context, p pass, part int) (options reconcile.Options, err error) {
	options = r.options.Rules
	options.Day, options.Part, options.Memory, options.Abridge = p.Day, reconcile.PartSettlement, partMemory, true
	if part != settlementPart {
		options.Part, options.Books = reconcile.PartOrders, reconcile.Books{Orders: true, Items: true, Refunds: true, Stock: true, AllRefunds: true, ExactPayments: true}
	}
	if options.Carry, _, err = r.carryFor(ctx, p.Day); part == wholePart {
		options.Part = reconcile.PartAll
	} else if options.Carry != nil {
		options.Carry = options.Carry.Only(func(orderID string) bool { return p.Boundaries.Of(orderID) == part })
	}
	return options, err
}

func (r *Runner) feedOrders(ctx context.Context, engine *reconcile.Engine, p pass, part int, given tally) error {
	held, err := bills.Get(ctx, r.pool, p.Bills)
	if err != nil {
		return err
	}
	return shards.Store{Pool: r.pool, RunID: p.ID}.Part(ctx, part, r.openTrades(engine, p, held, given))
}

// openTrades describes each account's lines to the engine, and gives what feeds it a stored batch.
func (r *Runner) openTrades(engine *reconcile.Engine, p pass, held []bills.Bill, given tally) func(shards.Label, arrow.Record) error {
	feeds := map[string]*reconcile.Feed{}
	for _, input := range p.Inputs {
		if input.Role != reconcile.RoleStatement {
			continue
		}
		statement := reconcile.Statement{
			Name: input.Name, Account: input.Account, Channel: r.account(input.Account).Channel, Format: input.Format,
			Covers: reconcile.CoversTrades, From: p.Day, To: p.Day,
		}
		if bill := bills.Find(held, input.Account, bills.Trade); bill != nil {
			statement = bills.Statement(*bill, statement.Channel, r.zone)
		}
		feeds[input.Account] = engine.NewFeed()
		feeds[input.Account].Describe(statement)
	}
	return func(label shards.Label, record arrow.Record) error {
		given[source{label.Role, label.Account}] += record.NumRows()
		if label.Role == reconcile.RoleStatement {
			return feeds[label.Account].Add(record)
		}
		return engine.AddBooks(record)
	}
}

// feedMovements reads the fund flows and the banks' statements, which are in no batch.
func (r *Runner) feedMovements(ctx context.Context, engine *reconcile.Engine, held []bills.Bill) error {
	for _, bill := range held {
		if bill.Kind == bills.Trade {
			continue
		}
		feed := engine.NewFeed()
		feed.Describe(bills.Statement(bill, r.account(bill.Account).Channel, r.zone))
		if err := bills.Read(ctx, r.pool, bill, r.zone, r.underOrderIDs(ctx, feed.Add)); err != nil {
			return err
		}
	}
	return nil
}

// feedSettlement takes the trades from the batches, which is quicker than parsing their bills again.
func (r *Runner) feedSettlement(ctx context.Context, engine *reconcile.Engine, p pass, given tally) error {
	held, err := bills.Get(ctx, r.pool, p.Bills)
	if err == nil {
		err = r.feedMovements(ctx, engine, held)
	}
	if err != nil {
		return err
	}
	trades := map[string]*reconcile.Feed{}
	for _, bill := range held {
		if bill.Kind == bills.Trade {
			trades[bill.Account] = engine.NewFeed()
			trades[bill.Account].Describe(bills.Statement(bill, r.account(bill.Account).Channel, r.zone))
		}
	}
	return shards.Store{Pool: r.pool, RunID: p.ID}.Role(ctx, reconcile.RoleStatement, func(label shards.Label, record arrow.Record) error {
		given[source{roleSettled, label.Account}] += record.NumRows()
		if feed := trades[label.Account]; feed != nil { // a wallet pays nothing out
			return feed.Add(record)
		}
		return nil
	})
}

func (r *Runner) feedWhole(ctx context.Context, engine *reconcile.Engine, p pass, given tally) error {
	held, err := bills.Get(ctx, r.pool, p.Bills)
	if err != nil {
		return err
	}
	feed := r.openTrades(engine, p, held, given)
	for part := range p.Boundaries.Parts() {
		if err := (shards.Store{Pool: r.pool, RunID: p.ID}).Part(ctx, part, feed); err != nil {
			return err
		}
	}
	return r.feedMovements(ctx, engine, held)
}
