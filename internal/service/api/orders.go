// Package api holds the JSON bodies of the HTTP routes, for the server and its clients.
// A field with neither omitempty nor omitzero is required, and the OpenAPI document says so.
package api

import (
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
)

// None stands for no body.
type None struct{}

// Adjustment changes a SKU's available stock.
type Adjustment struct {
	ID       string `json:"id"`
	Quantity int64  `json:"quantity"`
	Reason   string `json:"reason,omitempty"`
}

// Stock is a SKU's balances.
type Stock struct {
	SKU string `json:"sku"`
	fsm.Levels
}

// NewOrder asks for an order.
type NewOrder struct {
	OrderID   string       `json:"order_id"`
	UserID    string       `json:"user_id"`
	Amount    int64        `json:"amount"`
	Currency  string       `json:"currency"`
	Items     []fsm.Item   `json:"items,omitempty"`
	Metadata  fsm.Metadata `json:"metadata,omitempty"`
	TopUp     bool         `json:"top_up,omitempty"`
	ExpiresIn *int64       `json:"expires_in,omitempty"`
}

// OrderSummary is an order without its records.
type OrderSummary struct {
	OrderID   string       `json:"order_id"`
	UserID    string       `json:"user_id"`
	Status    fsm.Status   `json:"status"`
	Amount    int64        `json:"amount"`
	Currency  string       `json:"currency"`
	Prepaid   int64        `json:"prepaid,omitempty"`
	TopUp     bool         `json:"top_up,omitempty"`
	Refunded  int64        `json:"refunded"`
	Items     []fsm.Item   `json:"items"`
	Metadata  fsm.Metadata `json:"metadata,omitempty"`
	CreatedAt time.Time    `json:"created_at"`
	ExpiresAt time.Time    `json:"expires_at"`
	PaidAt    time.Time    `json:"paid_at,omitzero"`
}

// Order is an order with all its records.
type Order struct {
	OrderSummary
	History    []Step            `json:"history"`
	Attempts   []Attempt         `json:"attempts"`
	Payments   []Payment         `json:"payments"`
	Refunds    []Refund          `json:"refunds"`
	StockFlow  []Flow            `json:"stock_flow"`
	Repricings []fsm.Repricing   `json:"repricings,omitempty"`
	Returns    []fsm.GoodsReturn `json:"returns,omitempty"`
}

// NewPrice changes an unpaid order's amount.
type NewPrice struct {
	ID     string `json:"id"`
	Amount int64  `json:"amount"`
	Reason string `json:"reason,omitempty"`
}

// Step is one change of an order's state.
type Step struct {
	At     time.Time  `json:"at"`
	From   fsm.Status `json:"from,omitempty"`
	Status fsm.Status `json:"status"`
	Cause  string     `json:"cause"`
	Author string     `json:"author"`
}

// Attempt is a payment that was started.
type Attempt struct {
	Account   string            `json:"channel"`
	Number    string            `json:"number"`
	Status    fsm.AttemptStatus `json:"status"`
	Replaced  bool              `json:"replaced,omitempty"`
	StartedAt time.Time         `json:"started_at"`
}

// Payment is a capture, kept or not.
type Payment struct {
	Account       string            `json:"channel"`
	Number        string            `json:"number"`
	TransactionID string            `json:"transaction_id"`
	Amount        int64             `json:"amount"`
	Currency      string            `json:"currency"`
	Status        fsm.PaymentStatus `json:"status"`
	PaidAt        time.Time         `json:"paid_at"`
	RecordedAt    time.Time         `json:"recorded_at"`
}

// Flow is one movement of an order's stock.
type Flow struct {
	At       time.Time    `json:"at"`
	SKU      string       `json:"sku"`
	Kind     fsm.FlowKind `json:"kind"`
	Quantity int64        `json:"quantity"`
	Cause    string       `json:"cause,omitempty"`
	Author   string       `json:"author,omitempty"`
}

// NewPayment starts a payment on an account.
type NewPayment struct {
	Account     string          `json:"channel"`
	Method      channels.Method `json:"method,omitempty"`
	Description string          `json:"description,omitempty"`
	AppID       string          `json:"appid,omitempty"`
	PayerID     string          `json:"payer_id,omitempty"`
	PayerIP     string          `json:"payer_ip,omitempty"`
	ReturnURL   string          `json:"return_url,omitempty"`
	Amount      *int64          `json:"amount,omitempty"` // the part that a wallet pays
}

// NewOfflinePayment records a bank transfer that has paid an order.
type NewOfflinePayment struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
	Author    string `json:"author"`
}

// Checkout is what the buyer needs in order to pay.
type Checkout struct {
	OrderID   string          `json:"order_id"`
	Account   string          `json:"channel"`
	Status    fsm.Status      `json:"status"`
	Number    string          `json:"number,omitempty"`
	Method    channels.Method `json:"method,omitempty"`
	QRCode    string          `json:"qr_code,omitempty"`
	URL       string          `json:"url,omitempty"`
	Launch    string          `json:"launch,omitempty"`
	ExpiresAt time.Time       `json:"expires_at"`
}

// NewRefund asks for a refund.
type NewRefund struct {
	RefundID  string     `json:"refund_id"`
	Amount    int64      `json:"amount"`
	Items     []fsm.Item `json:"items,omitempty"`
	Reason    string     `json:"reason,omitempty"`
	Reference string     `json:"reference,omitempty"` // of the transfer that repaid an offline payment
	Author    string     `json:"author,omitempty"`
}

// NewReturn puts goods back in stock with no refund.
type NewReturn struct {
	ID     string     `json:"id"`
	Items  []fsm.Item `json:"items"`
	Reason string     `json:"reason,omitempty"`
	Author string     `json:"author,omitempty"`
}

// Refund is money on its way back to the buyer.
type Refund struct {
	RefundID      string           `json:"refund_id"`
	OrderID       string           `json:"order_id"`
	Account       string           `json:"channel"`
	TransactionID string           `json:"transaction_id"`
	Amount        int64            `json:"amount"`
	ToWallet      int64            `json:"to_wallet,omitempty"` // the part of Amount that does not go through the channel
	Currency      string           `json:"currency"`
	Status        fsm.RefundStatus `json:"status"`
	Automatic     bool             `json:"automatic"`
	Items         []fsm.Item       `json:"items,omitempty"`
	Cause         string           `json:"cause"`
	Author        string           `json:"author"`
	Reason        string           `json:"reason,omitempty"`
	Approval      fsm.Approval     `json:"approval,omitempty"`
	Approver      string           `json:"approver,omitempty"`
	Detail        string           `json:"detail,omitempty"`
	CreatedAt     time.Time        `json:"created_at"`
	FinishedAt    time.Time        `json:"finished_at,omitzero"`
}
