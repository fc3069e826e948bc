package wallet

import (
	"cmp"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// Channel is the channel of a payment from a wallet.
const Channel = "wallet"

// The ledger's refusals.
var (
	ErrInsufficientBalance = refusal.New(refusal.Conflict, "insufficient_balance", "the wallet holds too little")
	ErrBalanceTooLarge     = refusal.New(refusal.Conflict, "balance_too_large", "the wallet would hold too much")
	ErrTransferToSelf      = refusal.New(refusal.Invalid, "transfer_to_self", "must be another user")
	ErrMovementNotFound    = refusal.New(refusal.NotFound, "movement_not_found", "there is no such movement")
	ErrNotReversible       = refusal.New(refusal.Invalid, "not_reversible", "only a top_up, deduction or transfer can be reversed; a payment is refunded")
	ErrAlreadyReversed     = refusal.New(refusal.Conflict, "already_reversed", "the movement has been reversed")
)

// Kind says why money moved.
type Kind string

// The kinds of movement.
const (
	TopUp     Kind = "top_up"    // from Funding to a user
	Deduction Kind = "deduction" // from a user to Sales, with no order
	Transfer  Kind = "transfer"  // from one user to another
	Payment   Kind = "payment"   // from a user to Sales; its cause is the order's id
	Refund    Kind = "refund"    // from Sales to a user; its cause is the refund's id
	Reversal  Kind = "reversal"  // back the way that another came; its cause is that one's Name

	Hold        Kind = "hold"          // from a user to Held, for part of an order; the Payment is then from Held
	Release     Kind = "release"       // from Held back to the user, when that order is cancelled
	PaidTopUp   Kind = "paid_top_up"   // from Funding to a user, when an order for stored value is paid
	TopUpRefund Kind = "top_up_refund" // from a user to Funding, when a refund of such an order starts
)

// ShareOf names the part of a channel's refund that goes to a wallet. No refund's own id has a hyphen.
func ShareOf(refundID string) string { return refundID + "-W" }

// Holder has a balance in each currency.
type Holder string

// The merchant's own accounts. Funding is below zero by all that was topped up, so that the ledger sums to zero.
const (
	Funding Holder = "merchant:funding"
	Sales   Holder = "merchant:sales"
	Held    Holder = "merchant:held"
)

const userPrefix = "user:"

// User is a user's wallet.
func User(id string) Holder { return Holder(userPrefix + id) }

// UserID is empty for the merchant's accounts.
func (h Holder) UserID() string {
	if id, ok := strings.CutPrefix(string(h), userPrefix); ok {
		return id
	}
	return ""
}

func (h Holder) isUser() bool { return strings.HasPrefix(string(h), userPrefix) }

func (h Holder) check(field string) error {
	if !h.isUser() {
		return nil
	}
	return refusal.CheckName(field, h.UserID())
}

// Movement is an amount that left one holder and reached another. It happens once for its kind and cause.
type Movement struct {
	Kind     Kind
	Cause    string
	From, To Holder
	Amount   int64
	Currency string
	OrderID  string // of a payment or refund
	Account  string // the configured account of a payment or refund, or the one that took a top-up's money
	Author   string
	Reason   string
	At       time.Time
}

// Name identifies the movement, such as top_up/T1001.
func (m Movement) Name() string { return string(m.Kind) + "/" + m.Cause }

// TransactionID is the number of the payment that a payment or refund is of. An order has one at most.
func (m Movement) TransactionID() string { return "W" + m.OrderID }

func (m Movement) validate() error {
	payee := "user"
	if m.Kind == Transfer {
		payee = "to"
	}
	if err := cmp.Or(m.From.check("user"), m.To.check(payee), refusal.CheckName("id", m.Cause), refusal.CheckAmount("amount", m.Amount),
		refusal.CheckCurrency("currency", m.Currency), refusal.CheckText("reason", m.Reason, 500)); err != nil {
		return err
	}
	if m.From == m.To {
		return ErrTransferToSelf.At("to")
	}
	return nil
}

// repeats reports whether two requests with one name ask for the same.
func (m Movement) repeats(first Movement) bool {
	m.At, m.Author = first.At, first.Author
	return m == first
}
