package api

import (
	"time"

	"github.com/reconctl/reconctl/internal/wallet"
)

// Wallet is a user's balances.
type Wallet struct {
	UserID   string           `json:"user_id"`
	Balances []wallet.Balance `json:"balances"`
}

// NewMovement asks for a top-up or a deduction.
type NewMovement struct {
	ID       string `json:"id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Reason   string `json:"reason,omitempty"`
	// Account took a top-up's money, under ID as its order number. Its bill must then show that payment.
	Account string `json:"channel,omitempty"`
}

// NewTransfer asks to move money to another user.
type NewTransfer struct {
	ID       string `json:"id"`
	To       string `json:"to"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Reason   string `json:"reason,omitempty"`
}

// Movement is money that entered or left a wallet. From or To is absent where that side is the merchant.
type Movement struct {
	MovementID string      `json:"movement_id"` // its kind and id, as a reversal names it
	Kind       wallet.Kind `json:"kind"`
	ID         string      `json:"id"`
	From       string      `json:"from,omitempty"`
	To         string      `json:"to,omitempty"`
	Amount     int64       `json:"amount"`
	Currency   string      `json:"currency"`
	OrderID    string      `json:"order_id,omitempty"`
	Author     string      `json:"author"`
	Reason     string      `json:"reason,omitempty"`
	At         time.Time   `json:"at"`
}

// FundFlow is a page of a wallet's movements, oldest first.
type FundFlow struct {
	Movements  []Movement `json:"movements"`
	NextCursor string     `json:"next_cursor"`
	HasMore    bool       `json:"has_more"`
}

// MovementOf gives a movement as it was recorded.
func MovementOf(m wallet.Movement) Movement {
	return Movement{
		MovementID: m.Name(), Kind: m.Kind, ID: m.Cause, From: m.From.UserID(), To: m.To.UserID(), Amount: m.Amount, Currency: m.Currency,
		OrderID: m.OrderID, Author: m.Author, Reason: m.Reason, At: m.At.UTC(),
	}
}

// FundFlowOf gives a page of movements.
func FundFlowOf(page wallet.Page) FundFlow {
	return FundFlow{Movements: each(page.Movements, MovementOf), NextCursor: page.NextCursor, HasMore: page.HasMore}
}
