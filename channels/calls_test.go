package channels_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/wechat"
)

// reconnect gives the shop a client with a breaker, on another transport.
func (s *shop) reconnect(transport http.RoundTripper) {
	if s.account == "wechat" {
		config := s.box.WeChatConfig(s.account)
		config.Transport, config.NoBreaker = transport, false
		s.Gateway = must(wechat.New(config))
		return
	}
	config := s.box.AlipayConfig(s.account)
	config.Transport, config.NoBreaker = transport, false
	s.Gateway = must(alipay.New(config))
}

// inVirtualTime lets timeouts and the breaker's pause pass at once.
func inVirtualTime(t *testing.T, test func(*shop)) {
	onBoth(t, func(outer *shop) {
		synctest.Test(outer.T, func(t *testing.T) {
			s := newShop(t, outer.account)
			s.reconnect(sandbox.Transport(s.box))
			test(s)
		})
	})
}

func TestASlowCallTimesOutThoughTheChannelActs(t *testing.T) {
	inVirtualTime(t, func(s *shop) {
		request := refundOf(s.sell(), "REFUND_1", price)
		s.box.SetFaults(func(ctx context.Context, _ sandbox.Call) sandbox.Fault {
			<-ctx.Done()
			return sandbox.FaultNone
		})
		began := time.Now()
		_, err := s.Refund(s.Context(), request)
		failsWith(s, err, context.DeadlineExceeded)
		equal(s, time.Since(began), 5*time.Second)
		equal(s, s.refunded(), price)
	})
}

func TestTheBreakerOpensOnOutagesAloneAndRecovers(t *testing.T) {
	inVirtualTime(t, func(s *shop) {
		for range 20 {
			equal(s, s.state(), channels.TradeUnknown) // each is a business refusal
		}
		s.fail(sandbox.OpQuery, sandbox.FaultError, 5)
		for i := range 7 {
			_, err := s.QueryTrade(s.Context(), orderID)
			equal(s, err != nil, true)
			equal(s, errors.Is(err, channels.ErrUnavailable), i >= 5)
		}
		time.Sleep(3 * time.Second)
		equal(s, s.state(), channels.TradeUnknown)
	})
}

func TestFailingQueriesRefuseNoBuyer(t *testing.T) {
	inVirtualTime(t, func(s *shop) {
		s.fail(sandbox.OpQuery, sandbox.FaultError, 5)
		var err error
		for range 6 {
			_, err = s.QueryTrade(s.Context(), orderID)
		}
		failsWith(s, err, channels.ErrUnavailable)
		s.sell()
	})
}

func TestASimulationHasNoBreaker(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.fail(sandbox.OpQuery, sandbox.FaultError, 20)
		for range 20 {
			_, err := s.QueryTrade(s.Context(), orderID)
			equal(s, err != nil, true)
		}
		equal(s, s.state(), channels.TradeUnknown)
	})
}

func TestAWeChatPayProbeIsRetriedAtOnce(t *testing.T) {
	s := newShop(t, "wechat")
	s.fail(sandbox.OpQuery, sandbox.FaultProbe, 1)
	equal(t, s.state(), channels.TradeUnknown)
}

func TestAnAnswerFromSomeoneElseIsNotBelieved(t *testing.T) {
	for _, body := range []string{
		"", "<html>Bad gateway</html>", `{"code":"ORDER_NOT_EXIST"}`, string(make([]byte, 2<<20)),
		`{"alipay_trade_query_response":{"code":"40004","sub_code":"ACQ.TRADE_NOT_EXIST"}}`,
	} {
		onBoth(t, func(s *shop) {
			s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(pick(s, http.StatusNotFound, http.StatusOK))
				_, _ = w.Write([]byte(body))
			})))
			trade, err := s.QueryTrade(s.Context(), orderID)
			equal(s, err != nil, true)
			equal(s, trade, channels.Trade{})
		})
	}
}

func TestAnAnswerAboutAnotherOrderIsNotBelieved(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.sell()
		var first *http.Request
		s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if first == nil {
				failsWith(s, r.ParseForm(), nil)
				first = r
			}
			s.box.ServeHTTP(w, first) // a cache that ignores what was asked
		})))
		equal(s, s.state(), channels.TradePaid)
		_, err := s.QueryTrade(s.Context(), "ORDER_0002")
		equal(s, err != nil, true)
	})
}

func TestOverLoopback(t *testing.T) {
	onBoth(t, func(s *shop) {
		server := httptest.NewUnstartedServer(nil)
		s.box = must(sandbox.New(sandbox.Config{Keys: s.keys, Now: s.now, URL: "http://" + server.Listener.Addr().String()}))
		server.Config.Handler = s.box
		server.Start()
		defer server.Close()
		s.Gateway = must(s.box.Gateways())[s.account]

		request := refundOf(s.sell(), "REFUND_1", price)
		s.fail(sandbox.OpRefund, sandbox.FaultAnswerLost, 1)
		_, err := s.Refund(s.Context(), request)
		equal(s, err != nil, true)
		equal(s, must(s.QueryRefund(s.Context(), request)).State, channels.RefundSucceeded)
		s.advance(24 * time.Hour)
		equal(s, len(must(s.fetch(channels.BillTrade, noon))) > 0, true)
	})
}
