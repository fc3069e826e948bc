package reconcile

import "github.com/reconctl/reconctl/reconcile/kinds"

// Kind names a finding. Package [kinds] defines each, with its traits.
type Kind kinds.Kind

// The kinds of finding. docs/rules.md says when each is raised.
const (
	PaymentMissing    = Kind(kinds.PaymentMissing)
	OrderMissing      = Kind(kinds.OrderMissing)
	CallbackLost      = Kind(kinds.CallbackLost)
	PaidAfterCancel   = Kind(kinds.PaidAfterCancel)
	DuplicatePayment  = Kind(kinds.DuplicatePayment)
	AmountMismatch    = Kind(kinds.AmountMismatch)
	CurrencyMismatch  = Kind(kinds.CurrencyMismatch)
	ReferenceMismatch = Kind(kinds.ReferenceMismatch)
	DuplicateLine     = Kind(kinds.DuplicateLine)
	FeeMismatch       = Kind(kinds.FeeMismatch)

	RefundMissing        = Kind(kinds.RefundMissing)
	RefundUnknown        = Kind(kinds.RefundUnknown)
	RefundAmountMismatch = Kind(kinds.RefundAmountMismatch)
	RefundStuck          = Kind(kinds.RefundStuck)
	OverRefund           = Kind(kinds.OverRefund)

	StockOrphan       = Kind(kinds.StockOrphan)
	StockOverRestored = Kind(kinds.StockOverRestored)
	StockNotReleased  = Kind(kinds.StockNotReleased)
	StockOverDeducted = Kind(kinds.StockOverDeducted)
	StockNotDeducted  = Kind(kinds.StockNotDeducted)

	FundsMissing         = Kind(kinds.FundsMissing)
	FundsUnknown         = Kind(kinds.FundsUnknown)
	FundsAmountMismatch  = Kind(kinds.FundsAmountMismatch)
	FundsUnexplained     = Kind(kinds.FundsUnexplained)
	BalanceBreak         = Kind(kinds.BalanceBreak)
	PayoutMissing        = Kind(kinds.PayoutMissing)
	PayoutAmountMismatch = Kind(kinds.PayoutAmountMismatch)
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
			found = append(found, Kind(kind))
		}
	}
	return found
}

func (k Kind) rank() int { return kinds.Kind(k).Rank() }

// Leg gives the leg that raises the kind.
func (k Kind) Leg() Leg { return kinds.Kind(k).Leg() }

// Severity gives the kind's severity.
func (k Kind) Severity() Severity { return kinds.Kind(k).Severity() }

// Side gives the side that every finding of the kind has, or SideNone.
func (k Kind) Side() Side { return kinds.Kind(k).Side() }
