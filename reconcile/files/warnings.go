package files

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
)

// warnings tells of the statements that do not balance, and of whatever the readers could not take in.
func (all inputs) warnings() (warnings []reconcile.Warning) {
	for _, in := range all {
		if in.imbalance != nil {
			warnings = append(warnings, reconcile.Warning{
				Code: reconcile.WarnUnbalanced, Account: in.Account, File: in.Name,
				Text: fmt.Sprintf("%s does not balance, and was used all the same: %v", in.Name, in.imbalance),
			})
		}
		for _, gap := range in.gaps {
			warnings = append(warnings, reconcile.Warning{Code: reconcile.WarnUnread, Account: in.Account, File: in.Name, Text: gap, Incomplete: true})
		}
	}
	return warnings
}

// unusedRates catches a misspelt account, whose fees would otherwise go unchecked in silence.
func (r *run) unusedRates(result *reconcile.Result) (warnings []reconcile.Warning) {
	accounts := slices.Collect(maps.Keys(r.Engine.FeeRates))
	for _, term := range r.Engine.FeeTerms {
		accounts = append(accounts, term.Account)
	}
	slices.Sort(accounts)
	for _, account := range slices.Compact(accounts) {
		if !slices.ContainsFunc(result.Checks, func(c reconcile.Check) bool { return c.Account == account }) {
			warnings = append(warnings, reconcile.Warning{
				Code: reconcile.WarnUnusedFeeRate, Account: account,
				Text: fmt.Sprintf("A fee rate is given for %s, but no statement or order is of that account.", account),
			})
		}
	}
	return warnings
}

// emptyScope catches a misspelt prefix, which would otherwise give a clean day.
func emptyScope(result *reconcile.Result) []reconcile.Warning {
	setAside := slices.ContainsFunc(result.Bridges, func(b reconcile.Bridge) bool {
		return slices.ContainsFunc(b.Steps, func(s reconcile.Step) bool { return s.Class == reconcile.ClassOutOfScope })
	})
	if !setAside || result.Counts.MatchedPayments+result.Counts.MatchedRefunds > 0 || len(result.Findings)+len(result.Waiting) > 0 {
		return nil
	}
	return []reconcile.Warning{{
		Code: reconcile.WarnEmptyScope, Text: "The prefixes left nothing to match. Check their spelling and case.",
	}}
}
