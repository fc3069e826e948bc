package fsm

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// firstRefundQuery is the least that Alipay asks one to wait.
	firstRefundQuery = 10 * time.Second
	// busyWait is what WeChat Pay asks for after a rate limit.
	busyWait = time.Minute
	// maxTroubles is how many bad answers a refund gets before a person is told as well.
	maxTroubles = 3
)

// RefundAnswer is what a channel said of a refund.
type RefundAnswer int

// The answers. Only AnswerSucceeded and AnswerRefused end a refund.
const (
	AnswerTrouble    RefundAnswer = iota // a timeout, a low balance or an abnormal refund
	AnswerProcessing                     // accepted, and not finished
	AnswerSucceeded
	AnswerRefused
	AnswerBusy     // a rate limit, which says nothing of the refund
	AnswerDiverted // the channel paid it to the merchant, who still owes the buyer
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

	EndsCall      bool // it is the channel's own answer to a sending, which is therefore no longer in flight
	Accepted      bool // the channel took the refund, whatever has become of it since
	TradeRefunded bool // with AnswerRefused: the channel shows some refund of the payment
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
		c.raiseRefund(refund, kinds.RefundUnknown, "The channel says that it paid this refund, which had failed in the books.")
		return Ticketed, nil
	case refund.Ending == RefundRepaid && e.Answer == AnswerSucceeded:
		c.raiseRefund(refund, kinds.RefundUnknown, "The channel says that it paid this refund, and the buyer was repaid another way as well.")
		return Ticketed, nil
	case refund.Status != RefundPending:
		return Repeated, nil
	}
	defer c.saveRefund(refund)
	refund.Detail = e.Detail
	if e.EndsCall {
		// The next refund's gap counts from here, since the request may have reached the channel only just now.
		refund.openCalls, refund.sentAt = max(0, refund.openCalls-1), c.now
	}
	refund.Accepted = e.Accepted || refund.Accepted && !e.EndsCall
	switch {
	case e.Answer == AnswerSucceeded && e.Amount != 0 && e.Amount != refund.Amount:
		c.queryRefundLater(refund)
		c.raiseRefund(refund, kinds.RefundAmountMismatch, "The channel says that it refunded "+inWords(e.Amount, refund.Currency)+".")
		return Ticketed, nil
	case e.Answer == AnswerDiverted:
		c.queryRefundLater(refund)
		c.raiseRefund(refund, kinds.RefundDiverted, fmt.Sprintf("The channel paid the refund into the merchant's own account (%s), so the buyer is still owed %s.",
			e.Detail, inWords(refund.Amount, refund.Currency)))
		return Ticketed, nil
	case e.Answer == AnswerSucceeded:
		c.refundSucceeded(o, refund)
	case e.Answer == AnswerRefused:
		c.refundRefused(o, refund, e.TradeRefunded)
	case e.Answer == AnswerProcessing:
		c.queryRefundLater(refund)
	case e.Answer == AnswerBusy:
		refund.dueAt = c.now.Add(busyWait)
	default:
		c.queryRefundLater(refund)
		if refund.troubles++; refund.troubles >= maxTroubles {
			c.raiseRefund(refund, kinds.RefundStuck,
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
	c.announceReturn(o, refund)
	payment := c.finishRefund(o, refund, RefundSucceeded, "refund.succeeded")
	if payment.Status != PaymentKept {
		if o.refundedOf(payment) == payment.Amount {
			payment.Status = PaymentReturned
			c.savePayment(o, payment)
		}
		return
	}
	c.creditRefund(o, refund)
	c.moveStock(o, Return, refund.Items, refund.ID)
	if o.Refunded() == o.paid() {
		c.fire(o, refundInFull, Origin{"refund " + refund.ID, refund.Origin.Author})
	}
}

// refundRefused does not say that the buyer is owed money which the channel may have returned already. A refund that the
// channel shows can be one of ours, so it proves something only if there is none.
func (c *changes) refundRefused(o *Order, refund *Refund, tradeRefunded bool) {
	ours := find(o.Refunds, func(r *Refund) bool {
		return r.ID != refund.ID && r.TransactionID == refund.TransactionID && (r.Accepted || r.Status != RefundFailed)
	})
	refused := fmt.Sprintf("it refused refund %s (%s)", refund.ID, refund.Detail)
	if tradeRefunded && ours == nil {
		refund.Detail += "; the payment has been refunded at the channel already"
		c.refundFailed(o, refund, kinds.PaymentRefunded, refused+", and shows that some or all of the money has gone back already")
		return
	}
	c.refundFailed(o, refund, kinds.RefundFailed, refused+", so the buyer is still owed whatever was not refunded in the channel's portal")
}

// refundFailed holds the payment again if no order kept it.
func (c *changes) refundFailed(o *Order, refund *Refund, kind kinds.Kind, why string) {
	payment := c.finishRefund(o, refund, RefundFailed, "refund.failed")
	c.restoreTopUp(o, refund)
	if refund.Automatic {
		c.hold(o, payment, kind, refund.ID, why)
		c.savePayment(o, payment)
	}
}

// finishRefund gives the payment that the refund is of. If a person ended it, the ticket is the caller's to close.
func (c *changes) finishRefund(o *Order, refund *Refund, status RefundStatus, announce string) *Payment {
	refund.Status, refund.FinishedAt, refund.dueAt = status, c.now, time.Time{}
	c.announcements = append(c.announcements, announcement{
		kind: announce, order: o, amount: refund.Total(), currency: refund.Currency, account: refund.Account,
		transactionID: refund.TransactionID, refundID: refund.ID, reason: cmp.Or(string(refund.Ending), refund.Detail, refund.Origin.Cause),
	})
	if refund.Ending == "" {
		c.settle(tickets.RefundCause(refund.ID), "The refund is "+string(status)+".")
	}
	return find(o.Payments, refund.of)
}

// announceReturn tells the shop, once, that a payment which no order kept is on its way back.
func (c *changes) announceReturn(o *Order, refund *Refund) {
	if refund.unannounced {
		refund.unannounced = false
		c.announcements = append(c.announcements, announcement{
			kind: "payment.returned", order: o, amount: refund.Amount, currency: refund.Currency,
			account: refund.Account, transactionID: refund.TransactionID, refundID: refund.ID, reason: refund.Origin.Cause,
		})
	}
}

func (c *changes) saveRefund(refund *Refund) {
	c.refunds = append(c.refunds, refundRef{Refund: *refund})
}

func (c *changes) raiseRefund(refund *Refund, kind kinds.Kind, evidence string) {
	c.raise(tickets.Ticket{
		Cause: tickets.RefundCause(refund.ID), Kind: kind, Account: refund.Account, OrderID: refund.OrderID,
		TransactionID: refund.TransactionID, RefundID: refund.ID, Amount: refund.Amount, Currency: refund.Currency, Evidence: evidence,
	})
}
