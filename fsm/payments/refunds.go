package payments

import (
	"context"
	"errors"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
)

// SendRefund sends a pending refund, always under the same number, unless the brake holds it.
func (c *Cashier) SendRefund(ctx context.Context, orderID, refundID string) error {
	leave, err := c.machine.Apply(ctx, fsm.SendRefund{OrderID: orderID, RefundID: refundID})
	if err != nil || leave.Outcome != fsm.Applied {
		return err
	}
	account, result := c.askRefund(ctx, leave.Order, refundID, "refund", channels.Gateway.Refund)
	return c.reportRefund(ctx, account, orderID, refundID, result)
}

// QueryRefund asks about a refund that was sent, and sends it again if the channel does not have it.
func (c *Cashier) QueryRefund(ctx context.Context, orderID, refundID string) error {
	story, err := c.machine.Order(ctx, orderID)
	if err != nil && !errors.Is(err, fsm.ErrOrderNotFound) { // a payment with no order can be refunded too
		return err
	}
	if refund := story.Refund(refundID); refund == nil || refund.Status != fsm.RefundPending {
		return nil
	}
	account, result := c.askRefund(ctx, story.Order, refundID, "query_refund", channels.Gateway.QueryRefund)
	if result.State == channels.RefundUnknown {
		return c.SendRefund(ctx, orderID, refundID)
	}
	return c.reportRefund(ctx, account, orderID, refundID, result)
}

type refundCall func(channels.Gateway, context.Context, channels.RefundRequest) (channels.RefundResult, error)

// askRefund gives a call that got no answer as one that needs attention, never as a failure.
func (c *Cashier) askRefund(ctx context.Context, order fsm.Order, refundID, name string, call refundCall) (Account, channels.RefundResult) {
	refund := order.Refund(refundID)
	account, ok := c.accounts[refund.Account]
	if !ok {
		return Account{Channel: refund.Channel}, channels.RefundResult{State: channels.RefundAttention, Reason: "the account is not configured"}
	}
	result, err := call(account.Gateway, ctx, channels.RefundRequest{
		RefundID: refund.ID, OrderID: refund.OrderID, TransactionID: refund.TransactionID, Amount: refund.Amount,
		PaymentAmount: order.Payment(refund.Account, refund.TransactionID).Amount, Currency: refund.Currency,
	})
	if !c.called(account, name, order.ID, err) {
		result = channels.RefundResult{State: channels.RefundAttention, Reason: err.Error()}
	}
	return account, result
}

// Every other state is fsm.AnswerTrouble.
var refundAnswers = map[channels.RefundState]fsm.RefundAnswer{
	channels.RefundProcessing: fsm.AnswerProcessing,
	channels.RefundSucceeded:  fsm.AnswerSucceeded,
	channels.RefundRefused:    fsm.AnswerRefused,
}

func (c *Cashier) reportRefund(ctx context.Context, account Account, orderID, refundID string, result channels.RefundResult) error {
	_, err := c.machine.Apply(ctx, fsm.ReportRefund{
		OrderID: orderID, RefundID: refundID, Channel: account.Channel,
		Answer: refundAnswers[result.State], Amount: result.Amount, Detail: plain(result.Reason),
	})
	return err
}
