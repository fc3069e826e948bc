package channels_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

const (
	orderID = "ORDER_0001"
	price   = 10_00
)

var (
	noon      = time.Date(2026, 3, 14, 12, 0, 0, 0, beijing.Zone)
	smallKeys = sync.OnceValues(func() (*sandbox.Keys, error) { return sandbox.NewKeys(1024) })
)

// shop is one account's real client, talking to a sandbox on a fake clock.
type shop struct {
	*testing.T
	channels.Gateway
	account string
	box     *sandbox.Sandbox
	keys    *sandbox.Keys
	elapsed atomic.Int64
}

func newShop(t *testing.T, account string) *shop {
	t.Helper()
	s := &shop{T: t, account: account, keys: must(smallKeys())}
	s.box = must(sandbox.New(sandbox.Config{Keys: s.keys, Now: s.now}))
	s.Gateway = must(s.box.Gateways())[account]
	return s
}

// onBoth runs one test over each channel.
func onBoth(t *testing.T, test func(*shop)) {
	t.Helper()
	for _, account := range []string{"wechat", "alipay"} {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			test(newShop(t, account))
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *shop) now() time.Time          { return noon.Add(time.Duration(s.elapsed.Load())) }
func (s *shop) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

// pick gives the value for this shop's channel.
func pick[T any](s *shop, wechat, alipay T) T {
	if s.account == "wechat" {
		return wechat
	}
	return alipay
}

func equal[T comparable](s testing.TB, got, want T) {
	s.Helper()
	if got != want {
		s.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func failsWith(s testing.TB, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got error %v, want %v", err, want)
	}
}

func paymentRequest() channels.PaymentRequest {
	return channels.PaymentRequest{
		OrderID: orderID, Amount: price, Currency: "CNY", Description: "绿茶 🍵 1/2 & \"more\"", ExpiresAt: noon.Add(15 * time.Minute),
	}
}

func (s *shop) start() channels.Checkout { return must(s.StartPayment(s.Context(), paymentRequest())) }
func (s *shop) state() channels.TradeState {
	return must(s.QueryTrade(s.Context(), orderID)).State
}

// sell starts and pays the order, and throws its notice away.
func (s *shop) sell() sandbox.Capture {
	s.start()
	capture := must(s.box.Pay(s.account, orderID))
	s.box.TakeNotices()
	return capture
}

func refundOf(capture sandbox.Capture, refundID string, amount int64) channels.RefundRequest {
	return channels.RefundRequest{
		RefundID: refundID, OrderID: capture.OrderID, TransactionID: capture.TransactionID,
		Amount: amount, PaymentAmount: capture.Amount, Currency: "CNY", Reason: "不想要了",
	}
}

// refund sends a refund and, if it is only accepted, asks once how it ended.
func (s *shop) refund(request channels.RefundRequest) channels.RefundResult {
	result := must(s.Refund(s.Context(), request))
	if result.State == channels.RefundProcessing {
		return must(s.QueryRefund(s.Context(), request))
	}
	return result
}

func (s *shop) refunded() (sum int64) {
	for _, refund := range s.box.Books().Refunds {
		if refund.State == channels.RefundSucceeded {
			sum += refund.Amount
		}
	}
	return sum
}

// fail gives the next calls of one operation a fault.
func (s *shop) fail(operation sandbox.Operation, fault sandbox.Fault, times int) {
	s.box.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation != operation || times == 0 {
			return sandbox.FaultNone
		}
		times--
		return fault
	})
}

func (s *shop) read(notice sandbox.Notice) (channels.Notice, error) {
	header, body, err := s.box.Sign(notice)
	failsWith(s, err, nil)
	return s.ReadNotice(header, body)
}

func samePayment(s testing.TB, got channels.Payment, want sandbox.Capture) {
	s.Helper()
	got.PaidAt = got.PaidAt.UTC()
	equal(s, got, channels.Payment{
		OrderID: want.OrderID, TransactionID: want.TransactionID, Amount: want.Amount, Currency: want.Currency, PaidAt: want.PaidAt.UTC(),
	})
}
