package fsm

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
)

// ErrInsufficientBalance refuses a payment that the user's wallet does not cover.
var ErrInsufficientBalance = wallet.ErrInsufficientBalance

// ErrWalletFrozen refuses a payment from a wallet whose brake is on.
var ErrWalletFrozen = wallet.ErrFrozen

// PayFromWallet takes an order's amount from its user's wallet, and makes the order paid in the same commit.
// It is decided before any money moves, so one that loses to a close or another payment takes nothing.
type PayFromWallet struct {
	OrderID string
	Account string
	Origin  Origin
}

func (e PayFromWallet) subject() subject { return subject{orderID: e.OrderID, wallet: true} }

func (e PayFromWallet) validate() error {
	return cmp.Or(checkOrderID(e.OrderID), refusal.CheckName("channel", e.Account))
}

func (e PayFromWallet) decide(o *Order, c *changes) (Outcome, error) {
	if kept := o.keptPayment(); kept != nil && kept.Channel == wallet.Channel && kept.Account == e.Account {
		return Repeated, nil
	}
	if err := o.checkPayable(c.now); err != nil {
		return "", err
	}
	origin := e.Origin.orSystem("wallet")
	debit := wallet.Movement{
		Kind: wallet.Payment, Cause: o.ID, From: wallet.User(o.UserID), To: wallet.Sales, Amount: o.Amount, Currency: o.Currency,
		OrderID: o.ID, Account: e.Account, Author: origin.Author, At: c.now,
	}
	if err := c.wallets.Post(debit); err != nil {
		return "", err
	}
	c.keep(o, c.record(o, Capture{
		OrderID: o.ID, Channel: wallet.Channel, Account: e.Account, TransactionID: debit.TransactionID(),
		Amount: o.Amount, Currency: o.Currency, PaidAt: c.now,
	}), origin)
	return Applied, nil
}

// refundToWallet finishes a refund that has just been started, since there is no channel to wait for.
func (c *changes) refundToWallet(o *Order, refund *Refund) {
	// Only a user's balance can refuse a movement, and this one is the merchant's.
	_ = c.wallets.Post(wallet.Movement{
		Kind: wallet.Refund, Cause: refund.ID, From: wallet.Sales, To: wallet.User(o.UserID), Amount: refund.Amount, Currency: refund.Currency,
		OrderID: o.ID, Account: refund.Account, Author: refund.Origin.Author, At: c.now,
	})
	c.refundSucceeded(o, refund)
	c.saveRefund(refund)
}

// lockWallets follows the locking of the orders, which say whose wallets may be charged.
func lockWallets(ctx context.Context, tx pgx.Tx, events []Event, orders ordersByID, c *changes) error {
	var payers []wallet.Holder
	for _, event := range events {
		if s := event.subject(); s.wallet && orders[s.orderID].Status == Init {
			payers = append(payers, wallet.User(orders[s.orderID].UserID))
		}
	}
	if len(payers) == 0 {
		return nil
	}
	statements := &pgx.Batch{}
	c.wallets.Lock(statements, payers, nil)
	return tx.SendBatch(ctx, statements).Close()
}
