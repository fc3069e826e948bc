// Package channels is what the order service asks of a payment channel.
// A package below it speaks each channel's protocol, and package sandbox plays the channels locally.
package channels

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Limits on what a channel may send.
const (
	MaxNoticeBytes = 64 << 10 // real notices are under 4 KiB
	MaxBillBytes   = 4 << 30  // after decompression; about ten million lines
)

// Gateway is one merchant account at a channel. It is safe for concurrent use.
//
// Amounts are in minor units. An error from a call that reaches the channel means that the outcome is unknown,
// unless the method says otherwise, and every call may be repeated with the same arguments.
// No error's text holds a key or a signed link.
type Gateway interface {
	// Accepts reports whether the account can take payments in an ISO 4217 currency.
	Accepts(currency string) bool

	// StartPayment gives what the buyer needs in order to pay. It fails for certain with ErrInvalidRequest,
	// ErrAlreadyPaid, ErrTradeClosed or ErrRefused.
	StartPayment(ctx context.Context, request PaymentRequest) (Checkout, error)

	// QueryTrade asks what became of an order.
	QueryTrade(ctx context.Context, orderID string) (Trade, error)

	// CloseTrade stops an order from being paid, and tells how it ended: TradeClosed, TradePaid if the buyer was
	// quicker, or TradeUnknown if there was nothing to close. It never gives TradeUnpaid.
	CloseTrade(ctx context.Context, orderID string) (Trade, error)

	// Refund asks for a refund. One RefundID pays out once, however often it is sent. It never gives RefundUnknown.
	Refund(ctx context.Context, request RefundRequest) (RefundResult, error)

	// QueryRefund asks what became of a refund. A refund of that id but of another amount is RefundAttention, and at
	// WeChat Pay one of another payment is RefundRefused. Both have the reason REFUND_ID_IN_USE.
	QueryRefund(ctx context.Context, request RefundRequest) (RefundResult, error)

	// ReadNotice verifies and reads a callback. Every error is a reason to refuse the notice: ErrBadSignature,
	// ErrStaleNotice, ErrOtherMerchant or ErrMalformedNotice. It makes no call, except to download a certificate that
	// the notice names and the gateway lacks.
	ReadNotice(header http.Header, body []byte) (Notice, error)

	// AnswerNotice writes the reply that the channel expects.
	AnswerNotice(w http.ResponseWriter, answer Answer)

	// FetchBill streams a day's bill to w as the channel's own file: CSV from WeChat Pay, a zip from Alipay.
	// It gives ErrBillNotReady, ErrBillAbsent, ErrNoTrades, ErrBillCorrupt or ErrBillTooLarge where they apply.
	// After any error, discard what was written.
	FetchBill(ctx context.Context, request BillRequest, w io.Writer) error
}

// Method is the way in which a buyer pays.
type Method string

// The methods. The empty Method is MethodQR.
const (
	MethodQR    Method = "qr"    // the buyer scans Checkout.QRCode
	MethodPage  Method = "page"  // a desktop browser opens Checkout.URL; Alipay only
	MethodH5    Method = "h5"    // a phone's browser opens Checkout.URL; Alipay calls this WAP
	MethodJSAPI Method = "jsapi" // a page or mini program inside the wallet passes on Checkout.Launch
	MethodApp   Method = "app"   // the merchant's app passes Checkout.Launch to the channel's SDK
)

// PaymentRequest starts a payment. A channel refuses the same order again with other content.
type PaymentRequest struct {
	OrderID     string
	Amount      int64
	Currency    string
	Description string    // shown to the buyer; cut to what the channel takes; the order id by default
	ExpiresAt   time.Time // no payment is taken after it; WeChat Pay allows a minute at the least
	Method      Method
	AppID       string // the official account, mini program or app that the buyer is in; the account's own by default
	PayerID     string // MethodJSAPI: the buyer's openid, or Alipay user id
	PayerIP     string // MethodH5 at WeChat Pay: the buyer's address
	ReturnURL   string // MethodH5 and MethodPage, optional: where the browser goes afterwards
}

// Checkout is what the buyer needs in order to pay. The method decides which one field is set.
type Checkout struct {
	QRCode string
	URL    string
	Launch string // WeChat Pay: a JSON object. Alipay: the trade number (JSAPI) or the order string (app)
}

// TradeState is an order's state at a channel.
type TradeState string

// The states of a trade.
const (
	TradeUnknown TradeState = "unknown" // never heard of; at Alipay also a code not yet scanned, which stays payable
	TradeUnpaid  TradeState = "unpaid"
	TradeClosed  TradeState = "closed" // never paid, and never will be
	TradePaid    TradeState = "paid"   // also when it has since been refunded
)

// Trade is a channel's word on an order.
type Trade struct {
	State   TradeState
	Payment Payment // set when State is TradePaid
	// Refunded tells that some of the payment has gone back. WeChat Pay shows any refund that it has accepted, and Alipay only a full one.
	Refunded bool
}

// Payment is money that a channel captured.
type Payment struct {
	OrderID       string
	TransactionID string
	Amount        int64 // gross: before fees and coupons
	Currency      string
	PaidAt        time.Time
}

// RefundRequest names a refund and the payment that it returns.
type RefundRequest struct {
	RefundID      string
	OrderID       string
	TransactionID string
	Amount        int64
	PaymentAmount int64 // the whole payment
	Currency      string
	Reason        string // optional; the buyer sees it; cut to what the channel takes
}

// RefundState is a refund's state at a channel.
type RefundState string

// The states of a refund. Only the last three are final.
const (
	RefundUnknown    RefundState = "unknown"    // the channel shows no such refund: send it again
	RefundProcessing RefundState = "processing" // accepted: query later
	RefundAttention  RefundState = "attention"  // abnormal, or the balance is low: keep trying, and tell a person
	RefundSucceeded  RefundState = "succeeded"
	RefundRefused    RefundState = "refused"  // another try needs a new RefundID
	RefundDiverted   RefundState = "diverted" // paid into the merchant's own account, which Reason names; the buyer is still owed it
)

// RefundResult is a channel's word on a refund.
type RefundResult struct {
	State         RefundState
	RefundID      string
	OrderID       string
	TransactionID string
	Amount        int64     // zero where the channel does not say, as in Alipay's notices
	RefundedAt    time.Time // set when State is RefundSucceeded
	Reason        string    // the channel's code, when State is RefundRefused or RefundAttention
	Message       string    // the channel's own words for a refusal
	Accepted      bool      // the channel took the refund, whatever has become of it since
}

// Paced is a Gateway whose channel limits how fast refunds may be sent. The gateway itself does not wait.
type Paced interface{ RefundPace() RefundPace }

// RefundPace is a channel's limits on refunds.
type RefundPace struct {
	Gap               time.Duration // between two refunds of one payment
	FailuresPerSecond int           // of refund calls, over all callers; zero for no limit
	Merchant          string        // whom that limit is for
}

// NoticeKind says what a notice is about.
type NoticeKind string

// The kinds of notice.
const (
	NoticePayment NoticeKind = "payment"
	NoticeRefund  NoticeKind = "refund"
	NoticeIgnored NoticeKind = "ignored" // genuine, but of no consequence: accept it
)

// Notice is a verified callback.
type Notice struct {
	Kind    NoticeKind
	Payment Payment      // set for NoticePayment
	Refund  RefundResult // set for NoticeRefund
}

// Answer is the merchant's reply to a notice. A channel sends the notice again after any but AnswerAccepted.
type Answer string

// The answers.
const (
	AnswerAccepted Answer = "accepted"
	AnswerRefused  Answer = "refused"   // ReadNotice failed
	AnswerTryAgain Answer = "try_again" // it could not be committed
)

// BillKind names one of a channel's daily files.
type BillKind string

// The kinds of bill. The empty BillKind is BillTrade.
const (
	BillTrade BillKind = "trade" // payments and refunds
	BillFunds BillKind = "funds" // every movement of the balance
)

// BillRequest names a bill.
type BillRequest struct {
	Kind BillKind
	Day  time.Time // its year, month and day count, as they read in its own location
}
