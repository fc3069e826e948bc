package reconcile

// Order is a row of the books' orders or top-ups. An order may have several rows, such as one for each of its goods:
// what is empty on one is then taken from the others, and its [OrderLayout] says how their figures are read.
type Order struct {
	OrderID       string      `column:"order_id"`
	TransactionID string      `column:"transaction_id"` // may be empty
	Account       string      `column:"account"`        // the account's name, or else the channel's; may be empty while unpaid
	Currency      string      `column:"currency"`       // empty means the other rows', or else CNY, and that the figures are in hundredths
	Amount        int64       `column:"amount"`
	PaidAt        int64       `column:"paid_at,time"` // needed when PAID or REFUNDED, unless Amount is zero
	Status        OrderStatus `column:"status"`       // zero means the other rows'
	Row           int64       `column:"row"`          // the line in the source file

	Prepaid  int64   `column:"prepaid"`  // the part of Amount that came from stored value
	Refunded int64   `column:"refunded"` // so far
	Blank    Figures `column:"blank"`    // the figures whose cells are empty, and not a written zero
	// Variant stands for the cells that tell an order's rows apart, such as the goods or a sub-order's number: a hash will do.
	// Rows with the same Variant, SKU and Account are one row exported twice, and must agree.
	Variant  int64  `column:"variant"`
	SKU      string `column:"sku"` // with Quantity, it stands in for a row of the items
	Quantity int64  `column:"quantity"`
	TopUp    bool   `column:"top_up"` // it bought stored value, and is no sale
}

// Item is a row of an order's goods.
type Item struct {
	OrderID  string `column:"order_id"`
	SKU      string `column:"sku"`
	Quantity int64  `column:"quantity"`
	Row      int64  `column:"row"`
}

// Refund is a row of the books' refunds.
type Refund struct {
	OrderID       string       `column:"order_id"`
	RefundID      string       `column:"refund_id"`
	TransactionID string       `column:"transaction_id"` // the payment that it returns; may be empty
	Account       string       `column:"account"`        // the account's name, or else the channel's; if empty, its payment's
	Currency      string       `column:"currency"`       // empty means the order's, and that Amount is in hundredths
	Amount        int64        `column:"amount"`
	RefundedAt    int64        `column:"refunded_at,time"` // needed when SUCCEEDED
	Status        RefundStatus `column:"status"`
	Row           int64        `column:"row"`
}

// Flow is a row of the stock flow.
type Flow struct {
	OrderID  string   `column:"order_id"` // ignored for ADJUST
	SKU      string   `column:"sku"`
	FlowID   string   `column:"flow_id"`  // may be empty; rows of one order that share it count once
	Quantity int64    `column:"quantity"` // negative only for ADJUST
	At       int64    `column:"at,time"`  // may be zero; only a range of days reads it, to date a finding
	Kind     FlowKind `column:"kind"`
	Row      int64    `column:"row"`
}

// Line is a row of a channel's trade statement.
type Line struct {
	OrderID       string   `column:"order_id"`       // if empty, the order is found by RefundID or TransactionID
	TransactionID string   `column:"transaction_id"` // the payment's, on a refund line too
	RefundID      string   `column:"refund_id"`      // the merchant's refund number
	Currency      string   `column:"currency"`
	Amount        int64    `column:"amount"`   // gross, and positive for every kind
	Fee           int64    `column:"fee"`      // positive when charged, negative when returned
	FeeBase       int64    `column:"fee_base"` // what the channel takes its rate of and, before the fee, moves the balance by; positive
	Time          int64    `column:"time,time"`
	Kind          LineKind `column:"kind"`
	Row           int64    `column:"row"`

	Product string `column:"product"` // the channel's word for how it was paid, such as NATIVE; may be empty
	Rate    Rate   `column:"rate"`    // the fee rate that the line itself states, if HasRate
	HasRate bool   `column:"has_rate"`
}

// Movement is a row of a fund-flow bill or of a bank statement.
type Movement struct {
	OrderID       string       `column:"order_id"`       // the merchant's own number, if the row has one
	TransactionID string       `column:"transaction_id"` // fund flow: the trade's payment, for refunds and fees too; a payout's own number. Bank: the bank's id for the row
	Reference     string       `column:"reference"`      // bank: the payer's references, such as the end-to-end id, joined by spaces
	Text          string       `column:"text"`           // the remittance text or remark
	Counterparty  string       `column:"counterparty"`
	BankAccount   string       `column:"bank_account"` // bank: the account's number, if the file gives it
	Currency      string       `column:"currency"`
	Amount        int64        `column:"amount"`  // positive in, negative out
	Balance       int64        `column:"balance"` // after the row, if HasBalance
	HasBalance    bool         `column:"has_balance"`
	Time          int64        `column:"time,time"` // when it was booked; the day's start if the file gives only a date
	Kind          MovementKind `column:"kind"`
	Row           int64        `column:"row"`

	Type               string   `column:"type"`                // fund flow: the channel's own word for the row, such as 商家转账
	Reversal           Reversal `column:"reversal"`            // bank
	Charges            int64    `column:"charges"`             // what the row says that the bank or channel kept; Amount plus Charges is what was sent
	Instructed         int64    `column:"instructed"`          // what the payer sent or got back, if it was in another currency; positive
	InstructedCurrency string   `column:"instructed_currency"` // that currency
}
