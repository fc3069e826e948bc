package fsm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
)

// Levels are a SKU's balances.
type Levels struct {
	Available int64 `json:"available"`
	Locked    int64 `json:"locked"`
	Sold      int64 `json:"sold"`
}

// FlowKind is a way in which stock moves.
type FlowKind string

// The kinds of stock movement.
const (
	Reserve FlowKind = "RESERVE" // available to locked, at ordering
	Confirm FlowKind = "CONFIRM" // locked to sold, at payment
	Release FlowKind = "RELEASE" // locked to available, at cancelling
	Return  FlowKind = "RETURN"  // sold to available, with a refund
	Adjust  FlowKind = "ADJUST"  // into or out of available, by restocking
)

var effectOfOne = map[FlowKind]Levels{
	Reserve: {Available: -1, Locked: +1},
	Confirm: {Locked: -1, Sold: +1},
	Release: {Locked: -1, Available: +1},
	Return:  {Sold: -1, Available: +1},
	Adjust:  {Available: +1},
}

// Flow is one movement of stock. Its cause is empty when the order's own transition made it.
type Flow struct {
	At       time.Time
	OrderID  string
	SKU      string
	Kind     FlowKind
	Quantity int64
	Origin   Origin

	reason string
}

func (l Levels) plus(other Levels, times int64) Levels {
	return Levels{l.Available + other.Available*times, l.Locked + other.Locked*times, l.Sold + other.Sold*times}
}

// Stock reads a SKU's balances.
func (m *Machine) Stock(ctx context.Context, sku string) (Levels, error) {
	if refusal.CheckName("sku", sku) != nil {
		return Levels{}, ErrSKUNotFound
	}
	shelves, statements := shelves{}, batch.Statements()
	shelves.read(statements, []string{sku})
	if err := m.pool.SendBatch(ctx, statements).Close(); err != nil {
		return Levels{}, err
	}
	s := shelves[sku]
	if s == nil {
		return Levels{}, ErrSKUNotFound
	}
	return Levels{s.available.Total(), s.locked.Total(), s.sold.Total()}, nil
}

func (c *changes) moveStock(o *Order, kind FlowKind, items []Item, cause string) {
	for _, item := range items {
		c.addFlow(Flow{OrderID: o.ID, SKU: item.SKU, Kind: kind, Quantity: item.Quantity, Origin: Origin{Cause: cause}}, o.segment)
	}
}

func (c *changes) addFlow(flow Flow, segment int) {
	key := segmentKey{flow.SKU, segment}
	c.flow = append(c.flow, flow)
	c.stock[key] = c.stock[key].plus(effectOfOne[flow.Kind], flow.Quantity)
}

// take moves available stock, first gathering it from the SKU's other segments if this one has too little.
func (c *changes) take(s *shelf, flow Flow, segment int, units int64) {
	before := s.available
	s.available.Gather(segment, units)
	for other := range before {
		if moved := s.available[other] - before[other]; moved != 0 {
			key := segmentKey{flow.SKU, other}
			c.stock[key] = c.stock[key].plus(Levels{Available: moved}, 1)
		}
	}
	s.available[segment] -= units
	c.addFlow(flow, segment)
}

// shelf is those of a SKU's segments that were read.
type shelf struct {
	available, locked, sold segments.Balance
	segments                int
}

type shelves map[string]*shelf

func (all shelves) read(statements *pgx.Batch, skus []string) {
	batch.Each(statements.Queue(`SELECT sku, segment, available, locked, sold FROM stock WHERE sku = ANY($1)`, skus), all.scan)
}

// lock takes one segment of each SKU, and every segment of the scarce ones, in the order that all writers use.
func (all shelves) lock(statements *pgx.Batch, skus []string, segment int, scarce []string) {
	batch.Each(statements.Queue(`
		SELECT sku, segment, available, locked, sold FROM stock WHERE sku = ANY($1) AND (segment = $2 OR sku = ANY($3))
		ORDER BY sku, segment FOR NO KEY UPDATE`, skus, segment, scarce), all.scan)
}

func (all shelves) scan(row pgx.Rows) error {
	var key segmentKey
	var l Levels
	if err := row.Scan(&key.sku, &key.segment, &l.Available, &l.Locked, &l.Sold); err != nil {
		return err
	}
	if all[key.sku] == nil {
		all[key.sku] = &shelf{}
	}
	s := all[key.sku]
	s.available[key.segment], s.locked[key.segment], s.sold[key.segment] = l.Available, l.Locked, l.Sold
	s.segments++
	return nil
}

// writeStock touches each row once. An UPDATE locks in no set order, so the rows are locked beforehand.
func (c *changes) writeStock(statements *pgx.Batch, alreadyLocked bool) {
	if len(c.stock) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(c.stock), func(a, b segmentKey) int {
		return cmp.Or(cmp.Compare(a.sku, b.sku), cmp.Compare(a.segment, b.segment))
	})
	skus := batch.Column(keys, func(k *segmentKey) string { return k.sku })
	numbers := batch.Column(keys, func(k *segmentKey) int16 { return int16(k.segment) })
	if !alreadyLocked && len(keys) > 1 {
		statements.Queue(`
			SELECT count(*) FROM unnest($1::text[], $2::smallint[]) AS wanted (sku, segment),
			       LATERAL (SELECT FROM stock WHERE (sku, segment) = (wanted.sku, wanted.segment) FOR NO KEY UPDATE) locked`, skus, numbers)
	}
	expectRows(statements.Queue(`
		UPDATE stock SET available = stock.available + change.available, locked = stock.locked + change.locked, sold = stock.sold + change.sold
		FROM unnest($1::text[], $2::smallint[], $3::bigint[], $4::bigint[], $5::bigint[]) AS change (sku, segment, available, locked, sold)
		WHERE stock.sku = change.sku AND stock.segment = change.segment`,
		skus, numbers,
		batch.Column(keys, func(k *segmentKey) int64 { return c.stock[*k].Available }),
		batch.Column(keys, func(k *segmentKey) int64 { return c.stock[*k].Locked }),
		batch.Column(keys, func(k *segmentKey) int64 { return c.stock[*k].Sold })), "stock", len(keys))
}

func (c *changes) writeFlow(statements *pgx.Batch) {
	if len(c.flow) == 0 {
		return
	}
	statements.Queue(`
		INSERT INTO stock_flow (order_id, sku, kind, quantity, cause, author, reason, at)
		SELECT *, $8 FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[], $7::text[])`,
		batch.Column(c.flow, func(f *Flow) string { return f.OrderID }),
		batch.Column(c.flow, func(f *Flow) string { return f.SKU }),
		batch.Column(c.flow, func(f *Flow) string { return string(f.Kind) }),
		batch.Column(c.flow, func(f *Flow) int64 { return f.Quantity }),
		batch.Column(c.flow, func(f *Flow) string { return f.Origin.Cause }),
		batch.Column(c.flow, func(f *Flow) string { return f.Origin.Author }),
		batch.Column(c.flow, func(f *Flow) string { return f.reason }),
		c.now)
}

func readFlow(statements *pgx.Batch, orderID string, flow *[]Flow) {
	batch.Each(statements.Queue(`SELECT at, order_id, sku, kind, quantity, cause, author FROM stock_flow WHERE order_id = $1 ORDER BY id`, orderID),
		func(row pgx.Rows) error {
			var f Flow
			err := row.Scan(&f.At, &f.OrderID, &f.SKU, &f.Kind, &f.Quantity, &f.Origin.Cause, &f.Origin.Author)
			*flow = append(*flow, f)
			return err
		})
}
