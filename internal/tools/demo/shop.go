package demo

import (
	"context"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/service/api"
)

// Every order is for one cup.
const (
	sku   = "CUP"
	price = 1990
	buyer = "u1001"
)

func yuan(fen int64) string { return "¥" + money.Format(fen, "CNY") }

func newOrder(id string) api.NewOrder {
	return api.NewOrder{OrderID: id, UserID: buyer, Amount: price, Currency: "CNY", Items: []fsm.Item{{SKU: sku, Quantity: 1}}}
}

// order places an order and starts a payment on each account.
func (s *stage) order(ctx context.Context, order api.NewOrder, accounts ...string) error {
	_, err := api.Post[api.OrderSummary](ctx, s.shop, "/v1/orders", order)
	for i := 0; err == nil && i < len(accounts); i++ {
		_, err = api.Post[api.Checkout](ctx, s.shop, "/v1/orders/"+order.OrderID+"/payments", api.NewPayment{Account: accounts[i]})
	}
	return err
}

// pay has a buyer pay. The channel's notice waits until it is delivered, or is lost.
func (s *stage) pay(account, id string) error {
	_, err := s.box.Pay(account, id)
	return err
}

func (s *stage) deliver(ctx context.Context, notices []sandbox.Notice) error {
	for _, notice := range notices {
		if err := s.box.Deliver(ctx, sandbox.Transport(s.server.Handler), notice); err != nil {
			return err
		}
	}
	return nil
}

// sell is a sale in which nothing goes wrong.
func (s *stage) sell(ctx context.Context, account string, order api.NewOrder) error {
	if err := s.order(ctx, order, account); err != nil {
		return err
	}
	if err := s.pay(account, order.OrderID); err != nil {
		return err
	}
	return s.deliver(ctx, s.box.TakeNotices())
}

// awaitOrder delivers the channels' notices until an order is as wanted.
func (s *stage) awaitOrder(ctx context.Context, id string, wanted func(api.Order) bool) (order api.Order, err error) {
	err = await(ctx, "order "+id, func() (bool, error) {
		s.ahead.Add(int64(time.Second / 2)) // hurries the service's waits between tries
		if err := s.deliver(ctx, s.box.TakeNotices()); err != nil {
			return false, err
		}
		order, err = api.Get[api.Order](ctx, s.shop, "/v1/orders/"+id)
		return err == nil && wanted(order), err
	})
	return order, err
}

func is(status fsm.Status) func(api.Order) bool {
	return func(order api.Order) bool { return order.Status == status }
}

func hasReturnedAPayment(order api.Order) bool {
	return slices.ContainsFunc(order.Payments, func(p api.Payment) bool { return p.Status == fsm.PaymentReturned })
}
