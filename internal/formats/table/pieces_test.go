package table_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// readInPieces gives each row by its line, and the faults, as several machines would find them. Pieces of no size mean the whole file.
func readInPieces(t *testing.T, content []byte, size int64) (rows map[int]string, pieces int, faults string) {
	t.Helper()
	file, err := table.FromBytes("t", content, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	found, err := file.Entries[0].Table(func(h table.Header) int { return h.Count("a") })
	if err != nil {
		t.Fatal(err)
	}
	rows = map[int]string{}
	reader := func(ctx context.Context) error {
		shares, err := table.Gather(ctx, found, func(r *table.Rows, share *map[int]string) error {
			for *share = map[int]string{}; r.Next(); {
				r.Number(found.ColumnAt(0), table.Whole)
				(*share)[r.Line] = r.Keep().Text()
			}
			return nil
		})
		for _, share := range shares {
			maps.Copy(rows, *share)
		}
		return err
	}
	if size == 0 {
		err := reader(t.Context())
		return rows, 1, fmt.Sprint(err)
	}
	cut, err := file.Pieces(size)
	measures := make([]table.Measure, len(cut))
	for i := 0; i < len(cut) && err == nil; i++ {
		measures[i], err = table.MeasurePiece(t.Context(), cut[i], reader)
	}
	cut = table.Number(cut, measures)
	read := make([]table.PieceRead, len(cut))
	for i := 0; i < len(cut) && err == nil; i++ {
		read[i], err = table.ReadPiece(t.Context(), cut[i], reader)
	}
	if err != nil {
		t.Fatal(err)
	}
	err = reader(table.WithPieces(t.Context(), read))
	return rows, len(cut), fmt.Sprint(err)
}

func TestPiecesGiveTheRowsAndFaultsOfTheWholeFile(t *testing.T) {
	lines := func(row string) string {
		var text strings.Builder
		for n := range 12_000 {
			if n%5000 == 4999 {
				text.WriteString("x")
			}
			fmt.Fprintf(&text, "%d,%s,%s\r\n", n, row, strings.Repeat("中", 40))
		}
		return "a title\na,b,c\r\n" + text.String() + "7,no line end"
	}
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(lines("订单"))
	// Each line of this cell looks like a row, so the guess at where one starts is wrong.
	deceiving := lines("b")[:400_000] + "\n1,\"" + strings.Repeat("2,b,c\n", 60_000) + "\",c\n" + lines("b")[15:]
	for name, test := range map[string]struct {
		content string
		pieces  int
	}{
		"plain": {"\ufeff" + lines("b"), 6}, "GBK": {gbk, 4}, "quoted line breaks": {lines("\"two\nlines\""), 6}, "a cell across a cut": {deceiving, 2},
	} {
		want, _, wantFaults := readInPieces(t, []byte(test.content), 0)
		got, pieces, faults := readInPieces(t, []byte(test.content), 1)
		if !maps.Equal(got, want) || faults != wantFaults || pieces != test.pieces || !strings.Contains(faults, "x4999") {
			t.Errorf("%s: %d pieces have %d rows of %d, and the faults %q for %q", name, pieces, len(got), len(want), faults, wantFaults)
		}
	}
}
