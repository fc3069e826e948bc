package fsm

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
)

// Adjustment adds to a SKU's available stock, or takes from it. Its id is unique within the SKU.
type Adjustment struct {
	ID       string
	SKU      string
	Quantity int64
	Reason   string
	Author   string
}

// Adjust applies an adjustment once, and makes the SKU if it is new. The outcome is Applied or Repeated.
func (m *Machine) Adjust(ctx context.Context, a Adjustment) (outcome Outcome, err error) {
	if err := cmp.Or(refusal.CheckName("sku", a.SKU), refusal.CheckName("id", a.ID), refusal.CheckText("reason", a.Reason, 500)); err != nil {
		return "", err
	}
	if a.Quantity == 0 || a.Quantity < -maxQuantity || a.Quantity > maxQuantity {
		return "", refusal.ErrInvalidField.With("must be from -%[1]d to %[1]d, and not zero", maxQuantity).At("quantity")
	}
	err = m.transact(ctx, func(tx pgx.Tx) error {
		shelves, statements := shelves{}, batch.Statements()
		statements.Queue(`INSERT INTO stock (sku, segment) SELECT $1, generate_series(0, $2::int - 1) ON CONFLICT DO NOTHING`, a.SKU, segments.Count)
		shelves.lock(statements, []string{a.SKU}, 0, []string{a.SKU})
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		var same bool
		err := tx.QueryRow(ctx, `SELECT quantity = $3 AND reason = $4 FROM stock_flow WHERE order_id = '' AND sku = $1 AND kind = 'ADJUST' AND cause = $2`,
			a.SKU, a.ID, a.Quantity, a.Reason).Scan(&same)
		shelf := shelves[a.SKU]
		switch {
		case err == nil && same:
			outcome = Repeated
			return nil
		case err == nil:
			return ErrIDReused.At("id")
		case !errors.Is(err, pgx.ErrNoRows):
			return err
		case shelf.available.Total() < -a.Quantity:
			return ErrSoldOut.With("only %d of %s is available", shelf.available.Total(), a.SKU).At("quantity")
		}
		c := newChanges(m.now())
		c.take(shelf, Flow{SKU: a.SKU, Kind: Adjust, Quantity: a.Quantity, Origin: Origin{a.ID, a.Author}, reason: a.Reason}, 0, -a.Quantity)
		outcome = Applied
		return m.write(ctx, tx, c, true)
	})
	return outcome, err
}

// CorrectStock adds the flow rows that bring what an order has taken of a SKU to what its state calls for:
// nothing if it is cancelled or unknown, else the quantity ordered. It runs in the caller's transaction, and
// gives the rows that it added.
func (m *Machine) CorrectStock(ctx context.Context, tx pgx.Tx, orderID, sku string, origin Origin) (added []Flow, err error) {
	if err := cmp.Or(refusal.CheckName("order_id", orderID), refusal.CheckName("author", origin.Author), refusal.CheckName("cause", origin.Cause)); err != nil {
		return nil, err
	}
	err = batch.AsGuest(ctx, tx, func(tx pgx.Tx, _ bool) error {
		added, err = m.correctStock(ctx, tx, orderID, sku, origin)
		return err
	})
	return added, err
}

func (m *Machine) correctStock(ctx context.Context, tx pgx.Tx, orderID, sku string, origin Origin) ([]Flow, error) {
	orders, shelves, statements := ordersByID{orderID: {ID: orderID}}, shelves{}, batch.Statements()
	var flow []Flow
	orders.readTerms(statements, []string{orderID}, "FOR NO KEY UPDATE")
	shelves.lock(statements, []string{sku}, 0, []string{sku})
	readFlow(statements, orderID, &flow)
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return nil, err
	}
	if shelves[sku] == nil {
		return nil, ErrSKUNotFound
	}
	c := newChanges(m.now())
	if err := c.correct(orders[orderID], sku, shelves[sku], flow, origin); err != nil {
		return nil, err
	}
	return c.flow, m.write(ctx, tx, c, true)
}

func (c *changes) correct(o *Order, sku string, s *shelf, flow []Flow, origin Origin) error {
	var taken, confirmed, wanted int64
	for _, f := range flow {
		switch {
		case f.SKU != sku:
		case f.Kind == Reserve:
			taken += f.Quantity
		case f.Kind == Release:
			taken -= f.Quantity
		case f.Kind == Confirm:
			confirmed += f.Quantity
		}
	}
	if item := find(o.Items, func(i *Item) bool { return i.SKU == sku }); item != nil && o.Status != Cancelled {
		wanted = item.Quantity
	}
	row := func(kind FlowKind, quantity int64) Flow {
		return Flow{At: c.now, OrderID: o.ID, SKU: sku, Kind: kind, Quantity: quantity, Origin: origin}
	}
	switch {
	case wanted-taken > s.available.Total():
		return ErrSoldOut.With("only %d of %s is available; restock it first", s.available.Total(), sku)
	case taken-wanted > s.locked[o.segment]:
		return ErrSoldOut.With("only %d of %s is locked, so %d cannot be released", s.locked[o.segment], sku, taken-wanted)
	case wanted > taken:
		c.take(s, row(Reserve, wanted-taken), o.segment, wanted-taken)
	case wanted < taken:
		c.addFlow(row(Release, taken-wanted), o.segment)
	}
	if o.Status != Init && confirmed < wanted {
		c.addFlow(row(Confirm, wanted-confirmed), o.segment)
	}
	return nil
}
