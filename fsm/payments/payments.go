package payments

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

// callTimeout bounds one call to a gateway. It is longer than the gateways' own limit, so that a slow channel is given all
// of that, and two calls still leave a job time to record the answer.
const callTimeout = 10 * time.Second

// StartPayment gives what a buyer needs in order to pay. The order supplies the request's amount and expiry.
func (c *Cashier) StartPayment(ctx context.Context, accountName string, request channels.PaymentRequest) (channels.Checkout, fsm.Order, error) {
	account, err := c.Account(accountName)
	if err != nil {
		return channels.Checkout{}, fsm.Order{}, err
	}
	detail, err := c.machine.Order(ctx, request.OrderID)
	if err != nil {
		return channels.Checkout{}, fsm.Order{}, err
	}
	order := detail.Order
	if !account.Accepts(order.Currency) {
		return channels.Checkout{}, order, ErrUnsupportedCurrency.With("account %s cannot take the order's currency, %s", account.Name, order.Currency).At("channel")
	}
	if _, err := c.machine.Apply(ctx, fsm.StartAttempt{OrderID: order.ID, Account: account.Name}); err != nil {
		return channels.Checkout{}, order, err
	}
	request.Amount, request.Currency, request.ExpiresAt = order.Amount, order.Currency, order.ExpiresAt
	request.Method = cmp.Or(request.Method, channels.MethodQR)
	checkout, err := account.StartPayment(ctx, request)
	switch {
	case c.called(account, "start", order.ID, err):
	case errors.Is(err, channels.ErrInvalidRequest):
		err = refusal.ErrInvalidField.With("%v", err)
	case errors.Is(err, channels.ErrAlreadyPaid), errors.Is(err, channels.ErrTradeClosed):
		// If this fails, the attempt's next query learns the same.
		_ = c.QueryAttempt(ctx, order.ID, account.Name)
		err = fsm.ErrNotPayable.With("%v", err)
	case errors.Is(err, channels.ErrRefused), errors.Is(err, channels.ErrCredentials):
		err = ErrChannelRefused.With("%v", err)
	default:
		err = ErrChannelUnavailable
	}
	return checkout, order, err
}

// PayFromWallet pays an order on one of Wallets.
func (c *Cashier) PayFromWallet(ctx context.Context, payment fsm.PayFromWallet) (fsm.Result, error) {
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
		return c.reportRefund(ctx, account, notice.Refund.OrderID, notice.Refund.RefundID, notice.Refund)
	}
	return nil
}

// Capture is a channel's payment as the state machine records it.
func (a Account) Capture(p channels.Payment) fsm.Capture {
	return fsm.Capture{
		OrderID: p.OrderID, Channel: a.Channel, Account: a.Name, TransactionID: p.TransactionID,
		Amount: p.Amount, Currency: p.Currency, PaidAt: p.PaidAt,
	}
}

func (c *Cashier) record(ctx context.Context, account Account, trade channels.Trade, cause string) (fsm.Result, error) {
	payment := trade.Payment
	result, err := c.machine.Apply(ctx, fsm.Pay{Capture: account.Capture(payment), Refunded: trade.Refunded, Origin: fsm.Origin{Cause: cause}})
	if err != nil {
		return result, err
	}
	c.payments.WithLabelValues(account.Name, string(result.Outcome)).Inc()
	if result.Outcome == fsm.Returning || result.Outcome == fsm.Ticketed {
		c.logger.Warn("payment not kept", "outcome", result.Outcome, "account", account.Name, "order", payment.OrderID, "transaction", payment.TransactionID)
	}
	return result, nil
}

// QueryAttempt asks about an attempt whose notice is late.
func (c *Cashier) QueryAttempt(ctx context.Context, orderID, accountName string) error {
	return c.follow(ctx, orderID, accountName, false)
}

// follow asks about an attempt, closes it if told to and it is unpaid, and records the answer.
func (c *Cashier) follow(ctx context.Context, orderID, accountName string, closing bool) error {
	report := fsm.ReportAttempt{OrderID: orderID, Account: accountName, Answer: fsm.AttemptUnanswered}
	// An account that has left the configuration is as good as silent.
	if account, ok := c.accounts[accountName]; ok {
		trade, answered := c.askTrade(ctx, account, "query", channels.Gateway.QueryTrade, orderID)
		if answered && closing && trade.State != channels.TradePaid && trade.State != channels.TradeClosed {
			trade, answered = c.askTrade(ctx, account, "close", channels.Gateway.CloseTrade, orderID)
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

func (c *Cashier) askTrade(ctx context.Context, account Account, name string, call tradeCall, orderID string) (_ channels.Trade, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	began := c.machine.Now()
	trade, err := call(account.Gateway, ctx, orderID)
	c.outages.note(account.Name, began, c.machine.Now(), err)
	return trade, c.called(account, name, orderID, err)
}
