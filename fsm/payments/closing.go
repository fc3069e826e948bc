package payments

import (
	"context"

	"github.com/reconctl/reconctl/fsm"
)

// Cancel closes an order's attempts and cancels it. A buyer who has just paid makes it fsm.ErrAlreadyPaid.
// A silent channel does not stop it, since a late payment is refunded anyway.
func (c *Cashier) Cancel(ctx context.Context, orderID string, origin fsm.Origin) (fsm.Result, error) {
	order, err := c.machine.Order(ctx, orderID)
	if err == nil && order.Status == fsm.Init {
		err = c.closeAttempts(ctx, order.Order, "")
	}
	if err != nil {
		return fsm.Result{}, err
	}
	return c.machine.Apply(ctx, fsm.Cancel{OrderID: orderID, Origin: origin})
}

// CloseOrder closes the open attempt on one account of an order that is expired, paid or cancelled, or with no account
// all of them. It cancels an expired order once every attempt has been asked about.
func (c *Cashier) CloseOrder(ctx context.Context, orderID, account string) error {
	order, err := c.machine.Order(ctx, orderID)
	if err == nil {
		err = c.closeAttempts(ctx, order.Order, account)
	}
	if err == nil && order.Status == fsm.Init {
		_, err = c.machine.Apply(ctx, fsm.Expire{OrderID: orderID})
	}
	return err
}

func (c *Cashier) closeAttempts(ctx context.Context, order fsm.Order, account string) error {
	for _, attempt := range order.Attempts {
		if attempt.Status == fsm.AttemptOpen && (account == "" || account == attempt.Account) {
			if err := c.follow(ctx, order.ID, attempt.Account, true); err != nil {
				return err
			}
		}
	}
	return nil
}
