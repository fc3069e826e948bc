package api

import (
	"cmp"
	"math"
	"time"

	"github.com/reconctl/reconctl/fsm"
)

// Request gives the order as the state machine takes it.
func (n NewOrder) Request() fsm.NewOrder {
	order := fsm.NewOrder{ID: n.OrderID, UserID: n.UserID, Amount: n.Amount, Currency: n.Currency, Items: n.Items, Metadata: n.Metadata, Free: n.Amount == 0, TopUp: n.TopUp}
	if n.ExpiresIn != nil {
		// Zero would mean the default, and a huge number would wrap: both must stay out of range.
		order.ExpiresIn = max(time.Duration(min(max(*n.ExpiresIn, 0), math.MaxInt32))*time.Second, time.Nanosecond)
	}
	return order
}

// SummaryOf gives an order's own fields. Times are in UTC, so that every server gives the same answer.
func SummaryOf(o fsm.Order) OrderSummary {
	items := o.PricedItems
	if items == nil {
		items = append([]fsm.Item{}, o.Items...) // [] in JSON, even if there are none
	}
	return OrderSummary{
		OrderID: o.ID, UserID: o.UserID, Status: o.Status, Amount: o.Amount, Currency: o.Currency, Refunded: o.Refunded(), Prepaid: o.Prepaid, TopUp: o.TopUp,
		Items: items, Metadata: o.Metadata, CreatedAt: o.CreatedAt.UTC(), ExpiresAt: o.ExpiresAt.UTC(), PaidAt: o.PaidAt.UTC(),
	}
}

// OrderOf gives an order with its records.
func OrderOf(order fsm.OrderDetail) Order {
	return Order{
		OrderSummary: SummaryOf(order.Order),
		History: each(order.History, func(s fsm.Step) Step {
			return Step{At: s.At.UTC(), From: s.From, Status: s.To, Cause: s.Origin.Cause, Author: s.Origin.Author}
		}),
		Attempts: each(order.Attempts, func(a fsm.Attempt) Attempt {
			return Attempt{Account: a.Account, Number: cmp.Or(a.Number, order.ID), Status: a.Status, Replaced: a.Replaced, StartedAt: a.StartedAt.UTC()}
		}),
		Payments: each(order.Payments, PaymentOf),
		Refunds:  each(order.Refunds, RefundOf), Repricings: order.Repricings, Returns: order.Returns,
		StockFlow: each(order.Flow, func(f fsm.Flow) Flow {
			return Flow{At: f.At.UTC(), SKU: f.SKU, Kind: f.Kind, Quantity: f.Quantity, Cause: f.Origin.Cause, Author: f.Origin.Author}
		}),
	}
}

// PaymentOf gives a payment as it stands.
func PaymentOf(p fsm.Payment) Payment {
	return Payment{
		Account: p.Account, TransactionID: p.TransactionID, Amount: p.Amount, Currency: p.Currency, Status: p.Status,
		Number: cmp.Or(p.Number, p.OrderID), PaidAt: p.PaidAt.UTC(), RecordedAt: p.RecordedAt.UTC(),
	}
}

// RefundOf gives a refund as it stands.
func RefundOf(r fsm.Refund) Refund {
	return Refund{
		RefundID: r.ID, OrderID: r.OrderID, Account: r.Account, TransactionID: r.TransactionID, Amount: r.Total(), ToWallet: r.WalletShare(), Currency: r.Currency,
		Status: r.Status, Automatic: r.Automatic, Items: r.Items, Cause: r.Origin.Cause, Author: r.Origin.Author, Detail: r.Detail,
		Reason: r.Reason, Approval: r.Approval, Approver: r.Approver, CreatedAt: r.CreatedAt.UTC(), FinishedAt: r.FinishedAt.UTC(),
	}
}

// each never gives nil, so that an empty list is [] in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
