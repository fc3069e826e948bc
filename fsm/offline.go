package fsm

import (
	"cmp"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// Offline is the channel and the account of a payment that came by bank transfer.
const Offline = "bank"

// The refusals that concern a payment by transfer.
var (
	ErrAmountNotDue   = refusal.New(refusal.Conflict, "amount_not_due", "is not what the order is waiting for")
	ErrNeedsReference = refusal.New(refusal.Conflict, "refund_needs_reference",
		"the order was paid by transfer, so the service cannot send its refund; transfer the money yourself, and give that transfer's reference")
)

// PayOffline records, on a person's word, that a bank transfer has paid an order. The nightly run looks for it on the bank's statement.
type PayOffline struct {
	OrderID   string
	Reference string // the bank's id for the transfer, which can pay only one order
	Amount    int64
	Author    string
}

func (e PayOffline) subject() subject { return subject{orderID: e.OrderID, transactionID: e.Reference} }

func (e PayOffline) validate() error {
	return cmp.Or(refusal.CheckName("reference", e.Reference), refusal.CheckAmount("amount", e.Amount), refusal.CheckName("author", e.Author), checkOrderID(e.OrderID))
}

func (e PayOffline) decide(o *Order, c *changes) (Outcome, error) {
	switch same := o.Payment(Offline, e.Reference); {
	case same != nil && same.Amount == e.Amount:
		return Repeated, nil
	case !o.exists():
		return "", ErrOrderNotFound
	case c.transactions[transactionKey{e.Reference, Offline}]:
		return "", ErrIDReused.At("reference")
	case o.Status != Init:
		return "", ErrNotPayable.With("the order is %s", o.Status)
	case e.Amount != o.Due():
		return "", ErrAmountNotDue.With("must be the %d that the order is waiting for; if less or more came, reprice the order first", o.Due()).At("amount")
	}
	c.keep(o, c.record(o, Capture{
		OrderID: o.ID, Channel: Offline, Account: Offline, TransactionID: e.Reference, Amount: e.Amount, Currency: o.Currency, PaidAt: c.now,
	}), Origin{"offline", e.Author})
	return Applied, nil
}

// repaidBy is the cause of a refund that a transfer has paid.
func repaidBy(reference string) string { return "repaid by transfer " + reference }

// checkReference asks for a reference if the refund is of a transfer, and only then.
func checkReference(payment *Payment, reference string) error {
	switch offline := payment.Channel == Offline; {
	case offline && reference == "":
		return ErrNeedsReference.At("reference")
	case !offline && reference != "":
		return ErrInvalidField.With("is used only for money that came by transfer; leave it out").At("reference")
	}
	return nil
}
