package statements_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
)

var rewriteTranscripts = flag.Bool("rewrite-transcripts", false, "write testdata/*.txt from what is read; review the difference")

// transcribe reads a statement and gives its summary and rows as text. Empty and zero fields are left out.
func transcribe(name string, content []byte) (string, error) {
	file, err := statements.FromBytes(name, content, statements.Options{Workers: 1})
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // held in memory
	var text strings.Builder
	summary, err := file.Read(context.Background(), func(record arrow.Record) error {
		for row := range int(record.NumRows()) {
			for column := range int(record.NumCols()) {
				if value := transcribeCell(record, row, column); value != "" && value != "0" {
					fmt.Fprintf(&text, "  %s=%s", record.ColumnName(column), value)
				}
			}
			text.WriteByte('\n')
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	balance := "nothing to check"
	if summary.Balanced != nil {
		balance = map[bool]string{true: "balanced", false: "unbalanced"}[*summary.Balanced]
	}
	fmt.Fprintf(&text, "%s %v %s..%s %s %v\n", summary.Format, summary.Merchants, summary.From, summary.To, balance, summary.Totals)
	for _, remark := range append(summary.Imbalances, summary.Notes...) {
		fmt.Fprintln(&text, remark)
	}
	for _, gap := range summary.Gaps {
		fmt.Fprintln(&text, "gap:", gap)
	}
	return text.String(), nil
}

func transcribeCell(record arrow.Record, row, column int) string {
	switch values := record.Column(column).(type) {
	case *array.Timestamp:
		return time.Unix(int64(values.Value(row)), 0).In(beijing.Zone).Format("2006-01-02T15:04:05")
	case *array.Uint8:
		switch {
		case record.ColumnName(column) != "kind":
		case record.Schema().HasField("fee"):
			return reconcile.LineKind(values.Value(row)).String()
		default:
			return reconcile.MovementKind(values.Value(row)).String()
		}
	}
	return record.Column(column).ValueStr(row)
}

// settlementSamples gives the paths, below fixtures, that match a pattern.
func settlementSamples(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := fs.Glob(os.DirFS("../../fixtures"), pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sample matches %s: %v", pattern, err)
	}
	return paths
}

func settlementSample(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../fixtures", path))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSettlementSamplesGiveTheirTranscripts(t *testing.T) {
	for _, folder := range []string{"bank", "funds", "providers", "unionpay"} {
		t.Run(folder, func(t *testing.T) {
			var got strings.Builder
			for _, path := range settlementSamples(t, folder+"/*") {
				text, err := transcribe(filepath.Base(path), settlementSample(t, path))
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&got, "== %s\n%s\n", path, text)
			}
			transcript := filepath.Join("testdata", folder+".txt")
			if *rewriteTranscripts {
				if err := os.WriteFile(transcript, []byte(got.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(transcript); err != nil || got.String() != string(want) {
				t.Errorf("differs from %s (%v):\n%s", transcript, err, got.String())
			}
		})
	}
}
