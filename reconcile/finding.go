package reconcile

import "time"

// Source is where a row came from.
type Source struct {
	File string `json:"file,omitempty"`
	Row  int64  `json:"row,omitempty"`
}

// Evidence is what one side says.
type Evidence struct {
	Account       string    `json:"account,omitempty"`
	TransactionID string    `json:"transaction_id,omitempty"`
	Status        string    `json:"status,omitempty"` // the order's or refund's status, or the line's kind
	Amount        int64     `json:"amount"`
	Currency      string    `json:"currency,omitempty"`
	Time          time.Time `json:"time,omitzero"` // in the business zone
	Source        Source    `json:"source,omitzero"`
}

// Quantities are the units of one SKU in one order.
type Quantities struct {
	Ordered  int64 `json:"ordered"`
	Taken    int64 `json:"taken"` // RESERVE less RELEASE
	Returned int64 `json:"returned"`
}

// Finding is one disagreement.
type Finding struct {
	Kind Kind `json:"kind"`
	// Key names the cause. It is the same in every run, and stays when the kind changes, as from CALLBACK_LOST to PAID_AFTER_CANCEL.
	Key string `json:"key"`
	Day Day    `json:"day"` // when it was first reported under this kind
	Age int    `json:"age"` // days from Day to the run's last day, or to the day that it was cleared or dropped

	Account       string `json:"account,omitempty"`
	OrderID       string `json:"order_id,omitempty"`
	RefundID      string `json:"refund_id,omitempty"`
	TransactionID string `json:"transaction_id,omitempty"`
	SKU           string `json:"sku,omitempty"`

	// Amount is the money at stake, never negative: the record's amount if it is one-sided, else the difference.
	Amount   int64  `json:"amount"`
	Currency string `json:"currency,omitempty"`
	Side     Side   `json:"side,omitempty"`

	// Books is what was expected and Statement what was found; either is nil if that side has nothing.
	//   - FEE_MISMATCH: the fee by the rate, and the fee charged.
	//   - DUPLICATE_LINE: Books is the line that counted.
	//   - OVER_REFUND: the order, and the sum of its refunds.
	//   - Stock: the order, and the first flow row of the SKU. Neither is about money.
	//   - FUNDS_*: the trade's net amount, and the fund flow's; both are signed.
	//   - BALANCE_BREAK: the balance expected, and the one stated.
	//   - PAYOUT_*: the payout, and the bank's credit.
	Books     *Evidence   `json:"books,omitempty"`
	Statement *Evidence   `json:"statement,omitempty"`
	Stock     *Quantities `json:"stock,omitempty"`

	// NeedsCarry marks a finding of the day's first minutes, in a run with no carry: the day before may explain it.
	NeedsCarry bool `json:"needs_carry,omitempty"`
}

// Reason says why a record waits.
type Reason string

// The reasons for waiting.
const (
	WaitCutOff        Reason = "cut_off"        // its time is in the day's last minutes
	WaitBookedLater   Reason = "booked_later"   // a line that the books date after the day
	WaitPendingRefund Reason = "pending_refund" // a PENDING refund, its line, or a payment that it explains
	WaitNotChecked    Reason = "not_checked"    // carried for an account or leg that was not checked
	WaitInTransit     Reason = "in_transit"     // a payout on its way to the bank, or a trade on its way to the balance
)

// Waiting is a record that has no counterpart yet, and is no finding.
type Waiting struct {
	Reason        Reason    `json:"reason"`
	Leg           Leg       `json:"leg"`
	Since         Day       `json:"since"`
	Account       string    `json:"account,omitempty"`
	OrderID       string    `json:"order_id,omitempty"`
	RefundID      string    `json:"refund_id,omitempty"`
	TransactionID string    `json:"transaction_id,omitempty"`
	Amount        int64     `json:"amount"`
	Currency      string    `json:"currency"`
	Books         *Evidence `json:"books,omitempty"`
	Statement     *Evidence `json:"statement,omitempty"`
}
