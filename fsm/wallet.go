package fsm

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/wallet"
)

// The refusals of a payment from a wallet.
var (
	ErrInsufficientBalance = wallet.ErrInsufficientBalance
	ErrWalletFrozen        = wallet.ErrFrozen
	ErrAlreadyPrepaid      = refusal.New(refusal.Conflict, "already_prepaid", "the wallet has its part of this order already; pay the rest at a channel")
)

// PayFromWallet takes an order's amount from its user's wallet, and makes the order paid in the same commit.
// It is decided before any money moves, so one that loses to a close or another payment takes nothing.
type PayFromWallet struct {
	OrderID string
	Account string
	// Amount is the whole order's if zero. A part is only held: it is spent when the rest is paid, and released if the order is cancelled.
	Amount int64
	Origin Origin
}

func (e PayFromWallet) subject() subject { return subject{orderID: e.OrderID, wallet: true} }

func (e PayFromWallet) validate() error {
	return cmp.Or(checkOrderID(e.OrderID), refusal.CheckName("channel", e.Account), refusal.CheckAmount("amount", cmp.Or(e.Amount, 1)))
}

func (e PayFromWallet) decide(o *Order, c *changes) (Outcome, error) {
	amount, kept := cmp.Or(e.Amount, o.Amount), o.keptPayment()
	if kept != nil && kept.Channel == wallet.Channel && kept.Account == e.Account && kept.Amount == amount ||
		o.Prepaid == amount && o.PrepaidAccount == e.Account {
		return Repeated, nil
	}
	switch err := o.checkPayable(c.now); {
	case err != nil:
		return "", err
	case o.TopUp:
		return "", ErrNotPayable.With("a top-up cannot be paid from a wallet")
	case o.Prepaid > 0:
		return "", ErrAlreadyPrepaid
	case amount > o.Amount:
		return "", ErrInvalidAmount.With("is more than the order's amount, %d", o.Amount).At("amount")
	}
	origin := e.Origin.orSystem("wallet")
	debit := c.movement(o, wallet.Payment, o.ID, amount, origin.Author)
	debit.From, debit.To, debit.Account = wallet.User(o.UserID), wallet.Sales, e.Account
	if amount < o.Amount {
		debit.Kind, debit.To = wallet.Hold, wallet.Held
	}
	if err := c.wallets.Post(debit); err != nil {
		return "", err
	}
	if amount == o.Amount {
		c.keep(o, c.record(o, captureOf(debit)), origin)
		return Applied, nil
	}
	c.outdateAttempts(o)
	o.Prepaid, o.PrepaidAccount, c.prepaid = amount, e.Account, append(c.prepaid, o)
	return Applied, nil
}

func (c *changes) movement(o *Order, kind wallet.Kind, cause string, amount int64, author string) wallet.Movement {
	return wallet.Movement{Kind: kind, Cause: cause, Amount: amount, Currency: o.Currency, OrderID: o.ID, Author: author, At: c.now}
}

// payOut posts a movement from one of the merchant's accounts, which cannot refuse it as a user's balance can.
func (c *changes) payOut(from, to wallet.Holder, m wallet.Movement) {
	m.From, m.To = from, to
	_ = c.wallets.Post(m)
}

func captureOf(debit wallet.Movement) Capture {
	return Capture{
		OrderID: debit.OrderID, Channel: wallet.Channel, Account: debit.Account, TransactionID: debit.TransactionID(),
		Amount: debit.Amount, Currency: debit.Currency, PaidAt: debit.At,
	}
}

// spend adds a kept payment of stored value that has left the user's wallet already.
func (c *changes) spend(o *Order, from wallet.Holder, account string, amount int64, at time.Time, author string) {
	debit := c.movement(o, wallet.Payment, o.ID, amount, author)
	debit.Account, debit.At = account, at
	c.payOut(from, wallet.Sales, debit)
	c.record(o, captureOf(debit)).Status = PaymentKept
}

func (c *changes) releasePrepaid(o *Order, author string) {
	if o.Prepaid > 0 {
		c.payOut(wallet.Held, wallet.User(o.UserID), c.movement(o, wallet.Release, o.ID, o.Prepaid, author))
	}
}

// creditRefund puts back what a refund that has succeeded owes to the wallet.
func (c *changes) creditRefund(o *Order, refund *Refund) {
	credit := c.movement(o, wallet.Refund, refund.ID, refund.Amount, refund.Origin.Author)
	if credit.Account = refund.Account; refund.Channel != wallet.Channel {
		credit.Cause, credit.Amount, credit.Account = wallet.ShareOf(refund.ID), refund.WalletShare(), o.PrepaidAccount
	}
	switch {
	case credit.Amount == 0:
	case refund.Origin.Cause == causeImported: // the old system has credited its user
		c.payOut(wallet.Sales, wallet.Funding, credit)
	default:
		c.payOut(wallet.Sales, wallet.User(o.UserID), credit)
	}
}

// lockWallets follows the locking of the orders, which say whose wallets may be charged.
func lockWallets(ctx context.Context, tx pgx.Tx, events []Event, orders ordersByID, c *changes) error {
	var payers []wallet.Holder
	for _, event := range events {
		s := event.subject()
		if o := orders[s.orderID]; s.wallet && o.Status == Init || s.refundID != "" && o.TopUp {
			payers = append(payers, wallet.User(o.UserID))
		}
	}
	if len(payers) == 0 {
		return nil
	}
	statements := &pgx.Batch{}
	c.wallets.Lock(statements, payers, nil)
	return tx.SendBatch(ctx, statements).Close()
}

// writePrepaid must come after any repricing, and before any change of state.
func (c *changes) writePrepaid(statements *pgx.Batch) {
	for _, o := range c.prepaid {
		expectRows(statements.Queue(`UPDATE orders SET prepaid = $2, prepaid_account = $3 WHERE id = $1`, o.ID, o.Prepaid, o.PrepaidAccount), "orders", 1)
	}
}
