package payments

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

// ErrAttemptReplaced answers a request that another for the same order has overtaken.
var ErrAttemptReplaced = refusal.New(refusal.Conflict, "attempt_replaced", "the order has changed while this payment was being started; start it again if it is still wanted")

// Checkout is what a buyer needs in order to pay, and the number by which the channel knows the attempt.
type Checkout struct {
	channels.Checkout
	Number string
}

// StartPayment gives what a buyer needs in order to pay. The order supplies the request's amount and expiry. A request that
// differs from the account's last one makes a new attempt, and the earlier ones on that account are closed.
func (c *Cashier) StartPayment(ctx context.Context, accountName string, request channels.PaymentRequest) (Checkout, fsm.Order, error) {
	account, err := c.Account(accountName)
	if err != nil {
		return Checkout{}, fsm.Order{}, err
	}
	detail, err := c.machine.Order(ctx, request.OrderID)
	if err != nil {
		return Checkout{}, fsm.Order{}, err
	}
	if !account.Accepts(detail.Currency) {
		return Checkout{}, detail.Order, ErrUnsupportedCurrency.With("account %s cannot take the order's currency, %s", account.Name, detail.Currency).At("channel")
	}
	request.Method, request.Description = cmp.Or(request.Method, channels.MethodQR), cmp.Or(request.Description, detail.ID)
	checkout, order, err := c.start(ctx, account, request)
	if errors.Is(err, channels.ErrTradeClosed) { // that attempt has now ended, so this makes another
		checkout, order, err = c.start(ctx, account, request)
	}
	switch {
	case err == nil:
		return checkout, order, nil
	case errors.Is(err, channels.ErrAlreadyPaid), errors.Is(err, channels.ErrTradeClosed):
		err = fsm.ErrNotPayable.With("%v", err)
	}
	return Checkout{}, detail.Order, err
}

func (c *Cashier) start(ctx context.Context, account Account, request channels.PaymentRequest) (Checkout, fsm.Order, error) {
	start := fsm.StartAttempt{OrderID: request.OrderID, Account: account.Name, Terms: fmt.Sprintf("%q",
		[]string{string(request.Method), request.Description, request.AppID, request.PayerID, request.PayerIP, request.ReturnURL})}
	started, err := c.machine.Apply(ctx, start)
	if err != nil {
		return Checkout{}, fsm.Order{}, err
	}
	order := started.Order
	attempt := *order.AttemptOn(start)
	request.OrderID, request.Amount, request.Currency, request.ExpiresAt = cmp.Or(attempt.Number, order.ID), order.Due(), order.Currency, order.ExpiresAt
	checkout, err := account.StartPayment(ctx, request)
	switch {
	case c.called(account, "start", order.ID, err):
		if len(order.OpenBefore(attempt)) > 0 {
			err = c.replaceEarlier(ctx, start)
		}
	case errors.Is(err, channels.ErrInvalidRequest):
		if started.Outcome == fsm.Applied {
			_, _ = c.machine.Apply(ctx, fsm.WithdrawAttempt{StartAttempt: start}) // if this fails, the next attempt takes a new number
		}
		err = refusal.ErrInvalidField.With("%v", err)
	case errors.Is(err, channels.ErrAlreadyPaid), errors.Is(err, channels.ErrTradeClosed):
		_ = c.QueryAttempt(ctx, order.ID, account.Name, attempt.Number) // if this fails, the attempt's next query learns the same
	case errors.Is(err, channels.ErrRefused), errors.Is(err, channels.ErrCredentials):
		err = ErrChannelRefused.With("%v", err)
	default:
		err = ErrChannelUnavailable
	}
	return Checkout{checkout, request.OrderID}, order, err
}

// replaceEarlier closes the earlier attempts before the buyer is shown the new one, so that one who has just paid is not
// asked to pay again. A silent channel does not stop it, since a second payment is refunded.
func (c *Cashier) replaceEarlier(ctx context.Context, start fsm.StartAttempt) error {
	replaced, err := c.machine.Apply(ctx, fsm.ReplaceAttempts{StartAttempt: start})
	if err != nil {
		return err
	}
	if latest := replaced.Order.AttemptOn(start); latest != nil {
		if err := c.closeAttempts(ctx, start.OrderID, replaced.Order.OpenBefore(*latest)); err != nil {
			return err
		}
	}
	switch order, err := c.machine.Order(ctx, start.OrderID); {
	case err != nil:
		return err
	case order.Status != fsm.Init:
		return fsm.ErrNotPayable.With("the order is %s", order.Status)
	case order.AttemptOn(start) == nil:
		return ErrAttemptReplaced
	}
	return nil
}
