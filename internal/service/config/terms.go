package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// FeeTerm is a rate that starts on a date, or is for one product, or both.
type FeeTerm struct {
	Rate    *Percent `toml:"rate"`
	From    Date     `toml:"from"`
	Product string   `toml:"product"` // as the bill names it
}

// Date is a day such as "2026-04-01".
type Date struct{ reconcile.Day }

// Tolerance is an amount such as "0.05", in any currency's main unit.
type Tolerance struct{ reconcile.Tolerance }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tolerance) UnmarshalText(text []byte) (err error) {
	t.Tolerance, err = reconcile.ParseTolerance(string(text))
	return err
}

func checkFeeTerms(terms []FeeTerm) error {
	for i, term := range terms {
		switch {
		case term.Rate == nil:
			return errors.New(`each term needs a rate, as in { rate = "0.38%", from = "2026-04-01", product = "NATIVE" }`)
		case slices.ContainsFunc(terms[:i], func(other FeeTerm) bool {
			return other.From == term.From && strings.EqualFold(other.Product, term.Product)
		}):
			return fmt.Errorf("term %d has the same date and product as an earlier one; keep one of them", i+1)
		}
	}
	return nil
}
