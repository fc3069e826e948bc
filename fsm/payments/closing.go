package payments

import (
	"context"
	"slices"

	"github.com/reconctl/reconctl/fsm"
)

// Cancel closes an order's attempts and cancels it. A buyer who has just paid makes it fsm.ErrAlreadyPaid.
// A silent channel does not stop it, since a late payment is refunded anyway.
func (c *Cashier) Cancel(ctx context.Context, orderID string, origin fsm.Origin) (fsm.Result, error) {
	order, err := c.machine.Order(ctx, orderID)
	if err == nil && order.Status == fsm.Init {
		err = c.closeAttempts(ctx, order.ID, order.Attempts)
	}
	if err != nil {
		return fsm.Result{}, err
	}
	return c.machine.Apply(ctx, fsm.Cancel{OrderID: orderID, Origin: origin})
}

// Reprice closes an order's attempts and changes its amount. A buyer who has just paid makes it fsm.ErrAlreadyPaid.
// A silent channel does not stop it, since a payment of the old price is refunded.
func (c *Cashier) Reprice(ctx context.Context, change fsm.Reprice) (fsm.Result, error) {
	order, err := c.machine.Order(ctx, change.OrderID)
	if err == nil && change.WouldChange(order.Order, c.machine.Now()) {
		err = c.closeAttempts(ctx, order.ID, order.Attempts)
	}
	if err != nil {
		return fsm.Result{}, err
	}
	return c.machine.Apply(ctx, change)
}

// CloseOrder closes one attempt that has been replaced, or whose order is expired, paid or cancelled. With no account it
// closes all of them. It cancels an expired order once every attempt has been asked about.
func (c *Cashier) CloseOrder(ctx context.Context, orderID, account, number string) error {
	order, err := c.machine.Order(ctx, orderID)
	if err == nil {
		err = c.closeAttempts(ctx, orderID, slices.DeleteFunc(order.Attempts, func(a fsm.Attempt) bool {
			return account != "" && (a.Account != account || a.Number != number)
		}))
	}
	if err == nil && order.Status == fsm.Init {
		_, err = c.machine.Apply(ctx, fsm.Expire{OrderID: orderID})
	}
	return err
}

// queryAttempts learns of a buyer who has just paid, before what is due changes. It closes nothing, since the change may be refused.
func (c *Cashier) queryAttempts(ctx context.Context, orderID string) error {
	order, err := c.machine.Order(ctx, orderID)
	for _, attempt := range order.Attempts {
		if err == nil && order.Status == fsm.Init && order.Prepaid == 0 && attempt.Status == fsm.AttemptOpen {
			err = c.QueryAttempt(ctx, orderID, attempt.Account, attempt.Number)
		}
	}
	return err
}

func (c *Cashier) closeAttempts(ctx context.Context, orderID string, attempts []fsm.Attempt) error {
	for _, attempt := range attempts {
		if attempt.Status == fsm.AttemptOpen {
			if err := c.follow(ctx, fsm.ReportAttempt{OrderID: orderID, Account: attempt.Account, Number: attempt.Number}, true); err != nil {
				return err
			}
		}
	}
	return nil
}
