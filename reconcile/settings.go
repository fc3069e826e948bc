package reconcile

import (
	"maps"
	"slices"
	"strconv"
)

// Setting is one of the options that a run had, as a flag of the reconcile command and its value.
type Setting struct {
	Flag  string `json:"flag"`
	Value string `json:"value"`
}

func (o *Options) settings() (all []Setting) {
	add := func(flag, before string, values ...string) {
		for _, value := range values {
			all = append(all, Setting{flag, before + value})
		}
	}
	add("zone", "", o.Zone.String())
	add("grace", "", o.Grace.String())
	add("payout-days", "", strconv.Itoa(o.PayoutDays))
	add("tolerance", "", o.Tolerance.String())
	for _, account := range slices.Sorted(maps.Keys(o.FeeRates)) {
		add("fee-rate", account+"=", o.FeeRates[account].String())
	}
	for _, term := range o.FeeTerms {
		subject := term.Account
		if term.Product != "" {
			subject += "/" + term.Product
		}
		if term.From != 0 {
			subject += "@" + term.From.String()
		}
		add("fee-rate", subject+"=", term.Rate.String())
	}
	add("expect-funds", "", o.ExpectFunds...)
	add("only-prefix", "", o.Scope.OnlyPrefixes...)
	add("ignore-prefix", "", o.Scope.IgnorePrefixes...)
	for _, account := range slices.Sorted(maps.Keys(o.AccountScopes)) {
		add("only-prefix", account+"=", o.AccountScopes[account].OnlyPrefixes...)
		add("ignore-prefix", account+"=", o.AccountScopes[account].IgnorePrefixes...)
	}
	return all
}

// union adds what the list lacks.
func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
