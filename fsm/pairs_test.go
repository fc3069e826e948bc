package fsm_test

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/fsm"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func outcomeOf(result fsm.Result, err error) string {
	if refused, ok := errors.AsType[*fsm.RefusalError](err); ok {
		return refused.Code
	} else if err != nil {
		return err.Error()
	}
	return string(result.Outcome)
}

// meet leaves the first event uncommitted until the second, on another connection, waits for its lock.
func (s *shop) meet(first, second fsm.Event) [2]string {
	ctx := s.t.Context()
	tx := st.Must(s.pool.Begin(ctx))(s.t)
	defer func() { _ = tx.Rollback(ctx) }()
	winner, loser := outcomeOf(s.ApplyTx(ctx, tx, first)), make(chan string)
	go func() { loser <- outcomeOf(s.Apply(ctx, second)) }()
	s.awaitBlocked(1)
	st.Equal(s.t, "commit", tx.Commit(ctx), nil)
	return [2]string{winner, <-loser}
}

func TestTheDangerousPairsInBothOrders(t *testing.T) {
	t.Parallel()
	const id = "ORDER1"
	refund := func(refundID string) fsm.Event {
		return fsm.RequestRefund{OrderID: id, RefundID: refundID, Amount: 60, Items: []fsm.Item{{SKU: "CUP", Quantity: 1}}}
	}
	answer := func(a fsm.RefundAnswer) fsm.Event {
		return fsm.ReportRefund{OrderID: id, RefundID: "REFUND1", Channel: "wechat", Answer: a}
	}
	paid, closing := payment(id, "T1"), fsm.Cancel{OrderID: id}
	started, cheaper := []fsm.Event{fsm.StartAttempt{OrderID: id, Account: "wx"}}, fsm.Reprice{OrderID: id, ID: "1", Amount: 90}
	stray := payment("NOORDER", "T9")
	free, sold := fsm.Levels{Available: 1}, fsm.Levels{Sold: 1}
	for name, c := range map[string]struct {
		before        []fsm.Event
		first, second fsm.Event
		outcomes      [2]string
		stock         fsm.Levels
		refunds       int
	}{
		"pay, close":             {nil, paid, closing, [2]string{"applied", "already_paid"}, sold, 0},
		"close, pay":             {nil, closing, paid, [2]string{"applied", "returning"}, free, 1},
		"close, close":           {nil, closing, closing, [2]string{"applied", "repeated"}, free, 0},
		"pay, another pay":       {nil, paid, payment(id, "T2"), [2]string{"applied", "returning"}, sold, 1},
		"another pay, pay":       {nil, payment(id, "T2"), paid, [2]string{"applied", "returning"}, sold, 1},
		"pay, its repeat":        {nil, paid, paid, [2]string{"applied", "repeated"}, sold, 0},
		"late pay, its repeat":   {[]fsm.Event{closing}, paid, paid, [2]string{"returning", "repeated"}, free, 1},
		"stray pay, its repeat":  {[]fsm.Event{paid}, stray, stray, [2]string{"ticketed", "repeated"}, sold, 0},
		"refund, another refund": {[]fsm.Event{paid}, refund("REFUND1"), refund("REFUND2"), [2]string{"applied", "refund_exceeds_payment"}, sold, 1},
		"another refund, refund": {[]fsm.Event{paid}, refund("REFUND2"), refund("REFUND1"), [2]string{"applied", "refund_exceeds_payment"}, sold, 1},
		"refund, its repeat":     {[]fsm.Event{paid}, refund("REFUND1"), refund("REFUND1"), [2]string{"applied", "repeated"}, sold, 1},

		"pay, reprice":        {started, paid, cheaper, [2]string{"applied", "already_paid"}, sold, 0},
		"reprice, pay":        {started, cheaper, paid, [2]string{"applied", "returning"}, fsm.Levels{Locked: 1}, 1},
		"reprice, its repeat": {started, cheaper, cheaper, [2]string{"applied", "repeated"}, fsm.Levels{Locked: 1}, 0},

		"refund's notice, its query":   {[]fsm.Event{paid, refund("REFUND1")}, answer(fsm.AnswerSucceeded), answer(fsm.AnswerSucceeded), [2]string{"applied", "repeated"}, free, 1},
		"refund's notice, stale query": {[]fsm.Event{paid, refund("REFUND1")}, answer(fsm.AnswerSucceeded), answer(fsm.AnswerProcessing), [2]string{"applied", "repeated"}, free, 1},
		"stale query, refund's notice": {[]fsm.Event{paid, refund("REFUND1")}, answer(fsm.AnswerProcessing), answer(fsm.AnswerSucceeded), [2]string{"applied", "applied"}, free, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, 1)
			s.place(id, c.before...)
			st.Equal(t, "outcomes", s.meet(c.first, c.second), c.outcomes)
			st.Equal(t, "stock", s.stock("CUP"), c.stock)
			st.Equal(t, "refunds", s.count(`SELECT count(*) FROM refunds`), c.refunds)
		})
	}
}

func TestTwoOrdersThatLockTheSameSKUsDoNotDeadlock(t *testing.T) {
	t.Parallel()
	for _, skus := range [][]string{{"CUP", "POT"}, {"POT", "CUP"}} {
		for _, held := range skus {
			t.Run(fmt.Sprint(skus, " with ", held, " held"), func(t *testing.T) {
				s, ctx := newShop(t, 1), t.Context()
				// With one SKU held, each order takes what it can and waits. Locks in request order would now cross.
				holder := st.Must(s.pool.Begin(ctx))(t)
				defer func() { _ = holder.Rollback(ctx) }()
				st.Must(holder.Exec(ctx, `SELECT FROM stock WHERE sku = $1 FOR UPDATE`, held))(t)
				var outcomes [2]string
				var orders errgroup.Group
				for i, order := range []fsm.NewOrder{orderOf("ORDER1", skus...), orderOf("ORDER2", skus[1], skus[0])} {
					machine := s.another()
					orders.Go(func() error {
						outcomes[i] = outcomeOf(machine.Place(ctx, order))
						return nil
					})
					s.awaitBlocked(i + 1)
				}
				st.Equal(t, "release", errors.Join(holder.Rollback(ctx), orders.Wait()), nil)
				st.Equal(t, "one wins", min(outcomes[0], outcomes[1])+" "+max(outcomes[0], outcomes[1]), "applied sold_out")
				st.Equal(t, "stock", []fsm.Levels{s.stock("CUP"), s.stock("POT")}, []fsm.Levels{{Locked: 1}, {Locked: 1}})
			})
		}
	}
}
