package scenarios_test

import (
	"context"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestExpiryClosesTheTradeAndThenReleasesTheStock(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		w.Pass(15*time.Minute - time.Second)
		st.Equal(t, "stock a second before", w.Stock(st.SKU), reserved)
		w.Pass(time.Second)
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)
		st.Equal(t, "attempt", w.Order(order).Attempts[0].Status, fsm.AttemptClosed)
		st.Equal(t, "events", w.EventTypes(), []string{"order.cancelled"})
	})
}

func TestClosingFindsAPaymentWhoseNoticeNeverCame(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		for _, id := range []string{order, "ORDER2"} {
			w.Place(id, account)
			st.Must(w.Sandbox.Pay(account, id))(t)
		}
		st.Equal(t, "cancelling", st.Code(w.Cancel(order)), "already_paid")
		w.Pass(time.Hour) // as after an outage that outlasted the order
		st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 8, Sold: 2})
		st.Equal(t, "refunds", len(w.Sandbox.Books().Refunds), 0)
	})
}

func TestABuyerWhoPaysBetweenTheQueryAndTheCloseKeepsTheGoods(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		w.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
			if call.Operation == sandbox.OpClose {
				st.Must(w.Sandbox.Pay(account, order))(t)
			}
			return sandbox.FaultNone
		})
		st.Equal(t, "cancelling", st.Code(w.Cancel(order)), "already_paid")
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}

func TestCancellingTwiceReleasesOnce(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		for range 2 {
			st.Equal(t, "cancelling", w.Cancel(order), nil)
		}
		_, err := w.Sandbox.Pay(account, order)
		st.Equal(t, "paying afterwards", err, channels.ErrTradeClosed)
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)
		st.Equal(t, "an unknown order", st.Code(w.Cancel("NOSUCHORDER")), "order_not_found")
	})
}

func TestASilentChannelDelaysClosingByABoundedTime(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		w.Place("ORDER2", account)
		st.Must(w.Sandbox.Pay(account, order))(t)
		w.Sandbox.SetFaults(failing(sandbox.FaultRequestLost, ""))
		st.Equal(t, "cancelling on request", w.Cancel("ORDER2"), nil)
		w.Pass(15 * time.Minute)
		st.Equal(t, "status at expiry", w.Order(order).Status, fsm.Init)
		for range 3 {
			w.Pass(5 * time.Second)
		}
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)

		w.Sandbox.SetFaults(nil)
		w.Pass(time.Minute)
		st.Equal(t, "paid back once the channel answers", paidBack(w), st.Price)
	})
}

func TestAnUnscannedAlipayCodeIsWatchedAfterCancelling(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	for _, id := range []string{order, "ORDER2"} {
		w.Place(id, "alipay")
		st.Equal(t, "cancelling", w.Cancel(id), nil)
	}
	w.Pass(10 * time.Minute)
	st.Must(w.Sandbox.Pay("alipay", order))(t) // and its notice is lost
	w.Pass(7 * time.Minute)
	st.Equal(t, "paid back", paidBack(w), st.Price)
	st.Equal(t, "the attempt that was never paid", w.Order("ORDER2").Attempts[0].Status, fsm.AttemptClosed)
}
