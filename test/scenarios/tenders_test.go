package scenarios_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func prepay(w *st.World, orderID string, amount int64) string {
	_, err := w.StartPayment(orderID, api.NewPayment{Account: "wallet", Amount: &amount})
	return st.Code(err)
}

func payRest(w *st.World, orderID string) sandbox.Capture {
	w.T.Helper()
	checkout := st.Must(w.StartPayment(orderID, api.NewPayment{Account: "wechat"}))(w.T)
	capture := st.Must(w.Sandbox.Pay("wechat", checkout.Number))(w.T)
	w.DeliverNotices()
	return capture
}

func finishRefunds(w *st.World) {
	for range 3 {
		w.Pass(time.Minute)
		w.DeliverNotices()
	}
}

func promisesHold(w *st.World) {
	w.T.Helper()
	for _, check := range st.Must(verify.Run(w.T.Context(), w.Pool, w.Now()))(w.T).Checks {
		st.Equal(w.T, check.Name, fmt.Sprint(check.Examples), "[]")
	}
}

func TestAWalletPaysAPartAndEachTenderGetsItsOwnBack(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 1000)
	w.Place("ORDER1")
	st.Equal(t, "more than the wallet has", prepay(w, "ORDER1", 1001), "insufficient_balance")
	st.Equal(t, "nothing", prepay(w, "ORDER1", 0), "invalid_amount")
	st.Equal(t, "more than the order", prepay(w, "ORDER1", st.Price+1), "invalid_amount")
	st.Equal(t, "the part, twice", prepay(w, "ORDER1", 600)+prepay(w, "ORDER1", 600), "")
	st.Equal(t, "another part", prepay(w, "ORDER1", 300), "already_prepaid")
	_, err := api.Post[fsm.Repricing](t.Context(), w.Shop, "/v1/orders/ORDER1/repricings", api.NewPrice{ID: "less", Amount: 600})
	st.Equal(t, "a price within the part", st.Code(err), "already_prepaid")
	_, err = w.StartPayment("ORDER1", api.NewPayment{Account: "wechat", Amount: new(int64(5))})
	st.Equal(t, "a part at a channel", st.Code(err), "invalid_field")
	walletHolds(w, "buyer", 400)
	promisesHold(w)

	st.Equal(t, "the rest", payRest(w, "ORDER1").Amount, st.Price-600)
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Paid)
	st.Equal(t, "beyond both", st.Code(w.Refund("ORDER1", "REFUND0", st.Price+1)), "refund_exceeds_payment")
	st.Equal(t, "past the channel's, twice", st.Code(w.Refund("ORDER1", "REFUND1", 1500))+st.Code(w.Refund("ORDER1", "REFUND1", 1500)), "")
	st.Equal(t, "beyond what is left", st.Code(w.Refund("ORDER1", "REFUND2", 491)), "refund_exceeds_payment")
	walletHolds(w, "buyer", 400) // until the channel has paid its share
	finishRefunds(w)
	walletHolds(w, "buyer", 510)
	st.Equal(t, "at the channel", w.Sandbox.Books().Refunds[0].Amount, st.Price-600)
	refund := w.Order("ORDER1").Refunds[0]
	st.Equal(t, "the refund", fmt.Sprint(refund.Status, refund.Amount, refund.ToWallet), "SUCCEEDED1500 110")

	st.Equal(t, "the last of it", st.Code(w.Refund("ORDER1", "REFUND2", 490)), "")
	walletHolds(w, "buyer", 1000)
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)
	st.Equal(t, "events", w.EventTypes(), []string{"order.paid", "refund.succeeded", "refund.succeeded", "order.refunded"})
	promisesHold(w)
}

func TestTheWalletsPartIsReleasedAndAnOldCodeGoesBack(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 1000)
	w.Place("ORDER1", "alipay")
	st.Equal(t, "the part", prepay(w, "ORDER1", 600), "")
	st.Must(w.Sandbox.Pay("alipay", "ORDER1"))(t)
	w.DeliverNotices()
	order := w.Order("ORDER1")
	st.Equal(t, "after the whole was paid by the old code", fmt.Sprint(order.Status, order.Payments[0].Status), "INITRETURNING")
	w.Pass(16 * time.Minute)
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Cancelled)
	walletHolds(w, "buyer", 1000)

	w.Place("ORDER2", "wechat")
	st.Must(w.Sandbox.Pay("wechat", "ORDER2"))(t)
	st.Equal(t, "a buyer who has just paid", prepay(w, "ORDER2", 600), "not_payable")
	walletHolds(w, "buyer", 1000)
	promisesHold(w)
}

func TestPartsThatRaceNeverOverdrawAWalletOrOutliveTheirOrder(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 1000)
	const orders = 24
	for n := range orders {
		w.Place(fmt.Sprint("ORDER", n))
	}
	var all sync.WaitGroup
	for n := range orders {
		id := fmt.Sprint("ORDER", n)
		all.Go(func() { prepay(w, id, 300) })
		all.Go(func() { prepay(w, id, 200) })
		all.Go(func() { st.Equal(t, "cancelling", w.Cancel(id), nil) })
	}
	all.Wait()
	walletHolds(w, "buyer", 1000)
	promisesHold(w)
}

func TestATopUpIsCreditedOnceAndTakenBackByItsRefund(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 1)
	place := func(order api.NewOrder) string {
		order.TopUp = true
		_, err := api.Post[api.OrderSummary](t.Context(), w.Shop, "/v1/orders", order)
		return st.Code(err)
	}
	st.Equal(t, "with goods", place(st.NewOrder("TOPUP0")), "invalid_field")
	st.Equal(t, "placing", place(api.NewOrder{OrderID: "TOPUP1", UserID: "buyer", Amount: 5000, Currency: "CNY"}), "")
	st.Equal(t, "from the wallet", prepay(w, "TOPUP1", 1), "not_payable")
	payRest(w, "TOPUP1")
	st.Must(w.Sandbox.Force(sandbox.Capture{Account: "alipay", OrderID: "TOPUP1", Amount: 5000}))(t)
	w.DeliverNotices()
	finishRefunds(w)
	walletHolds(w, "buyer", 5001)

	st.Equal(t, "spending", walletPost(w, "buyer/deductions", api.NewMovement{ID: "D1", Amount: 2001, Currency: "CNY"}), "")
	st.Equal(t, "a refund of what was spent", st.Code(w.Refund("TOPUP1", "REFUND1", 3001)), "insufficient_balance")
	w.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultRefundFails })
	st.Equal(t, "a refund that will fail", st.Code(w.Refund("TOPUP1", "REFUND1", 3000)), "")
	walletHolds(w, "buyer", 0)
	finishRefunds(w)
	walletHolds(w, "buyer", 3000)
	w.Sandbox.SetFaults(nil)
	st.Equal(t, "another", st.Code(w.Refund("TOPUP1", "REFUND2", 2500)), "")
	finishRefunds(w)
	walletHolds(w, "buyer", 500)
	st.Equal(t, "refunded", w.Order("TOPUP1").Refunded, 2500)
	promisesHold(w)
}

func TestATransferPaysOneOrderAndIsRepaidByAnother(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 1000)
	w.Place("ORDER1", "wechat")
	w.Place("ORDER2")
	transfer := func(orderID string, payment api.NewOfflinePayment) string {
		_, err := api.Post[api.Payment](t.Context(), w.Shop, "/v1/orders/"+orderID+"/offline-payments", payment)
		return st.Code(err)
	}
	paid := api.NewOfflinePayment{Reference: "B100", Amount: st.Price, Author: "li"}
	st.Equal(t, "with no author", transfer("ORDER1", api.NewOfflinePayment{Reference: "B100", Amount: st.Price}), "invalid_field")
	st.Equal(t, "too little", transfer("ORDER1", api.NewOfflinePayment{Reference: "B100", Amount: 1, Author: "li"}), "amount_not_due")
	st.Equal(t, "twice", transfer("ORDER1", paid)+transfer("ORDER1", paid), "")
	st.Equal(t, "for another order", transfer("ORDER2", paid), "id_reused")
	w.Work()
	order := w.Order("ORDER1")
	st.Equal(t, "the order", fmt.Sprintln(order.Status, order.History[1].Author, order.Attempts[0].Status), "PAID li CLOSED\n")

	st.Equal(t, "a refund that nobody has paid", st.Code(w.Refund("ORDER1", "REFUND1", st.Price)), "refund_needs_reference")
	refund := st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/ORDER1/refunds", api.NewRefund{RefundID: "REFUND1", Amount: st.Price, Reference: "B101"}))(t)
	st.Equal(t, "the refund", fmt.Sprintln(refund.Status, refund.Cause), "SUCCEEDED repaid by transfer B101\n")
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)
	promisesHold(w)
}
