package fsm_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// shop is a machine on a database of its own, with a clock that the test moves.
type shop struct {
	*fsm.Machine
	t       *testing.T
	url     string
	pool    *pgxpool.Pool
	elapsed atomic.Int64
}

// newShop runs the test in parallel, with so many units each of CUP and POT.
func newShop(t *testing.T, units int64) *shop {
	t.Helper()
	t.Parallel()
	s := &shop{t: t, url: pgtest.URL(t)}
	s.pool = pgtest.Connect(t, s.url)
	s.Machine = s.another()
	for _, sku := range []string{"CUP", "POT"} {
		st.Must(s.Adjust(t.Context(), fsm.Adjustment{ID: "first", SKU: sku, Quantity: units}))(t)
	}
	return s
}

// another is a second server's machine.
func (s *shop) another() *fsm.Machine {
	return fsm.New(pgtest.Connect(s.t, s.url), fsm.Options{Now: func() time.Time { return st.Start.Add(time.Duration(s.elapsed.Load())) }})
}

func orderOf(id string, skus ...string) fsm.NewOrder {
	order := fsm.NewOrder{ID: id, UserID: "buyer", Amount: 100, Currency: "CNY"}
	for _, sku := range skus {
		order.Items = append(order.Items, fsm.Item{SKU: sku, Quantity: 1})
	}
	return order
}

func payment(orderID, transactionID string) fsm.Pay {
	return fsm.Pay{Capture: fsm.Capture{OrderID: orderID, Channel: "wechat", Account: "wx", TransactionID: transactionID, Amount: 100, Currency: "CNY"}}
}

func (s *shop) place(id string, events ...fsm.Event) {
	s.t.Helper()
	st.Must(s.Place(s.t.Context(), orderOf(id, "CUP")))(s.t)
	for _, event := range events {
		st.Must(s.Apply(s.t.Context(), event))(s.t)
	}
}

func (s *shop) stock(sku string) fsm.Levels { return st.Must(s.Stock(s.t.Context(), sku))(s.t) }

func (s *shop) count(query string) (n int) {
	s.t.Helper()
	st.Equal(s.t, query, s.pool.QueryRow(s.t.Context(), query).Scan(&n), nil)
	return n
}

// awaitBlocked returns once so many connections wait for a lock.
func (s *shop) awaitBlocked(connections int) {
	for s.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) < connections {
		time.Sleep(time.Millisecond)
	}
}
