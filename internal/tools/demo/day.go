package demo

import (
	"context"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *stage) openShop(ctx context.Context) error {
	_, err := api.Post[api.Adjustment](ctx, s.shop, "/v1/stock/"+sku+"/adjustments", api.Adjustment{ID: "delivery", Quantity: 100, Reason: "opening stock"})
	return err
}

func (s *stage) normalSale(ctx context.Context) error {
	const id = "SO1001"
	s.heading("A normal sale")
	if err := s.sell(ctx, "wechat", newOrder(id)); err != nil {
		return err
	}
	order, err := s.awaitOrder(ctx, id, is(fsm.Paid))
	if err == nil {
		s.say("The buyer of %s pays %s by WeChat Pay, and the notice comes. The order is %s.", id, yuan(order.Amount), order.Status)
	}
	return err
}

func (s *stage) lostNotice(ctx context.Context) error {
	const id = "SO1002"
	s.heading("A lost notice")
	s.skipTo(11, 0)
	if err := s.order(ctx, newOrder(id), "alipay"); err != nil {
		return err
	}
	if err := s.pay("alipay", id); err != nil {
		return err
	}
	s.box.TakeNotices()
	s.say("The buyer of %s pays by Alipay, and the notice is lost.", id)
	s.skipTo(11, 1)
	order, err := s.awaitOrder(ctx, id, is(fsm.Paid))
	if err == nil {
		s.say("The service has asked Alipay. The order is %s.", order.Status)
	}
	return err
}

func (s *stage) lostRace(ctx context.Context) error {
	const id = "SO1003"
	s.heading("A payment that loses the race")
	s.skipTo(14, 45)
	if err := s.order(ctx, newOrder(id), "wechat"); err != nil {
		return err
	}
	s.box.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultError })
	s.skipTo(14, 58)
	if err := s.pay("wechat", id); err != nil {
		return err
	}
	late := s.box.TakeNotices()
	s.say("The buyer of %s pays two minutes before it expires. WeChat Pay falls silent.", id)
	s.skipTo(15, 0)
	if _, err := s.awaitOrder(ctx, id, is(fsm.Cancelled)); err != nil {
		return err
	}
	s.say("The service gets no answer, closes the order and puts its cup on sale again.")
	s.box.SetFaults(nil)
	s.skipTo(15, 1)
	if err := s.deliver(ctx, append(late, late...)); err != nil {
		return err
	}
	refunded, err := s.awaitOrder(ctx, id, hasReturnedAPayment)
	if err == nil {
		s.say("The notice comes, twice. The order stays %s, and %d refund returns the %s.", refunded.Status, len(refunded.Refunds), yuan(refunded.Refunds[0].Amount))
	}
	return err
}

func (s *stage) secondPayment(ctx context.Context) error {
	const id = "SO1004"
	s.heading("A second payment")
	s.skipTo(16, 0)
	if err := s.order(ctx, newOrder(id), "wechat", "alipay"); err != nil {
		return err
	}
	for _, account := range []string{"wechat", "alipay"} {
		if err := s.pay(account, id); err != nil {
			return err
		}
	}
	order, err := s.awaitOrder(ctx, id, hasReturnedAPayment)
	if err == nil {
		first, second := order.Payments[0], order.Payments[1]
		s.say("The buyer of %s pays on both channels. The %s payment is %s, and the %s one is %s.", id, first.Account, first.Status, second.Account, second.Status)
	}
	return err
}

func (s *stage) walletPayment(ctx context.Context) error {
	const id, deposit = "SO1005", 5000
	s.heading("A wallet")
	s.skipTo(17, 0)
	if _, err := api.Post[api.None](ctx, s.shop, "/v1/wallets/"+buyer+"/top-ups", api.NewMovement{ID: "T1001", Amount: deposit, Currency: "CNY"}); err != nil {
		return err
	}
	// The second payment is a retry, and takes nothing.
	if err := s.order(ctx, newOrder(id), "wallet", "wallet"); err != nil {
		return err
	}
	wallet, err := api.Get[api.Wallet](ctx, s.shop, "/v1/wallets/"+buyer)
	if err == nil {
		s.say("A buyer with %s pays %s from the wallet, and clicks twice. %s is left.", yuan(deposit), id, yuan(wallet.Balances[0].Amount))
	}
	return err
}
