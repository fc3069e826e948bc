package scenarios_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const order = "ORDER1"

var (
	reserved  = fsm.Levels{Available: 9, Locked: 1}
	sold      = fsm.Levels{Available: 9, Sold: 1}
	untouched = fsm.Levels{Available: 10}
)

// onBothChannels runs a test in a world with ten units in stock.
func onBothChannels(t *testing.T, test func(t *testing.T, w *st.World, account string)) {
	t.Helper()
	t.Parallel()
	for _, account := range st.Channels {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			w := st.New(t)
			w.Restock(st.SKU, 10)
			test(t, w, account)
		})
	}
}

func otherThan(account string) string {
	if account == "wechat" {
		return "alipay"
	}
	return "wechat"
}

// openTickets gives each as its kind and severity.
func openTickets(w *st.World) (kinds []string) {
	for _, ticket := range st.Must(tickets.List(w.T.Context(), w.Pool, tickets.Filter{}))(w.T) {
		kinds = append(kinds, string(ticket.Kind)+" "+string(ticket.Severity))
	}
	return kinds
}

// paidBack is the sum that reached buyers, by the channels' own books.
func paidBack(w *st.World) (sum int64) {
	for _, refund := range w.Sandbox.Books().Refunds {
		if refund.State == channels.RefundSucceeded {
			sum += refund.Amount
		}
	}
	return sum
}

// finish runs the jobs and delivers the notices that they cause.
func finish(w *st.World) {
	w.Work()
	w.DeliverNotices()
}

func force(w *st.World, capture sandbox.Capture) {
	st.Must(w.Sandbox.Force(capture))(w.T)
	w.DeliverNotices()
}

func failing(fault sandbox.Fault, operation sandbox.Operation) sandbox.FaultFunc {
	return func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if operation == "" || call.Operation == operation {
			return fault
		}
		return sandbox.FaultNone
	}
}

func postNotice(w *st.World, account string, header http.Header, body []byte) int {
	request, answer := httptest.NewRequest(http.MethodPost, "/hooks/"+account, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	w.Handler.ServeHTTP(answer, request)
	return answer.Code
}

func TestANoticeThatIsNotGenuineChangesNothing(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		notice := sandbox.Notice{Capture: st.Must(w.Sandbox.Pay(account, order))(t)}
		refused := func(what string, from *sandbox.Sandbox, notice sandbox.Notice, age time.Duration) {
			header, body, err := from.Sign(notice)
			st.Equal(t, "signing", err, nil)
			w.Skip(age)
			st.Equal(t, what+" is refused", postNotice(w, account, header, body)/100, 4)
		}
		refused("a bad signature", st.Must(sandbox.New(sandbox.Config{Now: w.Now, Keys: st.Must(sandbox.NewKeys(1024))(t)}))(t), notice, 0)
		stranger := sandbox.Account{Name: account, Kind: sandbox.Kind(account), MerchantID: "2088999999999999"}
		refused("another merchant's id", st.Must(sandbox.New(sandbox.Config{Now: w.Now, Keys: st.Keys(t), Accounts: []sandbox.Account{stranger}}))(t), notice, 0)
		if account == "wechat" {
			refused("a stale timestamp", w.Sandbox, notice, 6*time.Minute)
		}
		st.Equal(t, "payments", len(w.Order(order).Payments), 0)
		st.Equal(t, "stock", w.Stock(st.SKU), reserved)
	})
}

func TestAPaymentIsKeptOnceHoweverOftenItIsAnnounced(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		capture := w.Sell(order, account)
		first := w.Order(order)
		st.Equal(t, "status", first.Status, fsm.Paid)
		st.Equal(t, "payment", first.Payments[0].Status, fsm.PaymentKept)
		st.Equal(t, "repeated notice", w.Notify(sandbox.Notice{Capture: capture}), nil)
		w.Pass(time.Hour)
		st.Equal(t, "order", w.Order(order), first)
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
		st.Equal(t, "events", w.EventTypes(), []string{"order.paid"})
		st.Equal(t, "refunds", len(w.Sandbox.Books().Refunds), 0)
	})
}

func TestAPaymentOfAnotherAmountIsHeldAndTheOrderStillExpires(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		force(w, sandbox.Capture{Account: account, OrderID: order, Amount: 1})
		st.Equal(t, "status", w.Order(order).Status, fsm.Init)
		w.Pass(15 * time.Minute)
		st.Equal(t, "status at expiry", w.Order(order).Status, fsm.Cancelled)
		st.Equal(t, "payment", w.Order(order).Payments[0].Status, fsm.PaymentHeld)
		st.Equal(t, "tickets", openTickets(w), []string{"AMOUNT_MISMATCH high"})
		st.Equal(t, "refunds", len(w.Sandbox.Books().Refunds), 0)
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)
	})
}

func TestAnOrderInAnotherCurrencyIsNeitherStartedNorPaid(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		foreign := st.NewOrder(order)
		foreign.Currency = "HKD"
		st.Must(api.Post[api.OrderSummary](t.Context(), w.Shop, "/v1/orders", foreign))(t)
		_, err := api.Post[api.Checkout](t.Context(), w.Shop, "/v1/orders/"+order+"/payments", api.NewPayment{Account: account})
		st.Equal(t, "start", st.Code(err), "unsupported_currency")
		force(w, sandbox.Capture{Account: account, OrderID: order, Amount: st.Price})
		w.Work()
		st.Equal(t, "status", w.Order(order).Status, fsm.Init)
		st.Equal(t, "tickets", openTickets(w), []string{"CURRENCY_MISMATCH high"})
	})
}

func TestMoneyWithNoOrderGetsOneTicket(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		capture := st.Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "POS_77_001", Amount: 500}))(t)
		for range 2 {
			st.Equal(t, "notice", w.Notify(sandbox.Notice{Capture: capture}), nil)
		}
		w.Work()
		st.Equal(t, "tickets", openTickets(w), []string{"ORDER_MISSING high"})
		st.Equal(t, "refunds", len(w.Sandbox.Books().Refunds), 0)
	})
}

func TestAnExpiredOrderThatIsNotYetClosedKeepsAPaymentFromAnyAccount(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order)
		w.Skip(16 * time.Minute)
		force(w, sandbox.Capture{Account: account, OrderID: order, Amount: st.Price})
		w.Work()
		st.Equal(t, "status", w.Order(order).Status, fsm.Paid)
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}

func TestAPaymentThatLostTheRaceIsRefundedOnce(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		w.Pass(15 * time.Minute)
		capture := st.Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: order}))(t)
		for range 3 {
			st.Equal(t, "notice", w.Notify(sandbox.Notice{Capture: capture}), nil)
			finish(w)
		}
		got := w.Order(order)
		st.Equal(t, "status", got.Status, fsm.Cancelled)
		st.Equal(t, "payment", got.Payments[0].Status, fsm.PaymentReturned)
		st.Equal(t, "refund", got.Refunds[0].Status, fsm.RefundSucceeded)
		st.Equal(t, "paid back", paidBack(w), st.Price)
		st.Equal(t, "refund's account", w.Sandbox.Books().Refunds[0].Account, account)
		st.Equal(t, "stock", w.Stock(st.SKU), untouched)
		st.Equal(t, "events", w.EventTypes(), []string{"order.cancelled", "payment.returned", "refund.succeeded"})
	})
}

func TestASecondPaymentIsRefundedWhetherTheOrderIsPaidOrRefunded(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Sell(order, otherThan(account))
		w.Sell("ORDER2", otherThan(account))
		st.Equal(t, "refund", w.Refund("ORDER2", "REFUND2", st.Price), nil)
		finish(w)
		for id, status := range map[string]fsm.Status{order: fsm.Paid, "ORDER2": fsm.Refunded} {
			force(w, sandbox.Capture{Account: account, OrderID: id, Amount: st.Price})
			finish(w)
			got := w.Order(id)
			st.Equal(t, "status", got.Status, status)
			st.Equal(t, "payments", len(got.Payments), 2)
			for _, payment := range got.Payments {
				st.Equal(t, payment.Account+" is returned", payment.Status == fsm.PaymentReturned, payment.Account == account)
			}
		}
		st.Equal(t, "paid back", paidBack(w), 3*st.Price)
		st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 8, Sold: 2})
	})
}

func TestANoticeThatCannotBeCommittedIsNotAcknowledged(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		notice := sandbox.Notice{Capture: st.Must(w.Sandbox.Pay(account, order))(t)}
		// A deferred trigger fails the commit itself, after every statement has succeeded.
		st.Must(w.Pool.Exec(t.Context(), `CREATE CONSTRAINT TRIGGER fails_at_commit AFTER INSERT ON payments INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`))(t)
		st.Equal(t, "acknowledged", w.Notify(notice) == nil, false)
		st.Equal(t, "stock", w.Stock(st.SKU), reserved)
		st.Must(w.Pool.Exec(t.Context(), `DROP TRIGGER fails_at_commit ON payments`))(t)
		st.Equal(t, "second sending", w.Notify(notice), nil)
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}

func TestAnAttemptIsCommittedBeforeTheChannelIsCalled(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order)
		attempts := 0
		w.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault {
			attempts = len(w.Order(order).Attempts)
			return sandbox.FaultAnswerLost
		})
		start := func() (api.Checkout, error) {
			return api.Post[api.Checkout](t.Context(), w.Shop, "/v1/orders/"+order+"/payments", api.NewPayment{Account: account})
		}
		_, err := start()
		st.Equal(t, "lost answer", st.Code(err), "channel_unavailable")
		st.Equal(t, "attempts during the call", attempts, 1)
		w.Sandbox.SetFaults(nil)
		st.Equal(t, "a code on the second try", st.Must(start())(t).QRCode != "", true)

		w.Skip(15*time.Minute + time.Second)
		_, err = w.Sandbox.Pay(account, order)
		st.Equal(t, "paying after the expiry that was sent", err, sandbox.ErrExpired)
		_, err = start()
		st.Equal(t, "starting after the expiry", st.Code(err), "not_payable")
	})
}

func TestALostNoticeIsMadeUpForByAQuery(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Must(w.Sandbox.Pay(account, order))(t)
		w.Pass(14 * time.Second)
		st.Equal(t, "status", w.Order(order).Status, fsm.Init)
		w.Pass(time.Second)
		st.Equal(t, "cause", w.Order(order).History[1].Cause, "query")
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}

func TestPayingClosesTheOtherAttempts(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, st.Channels...)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		st.Must(w.Sandbox.Pay(otherThan(account), order))(t)
		w.DeliverNotices()
		w.Work()
		_, err := w.Sandbox.Pay(account, order)
		st.Equal(t, "paying again", err, channels.ErrTradeClosed)
	})
}
