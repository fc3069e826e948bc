package scenarios_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func insideTheApp(account string) api.NewPayment {
	return api.NewPayment{Account: account, Method: channels.MethodJSAPI, PayerID: "2088102146225135"}
}

func mustVerify(w *st.World) {
	w.T.Helper()
	if report := st.Must(verify.Run(w.T.Context(), w.Pool, w.Now()))(w.T); !report.OK {
		w.T.Fatal(report.Summary())
	}
}

func TestABuyerChangesMethodAndTheNewNumberLeadsToTheOrder(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		second := st.Must(w.StartPayment(order, insideTheApp(account)))(t)
		st.Equal(t, "a number of its own", second.Number != order, true)
		st.Equal(t, "the repeat's number", st.Must(w.StartPayment(order, insideTheApp(account)))(t).Number, second.Number)
		_, err := w.Sandbox.Pay(account, order)
		st.Equal(t, "paying the first code", err, channels.ErrTradeClosed)

		st.Must(w.Sandbox.Pay(account, second.Number))(t)
		w.DeliverNotices()
		st.Equal(t, "by its number", w.Order(second.Number).Status, fsm.Paid)
		st.Equal(t, "refund", w.Refund(order, "REFUND1", st.Price), nil)
		finish(w)
		st.Equal(t, "status", w.Order(order).Status, fsm.Refunded)
		st.Equal(t, "paid back", paidBack(w), st.Price)
		st.Equal(t, "tickets", openTickets(w), nil)
		mustVerify(w)
	})
}

func TestALaterAttemptWhoseNoticeIsLostIsFoundByAQuery(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Must(w.StartPayment(order, insideTheApp(account)))(t)
		third := st.Must(w.StartPayment(order, api.NewPayment{Account: account}))(t)
		st.Must(w.Sandbox.Pay(account, third.Number))(t)
		w.Pass(15 * time.Second)
		st.Equal(t, "the payment's number", w.Order(order).Payments[0].Number, third.Number)
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}

func TestABuyerWhoHasJustPaidIsNotGivenAnotherWay(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Must(w.Sandbox.Pay(account, order))(t)
		_, err := w.StartPayment(order, insideTheApp(account))
		st.Equal(t, "another way", st.Code(err), "not_payable")
		w.Work()
		_, err = w.Sandbox.Pay(account, w.Order(order).Attempts[1].Number)
		st.Equal(t, "paying the new attempt", err, channels.ErrTradeClosed)
	})
}

func TestWhenTheEarlierAttemptCannotBeClosedTheSecondPaymentGoesBack(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		w.Sandbox.SetFaults(failing(sandbox.FaultRequestLost, sandbox.OpClose))
		second := st.Must(w.StartPayment(order, insideTheApp(account)))(t)
		st.Must(w.Sandbox.Pay(account, order))(t)
		st.Must(w.Sandbox.Pay(account, second.Number))(t)
		w.DeliverNotices()
		finish(w)
		for _, payment := range w.Order(order).Payments {
			st.Equal(t, payment.Number+" is returned", payment.Status == fsm.PaymentReturned, payment.Number == second.Number)
		}
		st.Equal(t, "paid back", paidBack(w), st.Price)
		mustVerify(w)
	})
}

func TestAReplacedAttemptIsClosedOnceItsChannelAnswers(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		w.Sandbox.SetFaults(failing(sandbox.FaultRequestLost, sandbox.OpClose))
		st.Must(w.StartPayment(order, insideTheApp(account)))(t)
		w.Sandbox.SetFaults(nil)
		w.Pass(time.Minute)
		attempts := w.Order(order).Attempts
		st.Equal(t, "attempts", []fsm.AttemptStatus{attempts[0].Status, attempts[1].Status}, []fsm.AttemptStatus{fsm.AttemptClosed, fsm.AttemptOpen})
	})
}

func TestABadRequestCostsNeitherTheOrdersIDNorTheBuyersCode(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	w.Place(order)
	for range 2 {
		_, err := w.StartPayment(order, api.NewPayment{Account: "wechat", Method: channels.MethodPage})
		st.Equal(t, "a method that it lacks", st.Code(err), "invalid_field")
		st.Equal(t, "number", st.Must(w.StartPayment(order, api.NewPayment{Account: "wechat"}))(t).Number, order)
	}
	st.Must(w.Sandbox.Pay("wechat", order))(t)
}

func TestChangesOfMethodAtTwoServersAtOnceLeaveOneAttemptPayable(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	w.Place(order)
	servers := []*st.Server{w.Server, w.AddServer()}
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			_, err := api.Post[api.Checkout](t.Context(), servers[i%2].Shop, "/v1/orders/"+order+"/payments", api.NewPayment{Account: "wechat", Description: fmt.Sprint("way ", i)})
			if code := st.Code(err); code != "" && code != "attempt_replaced" {
				t.Error(err)
			}
		})
	}
	all.Wait()
	w.Pass(time.Minute)
	payable := 0
	for _, attempt := range w.Order(order).Attempts {
		if _, err := w.Sandbox.Pay("wechat", attempt.Number); err == nil {
			payable++
		}
	}
	st.Equal(t, "payable", payable, 1)
}

func TestAnOrderTakesOnlySoManyAttempts(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	w.Place(order)
	for i := range 20 {
		st.Must(w.StartPayment(order, api.NewPayment{Account: "wechat", Description: fmt.Sprint("way ", i)}))(t)
	}
	_, err := w.StartPayment(order, api.NewPayment{Account: "wechat"})
	st.Equal(t, "one more", st.Code(err), "too_many_attempts")
}
