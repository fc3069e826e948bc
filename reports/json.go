package reports

import (
	"encoding/json"
	"io"

	"github.com/reconctl/reconctl/reconcile"
)

// WriteJSON writes the whole result as one JSON object, with "complete" and "by_kind" added. Amounts are in minor
// units, and an empty list is [], never null.
func WriteJSON(w io.Writer, result *reconcile.Result) error {
	r := *result
	r.FundsSteps, r.Days, r.BankDays, r.Differences = list(r.FundsSteps), list(r.Days), list(r.BankDays), list(r.Differences)
	r.Versions, r.Settings = list(r.Versions), list(r.Settings)
	r.Checks, r.Warnings, r.Inputs = list(r.Checks), list(r.Warnings), list(r.Inputs)
	r.Findings, r.Waiting, r.Cleared, r.Dropped, r.Open = list(r.Findings), list(r.Waiting), list(r.Cleared), list(r.Dropped), list(r.Open)
	r.Stock, r.Settlements, r.Payouts, r.Unassigned = list(r.Stock), list(r.Settlements), list(r.Payouts), list(r.Unassigned)
	r.SetAside, r.Decided, r.Unclaimed, r.Reversals = list(r.SetAside), list(r.Decided), list(r.Unclaimed), list(r.Reversals)
	r.Rates, r.Prefixes, r.Figures = list(r.Rates), list(r.Prefixes), list(r.Figures)
	r.Bridges = make([]reconcile.Bridge, len(result.Bridges))
	for i, bridge := range result.Bridges {
		bridge.Steps = list(bridge.Steps)
		r.Bridges[i] = bridge
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Complete bool        `json:"complete"`
		ByKind   []kindTotal `json:"by_kind"`
		reconcile.Result
	}{r.Complete(), totalsByKind(r.Findings), r})
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
