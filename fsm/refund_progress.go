package fsm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// firstRefundQuery is the least that Alipay asks one to wait.
	firstRefundQuery = 10 * time.Second
	// maxTroubles is how many bad answers a refund gets before a person is told as well.
	maxTroubles = 3
	// brakedRecheck is a net under the release of a brake, which makes its refunds due at once.
	brakedRecheck = 10 * time.Minute
)

// SendRefund asks leave to send a refund to its channel. Call the channel only if the outcome is Applied.
type SendRefund struct {
	OrderID  string
	RefundID string
}

func (e SendRefund) subject() subject { return subject{orderID: e.OrderID, brakes: true} }
func (e SendRefund) validate() error  { return refusal.CheckText("order_id", e.OrderID, 64) }

func (e SendRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := o.Refund(e.RefundID)
	if refund == nil || refund.Status != RefundPending {
		return Ignored, nil
	}
	defer c.saveRefund(refund)
	if refund.Automatic && refund.Origin.Author == System && slices.Contains(c.braked, refund.Account) {
		refund.Detail, refund.dueAt = "held by the brake", c.now.Add(brakedRecheck)
		return Braked, nil
	}
	refund.Detail, refund.sentAt, refund.dueAt = "", c.now, c.now.Add(lease)
	return Applied, nil
}

// RefundAnswer is what a channel said of a refund.
type RefundAnswer int

// The answers. Only AnswerSucceeded and AnswerRefused end a refund.
const (
	AnswerTrouble    RefundAnswer = iota // a timeout, a rate limit, a low balance or an abnormal refund
	AnswerProcessing                     // accepted, and not finished
	AnswerSucceeded
	AnswerRefused
)

// ReportRefund records a channel's answer or notice about a refund. One that is not in the books is Ignored,
// and left for the day's reconciliation.
type ReportRefund struct {
	OrderID  string
	RefundID string
	Channel  string
	Answer   RefundAnswer
	Amount   int64 // zero if the channel did not say
	Detail   string
}

func (e ReportRefund) subject() subject { return subject{orderID: e.OrderID} }

func (e ReportRefund) validate() error {
	return cmp.Or(refusal.CheckText("order_id", e.OrderID, 64), refusal.CheckText("detail", e.Detail, 500))
}

func (e ReportRefund) decide(o *Order, c *changes) (Outcome, error) {
	refund := o.Refund(e.RefundID)
	switch {
	case refund == nil || refund.Channel != e.Channel:
		return Ignored, nil
	case refund.Status == RefundFailed && e.Answer == AnswerSucceeded:
		c.raiseRefund(refund, "REFUND_UNKNOWN", tickets.High, "The channel says that it paid this refund, which it had refused before.")
		return Ticketed, nil
	case refund.Status != RefundPending:
		return Repeated, nil
	}
	defer c.saveRefund(refund)
	refund.Detail = e.Detail
	switch {
	case e.Answer == AnswerSucceeded && e.Amount != 0 && e.Amount != refund.Amount:
		c.queryRefundLater(refund)
		c.raiseRefund(refund, "REFUND_AMOUNT_MISMATCH", tickets.High, "The channel says that it refunded "+inWords(e.Amount, refund.Currency)+".")
		return Ticketed, nil
	case e.Answer == AnswerSucceeded:
		c.refundSucceeded(o, refund)
	case e.Answer == AnswerRefused:
		c.refundFailed(o, refund)
	case e.Answer == AnswerProcessing:
		c.queryRefundLater(refund)
	default:
		c.queryRefundLater(refund)
		if refund.troubles++; refund.troubles >= maxTroubles {
			c.raiseRefund(refund, "REFUND_STUCK", tickets.Medium,
				fmt.Sprintf("%d attempts did not finish the refund, and it is still being tried. The last answer: %s.", refund.troubles, e.Detail))
			return Ticketed, nil
		}
	}
	return Applied, nil
}

func (c *changes) queryRefundLater(refund *Refund) {
	refund.dueAt = c.now.Add(backoff.Doubled(firstRefundQuery, refund.checks, 30*time.Minute))
	refund.checks++
}

func (c *changes) refundSucceeded(o *Order, refund *Refund) {
	payment := c.finishRefund(o, refund, RefundSucceeded, "refund.succeeded")
	if refund.Automatic {
		payment.Status = PaymentReturned
		c.savePayment(o, payment)
		return
	}
	c.moveStock(o, Return, refund.Items, refund.ID)
	if o.Refunded() == payment.Amount {
		c.fire(o, refundInFull, Origin{"refund " + refund.ID, refund.Origin.Author})
	}
}

func (c *changes) refundFailed(o *Order, refund *Refund) {
	payment := c.finishRefund(o, refund, RefundFailed, "refund.failed")
	if refund.Automatic {
		c.hold(payment, "REFUND_FAILED", fmt.Sprintf("it refused refund %s (%s), so the buyer is still owed the money", refund.ID, refund.Detail))
		c.savePayment(o, payment)
	}
}

// finishRefund gives the payment that the refund is of.
func (c *changes) finishRefund(o *Order, refund *Refund, status RefundStatus, announce string) *Payment {
	refund.Status, refund.FinishedAt, refund.dueAt = status, c.now, time.Time{}
	c.announcements = append(c.announcements, announcement{
		kind: announce, order: o, amount: refund.Amount, currency: refund.Currency, account: refund.Account,
		transactionID: refund.TransactionID, refundID: refund.ID, reason: cmp.Or(refund.Detail, refund.Origin.Cause),
	})
	c.settle(tickets.RefundCause(refund.ID), "The refund is "+string(status)+".")
	return find(o.Payments, refund.of)
}

func (c *changes) saveRefund(refund *Refund) {
	c.refunds = append(c.refunds, refundRef{Refund: *refund})
}

func (c *changes) raiseRefund(refund *Refund, kind string, severity tickets.Severity, evidence string) {
	c.raise(tickets.Ticket{
		Cause: tickets.RefundCause(refund.ID), Kind: kind, Severity: severity, Account: refund.Account, OrderID: refund.OrderID,
		TransactionID: refund.TransactionID, RefundID: refund.ID, Amount: refund.Amount, Currency: refund.Currency, Evidence: evidence,
	})
}
