package released_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestTheFileCommandsOutputKeepsItsFields(t *testing.T) {
	t.Parallel()
	kept(t, taken(t, "output.txt"), outputFields(t))
}

// outputFields reconciles sample days that have every kind of finding. It lists the JSON's fields with their types, the kinds
// of finding, and the CSV's columns.
func outputFields(t *testing.T) []string {
	t.Helper()
	folder := t.TempDir()
	output(t, folder, "reconctl fixtures generate --out . --date 2026-03-02 --days 14 --orders 200 --faults 25 --settlement --span")
	const inputs = " --orders orders.csv --items items.csv --refunds refunds.csv --stock stock.csv --statement statements" +
		" --fee-rate wechat=0.6% --fee-rate alipay=0.6% --json"
	fields := slices.Concat(
		jsonFields(t, "", output(t, folder+"/all", "reconctl reconcile --from 2026-03-02 --to 2026-03-15 --findings findings.csv"+inputs)),
		// A careless run has the fields of warnings, of checks that were left out, and of findings that a carry file may explain.
		jsonFields(t, "", output(t, folder+"/2026-03-04", "reconctl reconcile --date 2026-03-04 --orders orders.csv --json --grace 12h"+
			" --statement ../all/statements/wechat.csv --fee-rate other=1%")),
	)
	for column := range strings.SplitSeq(lines(read(t, folder+"/all/findings.csv"))[0], ",") {
		fields = append(fields, "csv "+column)
	}
	return fields
}

func jsonFields(t *testing.T, path, value string) []string {
	t.Helper()
	kind, inner := "integer", []string(nil)
	switch value[0] {
	case '{':
		var object map[string]json.RawMessage
		check(t, json.Unmarshal([]byte(value), &object))
		kind = "object"
		for name, field := range object {
			inner = append(inner, jsonFields(t, path+"."+name, string(field))...)
		}
	case '[':
		var list []json.RawMessage
		check(t, json.Unmarshal([]byte(value), &list))
		kind = "list"
		if slices.Contains([]string{".open", ".cleared", ".dropped"}, path) {
			break // these are findings too, and which of them a sample has is chance
		}
		for _, item := range list {
			inner = append(inner, jsonFields(t, path+"[]", string(item))...)
		}
	case '"':
		kind = "string"
		if slices.Contains([]string{".findings[].kind", ".findings[].severity", ".findings[].side"}, path) {
			inner = []string{"json " + path + " may be " + value}
		}
	case 't', 'f':
		kind = "boolean"
	case 'n':
		return nil
	default:
		if strings.ContainsAny(value, ".eE") {
			kind = "number"
		}
	}
	if path != "" {
		inner = append(inner, "json "+path+" "+kind)
	}
	slices.Sort(inner)
	return slices.Compact(inner)
}
