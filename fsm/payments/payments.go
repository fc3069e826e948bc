package payments

import (
	"cmp"
	"context"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
)

// callTimeout bounds one call to a gateway. It is longer than the gateways' own limit, so that a slow channel is given all
// of that, and two calls still leave a job time to record the answer.
const callTimeout = 10 * time.Second

// PayFromWallet pays an order, or a part of it, on one of Wallets.
func (c *Cashier) PayFromWallet(ctx context.Context, payment fsm.PayFromWallet) (fsm.Result, error) {
	if payment.Amount != 0 {
		if err := c.queryAttempts(ctx, payment.OrderID); err != nil {
			return fsm.Result{}, err
		}
	}
	result, err := c.machine.Apply(ctx, payment)
	if err == nil {
		c.payments.WithLabelValues(payment.Account, string(result.Outcome)).Inc()
	}
	return result, err
}

// recordNotice commits what a verified notice says.
func (c *Cashier) recordNotice(ctx context.Context, account Account, notice channels.Notice) error {
	switch notice.Kind {
	case channels.NoticePayment:
		_, err := c.record(ctx, account, channels.Trade{Payment: notice.Payment}, "notice")
		return err
	case channels.NoticeRefund:
		orderID, err := c.machine.OrderOfNumber(ctx, notice.Refund.OrderID)
		if err != nil {
			return err
		}
		return c.reportRefund(ctx, account, orderID, notice.Refund.RefundID, notice.Refund)
	}
	return nil
}

// Capture is a channel's payment as the state machine records it. The order is the one that its number leads to.
func (a Account) Capture(orderID string, p channels.Payment) fsm.Capture {
	capture := fsm.Capture{
		OrderID: orderID, Channel: a.Channel, Account: a.Name, TransactionID: p.TransactionID,
		Amount: p.Amount, Currency: p.Currency, PaidAt: p.PaidAt,
	}
	if p.OrderID != orderID {
		capture.Number = p.OrderID
	}
	return capture
}

func (c *Cashier) record(ctx context.Context, account Account, trade channels.Trade, cause string) (fsm.Result, error) {
	payment := trade.Payment
	orderID, err := c.machine.OrderOfNumber(ctx, payment.OrderID)
	if err != nil {
		return fsm.Result{}, err
	}
	result, err := c.machine.Apply(ctx, fsm.Pay{Capture: account.Capture(orderID, payment), Refunded: trade.Refunded, Origin: fsm.Origin{Cause: cause}})
	if err != nil {
		return result, err
	}
	c.payments.WithLabelValues(account.Name, string(result.Outcome)).Inc()
	if result.Outcome == fsm.Returning || result.Outcome == fsm.Ticketed {
		c.logger.Warn("payment not kept", "outcome", result.Outcome, "account", account.Name, "order", orderID, "transaction", payment.TransactionID)
	}
	return result, nil
}

// QueryAttempt asks about an attempt whose notice is late.
func (c *Cashier) QueryAttempt(ctx context.Context, orderID, accountName, number string) error {
	return c.follow(ctx, fsm.ReportAttempt{OrderID: orderID, Account: accountName, Number: number}, false)
}

// follow asks about an attempt, closes it if told to and it is unpaid, and records the answer.
func (c *Cashier) follow(ctx context.Context, report fsm.ReportAttempt, closing bool) error {
	report.Answer = fsm.AttemptUnanswered
	number := cmp.Or(report.Number, report.OrderID)
	// An account that has left the configuration is as good as silent.
	if account, ok := c.accounts[report.Account]; ok {
		trade, answered := c.askTrade(ctx, account, "query", channels.Gateway.QueryTrade, number)
		if answered && closing && trade.State != channels.TradePaid && trade.State != channels.TradeClosed {
			trade, answered = c.askTrade(ctx, account, "close", channels.Gateway.CloseTrade, number)
		}
		switch {
		case !answered:
		case trade.State == channels.TradePaid:
			// Recording a new payment ends its attempt as well.
			if result, err := c.record(ctx, account, trade, "query"); err != nil || result.Outcome != fsm.Repeated {
				return err
			}
			report.Answer = fsm.AttemptEnded
		case trade.State == channels.TradeClosed:
			report.Answer = fsm.AttemptEnded
		default:
			report.Answer = fsm.AttemptStillOpen
		}
	}
	_, err := c.machine.Apply(ctx, report)
	return err
}

type tradeCall func(channels.Gateway, context.Context, string) (channels.Trade, error)

func (c *Cashier) askTrade(ctx context.Context, account Account, name string, call tradeCall, number string) (_ channels.Trade, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	began := c.machine.Now()
	trade, err := call(account.Gateway, ctx, number)
	c.outages.note(account.Name, began, c.machine.Now(), err)
	return trade, c.called(account, name, number, err)
}
