package fsm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// Pay records money that a channel says it captured. The outcome is Applied if the order keeps it, Returning
// if the order was cancelled, paid already or repriced, Ticketed if it fits no order, or Repeated.
type Pay struct {
	Capture
	Origin   Origin
	Hold     bool // record it as held whatever its order's state, for a [Decide] in the same transaction, whose caller has its ticket
	Refunded bool // the channel shows a refund of it, so it pays no order without a person
}

func (e Pay) subject() subject { return subject{orderID: e.OrderID, transactionID: e.TransactionID} }

// Another system's order may share the account, so its id need not be of our form.
func (e Pay) validate() error {
	switch e.Channel {
	case wallet.Channel: // its refund would credit money that was never taken
		return ErrInvalidField.With("a wallet pays by PayFromWallet").At("channel")
	case Offline: // no refund could be sent for it
		return ErrInvalidField.With("a transfer pays by PayOffline").At("channel")
	}
	return cmp.Or(
		refusal.CheckText("order_id", e.OrderID, 64), refusal.CheckName("transaction_id", e.TransactionID),
		refusal.CheckName("channel", e.Channel), refusal.CheckName("account", e.Account),
		refusal.CheckAmount("amount", e.Amount), refusal.CheckName("currency", e.Currency))
}

func (e Pay) decide(o *Order, c *changes) (Outcome, error) {
	if c.transactions[transactionKey{e.TransactionID, e.Channel}] {
		return Repeated, nil
	}
	if e.PaidAt.IsZero() {
		e.PaidAt = c.now
	}
	payment := c.record(o, e.Capture)
	attempt := o.attempt(e.Account, e.Number)
	c.finishAttempt(o, attempt, AttemptPaid)

	switch {
	case e.Hold:
		payment.Status = PaymentHeld
		return Ticketed, nil
	case e.Refunded:
		c.hold(o, payment, kinds.PaymentRefunded, "", "it shows that some or all of the money has gone back already")
		return Ticketed, nil
	case !o.exists():
		c.hold(o, payment, kinds.OrderMissing, "", "there is no such order")
		return Ticketed, nil
	case e.Currency != o.Currency:
		c.hold(o, payment, kinds.CurrencyMismatch, "", "the order is for "+inWords(o.Amount, o.Currency))
		return Ticketed, nil
	case e.Amount != o.Due() && attempt != nil && e.Amount == attempt.oldPrice:
		c.giveBack(o, payment, Origin{"paid_old_price", System})
		return Returning, nil
	case e.Amount != o.Due():
		c.hold(o, payment, kinds.AmountMismatch, "", "the order is for "+inWords(o.Due(), o.Currency))
		return Ticketed, nil
	case o.Status == Init:
		c.keep(o, payment, e.Origin.orSystem("payment"))
		return Applied, nil
	case o.Status == Cancelled:
		c.giveBack(o, payment, Origin{"paid_after_cancel", System})
		return Returning, nil
	default:
		c.giveBack(o, payment, Origin{"duplicate_payment", System})
		return Returning, nil
	}
}

// record adds a payment, whose status the caller sets.
func (c *changes) record(o *Order, capture Capture) *Payment {
	c.transactions[transactionKey{capture.TransactionID, capture.Channel}] = true
	o.Payments = append(o.Payments, Payment{Capture: capture, RecordedAt: c.now})
	c.newPayments.add(capture.TransactionID+"/"+capture.Channel, paymentRef{o, len(o.Payments) - 1})
	return &o.Payments[len(o.Payments)-1]
}

func (c *changes) keep(o *Order, payment *Payment, origin Origin) {
	payment.Status, o.PaidAt = PaymentKept, c.now
	if o.TopUp {
		c.creditTopUp(o, payment, origin.Author)
	} else if o.Prepaid > 0 {
		c.spend(o, wallet.Held, o.PrepaidAccount, o.Prepaid, c.now, origin.Author)
	}
	c.fire(o, pay, origin)
}

// hold leaves a payment to a person, and tells the shop. failedRefundID is empty unless a refund of it has just failed.
func (c *changes) hold(o *Order, payment *Payment, kind kinds.Kind, failedRefundID, why string) {
	payment.Status = PaymentHeld
	c.announcements = append(c.announcements, announcement{
		kind: "payment.held", order: o, amount: payment.Amount, currency: payment.Currency,
		account: payment.Account, transactionID: payment.TransactionID, refundID: failedRefundID, reason: strings.ToLower(string(kind)),
	})
	c.raise(tickets.Ticket{
		Cause: tickets.PaymentCause(payment.Account, payment.TransactionID), Kind: kind,
		Account: payment.Account, OrderID: payment.OrderID, TransactionID: payment.TransactionID,
		Amount: payment.Amount, Currency: payment.Currency,
		Evidence: fmt.Sprintf("The channel captured %s, but %s.", inWords(payment.Amount, payment.Currency), why),
	})
}

const automaticPrefix = "AR"

// giveBack refunds all that is left of a payment. The refund's number follows from the transaction, so that even a
// database restored from a backup asks the channel for the same refund again. The shop is told when the refund is
// first sent, since a brake may hold it until then.
func (c *changes) giveBack(o *Order, payment *Payment, origin Origin) {
	earlier := 0
	for _, refund := range o.Refunds {
		if refund.of(payment) && strings.HasPrefix(refund.ID, automaticPrefix) {
			earlier++
		}
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", payment.Channel, payment.TransactionID, earlier))
	id := fmt.Sprintf("%s%X", automaticPrefix, digest[:12])
	payment.Status = PaymentReturning
	left := o.refundable(payment)
	c.startRefund(o, payment, Refund{ID: id, Amount: left, Automatic: true, Origin: origin, unannounced: true})
}

func (c *changes) savePayment(o *Order, payment *Payment) {
	index := slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Capture == payment.Capture })
	c.oldPayments.add(payment.TransactionID+"/"+payment.Channel, paymentRef{o, index})
}

func inWords(amount int64, currency string) string {
	return money.Format(amount, currency) + " " + currency
}

// Decide carries out a person's decision on a held payment, and leaves its ticket to the caller. To is
// PaymentKept to pay the order with it whatever its amount, PaymentReturning or PaymentWrittenOff.
type Decide struct {
	OrderID       string
	Account       string
	TransactionID string
	To            PaymentStatus
	Origin        Origin
}

func (e Decide) subject() subject { return subject{orderID: e.OrderID} }

func (e Decide) validate() error {
	if e.To != PaymentKept && e.To != PaymentReturning && e.To != PaymentWrittenOff {
		return refusal.ErrInvalidField.With("a held payment cannot become %q", e.To).At("to")
	}
	return cmp.Or(refusal.CheckText("order_id", e.OrderID, 64),
		refusal.CheckName("author", e.Origin.Author), refusal.CheckName("cause", e.Origin.Cause))
}

func (e Decide) decide(o *Order, c *changes) (Outcome, error) {
	payment := o.Payment(e.Account, e.TransactionID)
	switch {
	case payment == nil:
		return "", ErrPaymentNotFound
	case payment.Status == e.To || payment.Status == PaymentReturned && e.To == PaymentReturning:
		return Repeated, nil
	case payment.Status != PaymentHeld && payment.Status != PaymentWrittenOff:
		return "", ErrPaymentDecided.With("the payment is already %s", payment.Status)
	case e.To == PaymentKept && !o.exists():
		return "", ErrOrderNotFound
	case e.To == PaymentKept && o.Status != Init:
		return "", ErrNotPayable.With("the order is %s; refund the payment instead", o.Status)
	case e.To == PaymentKept && payment.Currency != o.Currency:
		return "", ErrNotPayable.With("the order is in %s; refund the payment instead", o.Currency)
	}
	c.savePayment(o, payment)
	switch e.To {
	case PaymentKept:
		c.keep(o, payment, e.Origin)
	case PaymentReturning:
		c.giveBack(o, payment, e.Origin)
		return Returning, nil
	default:
		payment.Status = PaymentWrittenOff
	}
	return Applied, nil
}
