package ticketflow

import "github.com/reconctl/reconctl/reconcile"

// Policy says what may be done without a second person, or with no person at all.
type Policy struct {
	ApprovalAbove Limit // a resolution of more needs a second person
	Repair        RepairLimits
	Brake         BrakeLimits
}

// RepairLimits cap self-repair.
type RepairLimits struct {
	OnlyPropose    bool
	MaxAmount      Limit
	MaxDailyAmount Limit
}

// BrakeLimits are the most that one account's run may find before its brake is set.
type BrakeLimits struct {
	MaxFindings int
	MaxShare    reconcile.Rate
	MaxAmount   Limit
}

// Limit is an amount for each currency, in its minor units. A currency that it does not name has a limit of zero.
type Limit map[string]int64

// allows is true of any quantity that is not money, such as a stock ticket's.
func (l Limit) allows(amount int64, currency string) bool {
	return currency == "" || amount <= l[currency]
}

func (l Limit) inWords(currency string) string {
	if _, set := l[currency]; !set {
		return "which is not set for " + currency
	}
	return inWords(l[currency], currency)
}
