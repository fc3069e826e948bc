package fsm

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/reconctl/reconctl/internal/pg/batch"
)

// Placement is what became of an order whose sender did not wait for the answer.
type Placement struct {
	Order       NewOrder
	RefusalCode string // empty if the order was placed
}

// AnnouncePlacements adds an order.placed or order.refused event for each, unless it has one.
func (m *Machine) AnnouncePlacements(ctx context.Context, placements []Placement) error {
	_, err := m.pool.Exec(ctx, `
		INSERT INTO events (order_id, user_id, amount, currency, reason, metadata, type, at, due_at)
		SELECT *, CASE reason WHEN '' THEN 'order.placed' ELSE 'order.refused' END, $7, $7
		FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::text[], $6::text[]::jsonb[])
		     AS decided (order_id, user_id, amount, currency, reason, metadata)
		ORDER BY order_id ON CONFLICT DO NOTHING`,
		batch.Column(placements, func(p *Placement) string { return p.Order.ID }),
		batch.Column(placements, func(p *Placement) string { return p.Order.UserID }),
		batch.Column(placements, func(p *Placement) int64 { return p.Order.Amount }),
		batch.Column(placements, func(p *Placement) string { return p.Order.Currency }),
		batch.Column(placements, func(p *Placement) string { return p.RefusalCode }),
		batch.Column(placements, func(p *Placement) zeronull.Text { return zeronull.Text(p.Order.Metadata.encode()) }),
		m.now())
	return err
}
