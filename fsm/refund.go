package fsm

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
)

// RequestRefund starts a refund of part or all of an order's payment. One to a wallet succeeds in the same commit.
type RequestRefund struct {
	OrderID  string
	RefundID string
	Amount   int64
	Items    []Item // to put back in stock when it succeeds
	Origin   Origin
}

func (e RequestRefund) subject() subject { return subject{orderID: e.OrderID, refundID: e.RefundID} }

func (e RequestRefund) validate() error {
	return cmp.Or(refusal.CheckChannelID("refund_id", e.RefundID), refusal.CheckAmount("amount", e.Amount),
		checkReturned(e.Items), checkOrderID(e.OrderID))
}

func (e RequestRefund) decide(o *Order, c *changes) (Outcome, error) {
	items := mergeItems(e.Items)
	if same := o.Refund(e.RefundID); same != nil && !same.Automatic && same.Amount == e.Amount && slices.Equal(same.Items, items) {
		return Repeated, nil
	}
	payment := o.keptPayment()
	switch {
	case !o.exists():
		return "", ErrOrderNotFound
	case c.refundIDs[e.RefundID]:
		return "", ErrIDReused.At("refund_id")
	case payment == nil:
		return "", ErrNotPaid.With("the order is %s, and has no payment to refund", o.Status)
	}
	left, returnable := o.refundable(payment)
	if e.Amount > left {
		return "", ErrRefundTooLarge.With("only %d of the payment's %d is left to refund", left, payment.Amount).At("amount")
	}
	if short := overdrawn(returnable, items); short != nil {
		return "", ErrTooManyItems.With("names %d more of %s than the order has left to put back", -short.Quantity, short.SKU).At("items")
	}
	c.startRefund(o, payment, Refund{ID: e.RefundID, Amount: e.Amount, Items: items, Origin: e.Origin.orSystem("requested")})
	return Applied, nil
}

// refundable gives what a payment's refunds leave of its amount, and of the order's goods.
func (o *Order) refundable(payment *Payment) (left int64, returnable []Item) {
	left, returnable = payment.Amount, o.Items
	for _, refund := range o.Refunds {
		if refund.of(payment) && refund.Status != RefundFailed {
			left, returnable = left-refund.Amount, withoutItems(returnable, refund.Items)
		}
	}
	return left, returnable
}

// overdrawn finds an item of which more is wanted than is returnable. Its quantity is what would be left, below zero.
func overdrawn(returnable, wanted []Item) *Item {
	return find(withoutItems(returnable, wanted), func(i *Item) bool { return i.Quantity < 0 })
}

func (r *Refund) of(payment *Payment) bool {
	return r.TransactionID == payment.TransactionID && r.Channel == payment.Channel
}

// addRefund adds a pending refund of a payment.
func (c *changes) addRefund(o *Order, payment *Payment, refund Refund) *Refund {
	refund.OrderID, refund.Channel, refund.Account = payment.OrderID, payment.Channel, payment.Account
	refund.TransactionID, refund.Currency = payment.TransactionID, payment.Currency
	refund.Status, refund.CreatedAt, refund.dueAt = RefundPending, c.now, c.now.Add(lease)
	o.Refunds = append(o.Refunds, refund)
	c.refundIDs[refund.ID] = true
	c.refunds = append(c.refunds, refundRef{refund, true})
	return &o.Refunds[len(o.Refunds)-1]
}

func (c *changes) startRefund(o *Order, payment *Payment, wanted Refund) {
	refund := c.addRefund(o, payment, wanted)
	if refund.Channel == wallet.Channel && o.exists() {
		c.refundToWallet(o, refund)
		return
	}
	c.tasks = append(c.tasks, Task{Kind: TaskSendRefund, OrderID: refund.OrderID, Account: refund.Account, RefundID: refund.ID})
}
