package payments

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/wallet"
)

// ErrBalanceTooLarge refuses a top-up that would take a wallet past its limit.
var ErrBalanceTooLarge = wallet.ErrBalanceTooLarge

// Wallets funds users' wallets and reads their balances. [Cashier.PayFromWallet] spends from them.
type Wallets struct{ ledger *wallet.Ledger }

// NewWallets works on a migrated database. The clock may be nil.
func NewWallets(pool *pgxpool.Pool, now func() time.Time) *Wallets {
	if now == nil {
		now = time.Now
	}
	return &Wallets{wallet.New(pool, now)}
}

// TopUp adds to a user's balance. It happens once for its ID.
type TopUp struct {
	ID       string
	UserID   string
	Amount   int64
	Currency string
	Reason   string
	Account  string // that took the money, under ID as its order number; empty for a gift
}

// TopUp returns once the money is in the wallet. The outcome is fsm.Applied or fsm.Repeated.
func (w *Wallets) TopUp(ctx context.Context, t TopUp) (fsm.Outcome, error) {
	receipt, err := w.ledger.Move(ctx, wallet.Movement{
		Kind: wallet.TopUp, Cause: t.ID, From: wallet.Funding, To: wallet.User(t.UserID), Amount: t.Amount, Currency: t.Currency, Account: t.Account, Author: "shop", Reason: t.Reason,
	})
	switch {
	case err != nil:
		return "", err
	case receipt.Repeated:
		return fsm.Repeated, nil
	}
	return fsm.Applied, nil
}

// Balance gives what a user holds in one currency.
func (w *Wallets) Balance(ctx context.Context, userID, currency string) (int64, error) {
	balances, err := w.ledger.Balances(ctx, userID)
	for _, balance := range balances {
		if balance.Currency == currency {
			return balance.Amount, err
		}
	}
	return 0, err
}
