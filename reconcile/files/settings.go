package files

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
)

// settings gives those that the engine does not know of.
func (r *run) settings() (all []reconcile.Setting) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				all = append(all, reconcile.Setting{Flag: flag, Value: value})
			}
		}
	}
	add("no-trades", r.NoTrades...)
	add("mapping", r.Mapping)
	add("encoding", r.Encoding)
	add("decimal", r.Decimal)
	add("date-order", r.DateOrder)
	for _, account := range slices.Sorted(maps.Keys(r.StatementZones)) {
		add("statement-zone", account+"="+r.StatementZones[account].String())
	}
	if r.AllowUnbalanced {
		add("allow-unbalanced", "true")
	}
	return all
}

// nameOf gives runs of the same days, files and settings the same short name, wherever the files lie.
func nameOf(result *reconcile.Result) string {
	var files []string
	for _, in := range result.Inputs {
		if in.Role != reconcile.RolePassedOver {
			files = append(files, in.Role+in.Account+in.SHA256)
		}
	}
	slices.Sort(files)
	settings := slices.DeleteFunc(slices.Clone(result.Settings), func(s reconcile.Setting) bool { return s.Flag == "mapping" })
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, result.From, result.To, files, settings)))
}
