package fsm_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// rush runs n requests at once, and counts their outcomes.
func rush(n int, request func(i int) (fsm.Result, error)) map[string]int {
	var mu sync.Mutex
	var all sync.WaitGroup
	counts := map[string]int{}
	for i := range n {
		all.Go(func() {
			outcome := outcomeOf(request(i))
			mu.Lock()
			defer mu.Unlock()
			counts[outcome]++
		})
	}
	all.Wait()
	return counts
}

func orderID(i int) string { return fmt.Sprintf("ORDER%04d", i) }

func TestARushOverThreeServersSellsExactlyTheStockInFewCommits(t *testing.T) {
	s := newShop(t, 300)
	machines := []*fsm.Machine{s.Machine, s.another(), s.another()}
	outcomes := rush(500, func(i int) (fsm.Result, error) { return machines[i%3].Place(t.Context(), orderOf(orderID(i), "CUP")) })
	st.Equal(t, "outcomes", outcomes, map[string]int{"applied": 300, "sold_out": 200})
	st.Equal(t, "stock", s.stock("CUP"), fsm.Levels{Locked: 300})
	st.Equal(t, "orders shared commits", s.count(`SELECT count(DISTINCT xmin::text) FROM orders`) < 300, true)
}

func TestAnOrderSentToTwoServersAtOnceIsMadeOnce(t *testing.T) {
	s := newShop(t, 50)
	machines := []*fsm.Machine{s.Machine, s.another()}
	outcomes := rush(100, func(i int) (fsm.Result, error) { return machines[i%2].Place(t.Context(), orderOf(orderID(i/2), "CUP")) })
	st.Equal(t, "outcomes", outcomes, map[string]int{"applied": 50, "repeated": 50})
}

func TestNobodyIsRefusedWhileTheSegmentsTogetherHaveEnough(t *testing.T) {
	s := newShop(t, 8)
	st.Must(s.pool.Exec(t.Context(), `UPDATE stock SET available = 1`))(t)
	st.Equal(t, "seven cups", outcomeOf(s.Place(t.Context(), orderOf("ORDER1", "CUP", "CUP", "CUP", "CUP", "CUP", "CUP", "CUP"))), "applied")
	st.Equal(t, "the last cup", outcomeOf(s.Place(t.Context(), orderOf("ORDER2", "CUP"))), "applied")
	st.Equal(t, "one more, with a pot", outcomeOf(s.Place(t.Context(), orderOf("ORDER3", "CUP", "POT"))), "sold_out")
	st.Must(s.Adjust(t.Context(), fsm.Adjustment{ID: "broken", SKU: "POT", Quantity: -8}))(t)
	st.Equal(t, "pots", s.stock("POT"), fsm.Levels{})
}

func TestARefusalTakesNoLockAndReleasedStockSellsAtOnce(t *testing.T) {
	s, ctx := newShop(t, 1), t.Context()
	s.place("ORDER1")
	holder := st.Must(s.pool.Begin(ctx))(t)
	defer func() { _ = holder.Rollback(ctx) }()
	st.Must(holder.Exec(ctx, `LOCK stock, orders, stock_flow, order_history IN EXCLUSIVE MODE`))(t) // allows plain reads alone
	other := s.another()
	st.Equal(t, "a new order", outcomeOf(other.Place(ctx, orderOf("ORDER2", "CUP"))), "sold_out")
	st.Equal(t, "a repeat", outcomeOf(other.Place(ctx, orderOf("ORDER1", "CUP"))), "repeated")
	st.Equal(t, "unlock", holder.Rollback(ctx), nil)
	st.Must(s.Apply(ctx, fsm.Cancel{OrderID: "ORDER1"}))(t)
	st.Equal(t, "after a cancellation", outcomeOf(other.Place(ctx, orderOf("ORDER2", "CUP"))), "applied")
}

func TestARequestThatTheDatabaseRefusesDoesNotFailItsNeighbours(t *testing.T) {
	s := newShop(t, 100)
	rush(100, func(i int) (fsm.Result, error) { return s.Place(t.Context(), orderOf(orderID(i), "CUP")) })
	st.Must(s.pool.Exec(t.Context(), `ALTER TABLE payments ADD CONSTRAINT poison CHECK (order_id <> 'ORDER0050')`))(t)
	outcomes := rush(100, func(i int) (fsm.Result, error) { return s.Apply(t.Context(), payment(orderID(i), fmt.Sprint("T", i))) })
	st.Equal(t, "applied", outcomes["applied"], 99)
	st.Equal(t, "stock", s.stock("CUP"), fsm.Levels{Locked: 1, Sold: 99})
}

func TestASaleThatExpiresAtOnceIsClosedInBatchesPastABadOrder(t *testing.T) {
	s := newShop(t, 1200)
	for chunk := range 4 {
		rush(300, func(i int) (fsm.Result, error) { return s.Place(t.Context(), orderOf(orderID(chunk*300+i), "CUP")) })
	}
	st.Must(s.pool.Exec(t.Context(), `ALTER TABLE events ADD CONSTRAINT poison CHECK (order_id <> 'ORDER0000')`))(t)
	s.elapsed.Add(int64(15 * time.Minute))
	_, err := s.ExpireOrders(t.Context())
	st.Equal(t, "the first pass reports the bad order", err != nil, true)
	for st.Must(s.ExpireOrders(t.Context()))(t) {
	}
	st.Equal(t, "stock", s.stock("CUP"), fsm.Levels{Available: 1199, Locked: 1})
	st.Equal(t, "tickets", s.count(`SELECT count(*) FROM tickets WHERE order_id = 'ORDER0000'`), 1)
}

func TestASaleKeepsItsWindowAndItsLimitOverTwoServers(t *testing.T) {
	s, ctx := newShop(t, 100), t.Context()
	st.Must(s.DeclareSale(ctx, fsm.Sale{ID: "sale", SKU: "CUP", StartsAt: st.Start.Add(time.Minute), EndsAt: st.Start.Add(2 * time.Minute), UserLimit: 2}))(t)
	st.Equal(t, "too early", outcomeOf(s.Place(ctx, orderOf("ORDER1", "CUP"))), "sale_not_started")

	s.elapsed.Add(int64(time.Minute))
	s.place("ORDER1")
	machines := []*fsm.Machine{s.Machine, s.another()}
	outcomes := rush(40, func(i int) (fsm.Result, error) { return machines[i%2].Place(ctx, orderOf(orderID(i), "CUP")) })
	st.Equal(t, "one user's rush", outcomes, map[string]int{"applied": 1, "user_limit_exceeded": 39})
	st.Must(s.Apply(ctx, fsm.Cancel{OrderID: "ORDER1"}))(t)
	st.Equal(t, "after cancelling one", outcomeOf(s.Place(ctx, orderOf("ORDER2", "CUP"))), "applied")
	_, err := s.pool.Exec(ctx, `UPDATE sale_allowances SET taken = taken + 1`)
	st.Equal(t, "the database refuses a third", err != nil, true)

	s.elapsed.Add(int64(time.Minute))
	st.Equal(t, "too late", outcomeOf(s.Place(ctx, orderOf("ORDER3", "CUP"))), "sale_ended")
	st.Equal(t, "removing", s.RemoveSale(ctx, "sale"), nil)
	st.Equal(t, "with no sale", outcomeOf(s.Place(ctx, orderOf("ORDER3", "CUP"))), "applied")
}
