// Package kinds defines every kind of finding and ticket once, with its leg, severity, side and actions.
// docs/rules.md says when each finding is raised, and docs/runbook.md what to do about it.
package kinds

// Kind names a finding or a ticket.
type Kind string

// The kinds that a run finds.
const (
	PaymentMissing    Kind = "PAYMENT_MISSING"
	OrderMissing      Kind = "ORDER_MISSING"
	CallbackLost      Kind = "CALLBACK_LOST"
	PaidAfterCancel   Kind = "PAID_AFTER_CANCEL"
	DuplicatePayment  Kind = "DUPLICATE_PAYMENT"
	AmountMismatch    Kind = "AMOUNT_MISMATCH"
	CurrencyMismatch  Kind = "CURRENCY_MISMATCH"
	ReferenceMismatch Kind = "REFERENCE_MISMATCH"
	DuplicateLine     Kind = "DUPLICATE_LINE"
	FeeMismatch       Kind = "FEE_MISMATCH"

	RefundMissing        Kind = "REFUND_MISSING"
	RefundUnknown        Kind = "REFUND_UNKNOWN"
	RefundAmountMismatch Kind = "REFUND_AMOUNT_MISMATCH"
	RefundStuck          Kind = "REFUND_STUCK"
	OverRefund           Kind = "OVER_REFUND"

	StockOrphan       Kind = "STOCK_ORPHAN"
	StockOverRestored Kind = "STOCK_OVER_RESTORED"
	StockNotReleased  Kind = "STOCK_NOT_RELEASED"
	StockOverDeducted Kind = "STOCK_OVER_DEDUCTED"
	StockNotDeducted  Kind = "STOCK_NOT_DEDUCTED"

	FundsMissing         Kind = "FUNDS_MISSING"          // a trade that never moved the balance
	FundsUnknown         Kind = "FUNDS_UNKNOWN"          // a payment, refund or fee in the fund flow with no trade
	FundsAmountMismatch  Kind = "FUNDS_AMOUNT_MISMATCH"  // a trade that moved the balance by another amount
	FundsUnexplained     Kind = "FUNDS_UNEXPLAINED"      // money that left the balance, and is no refund, fee or payout
	Chargeback           Kind = "CHARGEBACK"             // a payment that the buyer's bank or the channel took back
	BalanceBreak         Kind = "BALANCE_BREAK"          // a balance that does not follow from the one before
	PayoutMissing        Kind = "PAYOUT_MISSING"         // a payout that never reached the bank
	PayoutAmountMismatch Kind = "PAYOUT_AMOUNT_MISMATCH" // a payout that reached the bank as another amount
)

// The kinds of ticket that the service raises outside a run.
const (
	PaymentRefunded       Kind = "PAYMENT_REFUNDED" // a payment that the channel had refunded before the books could
	RefundDiverted        Kind = "REFUND_DIVERTED"  // a refund that the channel paid to the merchant
	RefundFailed          Kind = "REFUND_FAILED"
	WalletReversal        Kind = "WALLET_REVERSAL"
	StockBalanceMismatch  Kind = "STOCK_BALANCE_MISMATCH"
	WalletBalanceMismatch Kind = "WALLET_BALANCE_MISMATCH"
	VerifyFailed          Kind = "VERIFY_FAILED"
	JobFailing            Kind = "JOB_FAILING"
	EventsUndelivered     Kind = "EVENTS_UNDELIVERED"
)

// Leg is one of the comparisons that a run makes.
type Leg string

// The legs. A finding's leg is one of the first four.
const (
	LegPayments   Leg = "payments"
	LegRefunds    Leg = "refunds"
	LegStock      Leg = "stock"
	LegSettlement Leg = "settlement" // trade statement against fund flow
	LegBank       Leg = "bank"       // payouts against bank credits: see [Kind.Check]
)

// Severity says how soon a person should look.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Side says where the money is, in the accountant's sense.
type Side string

// The sides.
const (
	Over   Side = "over"  // 长款: more money at the channel than in the books
	Short  Side = "short" // 短款: less money at the channel than in the books
	NoSide Side = ""      // no money differs, or the direction varies from finding to finding
)

// Action is a way to resolve a ticket.
type Action string

// The actions.
const (
	Apply    Action = "apply"     // pay the order with the payment, whatever its amount
	Refund   Action = "refund"    // return the payment in full
	Abandon  Action = "abandon"   // stop trying a refund, which then has failed
	Repaid   Action = "repaid"    // stop trying a refund, because the buyer was repaid another way
	Record   Action = "record"    // book a refund that the channel has made
	Release  Action = "release"   // give back the stock that the order should not hold
	Deduct   Action = "deduct"    // take the stock that the order lacks
	WriteOff Action = "write_off" // bear the difference, and leave the money where it is
	Accept   Action = "accept"    // nothing is wrong, or it was put right elsewhere
	Pair     Action = "pair"      // join a record with the counterpart that a person names
	Reverse  Action = "reverse"   // undo a wallet's movement
)
