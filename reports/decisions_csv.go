package reports

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// WriteDecisions writes what a result lists as decided, as a table that the reconcile command takes for a record of earlier decisions.
func WriteDecisions(w io.Writer, result *reconcile.Result) error {
	rows := [][]string{{"key", "decision", "reason", "by", "with", "decided on"}}
	for _, d := range result.Decided {
		rows = append(rows, []string{Inert(d.Key), string(d.Action), Inert(d.Reason), Inert(d.By), Inert(strings.Join(d.With, " ")), d.DecidedOn.String()})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
