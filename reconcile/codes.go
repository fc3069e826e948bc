package reconcile

// OrderStatus is an order's state in the books.
type OrderStatus uint8

// The states of an order. Zero is none of them.
const (
	OrderInit OrderStatus = iota + 1
	OrderPaid
	OrderCancelled
	OrderRefunded
	// OrderClosed is an export's word that means CANCELLED or, on an order with a time of payment, REFUNDED in full.
	OrderClosed
)

func (s OrderStatus) String() string {
	return nameOf(s, "INIT", "PAID", "CANCELLED", "REFUNDED", "CLOSED")
}

// RefundStatus is a refund's state in the books.
type RefundStatus uint8

// The states of a refund. Zero is none of them.
const (
	RefundPending RefundStatus = iota + 1
	RefundSucceeded
	RefundFailed
	RefundRepaid   // the buyer was paid by other means, so no bill has a line for it
	RefundReversed // it failed after the channel had taken it, so a bill may have a line that moved no money
)

func (s RefundStatus) String() string {
	return nameOf(s, "PENDING", "SUCCEEDED", "FAILED", "REPAID", "REVERSED")
}

// FlowKind says why stock moved.
type FlowKind uint8

// The kinds of stock flow. Zero is none of them.
const (
	FlowReserve FlowKind = iota + 1
	FlowConfirm
	FlowRelease
	FlowReturn
	FlowAdjust
)

func (k FlowKind) String() string {
	return nameOf(k, "RESERVE", "CONFIRM", "RELEASE", "RETURN", "ADJUST")
}

// LineKind says what a trade statement's line records.
type LineKind uint8

// The kinds of line. Zero is none of them.
const (
	LinePayment LineKind = iota + 1
	LineRefund
	LineRevoked      // cancels the payment line of its transaction
	LineFailedRefund // a refund that the channel itself marks as failed
)

func (k LineKind) String() string { return nameOf(k, "PAYMENT", "REFUND", "REVOKED", "FAIL") }

// MovementKind says why a balance moved.
type MovementKind uint8

// The kinds of movement. Zero is none of them.
const (
	MovementPayment    MovementKind = iota + 1 // a buyer's payment
	MovementRefund                             // a refund, net of the fee returned or not
	MovementFee                                // a trade's fee, charged or returned
	MovementPayout                             // a withdrawal or settlement to the bank; positive if it came back
	MovementOther                              // anything else, and every row of a bank statement
	MovementCharge                             // a fee that belongs to no trade
	MovementHold                               // money put into a hold or a reserve, or released from one
	MovementConversion                         // one side of an exchange of currencies
	MovementChargeback                         // a payment that the buyer's bank or the channel took back; positive if it was restored
)

func (k MovementKind) isTrade() bool { return k <= MovementFee }

func (k MovementKind) String() string {
	return nameOf(k, "PAYMENT", "REFUND", "FEE", "PAYOUT", "OTHER", "CHARGE", "HOLD", "CONVERSION", "CHARGEBACK")
}

// Reversal says whether a bank's entry undoes an earlier one.
type Reversal uint8

// The ways of undoing an entry. Zero is an ordinary entry.
const (
	Reversed Reversal = iota + 1 // the bank took it back: RC, RD, RvslInd or 冲正
	Returned                     // a direct debit or a transfer came back, perhaps with the bank's charge added
)

func nameOf[Code ~uint8](code Code, names ...string) string {
	if code == 0 || int(code) > len(names) {
		return ""
	}
	return names[code-1]
}
