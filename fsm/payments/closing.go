package payments

import (
	"context"

	"github.com/reconctl/reconctl/fsm"
)

// Cancel closes an order's attempts and cancels it. A buyer who has just paid makes it fsm.ErrAlreadyPaid.
// A silent channel does not stop it, since a late payment is refunded anyway.
func (c *Cashier) Cancel(ctx context.Context, orderID string, origin fsm.Origin) (fsm.Result, error) {
	story, err := c.machine.Order(ctx, orderID)
	if err == nil && story.Status == fsm.Init {
		err = c.closeAttempts(ctx, story.Order)
	}
	if err != nil {
		return fsm.Result{}, err
	}
	return c.machine.Apply(ctx, fsm.Cancel{OrderID: orderID, Origin: origin})
}

// CloseOrder closes the open attempts of an order that is expired, paid or cancelled, and cancels an expired one.
func (c *Cashier) CloseOrder(ctx context.Context, orderID string) error {
	story, err := c.machine.Order(ctx, orderID)
	if err == nil {
		err = c.closeAttempts(ctx, story.Order)
	}
	if err == nil && story.Status == fsm.Init {
		_, err = c.machine.Apply(ctx, fsm.Expire{OrderID: orderID})
	}
	return err
}

func (c *Cashier) closeAttempts(ctx context.Context, order fsm.Order) error {
	for _, attempt := range order.Attempts {
		if attempt.Status == fsm.AttemptOpen {
			if err := c.follow(ctx, order.ID, attempt.Account, true); err != nil {
				return err
			}
		}
	}
	return nil
}
