package scenarios_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

var oneCup = fsm.Item{SKU: st.SKU, Quantity: 1}

func TestPartialRefundsAddUpToRefunded(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		st.Equal(t, "first refund", w.Refund(order, "REFUND1", 990), nil)
		finish(w)
		st.Equal(t, "status", w.Order(order).Status, fsm.Paid)
		st.Equal(t, "refunded", w.Order(order).Refunded, 990)
		st.Equal(t, "a fen too much", st.Code(w.Refund(order, "REFUND2", 1001)), "refund_exceeds_payment")
		st.Equal(t, "the rest", w.Refund(order, "REFUND2", 1000, oneCup), nil)
		st.Equal(t, "stock while it is pending", w.Stock(st.SKU), sold)
		st.Equal(t, "status while it is pending", w.Order(order).Status, fsm.Paid)
		w.Skip(time.Minute) // the gap between two refunds
		finish(w)
		st.Equal(t, "status", w.Order(order).Status, fsm.Refunded)
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)
		st.Equal(t, "paid back", paidBack(w), st.Price)
		st.Equal(t, "events", w.EventTypes(), []string{"order.paid", "refund.succeeded", "refund.succeeded", "order.refunded"})
	})
}

func TestARepeatedRefundGetsItsFirstAnswer(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		w.Sell("ORDER2", account)
		w.Place("UNPAID")
		ask := func() api.Refund {
			return st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/"+order+"/refunds", api.NewRefund{RefundID: "REFUND1", Amount: 5, Items: []fsm.Item{oneCup}}))(t)
		}
		first := ask()
		finish(w)
		st.Equal(t, "repeat", ask(), first)
		st.Equal(t, "another amount", st.Code(w.Refund(order, "REFUND1", 6, oneCup)), "id_reused")
		st.Equal(t, "another order", st.Code(w.Refund("ORDER2", "REFUND1", 5, oneCup)), "id_reused")
		st.Equal(t, "the cup again", st.Code(w.Refund(order, "REFUND2", 5, oneCup)), "refund_exceeds_items")
		st.Equal(t, "an item never ordered", st.Code(w.Refund(order, "REFUND2", 5, fsm.Item{SKU: "POT", Quantity: 1})), "refund_exceeds_items")
		st.Equal(t, "an unpaid order", st.Code(w.Refund("UNPAID", "REFUND2", 5)), "not_paid")
		finish(w)
		st.Equal(t, "paid back", paidBack(w), 5)
	})
}

func TestTroubleKeepsARefundPendingUnderOneNumber(t *testing.T) {
	t.Parallel()
	for _, fault := range []sandbox.Fault{sandbox.FaultAnswerLost, sandbox.FaultLowBalance, sandbox.FaultError} {
		t.Run(string(fault), func(t *testing.T) {
			onBothChannels(t, func(t *testing.T, w *st.World, account string) {
				w.Sell(order, account)
				w.Sandbox.SetFaults(failing(fault, ""))
				st.Equal(t, "refund", w.Refund(order, "REFUND1", st.Price), nil)
				w.Work()
				w.Pass(10 * time.Second)
				st.Equal(t, "tickets after two attempts", openTickets(w), nil)
				w.Pass(20 * time.Second)
				st.Equal(t, "tickets after three", openTickets(w), []string{"REFUND_STUCK medium"})
				st.Equal(t, "refund", w.Order(order).Refunds[0].Status, fsm.RefundPending)
				st.Equal(t, "it counts against the cap", st.Code(w.Refund(order, "REFUND2", 1)), "refund_exceeds_payment")

				w.Sandbox.SetFaults(nil)
				w.Pass(time.Minute)
				w.Pass(2 * time.Minute)
				st.Equal(t, "status", w.Order(order).Status, fsm.Refunded)
				st.Equal(t, "refunds at the channel", len(w.Sandbox.Books().Refunds), 1)
				st.Equal(t, "tickets at the end", openTickets(w), nil)
			})
		})
	}
}

func TestAnAbnormalRefundStaysPendingAndGetsATicket(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		w.Sandbox.SetFaults(failing(sandbox.FaultRefundAbnormal, sandbox.OpRefund))
		st.Equal(t, "refund", w.Refund(order, "REFUND1", st.Price), nil)
		for range 4 {
			w.Pass(time.Minute)
		}
		st.Equal(t, "tickets", openTickets(w), []string{"REFUND_STUCK medium"})
		st.Equal(t, "finishing", w.Sandbox.FinishRefund(account, "REFUND1", true), nil)
		w.Pass(5 * time.Minute)
		st.Equal(t, "status", w.Order(order).Status, fsm.Refunded)
	})
}

func TestAnUnfinishedRefundIsQueriedAfterTenSecondsAndThenLessOften(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		var queries []time.Duration
		w.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
			if call.Operation == sandbox.OpQueryRefund {
				queries = append(queries, w.Now().Sub(st.Start))
			}
			return sandbox.FaultRefundHangs
		})
		st.Equal(t, "refund", w.Refund(order, "REFUND1", 100), nil)
		w.Work()
		queries = nil // Alipay's client also queries as part of each sending
		for range 16 {
			w.Pass(5 * time.Second)
		}
		st.Equal(t, "when it was queried", slices.Compact(queries), []time.Duration{10 * time.Second, 30 * time.Second, 70 * time.Second})
	})
}

func TestARefusedRefundFailsAndLeavesRoomForANewOne(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		w.Sandbox.SetFaults(failing(sandbox.FaultRefundFails, sandbox.OpRefund))
		st.Equal(t, "refund", w.Refund(order, "REFUND1", st.Price, oneCup), nil)
		finish(w)
		st.Equal(t, "refund", w.Order(order).Refunds[0].Status, fsm.RefundFailed)
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
		w.Sandbox.SetFaults(nil)
		w.Skip(time.Minute)
		st.Equal(t, "new refund", w.Refund(order, "REFUND2", st.Price, oneCup), nil)
		finish(w)
		st.Equal(t, "events", w.EventTypes(), []string{"order.paid", "refund.failed", "refund.succeeded", "order.refunded"})
	})
}

func TestARefusedAutomaticRefundPutsThePaymentOnATicket(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order)
		st.Equal(t, "cancelling", w.Cancel(order), nil)
		w.Sandbox.SetFaults(failing(sandbox.FaultRefundFails, sandbox.OpRefund))
		force(w, sandbox.Capture{Account: account, OrderID: order, Amount: st.Price})
		finish(w)
		st.Equal(t, "payment", w.Order(order).Payments[0].Status, fsm.PaymentHeld)
		st.Equal(t, "tickets", openTickets(w), []string{"REFUND_FAILED high"})
	})
}

func TestWorkWhoseJobWasLostResumesWithinAMinute(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, account)
		st.Equal(t, "refund", w.Refund(order, "REFUND1", 100), nil)
		st.Equal(t, "jobs committed with the refund", st.Must(w.Pool.Exec(t.Context(), `DELETE FROM river_job`))(t).RowsAffected(), 1)
		w.Pass(30 * time.Second)
		st.Equal(t, "paid back", paidBack(w), 100)
	})
}

func TestNoChannelIsCalledWithATransactionOpen(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		calls := map[sandbox.Operation]int32{}
		w.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
			calls[call.Operation] += w.Pool.Stat().AcquiredConns()
			return sandbox.FaultRefundHangs
		})
		w.Sell(order, account)
		st.Equal(t, "refund", w.Refund(order, "REFUND1", 100), nil)
		w.Place("ORDER2", account)
		w.Work()
		w.Pass(15 * time.Minute)
		st.Equal(t, "connections in use during each kind of call", calls, map[sandbox.Operation]int32{
			sandbox.OpStart: 0, sandbox.OpQuery: 0, sandbox.OpClose: 0, sandbox.OpRefund: 0, sandbox.OpQueryRefund: 0,
		})
	})
}
