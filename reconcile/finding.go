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
	Age int    `json:"age"` // days from Day to the run's last day, or to the day that it was cleared or set aside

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

	// Type is the channel's word for the rows of a CHARGEBACK or a FUNDS_UNEXPLAINED, and Rows lists the latter's.
	Type string     `json:"type,omitempty"`
	Rows []FundsRow `json:"rows,omitempty"`

	// NeedsCarry marks a finding of the day's first minutes, in a run with no carry: the day before may explain it.
	NeedsCarry bool `json:"needs_carry,omitempty"`
	// TopUp marks a finding of an order that bought stored value.
	TopUp bool `json:"top_up,omitempty"`
	// Repaid marks a payment that the statement itself refunds in full. Nobody must refund it again.
	Repaid bool `json:"repaid,omitempty"`
	// Suggestion is a likely counterpart. Nothing is paired with it until a person says so.
	Suggestion *Suggestion `json:"suggestion,omitempty"`
}

// Basis says why a counterpart is suggested.
type Basis string

// The bases of a suggestion.
const (
	BasisOnlyAmount Basis = "only_amount" // nothing else that is unpaired has the amount, within three days
	BasisNearID     Basis = "near_id"     // it has the amount, and an id within two edits of the finding's
	BasisNamed      Basis = "named"       // a credit names the order among others, which do not add up to it
	BasisNearest    Basis = "nearest"     // a credit from the payout's channel, and the nearest in amount
)

// Suggestion is something unpaired on the other side.
type Suggestion struct {
	With       string   `json:"with"` // a finding's key or an unclaimed credit's: what a decision to pair would name
	Why        string   `json:"why"`  // the evidence, in English
	Basis      Basis    `json:"basis"`
	Other      Evidence `json:"other"`
	NearID     string   `json:"near_id,omitempty"`    // for BasisNearID: the id as the other side has it
	Difference int64    `json:"difference,omitempty"` // what the credit has beyond the orders or the payout; negative if less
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
	WaitPartPaid      Reason = "part_paid"      // a credit that names an unpaid order, and is less than its amount
	WaitRefundLine    Reason = "refund_line"    // the books show a refund with no date, whose line a later bill may hold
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
