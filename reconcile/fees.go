package reconcile

import (
	"fmt"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// Rate is a fee rate in millionths: 0.6% is 6000.
type Rate int64

const wholeRate = 1_000_000

// ParseRate reads a percentage such as 0.6%.
func ParseRate(text string) (Rate, error) {
	number, percent := strings.CutSuffix(text, "%")
	millionths, err := money.Parse(number, 4)
	if !percent || err != nil || millionths < 0 || millionths > wholeRate {
		return 0, fmt.Errorf("%q is not a percentage from 0%% to 100%% with at most four decimals, such as 0.6%%", text)
	}
	return Rate(millionths), nil
}

func (r Rate) String() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%04d", r/10000, r%10000), "0"), ".") + "%"
}

// FeeTerm is one line of a contract. Of the terms that have begun, a product's own outranks the account's, and then the latest counts.
type FeeTerm struct {
	Account string
	Product string // as the bill names it, in any letter case; empty means every product
	From    Day    // zero means always
	Rate    Rate
}

// RateSeen sums the payment lines of one account and product that state one rate.
type RateSeen struct {
	Account  string `json:"account"`
	Product  string `json:"product,omitempty"`
	Rate     string `json:"rate"` // such as 0.6%
	Currency string `json:"currency"`
	Base     Total  `json:"base"` // the lines, and what the rate was taken of
	Fees     int64  `json:"fees"`
}
