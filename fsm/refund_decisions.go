package fsm

import (
	"cmp"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// The refusals of a person's decision on a refund.
var (
	ErrRefundFinished  = refusal.New(refusal.Conflict, "refund_finished", "the refund is no longer pending")
	ErrRefundInFlight  = refusal.New(refusal.Conflict, "refund_in_flight", "a call to the channel may still pay the refund; try again in a minute")
	ErrRefundAtChannel = refusal.New(refusal.Conflict, "refund_at_channel", "the channel holds the refund, and may still pay it")
)

// RefundEnding says how a person ended a refund.
type RefundEnding string

// The endings. A refund that its channel ended has none.
const (
	RefundAbandoned RefundEnding = "abandoned" // it failed, and its amount can be refunded again
	RefundRepaid    RefundEnding = "repaid"    // it succeeded, because the buyer was paid outside the channel
	RefundRecorded  RefundEnding = "recorded"  // it succeeded at the channel, and the books learnt of it afterwards
)

// Unpayable is a channel's word that it will not pay a refund to the buyer unless it is sent again.
type Unpayable struct {
	Refund   Refund    // as it was read before the channel was asked
	AskedAt  time.Time // by [Machine.Now], before the channel was asked
	Diverted bool      // the channel paid it to the merchant; otherwise it shows no such refund
}

// StopRefund ends a pending refund on a person's decision, and leaves the refund's ticket to the caller.
type StopRefund struct {
	Unpayable
	As     RefundEnding // RefundAbandoned or RefundRepaid
	Origin Origin
}

func (e StopRefund) subject() subject { return subject{orderID: e.Refund.OrderID} }

func (e StopRefund) validate() error {
	if e.As != RefundAbandoned && e.As != RefundRepaid {
		return refusal.ErrInvalidField.With("a pending refund cannot become %q", e.As).At("as")
	}
	return cmp.Or(refusal.CheckText("order_id", e.Refund.OrderID, 64), refusal.CheckName("author", e.Origin.Author), refusal.CheckName("cause", e.Origin.Cause))
}

func (e StopRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := o.Refund(e.Refund.ID)
	switch {
	case refund == nil || refund.Status != RefundPending:
		return "", ErrRefundFinished
	case e.Diverted: // the channel has used up the refund's number
	case refund.Accepted: // Alipay shows nothing of a refund that it is still working on
		return "", ErrRefundAtChannel
	case e.Refund.isInFlight(e.AskedAt) || !refund.sentAt.Equal(e.Refund.sentAt) || refund.isInFlight(c.now):
		return "", ErrRefundInFlight
	}
	defer c.saveRefund(refund)
	refund.Ending, refund.Accepted = e.As, e.Diverted
	refund.Detail = string(e.As) + " by " + e.Origin.Author + " on " + e.Origin.Cause
	if e.As == RefundRepaid {
		c.refundSucceeded(o, refund)
	} else {
		c.refundFailed(o, refund, kinds.RefundFailed, "refund "+refund.ID+" was abandoned, so the buyer is still owed the money")
	}
	return Applied, nil
}

// RecordRefund books a refund that a channel has paid: one that was made in its portal, or one that had failed in the books.
// It leaves the refund's ticket to the caller.
type RecordRefund struct {
	OrderID       string
	Account       string
	TransactionID string
	RefundID      string
	Amount        int64
	Origin        Origin
}

func (e RecordRefund) subject() subject { return subject{orderID: e.OrderID, refundID: e.RefundID} }

func (e RecordRefund) validate() error {
	return cmp.Or(refusal.CheckText("order_id", e.OrderID, 64), refusal.CheckName("refund_id", e.RefundID), refusal.CheckAmount("amount", e.Amount),
		refusal.CheckName("author", e.Origin.Author), refusal.CheckName("cause", e.Origin.Cause))
}

func (e RecordRefund) decide(o *Order, c *changes) (Outcome, error) {
	payment, refund := o.Payment(e.Account, e.TransactionID), o.Refund(e.RefundID)
	if payment == nil {
		return "", ErrPaymentNotFound
	}
	left := o.refundable(payment)
	switch same := refund != nil && refund.of(payment) && refund.Amount == e.Amount; {
	case same && refund.Ending == RefundRecorded:
		return Repeated, nil
	case refund == nil && c.refundIDs[e.RefundID], refund != nil && (!same || refund.Status != RefundFailed):
		return "", ErrIDReused.With("the books already have another outcome or amount under the number %s", e.RefundID)
	case e.Amount > left:
		return "", ErrRefundTooLarge.With("the books leave only %s of the payment to refund", inWords(left, payment.Currency))
	case refund != nil && o.checkReturnable(refund.Items) != nil:
		return "", ErrTooManyItems.With("a later refund or return has put back the goods of refund %s", refund.ID)
	case payment.Status == PaymentKept:
		if err := c.takeBackTopUp(o, e.RefundID+" recorded", e.Amount, e.Origin.Author); err != nil {
			return "", err
		}
	}
	if refund == nil {
		refund = c.addRefund(o, payment, Refund{ID: e.RefundID, Amount: e.Amount, Automatic: payment.Status != PaymentKept, Origin: e.Origin})
	}
	defer c.saveRefund(refund)
	refund.Ending, refund.Accepted, refund.unannounced = RefundRecorded, true, false
	refund.Detail = "recorded by " + e.Origin.Author + " on " + e.Origin.Cause
	if c.refundSucceeded(o, refund); payment.Status == PaymentReturned {
		c.settle(tickets.PaymentCause(payment.Account, payment.TransactionID), "The payment has gone back in full, by refund "+refund.ID+".")
	}
	return Applied, nil
}
