package fsm

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)

func capture(transactionID string, amount int64) Capture {
	return Capture{OrderID: "ORDER1", Channel: "wechat", Account: "wx", TransactionID: transactionID, Amount: amount, Currency: "CNY", PaidAt: noon}
}

func report(refundID string, answer RefundAnswer) ReportRefund {
	return ReportRefund{OrderID: "ORDER1", RefundID: refundID, Channel: "wechat", Answer: answer}
}

// orderIn brings an order of 100 to a state. It has a held payment, HELD, and an attempt on the account ali.
// Once paid, by FIRST, it has a refund of 60, REFUND1, which is pending unless the order is REFUNDED.
func orderIn(t *testing.T, status Status) (*Order, *changes) {
	t.Helper()
	o, before := &Order{ID: "ORDER1"}, newChanges(noon)
	path := []Event{Pay{Capture: capture("HELD", 1)}}
	if status != "" {
		*o = Order{ID: "ORDER1", Status: Init, version: 1, Amount: 100, Currency: "CNY", Items: []Item{{SKU: "CUP", Quantity: 2}}, sales: []string{""}, ExpiresAt: noon.Add(time.Hour)}
		path = append(path, StartAttempt{Account: "ali"})
	}
	paid := []Event{Pay{Capture: capture("FIRST", 100)}, RequestRefund{RefundID: "REFUND1", Amount: 60}}
	path = append(path, map[Status][]Event{
		Cancelled: {Cancel{}},
		Paid:      paid,
		Refunded:  append(paid[:2:2], report("REFUND1", AnswerSucceeded), RequestRefund{RefundID: "REFUND2", Amount: 40}, report("REFUND2", AnswerSucceeded)),
	}[status]...)
	for _, event := range path {
		if _, err := event.decide(o, before); err != nil {
			t.Fatal(err)
		}
	}
	if o.Status != status {
		t.Fatalf("reached %q, not %q", o.Status, status)
	}
	c := newChanges(noon)
	c.transactions, c.refundIDs = before.transactions, before.refundIDs
	return o, c
}

// describe gives the outcome or refusal, the new state if there is one, and what else would be written.
func describe(outcome Outcome, err error, o *Order, c *changes) string {
	words := []string{string(outcome)}
	if refused, ok := errors.AsType[*RefusalError](err); ok {
		words[0] = refused.Code
	}
	if len(c.history) > 0 {
		words = append(words, string(o.Status))
	}
	for _, flow := range c.flow {
		words = append(words, string(flow.Kind))
	}
	for _, news := range c.announcements {
		words = append(words, news.kind)
	}
	for _, task := range c.tasks {
		words = append(words, string(task.Kind))
	}
	for _, ticket := range c.tickets {
		if ticket.settled == "" {
			words = append(words, string(ticket.Kind))
		}
	}
	return strings.Join(words, " ")
}

// afterExpiry applies an event once the order has expired and its channel has said that the trade is closed.
type afterExpiry struct{ Event }

func (e afterExpiry) decide(o *Order, c *changes) (Outcome, error) {
	c.now = noon.Add(time.Hour)
	c.finishAttempt(o, o.attempt("ali", ""), AttemptClosed)
	return e.Event.decide(o, c)
}

func TestEveryPairOfStateAndEvent(t *testing.T) {
	const (
		returned = "returning send_refund"
		keeps    = "applied PAID CONFIRM order.paid close_order"
		cancels  = "applied CANCELLED RELEASE order.cancelled"
		missing  = "order_not_found"
	)
	inDollars := capture("NEW", 100)
	inDollars.Currency = "USD"
	decide := func(to PaymentStatus) Decide { return Decide{Account: "wx", TransactionID: "HELD", To: to} }
	type byState struct{ none, init, paid, cancelled, refunded string }
	always := func(s string) byState { return byState{s, s, s, s, s} }
	mismatch := func(kind string) byState {
		return byState{"ticketed payment.held ORDER_MISSING", kind, kind, kind, kind}
	}

	for name, row := range map[string]struct {
		event Event
		want  byState
	}{
		"pay":                    {Pay{Capture: capture("NEW", 100)}, byState{"ticketed payment.held ORDER_MISSING", keeps, returned, returned, returned}},
		"pay, refunded since":    {Pay{Capture: capture("NEW", 100), Refunded: true}, always("ticketed payment.held PAYMENT_REFUNDED")},
		"pay again":              {Pay{Capture: capture("HELD", 1)}, always("repeated")},
		"pay another amount":     {Pay{Capture: capture("NEW", 99)}, mismatch("ticketed payment.held AMOUNT_MISMATCH")},
		"pay another currency":   {Pay{Capture: inDollars}, mismatch("ticketed payment.held CURRENCY_MISMATCH")},
		"pay after expiry":       {afterExpiry{Pay{Capture: capture("NEW", 100)}}, byState{"ticketed payment.held ORDER_MISSING", "applied PAID CONFIRM order.paid", returned, returned, returned}},
		"start":                  {StartAttempt{Account: "wx"}, byState{missing, "applied", "not_payable", "not_payable", "not_payable"}},
		"start again":            {StartAttempt{Account: "ali"}, byState{missing, "repeated", "not_payable", "not_payable", "not_payable"}},
		"start on other terms":   {StartAttempt{Account: "ali", Terms: "h5"}, byState{missing, "applied", "not_payable", "not_payable", "not_payable"}},
		"start after expiry":     {afterExpiry{StartAttempt{Account: "wx"}}, byState{missing, "not_payable", "not_payable", "not_payable", "not_payable"}},
		"attempt closed":         {ReportAttempt{Account: "ali", Answer: AttemptEnded}, byState{"ignored", "applied", "applied", "applied", "applied"}},
		"reprice":                {Reprice{ID: "1", Amount: 90}, byState{missing, "applied", "already_paid", "not_payable", "already_paid"}},
		"cancel":                 {Cancel{}, byState{missing, cancels, "already_paid", "repeated", "already_paid"}},
		"expire too early":       {Expire{}, always("ignored")},
		"expire":                 {afterExpiry{Expire{}}, byState{"ignored", cancels, "ignored", "ignored", "ignored"}},
		"refund the rest":        {RequestRefund{RefundID: "REFUND3", Amount: 40}, byState{missing, "not_paid", "applied send_refund", "not_paid", "refund_exceeds_payment"}},
		"refund too much":        {RequestRefund{RefundID: "REFUND3", Amount: 41}, byState{missing, "not_paid", "refund_exceeds_payment", "not_paid", "refund_exceeds_payment"}},
		"refund again":           {RequestRefund{RefundID: "REFUND1", Amount: 60}, byState{missing, "not_paid", "repeated", "not_paid", "repeated"}},
		"reuse a refund's id":    {RequestRefund{RefundID: "REFUND1", Amount: 1}, byState{missing, "not_paid", "id_reused", "not_paid", "id_reused"}},
		"send a refund":          {SendRefund{RefundID: "REFUND1"}, byState{"ignored", "ignored", "applied", "ignored", "ignored"}},
		"refund succeeds":        {report("REFUND1", AnswerSucceeded), byState{"ignored", "ignored", "applied refund.succeeded", "ignored", "repeated"}},
		"refund is refused":      {report("REFUND1", AnswerRefused), byState{"ignored", "ignored", "applied refund.failed", "ignored", "repeated"}},
		"refund is processing":   {report("REFUND1", AnswerProcessing), byState{"ignored", "ignored", "applied", "ignored", "repeated"}},
		"refund meets trouble":   {report("REFUND1", AnswerTrouble), byState{"ignored", "ignored", "applied", "ignored", "repeated"}},
		"keep a held payment":    {decide(PaymentKept), byState{missing, keeps, "not_payable", "not_payable", "not_payable"}},
		"return a held payment":  {decide(PaymentReturning), always(returned)},
		"write off held payment": {decide(PaymentWrittenOff), always("applied")},
	} {
		for status, want := range map[Status]string{"": row.want.none, Init: row.want.init, Paid: row.want.paid, Cancelled: row.want.cancelled, Refunded: row.want.refunded} {
			o, c := orderIn(t, status)
			before := o.snapshot()
			outcome, err := row.event.decide(o, c)
			if got := describe(outcome, err, o, c); got != want {
				t.Errorf("%s in state %q: got %q, want %q", name, status, got, want)
			}
			if _, late := row.event.(afterExpiry); !late && (err != nil || outcome == Repeated || outcome == Ignored) && !reflect.DeepEqual(o.snapshot(), before) {
				t.Errorf("%s in state %q changed the order", name, status)
			}
		}
	}
}

func TestAChannelThatContradictsTheBooksGetsATicket(t *testing.T) {
	o, c := orderIn(t, Paid)
	short := report("REFUND1", AnswerSucceeded)
	short.Amount = 59
	outcome, err := short.decide(o, c)
	if got := describe(outcome, err, o, c); got != "ticketed REFUND_AMOUNT_MISMATCH" || o.Refunded() != 0 {
		t.Errorf("a refund of another amount: %s", got)
	}

	o, c = orderIn(t, Paid)
	_, _ = report("REFUND1", AnswerRefused).decide(o, newChanges(noon))
	outcome, err = report("REFUND1", AnswerSucceeded).decide(o, c)
	if got := describe(outcome, err, o, c); got != "ticketed REFUND_UNKNOWN" {
		t.Errorf("success after a refusal: %s", got)
	}
}
