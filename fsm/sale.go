package fsm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// Sale limits when, and how much of, a SKU each user may order. The SKU cannot be ordered outside the window
// until the sale is removed. A cancelled order no longer counts against its user.
type Sale struct {
	ID        string    `json:"sale_id"`
	SKU       string    `json:"sku"`
	StartsAt  time.Time `json:"starts_at"`
	EndsAt    time.Time `json:"ends_at"`
	UserLimit int64     `json:"user_limit"`
}

func (s Sale) validate() error {
	switch {
	case s.StartsAt.IsZero():
		return refusal.ErrInvalidField.With("must be given").At("starts_at")
	case !s.EndsAt.After(s.StartsAt):
		return refusal.ErrInvalidField.With("must be after starts_at").At("ends_at")
	case s.UserLimit < 1 || s.UserLimit > maxQuantity:
		return refusal.ErrInvalidField.With("must be from 1 to %d", maxQuantity).At("user_limit")
	}
	return cmp.Or(refusal.CheckName("sale_id", s.ID), refusal.CheckName("sku", s.SKU))
}

// DeclareSale records a sale. The outcome is Applied or Repeated.
func (m *Machine) DeclareSale(ctx context.Context, s Sale) (Outcome, error) {
	if err := s.validate(); err != nil {
		return "", err
	}
	if _, err := m.Stock(ctx, s.SKU); errors.Is(err, ErrSKUNotFound) {
		return "", ErrUnknownSKU.At("sku")
	} else if err != nil {
		return "", err
	}
	added, err := m.pool.Exec(ctx, `INSERT INTO sales (id, sku, starts_at, ends_at, user_limit) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		s.ID, s.SKU, s.StartsAt, s.EndsAt, s.UserLimit)
	if err != nil {
		return "", err
	}
	if added.RowsAffected() == 1 {
		return Applied, nil
	}
	var same bool
	err = m.pool.QueryRow(ctx, `SELECT (sku, starts_at, ends_at, user_limit) = ($2, $3, $4, $5) AND removed_at IS NULL FROM sales WHERE id = $1`,
		s.ID, s.SKU, s.StartsAt, s.EndsAt, s.UserLimit).Scan(&same)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return "", ErrSaleExists.At("sku")
	case err != nil:
		return "", err
	case !same:
		return "", ErrIDReused.At("sale_id")
	}
	return Repeated, nil
}

// RemoveSale makes a sale's SKU an ordinary one again.
func (m *Machine) RemoveSale(ctx context.Context, id string) error {
	if refusal.CheckName("sale_id", id) != nil {
		return ErrSaleNotFound
	}
	removed, err := m.pool.Exec(ctx, `UPDATE sales SET removed_at = coalesce(removed_at, $2) WHERE id = $1`, id, m.now())
	if err == nil && removed.RowsAffected() == 0 {
		return ErrSaleNotFound
	}
	return err
}

// Sales lists the sales that have not been removed, by their start.
func (m *Machine) Sales(ctx context.Context) ([]Sale, error) {
	rows, _ := m.pool.Query(ctx, `SELECT id, sku, starts_at, ends_at, user_limit FROM sales WHERE removed_at IS NULL ORDER BY starts_at, id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Sale])
}
