package runs

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
)

const (
	// settlementPart follows the money to the bank. The partitions of orders count from zero.
	settlementPart = -1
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
	if task.Part == settlementPart {
		err = r.feedSettlement(ctx, engine, p)
	} else {
		err = r.feedOrders(ctx, engine, p, task.Part)
	}
	if err != nil {
		return err
	}
	result, err := engine.Finish(ctx)
	if err != nil {
		return err
	}
	found, err := packResult(result)
	if err != nil {
		return err
	}
	carry, err := pack(result.Carry.Write)
	if err != nil {
		return err
	}
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO run_parts (run_id, part, result, carry) VALUES ($1, $2, $3, $4)`, p.ID, task.Part, found, carry)
		return err
	})
}

// rulesFor gives a part its share of the carry.
func (r *Runner) rulesFor(ctx context.Context, p pass, part int) (options reconcile.Options, err error) {
	options = r.options.Rules
	options.Day, options.Part, options.Memory = p.Day, reconcile.PartSettlement, partMemory
	if part != settlementPart {
		options.Part, options.Books = reconcile.PartOrders, reconcile.Books{Orders: true, Items: true, Refunds: true, Stock: true, AllRefunds: true}
	}
	if options.Carry, _, err = carryInto(ctx, r.pool, p.Day); options.Carry != nil {
		options.Carry.Orders = slices.DeleteFunc(options.Carry.Orders, func(o reconcile.CarriedOrder) bool { return p.Boundaries.Of(o.OrderID) != part })
		if part != settlementPart {
			options.Carry.Settlement = nil
		}
	}
	return options, err
}

func (r *Runner) feedOrders(ctx context.Context, engine *reconcile.Engine, p pass, part int) error {
	feeds := map[string]*reconcile.Feed{}
	for _, input := range p.Inputs {
		if input.Role != reconcile.RoleStatement {
			continue
		}
		feeds[input.Account] = engine.NewFeed()
		feeds[input.Account].Describe(reconcile.Statement{
			Name: input.Name, Account: input.Account, Channel: r.account(input.Account).Channel, Format: input.Format,
			Covers: reconcile.CoversTrades, From: p.Day, To: p.Day,
		})
	}
	return shards.Store{Pool: r.pool, RunID: p.ID}.Part(ctx, part, func(label shards.Label, record arrow.Record) error {
		if label.Role == reconcile.RoleStatement {
			return feeds[label.Account].Add(record)
		}
		return engine.AddBooks(record)
	})
}

// feedSettlement takes the trades from the batches, which is quicker than parsing their bills again.
func (r *Runner) feedSettlement(ctx context.Context, engine *reconcile.Engine, p pass) error {
	held, err := bills.Get(ctx, r.pool, p.Bills)
	if err != nil {
		return err
	}
	trades := map[string]*reconcile.Feed{}
	for _, bill := range held {
		feed := engine.NewFeed()
		feed.Describe(bills.Statement(bill, r.account(bill.Account).Channel))
		if bill.Kind == bills.Trade {
			trades[bill.Account] = feed
		} else if err := bills.Read(ctx, r.pool, bill, r.zone, feed.Add); err != nil {
			return err
		}
	}
	return shards.Store{Pool: r.pool, RunID: p.ID}.Role(ctx, reconcile.RoleStatement, func(label shards.Label, record arrow.Record) error {
		if feed := trades[label.Account]; feed != nil { // a wallet pays nothing out
			return feed.Add(record)
		}
		return nil
	})
}
