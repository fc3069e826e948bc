// Package tickets keeps what goes to a person: one ticket for each cause, with an append-only history.
package tickets

import (
	"time"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

// State is where a ticket stands.
type State string

// The states of a ticket.
const (
	Open     State = "open"
	Proposed State = "proposed" // a resolution waits for a second person
	Closed   State = "closed"
)

// Severity says how soon a person should look.
type Severity = kinds.Severity

// The severities.
const (
	High   = kinds.High
	Medium = kinds.Medium
	Low    = kinds.Low
)

// Ticket is one thing that a person must decide.
type Ticket struct {
	ID int64 `json:"id,string"`
	// Cause identifies what is wrong, whoever saw it first.
	Cause         string     `json:"cause"`
	Kind          kinds.Kind `json:"kind"`
	Severity      Severity   `json:"severity"`
	State         State      `json:"state"`
	Account       string     `json:"account,omitempty"`
	OrderID       string     `json:"order_id,omitempty"`
	TransactionID string     `json:"transaction_id,omitempty"`
	RefundID      string     `json:"refund_id,omitempty"`
	SKU           string     `json:"sku,omitempty"`
	MovementID    string     `json:"movement_id,omitempty"` // the wallet movement to reverse
	Amount        int64      `json:"amount"`
	Currency      string     `json:"currency,omitempty"`
	Evidence      string     `json:"evidence"`
	Owner         string     `json:"owner,omitempty"`
	Proposal      string     `json:"proposal,omitempty"` // the action that waits for a second person
	Proposer      string     `json:"proposer,omitempty"`
	Resolution    string     `json:"resolution,omitempty"`
	PairedWith    []string   `json:"paired_with,omitempty"` // keys of findings and credits, if the proposal or resolution is pair
	OpenedAt      time.Time  `json:"opened_at"`
	ClosedAt      time.Time  `json:"closed_at,omitzero"`
}

// PaymentCause is the cause for a payment that no order kept and that has not been returned.
func PaymentCause(account, transactionID string) string {
	return "payment/" + account + "/" + transactionID
}

// RefundCause is the cause for a refund that does not finish.
func RefundCause(refundID string) string { return "refund/" + refundID }
