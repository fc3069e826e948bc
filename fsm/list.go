package fsm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/batch"
)

// Page is part of a list. Next asks for the rest, and is empty if there is none.
type Page[Row any] struct {
	Rows []Row
	Next string
}

// Paging asks for up to Limit rows, after those of the page whose Next is Cursor.
type Paging struct {
	Cursor string
	Limit  int
}

// Period is from one time up to another. A zero time leaves that end open.
type Period struct{ From, To time.Time }

// OrderFilter narrows a list of orders. A field that is empty allows any.
type OrderFilter struct {
	Status  Status
	UserID  string
	Created Period
}

// RefundFilter narrows a list of refunds. A field that is empty allows any.
type RefundFilter struct {
	Status  RefundStatus
	OrderID string
	Account string
	Waiting bool // only those that wait for an approver
	Created Period
}

// listed is a row's place in a list that is sorted by time, with the order that holds it.
type listed struct {
	At          time.Time
	ID, OrderID string
}

var errBadCursor = refusal.ErrInvalidField.With("must be the next_cursor of an earlier page of this list").At("cursor")

func encodeCursor(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

func (p Paging) decode() (string, error) {
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	switch {
	case p.Limit < 1:
		return "", refusal.ErrInvalidField.With("must be at least 1").At("limit")
	case err != nil || refusal.CheckText("", string(text), 100) != nil:
		return "", errBadCursor
	}
	return string(text), nil
}

// conditions is a WHERE clause that holds only the filters in use, so that each list is planned for its own index.
type conditions struct {
	sql  string
	args []any
}

// and adds a condition, with %d for the number of its argument, unless that is empty.
func (c conditions) and(condition string, arg any) conditions {
	if at, isTime := arg.(time.Time); arg == "" || isTime && at.IsZero() {
		return c
	}
	return conditions{c.sql + " AND " + fmt.Sprintf(condition, len(c.args)+1), append(slices.Clip(c.args), arg)}
}

// resume adds a period and a cursor, and gives the time before which every further row lies, or zero.
func (c conditions) resume(created Period, paging Paging) (conditions, time.Time, error) {
	c = c.and("created_at >= $%d", created.From).and("created_at < $%d", created.To)
	cursor, err := paging.decode()
	if cursor == "" {
		return c, created.To, err
	}
	digits, id, _ := strings.Cut(cursor, " ")
	micros, err := strconv.ParseUint(digits, 10, 56)
	if err != nil || id == "" {
		return c, time.Time{}, errBadCursor
	}
	at := time.UnixMicro(int64(micros))
	c = c.and("created_at <= $%d", at)
	return c.and(fmt.Sprintf("(created_at < $%d OR id < $%%d)", len(c.args)), id), at, nil
}

func (c conditions) newest(ctx context.Context, tx pgx.Tx, columns string, limit int) ([]listed, error) {
	rows, _ := tx.Query(ctx, fmt.Sprintf(`SELECT %s WHERE true%s ORDER BY created_at DESC, 2 DESC LIMIT %d`, columns, c.sql, limit),
		append([]any{pgx.QueryExecModeExec}, c.args...)...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[listed])
}

// listNewest finds one row more than a page holds, and reads the page's orders in the same snapshot.
func listNewest[Row any](ctx context.Context, m *Machine, limit int, find func(pgx.Tx) ([]listed, error), row func(*Order, string) Row) (page Page[Row], _ error) {
	err := pgx.BeginTxFunc(ctx, m.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off; SET LOCAL jit = off`); err != nil {
			return err
		}
		found, err := find(tx)
		if len(found) == 0 || err != nil {
			return err
		}
		if len(found) > limit {
			found = found[:limit]
			page.Next = encodeCursor(fmt.Sprint(found[limit-1].At.UnixMicro(), " ", found[limit-1].ID))
		}
		orders, statements := ordersByID{}, batch.Statements()
		for _, f := range found {
			orders[f.OrderID] = &Order{ID: f.OrderID}
		}
		orders.read(statements, "")
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		page.Rows = batch.Column(found, func(f *listed) Row { return row(orders[f.OrderID], f.ID) })
		return nil
	})
	return page, err
}

// The index of orders by time finds a stretch of them, and does not sort it. So a list looks back over a minute, and then
// over ever longer stretches until its page is full.
const firstStretch, stretchGrowth, longestStretch = time.Minute, 8, 365 * 24 * time.Hour

// Orders lists orders, the newest first.
func (m *Machine) Orders(ctx context.Context, filter OrderFilter, paging Paging) (Page[Order], error) {
	if !slices.Contains([]Status{"", Init, Paid, Cancelled, Refunded}, filter.Status) {
		return Page[Order]{}, refusal.ErrInvalidField.With("must be INIT, PAID, CANCELLED or REFUNDED").At("status")
	}
	where, newest, err := conditions{}.and("status = $%d", string(filter.Status)).and("user_id = $%d", filter.UserID).resume(filter.Created, paging)
	if err := cmp.Or(err, refusal.CheckText("user_id", filter.UserID, 64)); err != nil {
		return Page[Order]{}, err
	}
	if newest.IsZero() || newest.After(m.now()) {
		newest = m.now()
	}
	return listNewest(ctx, m, paging.Limit, func(tx pgx.Tx) (found []listed, _ error) {
		var end time.Time
		for stretch := firstStretch; ; stretch *= stretchGrowth {
			start := newest.Add(-stretch)
			if filter.UserID != "" || stretch > longestStretch || start.Before(filter.Created.From) {
				start = time.Time{}
			}
			some, err := where.and("created_at >= $%d", start).and("created_at < $%d", end).newest(ctx, tx, "created_at, id, id FROM orders", paging.Limit+1-len(found))
			if found, end = append(found, some...), start; err != nil || len(found) > paging.Limit || start.IsZero() {
				return found, err
			}
		}
	}, func(o *Order, _ string) Order { return *o })
}

// Refunds lists refunds, the newest first.
func (m *Machine) Refunds(ctx context.Context, filter RefundFilter, paging Paging) (Page[Refund], error) {
	if !slices.Contains([]RefundStatus{"", RefundPending, RefundSucceeded, RefundFailed}, filter.Status) {
		return Page[Refund]{}, refusal.ErrInvalidField.With("must be PENDING, SUCCEEDED or FAILED").At("status")
	}
	var where conditions
	if filter.Waiting {
		where.sql = ` AND status = 'PENDING' AND approval = 'waiting'`
	}
	where, _, err := where.and("status = $%d", string(filter.Status)).and("order_id = $%d", filter.OrderID).and("account = $%d", filter.Account).
		resume(filter.Created, paging)
	if err := cmp.Or(err, refusal.CheckText("order_id", filter.OrderID, 64), refusal.CheckText("channel", filter.Account, 64)); err != nil {
		return Page[Refund]{}, err
	}
	return listNewest(ctx, m, paging.Limit, func(tx pgx.Tx) ([]listed, error) {
		return where.newest(ctx, tx, "created_at, id, order_id FROM refunds", paging.Limit+1)
	}, func(o *Order, id string) Refund { return *o.Refund(id) })
}

// StockFilter narrows a list of SKUs.
type StockFilter struct {
	Prefix         string
	AvailableBelow *int64
}

// SKU is a SKU with its balances.
type SKU struct {
	Name string
	Levels
}

// SKUs lists stock by name.
func (m *Machine) SKUs(ctx context.Context, filter StockFilter, paging Paging) (page Page[SKU], _ error) {
	after, err := paging.decode()
	if err := cmp.Or(err, refusal.CheckText("prefix", filter.Prefix, 64)); err != nil {
		return page, err
	}
	statements := batch.Statements()
	batch.Each(statements.Queue(`
		SELECT sku, sum(available), sum(locked), sum(sold) FROM stock WHERE sku > $1 AND sku >= $2 AND sku < $3
		GROUP BY sku HAVING $4::bigint IS NULL OR sum(available) < $4 ORDER BY sku LIMIT $5`,
		after, filter.Prefix, filter.Prefix+string(unicode.MaxRune), filter.AvailableBelow, paging.Limit+1), func(row pgx.Rows) error {
		var sku SKU
		err := row.Scan(&sku.Name, &sku.Available, &sku.Locked, &sku.Sold)
		page.Rows = append(page.Rows, sku)
		return err
	})
	if err = m.pool.SendBatch(ctx, statements).Close(); len(page.Rows) > paging.Limit {
		page.Rows = page.Rows[:paging.Limit]
		page.Next = encodeCursor(page.Rows[paging.Limit-1].Name)
	}
	return page, err
}
