package fsm

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
)

// maxReason is in characters. A channel shows the buyer as much of a reason as it has room for.
const maxReason = 200

// RequestRefund starts a refund of part or all of an order's payment. One to a wallet succeeds in the same commit, unless
// it must wait for an approver.
type RequestRefund struct {
	OrderID  string
	RefundID string
	Amount   int64
	Items    []Item // to put back in stock when it succeeds
	Reason   string // the channel shows it to the buyer
	Origin   Origin
}

func (e RequestRefund) subject() subject { return subject{orderID: e.OrderID, refundID: e.RefundID} }

func (e RequestRefund) validate() error {
	return cmp.Or(refusal.CheckChannelID("refund_id", e.RefundID), refusal.CheckAmount("amount", e.Amount),
		checkReturned(e.Items), refusal.CheckText("reason", e.Reason, maxReason), refusal.CheckText("author", e.Origin.Author, 64), checkOrderID(e.OrderID))
}

func (e RequestRefund) decide(o *Order, c *changes) (Outcome, error) {
	items := mergeItems(e.Items)
	if same := o.Refund(e.RefundID); same != nil && !same.Automatic && same.Amount == e.Amount && slices.Equal(same.Items, items) && same.Reason == e.Reason {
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
	left := o.refundable(payment)
	if e.Amount > left {
		return "", ErrRefundTooLarge.With("only %d of the payment's %d is left to refund", left, payment.Amount).At("amount")
	}
	if err := o.checkReturnable(items); err != nil {
		return "", err
	}
	refund := Refund{ID: e.RefundID, Amount: e.Amount, Items: items, Reason: e.Reason, Origin: e.Origin.orSystem("requested")}
	if c.needsApprover(payment, left, e.Amount) {
		refund.Approval = ApprovalWaiting
		c.addRefund(o, payment, refund)
	} else {
		c.startRefund(o, payment, refund)
	}
	return Applied, nil
}

// refundable gives what a payment's refunds leave of its amount.
func (o *Order) refundable(payment *Payment) int64 {
	left := payment.Amount
	for _, refund := range o.Refunds {
		if refund.of(payment) && refund.Status != RefundFailed {
			left -= refund.Amount
		}
	}
	return left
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
	c.dispatchRefund(o, c.addRefund(o, payment, wanted))
}

func (c *changes) dispatchRefund(o *Order, refund *Refund) {
	if refund.Channel == wallet.Channel && o.exists() {
		c.refundToWallet(o, refund)
		return
	}
	c.tasks = append(c.tasks, Task{Kind: TaskSendRefund, OrderID: refund.OrderID, Account: refund.Account, RefundID: refund.ID})
}
