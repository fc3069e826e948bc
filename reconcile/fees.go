package reconcile

import (
	"cmp"
	"fmt"
	"slices"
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

// tariff is what a line says of its own fee. Lines share few, so each holds only the number of its own.
type tariff struct {
	product string
	rate    Rate
	stated  bool
}

// tariffNumber spares the lane the numbering's lock for the first few that it meets.
func (l *lane) tariffNumber(t tariff) uint16 {
	const remembered = 16
	for i := range l.tariffs {
		if l.tariffs[i].tariff == t {
			return l.tariffs[i].number
		}
	}
	t.product = strings.Clone(t.product)
	number := l.allTariffs.number(t)
	if len(l.tariffs) < remembered {
		l.tariffs = append(l.tariffs, numberedTariff{t, number})
	}
	return number
}

type numberedTariff struct {
	tariff
	number uint16
}

// termsOf gives an account's terms, the one that outranks the others first.
func (o *Options) termsOf(account string) []FeeTerm {
	terms := slices.DeleteFunc(slices.Clone(o.FeeTerms), func(t FeeTerm) bool { return t.Account != account })
	if rate, given := o.FeeRates[account]; given {
		terms = append(terms, FeeTerm{Rate: rate})
	}
	slices.SortStableFunc(terms, func(a, b FeeTerm) int {
		return cmp.Or(cmp.Compare(bit(a.Product == ""), bit(b.Product == "")), cmp.Compare(b.From, a.From))
	})
	return terms
}

// rateOf gives the contract's rate for a line, or else the one that it states.
func (r *run) rateOf(line *entry) (Rate, bool) {
	t := &r.tariffs.values[line.tariff]
	for i := range line.account.terms {
		if term := &line.account.terms[i]; term.From <= line.Day && (term.Product == "" || strings.EqualFold(term.Product, t.product)) {
			return term.Rate, true
		}
	}
	return t.rate, t.stated
}

// expectedFee gives a line's fee by its rate, and whether the fee charged is within a minor unit of it or no rate is known.
func (r *run) expectedFee(line *entry) (fee int64, right bool) {
	rate, known := r.rateOf(line)
	// The exact fee is whole and a fraction. The base is split so that no product overflows.
	small := line.feeBase % wholeRate * int64(rate)
	whole, fraction := line.feeBase/wholeRate*int64(rate)+small/wholeRate, small%wholeRate
	over := line.fee - whole
	return whole + 2*fraction/wholeRate, !known || over == 0 || over == 1 || over == -1 && fraction == 0
}

func (j *judge) checkFee(line *entry) {
	if !line.today || line.Credit != "" || !j.checked(line) {
		return
	}
	if expected, right := j.expectedFee(line); !right {
		j.raiseFee(line, expected)
	}
}

// rateSum adds up the payment lines of one tariff and currency.
type rateSum struct {
	tariff   uint16
	currency string
	base     Total
	fees     int64
}

func (l *ledger) noteRate(line *entry) {
	at := 0
	for at < len(l.rates) && (l.rates[at].tariff != line.tariff || l.rates[at].currency != line.Currency) {
		at++
	}
	if at == len(l.rates) {
		l.rates = append(l.rates, rateSum{tariff: line.tariff, currency: line.Currency})
	}
	l.rates[at].base.add(Total{1, line.feeBase})
	l.rates[at].fees += line.fee
}

func (r *run) ratesSeen(a *account, sums []rateSum) (seen []RateSeen) {
	for _, sum := range sums {
		if t := r.tariffs.values[sum.tariff]; t.stated {
			seen = append(seen, RateSeen{a.name, t.product, t.rate.String(), sum.currency, sum.base, sum.fees})
		}
	}
	return seen
}
