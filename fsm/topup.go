package fsm

import "github.com/reconctl/reconctl/internal/wallet"

// A top-up is an order whose goods are stored value. The wallet gets what the order kept, and gives up a refund's amount
// before the refund is sent, so that the user cannot spend it as well.

func (c *changes) creditTopUp(o *Order, payment *Payment, author string) {
	c.payOut(wallet.Funding, wallet.User(o.UserID), c.movement(o, wallet.PaidTopUp, o.ID, payment.Amount, author))
}

// takeBackTopUp refuses if the wallet no longer holds the amount.
func (c *changes) takeBackTopUp(o *Order, cause string, amount int64, author string) error {
	if !o.TopUp {
		return nil
	}
	debit := c.movement(o, wallet.TopUpRefund, cause, amount, author)
	debit.From, debit.To = wallet.User(o.UserID), wallet.Funding
	return c.wallets.Post(debit)
}

// restoreTopUp undoes takeBackTopUp for a refund that has failed.
func (c *changes) restoreTopUp(o *Order, refund *Refund) {
	if o.TopUp && !refund.Automatic {
		taken := wallet.Movement{Kind: wallet.TopUpRefund, Cause: refund.ID}
		c.payOut(wallet.Funding, wallet.User(o.UserID), c.movement(o, wallet.Reversal, taken.Name(), refund.Amount, System))
	}
}
