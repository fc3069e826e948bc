package fsm

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
)

// maxReason is in characters. A channel shows the buyer as much of a reason as it has room for.
const maxReason = 200

// RequestRefund starts a refund of part or all of what an order was paid. It goes to the channel first, and what that
// payment cannot cover goes to the wallet's part. One that needs no channel succeeds in the same commit, unless it must
// wait for an approver.
type RequestRefund struct {
	OrderID   string
	RefundID  string
	Amount    int64
	Items     []Item // to put back in stock when it succeeds
	Reason    string // the channel shows it to the buyer
	Reference string // of the transfer by which the shop has repaid a [PayOffline]
	Origin    Origin
}

func (e RequestRefund) subject() subject { return subject{orderID: e.OrderID, refundID: e.RefundID} }

func (e RequestRefund) validate() error {
	return cmp.Or(refusal.CheckChannelID("refund_id", e.RefundID), refusal.CheckAmount("amount", e.Amount), checkReturned(e.Items),
		refusal.CheckText("reason", e.Reason, maxReason), refusal.CheckText("reference", e.Reference, 64),
		refusal.CheckText("author", e.Origin.Author, 64), checkOrderID(e.OrderID))
}

func (e RequestRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := Refund{ID: e.RefundID, Items: mergeItems(e.Items), Reason: e.Reason, Origin: e.Origin.orSystem("requested")}
	if e.Reference != "" {
		refund.Origin.Cause = repaidBy(e.Reference)
	}
	if same := o.Refund(e.RefundID); same != nil && !same.Automatic && same.Amount+same.toWallet == e.Amount && slices.Equal(same.Items, refund.Items) &&
		same.Reason == e.Reason && (e.Reference == "" && same.Channel != Offline || same.Origin.Cause == refund.Origin.Cause) {
		return Repeated, nil
	}
	switch {
	case !o.exists():
		return "", ErrOrderNotFound
	case c.refundIDs[e.RefundID]:
		return "", ErrIDReused.At("refund_id")
	}
	payment, err := o.shareOut(&refund, e.Amount)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(checkReference(payment, e.Reference), o.checkReturnable(refund.Items)); err != nil {
		return "", err
	}
	if err := c.takeBackTopUp(o, refund.ID, refund.Amount, refund.Origin.Author); err != nil {
		return "", err
	}
	if c.needsApprover(o, e.Amount) {
		refund.Approval = ApprovalWaiting
		c.addRefund(o, payment, refund)
	} else {
		c.startRefund(o, payment, refund)
	}
	return Applied, nil
}

// shareOut sets what a refund of some amount takes from each of the order's tenders, and gives the payment that it is of.
func (o *Order) shareOut(refund *Refund, amount int64) (*Payment, error) {
	payment := o.keptPayment()
	if payment == nil {
		return nil, ErrNotPaid.With("the order is %s, and has no payment to refund", o.Status)
	}
	if left := o.leftToRefund(); amount > left {
		return nil, ErrRefundTooLarge.With("only %d of the payment's %d is left to refund", left, o.paid()).At("amount")
	}
	if o.refundable(payment) == 0 {
		payment = o.prepaidPayment()
	}
	refund.Amount = min(amount, o.refundable(payment))
	refund.toWallet = amount - refund.Amount
	return payment, nil
}

// leftToRefund gives what the refunds of a paid order leave of all its tenders.
func (o *Order) leftToRefund() int64 {
	left := o.refundable(o.keptPayment())
	if o.Prepaid > 0 {
		left += o.refundable(o.prepaidPayment())
	}
	return left
}

// refundable gives what a payment's refunds leave of its amount.
func (o *Order) refundable(payment *Payment) int64 {
	left := payment.Amount
	for _, refund := range o.Refunds {
		if refund.Status != RefundFailed {
			left -= refund.takesFrom(payment)
		}
	}
	return left
}

func (r *Refund) of(payment *Payment) bool {
	return r.TransactionID == payment.TransactionID && r.Channel == payment.Channel
}

func (r *Refund) takesFrom(payment *Payment) int64 {
	switch {
	case r.of(payment):
		return r.Amount
	case payment.Channel == wallet.Channel:
		return r.WalletShare()
	}
	return 0
}

// WalletShare is what goes back to the wallet's part of the order, beside Amount. A refund that had failed, and was then
// found paid, has none: that part has been free to refund again meanwhile.
func (r *Refund) WalletShare() int64 {
	if r.Ending == RefundRecorded {
		return 0
	}
	return r.toWallet
}

// Total is all that the buyer gets back.
func (r *Refund) Total() int64 { return r.Amount + r.WalletShare() }

// NeedsChannel reports whether the refund must be sent, and so cannot succeed at once.
func (r *Refund) NeedsChannel() bool { return r.Channel != wallet.Channel && r.Channel != Offline }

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
	if !refund.NeedsChannel() && o.exists() {
		c.completeRefund(o, refund)
		return
	}
	c.tasks = append(c.tasks, Task{Kind: TaskSendRefund, OrderID: refund.OrderID, Account: refund.Account, RefundID: refund.ID})
}

// completeRefund finishes a refund that has no channel to wait for.
func (c *changes) completeRefund(o *Order, refund *Refund) {
	if refund.Channel == Offline {
		refund.Ending = RefundRepaid
	}
	c.refundSucceeded(o, refund)
	c.saveRefund(refund)
}
