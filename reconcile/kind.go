package reconcile

import "github.com/reconctl/reconctl/reconcile/kinds"

// Kind names a finding. Package [kinds] defines each, with its traits.
type Kind = kinds.Kind

// The kinds of finding. docs/rules.md says when each is raised.
const (
	PaymentMissing    = kinds.PaymentMissing
	OrderMissing      = kinds.OrderMissing
	CallbackLost      = kinds.CallbackLost
	PaidAfterCancel   = kinds.PaidAfterCancel
	DuplicatePayment  = kinds.DuplicatePayment
	AmountMismatch    = kinds.AmountMismatch
	CurrencyMismatch  = kinds.CurrencyMismatch
	ReferenceMismatch = kinds.ReferenceMismatch
	DuplicateLine     = kinds.DuplicateLine
	FeeMismatch       = kinds.FeeMismatch

	RefundMissing        = kinds.RefundMissing
	RefundUnknown        = kinds.RefundUnknown
	RefundAmountMismatch = kinds.RefundAmountMismatch
	RefundStuck          = kinds.RefundStuck
	OverRefund           = kinds.OverRefund

	StockOrphan       = kinds.StockOrphan
	StockOverRestored = kinds.StockOverRestored
	StockNotReleased  = kinds.StockNotReleased
	StockOverDeducted = kinds.StockOverDeducted
	StockNotDeducted  = kinds.StockNotDeducted

	FundsMissing         = kinds.FundsMissing
	FundsUnknown         = kinds.FundsUnknown
	FundsAmountMismatch  = kinds.FundsAmountMismatch
	FundsUnexplained     = kinds.FundsUnexplained
	Chargeback           = kinds.Chargeback
	BalanceBreak         = kinds.BalanceBreak
	PayoutMissing        = kinds.PayoutMissing
	PayoutAmountMismatch = kinds.PayoutAmountMismatch
)

// Leg is one of the comparisons that a run makes.
type Leg = kinds.Leg

// The legs. A finding's leg is one of the first four.
const (
	LegPayments   = kinds.LegPayments
	LegRefunds    = kinds.LegRefunds
	LegStock      = kinds.LegStock
	LegSettlement = kinds.LegSettlement // trade statement against fund flow
	LegBank       = kinds.LegBank       // in a Check only: payouts against bank credits
)

// Severity says how soon a person should look.
type Severity = kinds.Severity

// The severities.
const (
	SeverityHigh   = kinds.High
	SeverityMedium = kinds.Medium
	SeverityLow    = kinds.Low
)

// Side says where the money is, in the accountant's sense.
type Side = kinds.Side

// The sides.
const (
	SideOver  = kinds.Over   // 长款: more money at the channel than in the books
	SideShort = kinds.Short  // 短款: less money at the channel than in the books
	SideNone  = kinds.NoSide // no money differs, or the direction varies: see Finding.Side
)

// Kinds lists every kind of finding, in the order that reports use.
func Kinds() (found []Kind) {
	for _, kind := range kinds.All() {
		if kind.Leg() != "" {
			found = append(found, kind)
		}
	}
	return found
}
