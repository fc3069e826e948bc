package reconcile

// OrderStatus is an order's state in the books.
type OrderStatus uint8

// The states of an order. Zero is none of them.
const (
	OrderInit OrderStatus = iota + 1
	OrderPaid
	OrderCancelled
	OrderRefunded
)

func (s OrderStatus) String() string { return nameOf(s, "INIT", "PAID", "CANCELLED", "REFUNDED") }

// RefundStatus is a refund's state in the books.
type RefundStatus uint8

// The states of a refund. Zero is none of them.
const (
	RefundPending RefundStatus = iota + 1
	RefundSucceeded
	RefundFailed
)

func (s RefundStatus) String() string { return nameOf(s, "PENDING", "SUCCEEDED", "FAILED") }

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
	MovementPayment MovementKind = iota + 1 // a buyer's payment
	MovementRefund                          // a refund, net of the fee returned or not
	MovementFee                             // a trade's fee, charged or returned
	MovementPayout                          // a withdrawal or settlement to the bank; positive if it came back
	MovementOther                           // anything else, and every row of a bank statement
)

func (k MovementKind) String() string {
	return nameOf(k, "PAYMENT", "REFUND", "FEE", "PAYOUT", "OTHER")
}

func nameOf[Code ~uint8](code Code, names ...string) string {
	if code == 0 || int(code) > len(names) {
		return ""
	}
	return names[code-1]
}

// Order is a row of the books' orders.
type Order struct {
	OrderID       string
	TransactionID string // may be empty
	Account       string // the account's name, or else the channel's; may be empty while unpaid
	Currency      string
	Amount        int64
	PaidAt        int64 // needed when PAID or REFUNDED, unless Amount is zero
	Row           int64 // the line in the source file
	Status        OrderStatus
}

// Item is a row of an order's goods.
type Item struct {
	OrderID  string
	SKU      string
	Quantity int64
	Row      int64
}

// Refund is a row of the books' refunds.
type Refund struct {
	OrderID       string
	RefundID      string
	TransactionID string // the payment that it returns; may be empty
	Account       string // the account's name, or else the channel's; if empty, its payment's
	Currency      string // empty means the order's, and that Amount is in hundredths
	Amount        int64
	RefundedAt    int64 // needed when SUCCEEDED
	Row           int64
	Status        RefundStatus
}

// Flow is a row of the stock flow.
type Flow struct {
	OrderID  string // ignored for ADJUST
	SKU      string
	FlowID   string // may be empty; rows of one order that share it count once
	Quantity int64  // negative only for ADJUST
	At       int64  // may be zero; only a range of days reads it, to date a finding
	Row      int64
	Kind     FlowKind
}

// Line is a row of a channel's trade statement.
type Line struct {
	OrderID       string // a refund line may leave it empty: the order is then found by RefundID
	TransactionID string // the payment's, on a refund line too
	RefundID      string // the merchant's refund number
	Currency      string
	Amount        int64 // gross, and positive for every kind
	Fee           int64 // positive when charged, negative when returned
	FeeBase       int64 // what the channel takes its rate of and, before the fee, moves the balance by; positive
	Time          int64
	Row           int64
	Kind          LineKind
}

// Movement is a row of a fund-flow bill or of a bank statement.
type Movement struct {
	OrderID       string // the merchant's own number, if the row has one
	TransactionID string // fund flow: the trade's payment, for refunds and fees too; a payout's own number. Bank: the bank's id for the row
	Reference     string // bank: the payer's references, such as the end-to-end id, joined by spaces
	Text          string // the remittance text or remark
	Counterparty  string
	BankAccount   string // bank: the account's number, if the file gives it
	Currency      string
	Amount        int64 // positive in, negative out
	Balance       int64 // after the row, if HasBalance
	Time          int64 // when it was booked; the day's start if the file gives only a date
	Row           int64
	Kind          MovementKind
	HasBalance    bool
}
