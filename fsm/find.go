package fsm

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// OrdersKnownAs gives the ids of the orders that have an id as their own, or as that of an attempt, a payment or a refund.
func (m *Machine) OrdersKnownAs(ctx context.Context, id string) ([]string, error) {
	if err := refusal.CheckText("id", id, 255); err != nil {
		return nil, err
	}
	id, err := m.OrderOfNumber(ctx, id)
	if err != nil {
		return nil, err
	}
	rows, _ := m.pool.Query(ctx, `
		SELECT id FROM orders WHERE id = $1 UNION SELECT order_id FROM payments WHERE transaction_id = $1 OR order_id = $1
		UNION SELECT order_id FROM refunds WHERE id = $1 ORDER BY 1`, id)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
