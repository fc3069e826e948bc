package books_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/formats/billwriter"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

// ordersOwn are the columns of a generated export that every row of an order repeats.
var ordersOwn = strings.Fields("订单状态 订单创建时间 买家付款时间 支付方式 支付流水号 订单实付金额 订单余额抵扣")

func (g grid) column(name string) int { return slices.Index(g[0], name) }

func (g grid) continues(row int) bool { return g[row][0] == g[row-1][0] }

func (g grid) without(name string) grid {
	at := g.column(name)
	for i := range g {
		g[i] = slices.Delete(g[i], at, at+1)
	}
	return g
}

func (g grid) firstRowOnly() grid {
	for i := 2; i < len(g); i++ {
		for _, name := range ordersOwn {
			if g.continues(i) {
				g[i][g.column(name)] = ""
			}
		}
	}
	return g
}

// perLine shares the stored value out among the rows, and leaves no row with the order's amount.
func (g grid) perLine() grid {
	amount, prepaid := g.column("商品实际成交金额"), g.column("订单余额抵扣")
	var left int64
	for i := 1; i < len(g); i++ {
		if !g.continues(i) {
			left, _ = table.ParseNumber(g[i][prepaid], table.Yuan)
		}
		share, _ := table.ParseNumber(g[i][amount], table.Yuan)
		share = min(share, left)
		left, g[i][prepaid] = left-share, string(billwriter.AppendYuan(nil, share))
	}
	g[0][prepaid] = "商品余额抵扣"
	return g.without("订单实付金额")
}

func (g grid) merged() []byte {
	book := excelize.NewFile()
	w, _ := book.NewStreamWriter("Sheet1")
	first := 0
	for i, row := range g {
		values := make([]any, len(row))
		for j, cell := range row {
			values[j] = cell // left under the merged cells, as some writers do
		}
		_ = w.SetRow(fmt.Sprint("A", i+1), values)
		if i == 0 || !g.continues(i) {
			first = i
		} else if i+1 == len(g) || !g.continues(i+1) {
			for _, name := range append([]string{g[0][0]}, ordersOwn...) {
				letter := string(rune('A' + g.column(name)))
				_ = w.MergeCell(fmt.Sprint(letter, first+1), fmt.Sprint(letter, i+1))
			}
		}
	}
	_ = w.Flush()
	saved, _ := book.WriteToBuffer()
	return saved.Bytes()
}

func (g grid) shuffled(random *rand.Rand) grid {
	random.Shuffle(len(g)-1, func(i, j int) { g[i+1], g[j+1] = g[j+1], g[i+1] })
	return g
}

func TestTheShapeOfAnExportAndItsRowOrderChangeNothing(t *testing.T) {
	for seed := range uint64(3) {
		days, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{Shape: fixtures.Items, Seed: seed, Orders: 600, Faults: 10})
		if err != nil {
			t.Fatal(err)
		}
		day, random := days[0], rand.New(rand.NewPCG(seed, 1))
		export := func() grid { return loadGrid(t, day.Path, books.Orders) }
		want := outcome(t, day, export().csv())
		if len(day.Expected) != strings.Count(want[0], "finding") {
			t.Fatalf("seed %d: planted %v, got %s", seed, day.Expected, want[0])
		}
		for name, content := range map[string][]byte{
			"repeated, shuffled":      export().shuffled(random).csv(),
			"first row only":          export().firstRowOnly().csv(),
			"first row, shuffled":     export().firstRowOnly().shuffled(random).csv(),
			"first row, in Parquet":   export().firstRowOnly().parquet(arrow.BinaryTypes.String),
			"per line":                export().perLine().csv(),
			"per line, shuffled":      export().perLine().shuffled(random).csv(),
			"merged cells":            export().merged(),
			"names that do not say":   bytes.Replace(export().csv(), []byte("订单实付金额"), []byte("实付金额"), 1),
			"rows exported twice":     slices.Concat(export(), export()[1:200]).shuffled(random).csv(),
			"an order split in parts": func(g grid) []byte { return zipped(g[:300].csv(), slices.Concat(g[:1], g[300:]).csv()) }(export().shuffled(random)),
		} {
			for i, got := range outcome(t, day, content) {
				if got != want[i] {
					t.Errorf("seed %d, %s: got\n%s\nwant\n%s", seed, name, got, want[i])
				}
			}
		}
	}
}

// outcome gives the parts of a result that do not name rows: its findings, what waits, its counts and its bridges.
func outcome(t *testing.T, day fixtures.Folder, export []byte) (parts [4]string) {
	t.Helper()
	result, err := files.Run(t.Context(), files.Job{
		Orders: []string{save(t, "orders", string(export))}, TopUps: []string{day.Path + "/top-ups.csv"}, Statements: []string{day.Path + "/statements"},
		Engine: reconcile.Options{Day: reconcile.DayOf(day.First), Zone: day.First.Location()},
	})
	if err != nil {
		return [4]string{err.Error()}
	}
	for _, f := range result.Findings {
		parts[0] += fmt.Sprintln("finding", f.Kind, f.Key, f.Amount)
	}
	for _, w := range result.Waiting {
		parts[1] += fmt.Sprintln(w.Reason, w.OrderID, w.Amount)
	}
	counts := result.Counts
	counts.OrderRows, counts.RepeatedRows = counts.OrderRows-counts.RepeatedRows, 0
	parts[2], parts[3] = fmt.Sprintf("%+v", counts), fmt.Sprintf("%+v", result.Bridges)
	return parts
}
