package payments

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
)

// How many calls can fail: a gateway follows a refused sending with a query, and a query that finds nothing leads to a sending.
const (
	callsToSend  = 2
	callsToQuery = 1 + callsToSend
)

// SendRefund sends a pending refund, always under the same number, unless the brake, a person or the channel's pace holds it back.
func (c *Cashier) SendRefund(ctx context.Context, orderID, refundID string) error {
	return c.workRefund(ctx, orderID, refundID, callsToSend, (*refundJob).send)
}

// QueryRefund asks about a refund that was sent, and sends it again if the channel does not have it.
func (c *Cashier) QueryRefund(ctx context.Context, orderID, refundID string) error {
	return c.workRefund(ctx, orderID, refundID, callsToQuery, (*refundJob).query)
}

// refundJob is one turn at a pending refund.
type refundJob struct {
	*Cashier
	account Account
	orderID string
	request channels.RefundRequest // it names the order by its payment's number
	pace    channels.RefundPace

	failedCalls int
	accepted    bool // the channel accepted a sending
}

func (c *Cashier) workRefund(ctx context.Context, orderID, refundID string, calls int, work func(*refundJob, context.Context) error) error {
	order, refund, err := c.pendingRefund(ctx, orderID, refundID)
	if refund == nil {
		return err
	}
	if refund.Approval == fsm.ApprovalWaiting {
		_, err := c.machine.Apply(ctx, fsm.PostponeRefund{OrderID: orderID, RefundID: refundID, Until: c.machine.Now().Add(fsm.ApprovalRecheck)})
		return err
	}
	account, ok := c.accounts[refund.Account]
	if !ok {
		_, err := c.machine.Apply(ctx, fsm.ReportRefund{OrderID: orderID, RefundID: refundID, Channel: refund.Channel, Detail: "the account is not configured"})
		return err
	}
	job := &refundJob{Cashier: c, account: account, orderID: orderID, request: requestFor(order, refund)}
	if paced, ok := account.Gateway.(channels.Paced); ok {
		job.pace = paced.RefundPace()
	}
	if refund.Accepted {
		calls = 0 // the channel knows it, so no call will be refused
	}
	turn, err := c.machine.TakeTurn(ctx, fsm.Pace{Merchant: job.pace.Merchant, PerSecond: job.pace.FailuresPerSecond}, calls)
	if err != nil {
		return err
	}
	if !turn.WaitUntil.IsZero() {
		_, err := c.machine.Apply(ctx, fsm.PostponeRefund{OrderID: orderID, RefundID: refundID, Until: turn.WaitUntil})
		return err
	}
	err = work(job, ctx)
	return cmp.Or(err, c.machine.EndTurn(ctx, turn, job.failedCalls, job.accepted))
}

// pendingRefund gives no refund if it has finished.
func (c *Cashier) pendingRefund(ctx context.Context, orderID, refundID string) (fsm.Order, *fsm.Refund, error) {
	detail, err := c.machine.Order(ctx, orderID)
	if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) { // a payment with no order can be refunded too
		return fsm.Order{}, nil, err
	}
	if refund := detail.Refund(refundID); refund != nil && refund.Status == fsm.RefundPending {
		return detail.Order, refund, nil
	}
	return detail.Order, nil, nil
}

func requestFor(order fsm.Order, refund *fsm.Refund) channels.RefundRequest {
	payment := order.Payment(refund.Account, refund.TransactionID)
	return channels.RefundRequest{
		RefundID: refund.ID, OrderID: cmp.Or(payment.Number, refund.OrderID), TransactionID: refund.TransactionID, Amount: refund.Amount,
		PaymentAmount: payment.Amount, Currency: refund.Currency, Reason: refund.Reason,
	}
}

func (j *refundJob) query(ctx context.Context) error {
	result, err := j.account.QueryRefund(ctx, j.request)
	answered := j.called(j.account, "query_refund", j.orderID, err)
	if !answered || result.State == channels.RefundUnknown {
		j.failedCalls++
	}
	if answered && result.State == channels.RefundUnknown {
		return j.send(ctx)
	}
	_, err = j.machine.Apply(ctx, j.report(result, err))
	return err
}

func (j *refundJob) send(ctx context.Context) error {
	// The time runs from before the permission, so a server that was frozen with it in hand makes no late call.
	sending, cancel := context.WithTimeout(ctx, fsm.SendTimeout)
	defer cancel()
	permission, err := j.machine.Apply(ctx, fsm.SendRefund{OrderID: j.orderID, RefundID: j.request.RefundID, Gap: j.pace.Gap})
	if err != nil || permission.Outcome != fsm.Applied {
		return err
	}
	result, err := j.account.Refund(sending, j.request)
	answered := j.called(j.account, "refund", j.orderID, err)
	if j.accepted = answered && result.Accepted; !j.accepted {
		j.failedCalls += callsToSend
	}
	report := j.report(result, err)
	report.EndsCall = answered
	if report.Answer == fsm.AnswerRefused && !result.Accepted {
		j.explainRefusal(ctx, &report)
	}
	_, err = j.machine.Apply(ctx, report)
	return err
}

// explainRefusal asks whether the money has gone back already. Until the channel says, the refusal is not taken as final.
func (j *refundJob) explainRefusal(ctx context.Context, report *fsm.ReportRefund) {
	trade, err := j.account.QueryTrade(ctx, j.request.OrderID)
	if !j.called(j.account, "query", j.orderID, err) && !errors.Is(err, channels.ErrInvalidRequest) {
		report.Answer = fsm.AnswerTrouble
	}
	report.TradeRefunded = trade.Refunded && trade.Payment.TransactionID == j.request.TransactionID
}

// report never takes a call that got no answer for a failure of the refund.
func (j *refundJob) report(result channels.RefundResult, err error) fsm.ReportRefund {
	if err != nil {
		result = channels.RefundResult{State: channels.RefundAttention, Reason: err.Error()}
	}
	report := reportOf(j.account, j.orderID, j.request.RefundID, result)
	if errors.Is(err, channels.ErrRateLimited) {
		report.Answer = fsm.AnswerBusy
	}
	return report
}

// Every other state is fsm.AnswerTrouble.
var refundAnswers = map[channels.RefundState]fsm.RefundAnswer{
	channels.RefundProcessing: fsm.AnswerProcessing,
	channels.RefundSucceeded:  fsm.AnswerSucceeded,
	channels.RefundRefused:    fsm.AnswerRefused,
	channels.RefundDiverted:   fsm.AnswerDiverted,
}

func reportOf(account Account, orderID, refundID string, result channels.RefundResult) fsm.ReportRefund {
	return fsm.ReportRefund{
		OrderID: orderID, RefundID: refundID, Channel: account.Channel, Answer: refundAnswers[result.State], Amount: result.Amount,
		Detail: plain(strings.Trim(result.Reason+": "+result.Message, ": ")), Accepted: result.Accepted,
	}
}

func (c *Cashier) reportRefund(ctx context.Context, account Account, orderID, refundID string, result channels.RefundResult) error {
	_, err := c.machine.Apply(ctx, reportOf(account, orderID, refundID, result))
	return err
}

// ConfirmUnpayable asks a pending refund's channel for the word that [fsm.StopRefund] needs. If the channel holds the
// refund or has finished it, that answer is recorded, and the error is fsm.ErrRefundAtChannel or fsm.ErrRefundFinished.
func (c *Cashier) ConfirmUnpayable(ctx context.Context, account Account, orderID, refundID string) (fsm.Unpayable, error) {
	order, refund, err := c.pendingRefund(ctx, orderID, refundID)
	if refund == nil {
		return fsm.Unpayable{}, cmp.Or[error](err, fsm.ErrRefundFinished)
	}
	word := fsm.Unpayable{Refund: *refund, AskedAt: c.machine.Now()}
	result, err := account.QueryRefund(ctx, requestFor(order, refund))
	if !c.called(account, "query_refund", orderID, err) {
		return fsm.Unpayable{}, ErrChannelUnavailable
	}
	switch word.Diverted = result.State == channels.RefundDiverted; result.State {
	case channels.RefundUnknown, channels.RefundDiverted:
		return word, nil
	case channels.RefundSucceeded:
		err = fsm.ErrRefundFinished.With("the channel has paid the refund to the buyer; do not repay them again")
	case channels.RefundRefused:
		err = fsm.ErrRefundFinished.With("the channel has closed the refund, so it has failed")
	default:
		err = fsm.ErrRefundAtChannel.With("the channel holds the refund (%s), and may still pay it", plain(cmp.Or(result.Reason, string(result.State))))
	}
	return fsm.Unpayable{}, cmp.Or(c.reportRefund(ctx, account, orderID, refundID, result), err)
}
