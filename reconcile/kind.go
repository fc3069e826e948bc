package reconcile

import "slices"

// Kind names a finding.
type Kind string

// The kinds of finding. docs/rules.md says when each is raised.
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
	BalanceBreak         Kind = "BALANCE_BREAK"          // a balance that does not follow from the one before
	PayoutMissing        Kind = "PAYOUT_MISSING"         // a payout that never reached the bank
	PayoutAmountMismatch Kind = "PAYOUT_AMOUNT_MISMATCH" // a payout that reached the bank as another amount
)

// Leg is one of the comparisons that a run makes.
type Leg string

// The legs. A finding's leg is one of the first four.
const (
	LegPayments   Leg = "payments"
	LegRefunds    Leg = "refunds"
	LegStock      Leg = "stock"
	LegSettlement Leg = "settlement" // trade statement against fund flow
	LegBank       Leg = "bank"       // in a Check only: payouts against bank credits
)

// Severity says how soon a person should look.
type Severity string

// The severities.
const (
	SeverityHigh   Severity = "high"
	SeverityMedium Severity = "medium"
	SeverityLow    Severity = "low"
)

// Side says where the money is, in the accountant's sense.
type Side string

// The sides.
const (
	SideOver  Side = "over"  // 长款: more money at the channel than in the books
	SideShort Side = "short" // 短款: less money at the channel than in the books
	SideNone  Side = ""      // no money differs, or the direction varies: see Finding.Side
)

type kindTraits struct {
	kind     Kind
	leg      Leg
	severity Severity
	side     Side
}

var kindTable = []kindTraits{
	{PaymentMissing, LegPayments, SeverityHigh, SideShort},
	{OrderMissing, LegPayments, SeverityHigh, SideOver},
	{CallbackLost, LegPayments, SeverityMedium, SideOver},
	{PaidAfterCancel, LegPayments, SeverityMedium, SideOver},
	{DuplicatePayment, LegPayments, SeverityMedium, SideOver},
	{AmountMismatch, LegPayments, SeverityHigh, SideNone},
	{CurrencyMismatch, LegPayments, SeverityHigh, SideNone},
	{ReferenceMismatch, LegPayments, SeverityLow, SideNone},
	{DuplicateLine, LegPayments, SeverityLow, SideNone},
	{FeeMismatch, LegPayments, SeverityLow, SideNone},
	{RefundMissing, LegRefunds, SeverityHigh, SideOver},
	{RefundUnknown, LegRefunds, SeverityHigh, SideShort},
	{RefundAmountMismatch, LegRefunds, SeverityHigh, SideNone},
	{RefundStuck, LegRefunds, SeverityMedium, SideNone},
	{OverRefund, LegRefunds, SeverityHigh, SideNone},
	{StockOrphan, LegStock, SeverityMedium, SideNone},
	{StockOverRestored, LegStock, SeverityHigh, SideNone},
	{StockNotReleased, LegStock, SeverityLow, SideNone},
	{StockOverDeducted, LegStock, SeverityMedium, SideNone},
	{StockNotDeducted, LegStock, SeverityHigh, SideNone},
	{FundsMissing, LegSettlement, SeverityHigh, SideNone},
	{FundsUnknown, LegSettlement, SeverityMedium, SideNone},
	{FundsAmountMismatch, LegSettlement, SeverityHigh, SideNone},
	{BalanceBreak, LegSettlement, SeverityHigh, SideNone},
	{PayoutMissing, LegSettlement, SeverityHigh, SideShort},
	{PayoutAmountMismatch, LegSettlement, SeverityHigh, SideNone},
}

// Kinds lists every kind, in the order that reports use.
func Kinds() []Kind {
	kinds := make([]Kind, len(kindTable))
	for i, traits := range kindTable {
		kinds[i] = traits.kind
	}
	return kinds
}

func (k Kind) rank() int {
	return slices.IndexFunc(kindTable, func(t kindTraits) bool { return t.kind == k })
}

func (k Kind) traits() kindTraits {
	if i := k.rank(); i >= 0 {
		return kindTable[i]
	}
	return kindTraits{}
}

// Leg gives the leg that raises the kind.
func (k Kind) Leg() Leg { return k.traits().leg }

// Severity gives the kind's severity.
func (k Kind) Severity() Severity { return k.traits().severity }

// Side gives the side that every finding of the kind has, or SideNone.
func (k Kind) Side() Side { return k.traits().side }
