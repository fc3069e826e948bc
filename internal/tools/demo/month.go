package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
)

// tradeForAMonth sells through the order service, with a fault on about one day in four, and on each of the last.
func (s *stage) tradeForAMonth(ctx context.Context) error {
	if _, err := api.Post[api.Adjustment](ctx, s.shop, "/v1/stock/"+sku+"/adjustments", api.Adjustment{ID: "delivery", Quantity: 10_000, Reason: "opening stock"}); err != nil {
		return err
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for left := s.Days - 1; left >= 0; left-- {
		sold, err := s.tradeForADay(ctx, dice)
		if err == nil && (left < undecidedDays || left%4 == 0) {
			err = s.spoilADay(left, sold)
		}
		if err != nil {
			return err
		}
		s.day = s.day.AddDate(0, 0, 1)
		s.skipTo(10, 5)
		if err := s.endMorning(ctx, left); err != nil {
			return err
		}
	}
	return nil
}

// tradeForADay gives the orders that were paid by WeChat Pay.
func (s *stage) tradeForADay(ctx context.Context, dice *rand.Rand) (sold []api.NewOrder, _ error) {
	sales := 12 + dice.IntN(6)
	if weekday := s.day.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
		sales += 8
	}
	for i := range sales {
		s.skipTo(11, 25*i)
		order := newOrder(fmt.Sprintf("SO%s%03d", s.day.Format("060102"), i+1))
		order.UserID, order.Items[0].Quantity = fmt.Sprint("u", 1000+dice.IntN(500)), 1+dice.Int64N(16)
		order.Amount = price * order.Items[0].Quantity
		account := "alipay"
		if i%3 != 0 {
			account, sold = "wechat", append(sold, order)
		}
		if err := s.sell(ctx, account, order); err != nil {
			return nil, err
		}
	}
	refunded := sold[len(sold)-1].OrderID
	if _, err := api.Post[api.Refund](ctx, s.shop, "/v1/orders/"+refunded+"/refunds", api.NewRefund{RefundID: "R" + refunded, Amount: price}); err != nil {
		return nil, err
	}
	if err := s.work(ctx); err != nil {
		return nil, err
	}
	return sold, s.deliver(ctx, s.box.TakeNotices())
}

// spoilADay plants one of a few faults in WeChat Pay's bill.
func (s *stage) spoilADay(turn int, sold []api.NewOrder) error {
	victim := sold[0]
	stray := sandbox.Capture{Account: "wechat", OrderID: "WX" + victim.OrderID[len("SO"):], Amount: 388_00}
	var edit func(lines []sandbox.BillLine, at int) []sandbox.BillLine
	switch turn % 5 {
	case 0:
		edit = func(lines []sandbox.BillLine, at int) []sandbox.BillLine { lines[at].Amount -= 100; return lines }
	case 1: // the payment went under another number, and can be paired
		stray.Amount = victim.Amount
		edit = func(lines []sandbox.BillLine, at int) []sandbox.BillLine { return slices.Delete(lines, at, at+1) }
	case 2:
		edit = func(lines []sandbox.BillLine, at int) []sandbox.BillLine { lines[at].Fee += 50; return lines }
	default:
		edit = func(lines []sandbox.BillLine, at int) []sandbox.BillLine { return append(lines, lines[at]) }
	}
	if turn%5 == 1 || turn%5 == 3 {
		if _, err := s.box.Force(stray); err != nil {
			return err
		}
		s.box.TakeNotices()
	}
	return s.box.SetBillFault("wechat", channels.BillRequest{Day: s.day}, sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
		return edit(lines, slices.IndexFunc(lines, func(line sandbox.BillLine) bool { return line.OrderID == victim.OrderID }))
	}})
}
