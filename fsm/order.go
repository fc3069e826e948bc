package fsm

import (
	"slices"
	"time"

	"github.com/reconctl/reconctl/internal/wallet"
)

// Order is an order with everything that has been recorded for it.
type Order struct {
	ID          string
	UserID      string
	Status      Status
	Amount      int64
	Currency    string
	Items       []Item // one for each SKU, with no price
	PricedItems []Item // as the shop gave them, if any has a price
	Metadata    Metadata
	CreatedAt   time.Time
	ExpiresAt   time.Time
	PaidAt      time.Time // when the payment was recorded here; zero until then
	Attempts    []Attempt
	Payments    []Payment // every capture, kept or not
	Refunds     []Refund  // automatic ones too
	Repricings  []Repricing
	Returns     []GoodsReturn

	Prepaid        int64 // the part of Amount that the user's wallet pays
	PrepaidAccount string
	TopUp          bool // it buys stored value

	version int
	segment int      // the stock segment that holds its goods
	sales   []string // for each item, the sale that it was bought in, or ""
}

// Item is a quantity of one SKU.
type Item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	// Price is that of one unit, for the record. An order's amount need not be the sum, since it may hold postage or a discount.
	Price *int64 `json:"price,omitempty"`
}

// AttemptStatus tells whether a channel may still capture a payment that was started there.
type AttemptStatus string

// The states of an attempt.
const (
	AttemptOpen   AttemptStatus = "OPEN"
	AttemptPaid   AttemptStatus = "PAID"
	AttemptClosed AttemptStatus = "CLOSED"
)

// Attempt is a payment that was started on one account.
type Attempt struct {
	Account   string
	Number    string // by which the channel knows it; empty if that is the order's id
	Status    AttemptStatus
	Replaced  bool // it is being closed, or has been, in favour of another
	StartedAt time.Time

	sequence         int   // among the order's attempts on the account, from one
	terms            int64 // a hash of what the channel was told; zero if that is not known
	oldPrice         int64 // what it asks for, if the order's due amount has changed since it began
	checks, silences int
	dueAt            time.Time
}

// PaymentStatus tells what became of captured money.
type PaymentStatus string

// The states of a payment.
const (
	PaymentKept       PaymentStatus = "KEPT"        // it paid its order
	PaymentHeld       PaymentStatus = "HELD"        // on an open ticket
	PaymentReturning  PaymentStatus = "RETURNING"   // being refunded in full
	PaymentReturned   PaymentStatus = "RETURNED"    // refunded in full
	PaymentWrittenOff PaymentStatus = "WRITTEN_OFF" // a person closed its ticket and left the money where it is
)

// Capture is money that a channel took from a buyer.
type Capture struct {
	OrderID       string
	Number        string // its attempt's
	Channel       string // the kind of account, within which a transaction id is unique
	Account       string
	TransactionID string
	Amount        int64
	Currency      string
	PaidAt        time.Time // by the channel's clock
}

// Payment is a recorded capture.
type Payment struct {
	Capture
	Status     PaymentStatus
	RecordedAt time.Time
}

// RefundStatus is a refund's state. Only a channel's final word, or [StopRefund], ends RefundPending.
type RefundStatus string

// The states of a refund.
const (
	RefundPending   RefundStatus = "PENDING"
	RefundSucceeded RefundStatus = "SUCCEEDED"
	RefundFailed    RefundStatus = "FAILED"
)

// Refund is money on its way back to a buyer.
type Refund struct {
	ID            string
	OrderID       string
	Channel       string
	Account       string
	TransactionID string
	Amount        int64 // of that payment; see also WalletShare
	Currency      string
	Items         []Item // put back in stock when it succeeds
	Automatic     bool   // it returns a payment that no order kept
	Status        RefundStatus
	Reason        string
	Approval      Approval
	Approver      string
	Ending        RefundEnding
	Accepted      bool // its channel took it, so a bill may show it however it ended
	Origin        Origin
	Detail        string // the channel's last word on it
	CreatedAt     time.Time
	FinishedAt    time.Time

	toWallet         int64
	checks, troubles int
	sentAt, dueAt    time.Time
	openCalls        int  // recent sendings that have had no answer
	unannounced      bool // the shop has yet to be told that it has begun
}

// Origin says why something was done, and by whom.
type Origin struct {
	Cause  string
	Author string
}

// System is the author of what the service does by itself.
const System = "system"

func (o Origin) orSystem(cause string) Origin {
	if o.Cause == "" {
		o.Cause = cause
	}
	if o.Author == "" {
		o.Author = System
	}
	return o
}

// Due is what a channel must capture in order to pay the order.
func (o *Order) Due() int64 { return o.Amount - o.Prepaid }

// paid is what the tenders of a paid order come to. A person may have let it keep a payment of another amount.
func (o *Order) paid() int64 { return o.keptPayment().Amount + o.Prepaid }

// Refunded is the sum that has been refunded of what the order kept.
func (o *Order) Refunded() (sum int64) {
	for i := range o.Payments {
		if o.Payments[i].Status == PaymentKept {
			sum += o.refundedOf(&o.Payments[i])
		}
	}
	return sum
}

func (o *Order) refundedOf(payment *Payment) (sum int64) {
	for _, refund := range o.Refunds {
		if refund.Status == RefundSucceeded {
			sum += refund.takesFrom(payment)
		}
	}
	return sum
}

// Refund finds one of the order's refunds, or gives nil.
func (o *Order) Refund(id string) *Refund {
	return find(o.Refunds, func(r *Refund) bool { return r.ID == id })
}

// Payment finds one of the order's payments, or gives nil.
func (o *Order) Payment(account, transactionID string) *Payment {
	return find(o.Payments, func(p *Payment) bool { return p.Account == account && p.TransactionID == transactionID })
}

// keptPayment gives the payment that made the order paid, and not the wallet's part beside it.
func (o *Order) keptPayment() *Payment {
	return find(o.Payments, func(p *Payment) bool {
		return p.Status == PaymentKept && (o.Prepaid == 0 || p.Channel != wallet.Channel)
	})
}

func (o *Order) prepaidPayment() *Payment {
	return find(o.Payments, func(p *Payment) bool { return o.Prepaid > 0 && p.Channel == wallet.Channel })
}

func (o *Order) attempt(account, number string) *Attempt {
	return find(o.Attempts, func(a *Attempt) bool { return a.Account == account && a.Number == number })
}

// exists is false for the stand-in that gathers payments whose order is unknown.
func (o *Order) exists() bool { return o.Status != "" }

// snapshot is a copy that later events in the batch do not change.
func (o *Order) snapshot() Order {
	copied := *o
	copied.Attempts, copied.Payments, copied.Refunds = slices.Clone(o.Attempts), slices.Clone(o.Payments), slices.Clone(o.Refunds)
	return copied
}

func find[T any](list []T, matches func(*T) bool) *T {
	for i := range list {
		if matches(&list[i]) {
			return &list[i]
		}
	}
	return nil
}
