package reports

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
)

var extras = WorkbookOptions{
	Tickets: []Ticket{{ID: "7", Kind: reconcile.CallbackLost, Severity: reconcile.SeverityMedium, State: "open", Resolution: "=HYPERLINK(\"x\")\x00"}},
	Wallets: []Balance{{"CNY", 123456}},
}

func workbookBytes(t *testing.T, result *reconcile.Result, options WorkbookOptions) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, WriteWorkbook(t.Context(), &out, result, options))
	return out.Bytes()
}

func open(t *testing.T, content []byte) *excelize.File {
	t.Helper()
	file, err := excelize.OpenReader(bytes.NewReader(content))
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

func rowsOf(t *testing.T, file *excelize.File, sheet string, options ...excelize.Options) [][]string {
	t.Helper()
	rows, err := file.GetRows(sheet, options...)
	must(t, err)
	return rows
}

// wantRow looks for a row that, as displayed and less its empty cells, holds the text.
func wantRow(t *testing.T, file *excelize.File, sheet, want string) {
	t.Helper()
	var shown []string
	for _, row := range rowsOf(t, file, sheet) {
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		shown = append(shown, strings.Join(slices.DeleteFunc(row, func(s string) bool { return s == "" }), "|"))
	}
	if !slices.ContainsFunc(shown, func(row string) bool { return strings.Contains(row, want) }) {
		t.Errorf("%s has no row with %q:\n%s", sheet, want, strings.Join(shown, "\n"))
	}
}

func TestEverySheetInEnglish(t *testing.T) {
	file := open(t, workbookBytes(t, sampleResult(), extras))
	equal(t, strings.Join(file.GetSheetList(), "|"),
		"Summary|Bridge|New findings|Waiting|Cleared|Dropped unresolved|Open by age|Tickets|Stock|Orders to bank|Payouts|Unassigned bank lines|Inputs|Settings")
	for _, want := range [][2]string{
		{"Summary", "2 new findings, 1 of high severity."},
		{"Summary", "wechat.csv does not balance"},
		{"Summary", "Not checked|Payments (Alipay): no trade bill given"},
		{"Summary", "Amount differs|High|CNY|1|1.10|-1.10"},
		{"Summary", "Total|CNY|2|1.10|-1.10"},
		{"Summary", "Stored value (contract liability) (CNY)|1,234.56"},
		{"Summary", "Timing: to later days −9.90"},
		{"Bridge", "Timing: to later days|1|-9.90"},
		{"Bridge", "Total on the statement|1,201|249,989.00"},
		{"New findings", "High|Amount differs|0013|WeChat Pay|1,234.56|1,233.46|1.10|CNY|Short"},
		{"New findings", "Hold the goods."},
		{"New findings", "Payment|2026-03-14 12:00:00|" + sampleTransaction + "|wechat.csv, line 7"},
		{"New findings", "0012|=SUM(A1)\nOrdered 2, taken 2, returned 0"},
		{"Waiting", "Just before the cut-off|0014|2026-03-14"},
		{"Cleared", "3|2026-03-11|High|Payment not on the bill|0001|WeChat Pay|500|JPY"},
		{"Tickets", "=HYPERLINK"},
		{"Orders to bank", "Arrived at the bank|1,000.00"},
		{"Payouts", "Arrived|1,000.00|1,000.00"},
		{"Unassigned bank lines", "湖滨茶楼|@批发货款"},
		{"Inputs", "1,202|0|实付金额 → amount|line 9 is a total|ab12"},
	} {
		wantRow(t, file, want[0], want[1])
	}
	equal(t, strings.TrimSpace(rowsOf(t, file, "Open by age")[1][0]), "3")
	equal(t, rowsOf(t, file, "New findings")[1][0], "High")
}

func TestChinese(t *testing.T) {
	file := open(t, workbookBytes(t, sampleResult(), WorkbookOptions{Language: Chinese}))
	wantRow(t, file, "对账结论", "发现 2 项新差异，其中高风险 1 项。")
	wantRow(t, file, "对账结论", "wechat.csv 的明细与其自身合计不符")
	wantRow(t, file, "新增差异", "高|收款金额不符|0013|微信支付|1,234.56|1,233.46|1.10|CNY|短款")
}

func TestTheFileHasAChartAndFiltersAndNoFormula(t *testing.T) {
	content := workbookBytes(t, monthResult(), extras)
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	must(t, err)
	_, err = fs.Stat(archive, "xl/charts/chart1.xml")
	must(t, err)
	for i, name := range open(t, content).GetSheetList() {
		isTable := !slices.Contains([]string{"Summary", "Balances", "Chart data"}, name)
		xml, err := fs.ReadFile(archive, fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1))
		must(t, err)
		equal(t, bytes.Contains(xml, []byte("<f>")), false)
		equal(t, bytes.Contains(xml, []byte(`state="frozen"`)), isTable)
		equal(t, bytes.Contains(xml, []byte("<autoFilter")), isTable)
		equal(t, bytes.Contains(xml, []byte(`<cols><col min="1"`)), true)
		equal(t, bytes.Contains(xml, []byte("<dimension")), false)
	}
}

func TestIDsAreTextAndAmountsAreExact(t *testing.T) {
	for _, test := range []struct {
		minor          int64
		currency, want string
	}{
		{1990, "CNY", "19.9"}, {999_999_999_999_999, "CNY", "9999999999999.99"}, {1005, "KWD", "1.005"}, {500, "JPY", "500"},
		{math.MaxInt64, "CNY", "92,233,720,368,547,758.07"},
	} {
		result := &reconcile.Result{Waiting: []reconcile.Waiting{{OrderID: "0012", Amount: test.minor, Currency: test.currency}}}
		file := open(t, workbookBytes(t, result, WorkbookOptions{}))
		equal(t, rowsOf(t, file, "Waiting", excelize.Options{RawCellValue: true})[1][5], test.want)
		for name, isText := range map[string]bool{"B2": true, "F2": test.minor == math.MaxInt64} {
			kind, err := file.GetCellType("Waiting", name)
			must(t, err)
			equal(t, kind == excelize.CellTypeInlineString, isText)
		}
	}
}

func TestALongSheetContinuesOnAnother(t *testing.T) {
	result := &reconcile.Result{}
	for i := range 5 {
		result.Stock = append(result.Stock, reconcile.SKUTotal{SKU: fmt.Sprint(i)})
	}
	var out bytes.Buffer
	must(t, writeWorkbook(t.Context(), &out, result, WorkbookOptions{}, 2))
	file := open(t, out.Bytes())
	var firstColumn []string
	for _, sheet := range []string{"Stock", "Stock (2)", "Stock (3)"} {
		for _, row := range rowsOf(t, file, sheet) {
			firstColumn = append(firstColumn, row[0])
		}
	}
	equal(t, strings.Join(firstColumn, " "), "SKU 0 1 SKU 2 3 SKU 4")
}

func TestOrdersToBankAddsUp(t *testing.T) {
	rows := rowsOf(t, open(t, workbookBytes(t, sampleResult(), WorkbookOptions{})), "Orders to bank", excelize.Options{RawCellValue: true})[1:]
	var running int64
	w := &workbook{result: sampleResult()}
	for i, stage := range w.stagesOf(w.journeys()) {
		amount, err := money.Parse(rows[i][1], 2)
		must(t, err)
		if strings.HasPrefix(stage.label, "Less: ") {
			amount = -amount
		}
		if i == 0 || stage.role != roleTotal {
			running += amount
		} else if amount != running {
			t.Errorf("%s is %d, and the lines above it give %d", rows[i][0], amount, running)
		}
	}
}

func TestALegWithNoStatementShowsNoFigure(t *testing.T) {
	result := &reconcile.Result{Settlements: []reconcile.Settlement{{Account: "wechat", Currency: "CNY", Payments: 100, Net: 100}}}
	file := open(t, workbookBytes(t, result, WorkbookOptions{}))
	wantRow(t, file, "Orders to bank", "Net trade in the fund flow|Not checked")
	wantRow(t, file, "Orders to bank", "Arrived at the bank|Not checked")
}

func TestAWorkbookReportsAFullDisk(t *testing.T) {
	if err := WriteWorkbook(t.Context(), new(smallDisk(100)), sampleResult(), extras); err == nil {
		t.Error("no error")
	}
}

func TestAnInterruptedWorkbookWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out bytes.Buffer
	equal(t, errors.Is(WriteWorkbook(ctx, &out, sampleResult(), extras), context.Canceled), true)
	equal(t, out.Len(), 0)
}

func BenchmarkWorkbookOf10000Findings(b *testing.B) {
	result := sampleResult()
	result.Findings = slices.Repeat(result.Findings, 5000)
	result.Open = result.Findings
	for b.Loop() {
		if err := WriteWorkbook(b.Context(), io.Discard, result, WorkbookOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
