package fsm

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/internal/pg/segments"
)

// market is what new orders are decided on.
type market struct {
	now     time.Time
	shelves shelves
	sales   map[string]Sale // by SKU
	taken   map[allowanceKey]int64
	orders  ordersByID
}

func newMarket(now time.Time) *market {
	return &market{now: now, shelves: shelves{}, sales: map[string]Sale{}, taken: map[allowanceKey]int64{}, orders: ordersByID{}}
}

// read follows the reading of stock, and takes the orders last: if an earlier copy of a request took the last
// unit, this one is then seen to be its repeat, and is not told "sold out".
func (k *market) read(statements *pgx.Batch, requests []NewOrder, skus []string) {
	batch.Each(statements.Queue(`
		SELECT id, sku, starts_at, ends_at, sales.user_limit, coalesce(user_id, ''), coalesce(taken, 0)
		FROM sales LEFT JOIN LATERAL (SELECT user_id, taken FROM sale_allowances WHERE sale_id = id AND user_id = ANY($2) OFFSET 0) held ON true
		WHERE sku = ANY($1) AND removed_at IS NULL`,
		skus, batch.Column(requests, func(r *NewOrder) string { return r.UserID })), func(row pgx.Rows) error {
		var sale Sale
		var userID string
		var taken int64
		err := row.Scan(&sale.ID, &sale.SKU, &sale.StartsAt, &sale.EndsAt, &sale.UserLimit, &userID, &taken)
		k.sales[sale.SKU], k.taken[allowanceKey{sale.ID, userID}] = sale, taken
		return err
	})
	k.orders.readTerms(statements, batch.Column(requests, func(r *NewOrder) string { return r.ID }), "")
}

// judge tells how a request would end, and changes nothing. For Applied it gives no order.
func (k *market) judge(n NewOrder) (Result, error) {
	if o := k.orders[n.ID]; o != nil {
		first := o.asPlaced()
		if o.UserID != n.UserID || first.Amount != n.Amount || o.Currency != n.Currency || !slices.Equal(o.Items, n.Items) ||
			!slices.EqualFunc(o.PricedItems, n.priced, samePriced) || !maps.Equal(o.Metadata, n.Metadata) || o.TopUp != n.TopUp ||
			o.ExpiresAt.Sub(o.CreatedAt) != n.ExpiresIn.Truncate(time.Microsecond) {
			return Result{}, ErrIDReused.At("order_id")
		}
		return Result{Repeated, first}, nil
	}
	for _, item := range n.Items {
		shelf := k.shelves[item.SKU]
		sale, onSale := k.sales[item.SKU]
		switch {
		case shelf == nil:
			return Result{}, ErrUnknownSKU.With("there is no SKU %q; a SKU exists from its first adjustment", item.SKU).At("items")
		case onSale && k.now.Before(sale.StartsAt):
			return Result{}, ErrSaleNotStarted.With("the sale of %s starts at %s", item.SKU, sale.StartsAt.Format(time.RFC3339))
		case onSale && !k.now.Before(sale.EndsAt):
			return Result{}, ErrSaleEnded.With("the sale of %s ended at %s", item.SKU, sale.EndsAt.Format(time.RFC3339))
		case onSale && k.taken[allowanceKey{sale.ID, n.UserID}]+item.Quantity > sale.UserLimit:
			return Result{}, ErrUserLimit.With("a user may order at most %d of %s in this sale", sale.UserLimit, item.SKU)
		case shelf.available.Total() >= item.Quantity:
		case shelf.segments < segments.Count:
			return Result{}, errOtherSegments
		default:
			return Result{}, ErrSoldOut.With("there is too little stock of %s", item.SKU)
		}
	}
	return Result{Outcome: Applied}, nil
}

func (k *market) place(n NewOrder, segment int, c *changes) (Result, error) {
	if result, err := k.judge(n); result.Outcome != Applied {
		return result, err
	}
	o := &Order{
		ID: n.ID, UserID: n.UserID, Status: Init, Amount: n.Amount, Currency: n.Currency, Items: n.Items, PricedItems: n.priced, Metadata: n.Metadata,
		CreatedAt: k.now, ExpiresAt: k.now.Add(n.ExpiresIn).Truncate(time.Microsecond), TopUp: n.TopUp,
		version: 1, segment: segment, sales: make([]string, len(n.Items)),
	}
	for i, item := range o.Items {
		c.take(k.shelves[item.SKU], Flow{OrderID: o.ID, SKU: item.SKU, Kind: Reserve, Quantity: item.Quantity}, segment, item.Quantity)
		if sale, onSale := k.sales[item.SKU]; onSale {
			key := allowanceKey{sale.ID, o.UserID}
			o.sales[i] = sale.ID
			k.taken[key] += item.Quantity
			c.allowances[key] += item.Quantity
		}
	}
	k.orders[o.ID] = o
	c.placed = append(c.placed, o)
	c.history = append(c.history, historyRow{o.ID, o.version, "", Init, Origin{"placed", System}})
	if n.Free {
		o.PaidAt = k.now
		c.fire(o, pay, Origin{"free", System})
	}
	return Result{Applied, *o}, nil
}
