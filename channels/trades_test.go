package channels_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func (s *shop) browse(method, link string) int {
	request := must(http.NewRequestWithContext(s.Context(), method, link, nil))
	response, err := (&http.Client{Transport: sandbox.Transport(s.box)}).Do(request)
	failsWith(s, err, nil)
	failsWith(s, response.Body.Close(), nil)
	return response.StatusCode
}

func TestATradeGoesFromUnknownToPaid(t *testing.T) {
	onBoth(t, func(s *shop) {
		equal(s, s.state(), channels.TradeUnknown)
		link := s.start().QRCode
		equal(s, s.state(), pick(s, channels.TradeUnpaid, channels.TradeUnknown))
		equal(s, s.browse(http.MethodGet, link), http.StatusOK)
		equal(s, s.state(), channels.TradeUnpaid)
		s.advance(time.Minute)
		equal(s, s.browse(http.MethodPost, link), http.StatusOK)
		equal(s, s.browse(http.MethodPost, link), http.StatusConflict)

		s.advance(time.Minute)
		trade, capture := must(s.QueryTrade(s.Context(), orderID)), s.box.Books().Captures[0]
		equal(s, trade.State, channels.TradePaid)
		samePayment(s, trade.Payment, capture)
		equal(s, capture.Amount, price)
		equal(s, capture.PaidAt, noon.Add(time.Minute))
	})
}

func TestEveryMethodLeadsToAPayment(t *testing.T) {
	for _, method := range []channels.Method{channels.MethodH5, channels.MethodJSAPI, channels.MethodApp} {
		onBoth(t, func(s *shop) {
			request := paymentRequest()
			request.Method, request.PayerID, request.PayerIP, request.ReturnURL = method, "buyer", "192.0.2.1", "https://shop.example/done?a=1"
			checkout := must(s.StartPayment(s.Context(), request))
			equal(s, checkout.QRCode, "")
			equal(s, checkout.Launch == "", method == channels.MethodH5)
			switch {
			case method == channels.MethodH5:
				equal(s, strings.Contains(checkout.URL, "_url=https%3A%2F%2Fshop.example%2Fdone%3Fa%3D1"), true)
				equal(s, s.browse(http.MethodGet, checkout.URL), http.StatusOK)
			case method == channels.MethodApp && s.account == "alipay":
				equal(s, s.browse(http.MethodGet, s.box.AlipayConfig("alipay").GatewayURL+"?"+checkout.Launch), http.StatusOK)
			}
			equal(s, s.state(), channels.TradeUnpaid)
			equal(s, must(s.box.Pay(s.account, orderID)).Amount, price)
		})
	}
}

func TestARequestThatCannotSucceedIsNotSent(t *testing.T) {
	onBoth(t, func(s *shop) {
		equal(s, s.Accepts("CNY"), true)
		equal(s, s.Accepts("USD"), false)
		s.fail(sandbox.OpStart, sandbox.FaultError, -1)
		for _, spoil := range []func(*channels.PaymentRequest){
			func(r *channels.PaymentRequest) { r.Currency = "USD" },
			func(r *channels.PaymentRequest) { r.Amount = 0 },
			func(r *channels.PaymentRequest) { r.Amount = 1 << 62 },
			func(r *channels.PaymentRequest) { r.OrderID = "" },
			func(r *channels.PaymentRequest) { r.Method = "cash" },
			func(r *channels.PaymentRequest) { r.Method = channels.MethodJSAPI },
		} {
			request := paymentRequest()
			spoil(&request)
			_, err := s.StartPayment(s.Context(), request)
			failsWith(s, err, channels.ErrInvalidRequest)
		}
		_, err := s.Refund(s.Context(), refundOf(sandbox.Capture{OrderID: orderID, Amount: price}, "REFUND_1", -1))
		failsWith(s, err, channels.ErrInvalidRequest)
	})
}

func TestStartingAgain(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.start()
		s.advance(time.Minute)
		s.start()
		dearer := paymentRequest()
		dearer.Amount++
		_, err := s.StartPayment(s.Context(), dearer)
		failsWith(s, err, channels.ErrRefused)
		must(s.box.Pay(s.account, orderID))
		_, err = s.StartPayment(s.Context(), paymentRequest())
		failsWith(s, err, channels.ErrAlreadyPaid)
	})
}

func TestAClosedTradeCannotBePaid(t *testing.T) {
	onBoth(t, func(s *shop) {
		equal(s, must(s.CloseTrade(s.Context(), orderID)).State, channels.TradeUnknown)
		s.start()
		failsWith(s, s.box.Scan(s.account, orderID), nil)
		for range 2 {
			equal(s, must(s.CloseTrade(s.Context(), orderID)).State, channels.TradeClosed)
		}
		equal(s, s.state(), channels.TradeClosed)
		_, err := s.box.Pay(s.account, orderID)
		failsWith(s, err, channels.ErrTradeClosed)
		_, err = s.StartPayment(s.Context(), paymentRequest())
		failsWith(s, err, channels.ErrTradeClosed)
	})
}

func TestAnUnscannedAlipayCodeOutlivesClosing(t *testing.T) {
	s := newShop(t, "alipay")
	s.start()
	equal(t, must(s.CloseTrade(t.Context(), orderID)).State, channels.TradeUnknown)
	must(s.box.Pay("alipay", orderID))
	equal(t, s.state(), channels.TradePaid)
}

func TestClosingReportsAPaymentThatWonTheRace(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.start()
		s.box.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
			if call.Operation == sandbox.OpClose {
				must(s.box.Pay(call.Account, call.OrderID))
			}
			return sandbox.FaultNone
		})
		trade := must(s.CloseTrade(s.Context(), orderID))
		equal(s, trade.State, channels.TradePaid)
		samePayment(s, trade.Payment, s.box.Books().Captures[0])
	})
}

func TestExpiryStopsPayment(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.start()
		s.advance(15 * time.Minute)
		failsWith(s, s.box.Scan(s.account, orderID), nil)
		s.advance(time.Second)
		_, err := s.box.Pay(s.account, orderID)
		failsWith(s, err, sandbox.ErrExpired)
		equal(s, s.state(), pick(s, channels.TradeUnpaid, channels.TradeClosed))
	})
}

func TestATradeRefundedInFullIsStillPaid(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		equal(s, s.refund(refundOf(capture, "REFUND_1", price)).State, channels.RefundSucceeded)
		samePayment(s, must(s.QueryTrade(s.Context(), orderID)).Payment, capture)
		samePayment(s, must(s.CloseTrade(s.Context(), orderID)).Payment, capture)
	})
}
