package runs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/numbers"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
)

// underOrderIDs passes on a bill's records with each attempt's own number replaced by its order's id. An attempt is committed
// before its channel hears of it and never changes its number, so this needs no snapshot.
func (r *Runner) underOrderIDs(ctx context.Context, deliver arrowstream.Deliver) arrowstream.Deliver {
	return func(record arrow.Record) error {
		var own []string
		for row, column := 0, numbers.In(record); row < column.Len(); row++ {
			if number := column.Value(row); fsm.HasOwnNumberShape(number) {
				own = append(own, number)
			}
		}
		if len(own) == 0 {
			return deliver(record)
		}
		orders, err := fsm.OrdersOfNumbers(ctx, r.pool, own)
		if err != nil {
			return err
		}
		return deliver(numbers.Orders(orders).Apply(record))
	}
}

// Numbers gives the order of each number that an attempt of the record's orders has had for its own.
func (r *Runner) Numbers(ctx context.Context, e Record) (map[string]string, error) {
	all := map[string]string{}
	if !slices.Contains(e.Roles, reconcile.RoleOrders) {
		return all, nil
	}
	var ids []string
	err := e.Book(reconcile.RoleOrders, func(record arrow.Record) error {
		for order := range reconcile.Rows[reconcile.Order](record) {
			ids = append(ids, strings.Clone(order.OrderID))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(ids, shards.BatchRows) {
		some, err := fsm.NumbersOfOrders(ctx, r.pool, batch)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, some)
	}
	return all, nil
}
