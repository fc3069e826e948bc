package reports

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/reconctl/reconctl/reconcile"
)

const indent = "  "

// WriteJSON writes the whole result as one JSON object, with "complete", "floods" and "by_kind" added. Amounts are in minor
// units, and an empty list is [], never null.
func WriteJSON(w io.Writer, result *reconcile.Result) error {
	r, whole := *result.Abridged(), result.Whole()
	r.FundsSteps, r.Days, r.BankDays, r.Differences = list(r.FundsSteps), list(r.Days), list(r.BankDays), list(r.Differences)
	r.Versions, r.Settings = list(r.Versions), list(r.Settings)
	r.Checks, r.Warnings, r.Inputs = list(r.Checks), list(r.Warnings), list(r.Inputs)
	r.Stock, r.Settlements, r.Payouts, r.Reversals, r.Dropped = list(r.Stock), list(r.Settlements), list(r.Payouts), list(r.Reversals), list(r.Dropped)
	r.Rates, r.Prefixes, r.Figures = list(r.Rates), list(r.Prefixes), list(r.Figures)
	r.Bridges = make([]reconcile.Bridge, len(result.Bridges))
	for i, bridge := range result.Bridges {
		bridge.Steps = list(bridge.Steps)
		r.Bridges[i] = bridge
	}
	// The long lists are written an item at a time, each in place of its null.
	r.Findings, r.Waiting, r.Cleared, r.SetAside, r.Decided, r.Open, r.Unassigned, r.Unclaimed = nil, nil, nil, nil, nil, nil, nil, nil
	var frame bytes.Buffer
	err := newEncoder(&frame, "").Encode(struct {
		Complete bool              `json:"complete"`
		Floods   []reconcile.Flood `json:"floods"`
		ByKind   []kindTotal       `json:"by_kind"`
		reconcile.Result
	}{r.Complete(), list(r.Floods()), totalsByKind(r.Tally().Findings), r})
	if err != nil {
		return err
	}
	long := map[string]func(*bufio.Writer) error{
		"findings": streamed(whole.Findings), "waiting": streamed(whole.Waiting), "cleared": streamed(whole.Cleared), "set_aside": streamed(whole.SetAside),
		"decided": streamed(whole.Decided), "open": streamed(whole.Open), "unassigned": streamed(whole.Unassigned), "unclaimed": streamed(whole.Unclaimed),
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error
	for line := range bytes.Lines(frame.Bytes()) {
		name, _ := bytes.CutSuffix(line, []byte(`": null,`+"\n"))
		if write := long[string(bytes.TrimPrefix(name, []byte(indent+`"`)))]; write != nil {
			_, _ = out.Write(bytes.TrimSuffix(line, []byte("null,\n")))
			if err := write(out); err != nil {
				return err
			}
			line = []byte(",\n")
		}
		_, _ = out.Write(line)
	}
	return out.Flush()
}

func newEncoder(w io.Writer, margin string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent(margin, indent)
	encoder.SetEscapeHTML(false)
	return encoder
}

// streamed gives what writes a list as a member of the outermost object.
func streamed[T any](items reconcile.Each[T]) func(*bufio.Writer) error {
	return func(out *bufio.Writer) error {
		var item bytes.Buffer
		encoder, before, end := newEncoder(&item, indent+indent), "[", "[]"
		err := items(func(next *T) error {
			item.Reset()
			item.WriteString(before + "\n" + indent + indent)
			if err := encoder.Encode(next); err != nil {
				return err
			}
			before, end = ",", "\n"+indent+"]"
			_, err := out.Write(bytes.TrimSuffix(item.Bytes(), []byte("\n")))
			return err
		})
		_, failed := out.WriteString(end)
		return cmp.Or(err, failed)
	}
}

func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
