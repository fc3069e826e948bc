package books_test

import (
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
)

func generateDay(tb testing.TB, orders int) string {
	tb.Helper()
	days, err := fixtures.Generate(tb.Context(), tb.TempDir(), fixtures.Options{Seed: 1, Orders: orders, Faults: fixtures.AllFaults})
	if err != nil {
		tb.Fatal(err)
	}
	return days[0].Path
}

func BenchmarkRead(b *testing.B) {
	day := generateDay(b, 200_000)
	for _, kind := range []books.Kind{books.Orders, books.Items, books.Stock} {
		b.Run(string(kind), func(b *testing.B) { benchmarkRead(b, kind, filepath.Join(day, string(kind)+".csv")) })
	}
}

func benchmarkRead(b *testing.B, kind books.Kind, path string) {
	b.ReportAllocs()
	var rows int64
	for b.Loop() {
		file, err := books.Open(kind, path, nil, table.Options{})
		if err != nil {
			b.Fatal(err)
		}
		summary, err := file.Read(b.Context(), func(arrow.Record) error { return nil })
		if err != nil {
			b.Fatal(err)
		}
		b.SetBytes(file.Size)
		rows += summary.Rows
		_ = file.Close()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
}
