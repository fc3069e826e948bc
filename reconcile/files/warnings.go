package files

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
)

// unusedRates catches a misspelt account, whose fees would otherwise go unchecked in silence.
func (job *Job) unusedRates(result *reconcile.Result) (warnings []reconcile.Warning) {
	for _, account := range slices.Sorted(maps.Keys(job.Engine.FeeRates)) {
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
