package fsm

import "github.com/reconctl/reconctl/internal/base/refusal"

// Event is something that happens to one order. Applying the same one again is harmless.
type Event interface {
	subject() subject
	validate() error
	// decide changes the order and adds the rows to write. It does no I/O, and on an error it has changed nothing.
	decide(o *Order, c *changes) (Outcome, error)
}

// subject is what must be read in order to decide an event.
type subject struct {
	orderID       string
	transactionID string // must not be recorded yet, for any order
	refundID      string // must not be in use yet, by any order
	sending       string // a refund that is about to be sent
	brakes        bool
	wallet        bool // the order's user may be charged
}

// Outcome tells what an event did.
type Outcome string

// The outcomes.
const (
	Applied   Outcome = "applied"
	Repeated  Outcome = "repeated"  // it had happened already, and nothing changed
	Ignored   Outcome = "ignored"   // it no longer applies, and nothing changed
	Returning Outcome = "returning" // the payment is recorded and will be refunded in full
	Ticketed  Outcome = "ticketed"  // it is recorded and a person will decide
	Braked    Outcome = "braked"    // the refund waits until its account's brake is released
	Postponed Outcome = "postponed" // the refund waits for its turn, or for a person's decision
)

// Result is an event's outcome, and its order just afterwards.
type Result struct {
	Outcome Outcome
	Order   Order
}

// RefusalError is the error for a request that broke a rule and changed nothing. Its Code is stable, and
// errors.Is matches it with the variable of that code. After any other error the outcome is unknown.
type RefusalError = refusal.Error

// The refusals.
var (
	ErrInvalidField    = refusal.ErrInvalidField
	ErrInvalidAmount   = refusal.ErrInvalidAmount
	ErrUnknownCurrency = refusal.ErrUnknownCurrency
	ErrIDReused        = refusal.ErrIDReused
	ErrOrderNotFound   = refusal.New(refusal.NotFound, "order_not_found", "there is no such order")
	ErrPaymentNotFound = refusal.New(refusal.NotFound, "payment_not_found", "no such payment is recorded")
	ErrSaleNotFound    = refusal.New(refusal.NotFound, "sale_not_found", "there is no such sale")
	ErrSKUNotFound     = refusal.New(refusal.NotFound, "sku_not_found", "there is no such SKU; a SKU exists from its first adjustment")
	ErrUnknownSKU      = refusal.New(refusal.Invalid, "unknown_sku", "there is no such SKU; a SKU exists from its first adjustment")
	ErrSoldOut         = refusal.New(refusal.Conflict, "sold_out", "there is too little stock")
	ErrSaleNotStarted  = refusal.New(refusal.Conflict, "sale_not_started", "the SKU's sale has not started")
	ErrSaleEnded       = refusal.New(refusal.Conflict, "sale_ended", "the SKU's sale has ended")
	ErrSaleExists      = refusal.New(refusal.Conflict, "sale_exists", "the SKU has a sale already; remove that one first")
	ErrUserLimit       = refusal.New(refusal.Conflict, "user_limit_exceeded", "the order would take the user past the sale's limit")
	ErrNotPayable      = refusal.New(refusal.Conflict, "not_payable", "the order can no longer be paid")
	ErrAlreadyPaid     = refusal.New(refusal.Conflict, "already_paid", "the order is paid; refund it instead")
	ErrNotPaid         = refusal.New(refusal.Conflict, "not_paid", "the order has no payment to refund")
	ErrRefundTooLarge  = refusal.New(refusal.Conflict, "refund_exceeds_payment", "is more than is left to refund")
	ErrTooManyItems    = refusal.New(refusal.Conflict, "refund_exceeds_items", "is more than is left to put back")
	ErrPaymentDecided  = refusal.New(refusal.Conflict, "payment_decided", "the payment is no longer held")
)
