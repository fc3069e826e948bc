package books_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
)

const samples = "../../../fixtures/books/"

func save(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// tidyKinds are the tables of a generated day.
var tidyKinds = []books.Kind{books.Orders, books.Items, books.Refunds, books.Stock}

// read gives the fields that the rows of tidy books have, sorted.
func read(kind books.Kind, path string, mapping *books.Mapping) ([]string, books.Summary, error) {
	leftOut := []string{"row", "at"}
	if kind == books.Orders || kind == books.TopUps {
		leftOut = append(leftOut, "prepaid", "refunded", "blank", "variant", "sku", "quantity", "top_up")
	}
	rows, summary, err := readWithout(leftOut, kind, path, mapping)
	for i := range rows { // closed, with no time of payment, is cancelled
		rows[i] = strings.Replace(rows[i], "|1970-01-01 00:00:00Z|5", "|1970-01-01 00:00:00Z|3", 1)
	}
	return rows, summary, err
}

func readWithout(leftOut []string, kind books.Kind, path string, mapping *books.Mapping) ([]string, books.Summary, error) {
	file, err := books.Open(kind, path, mapping, table.Options{})
	if err != nil {
		return nil, books.Summary{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	file.ReadGoods = !slices.Contains(leftOut, "sku")
	var mu sync.Mutex
	var rows []string
	summary, err := file.Read(context.Background(), func(record arrow.Record) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range int(record.NumRows()) {
			var cells []string
			for j, column := range record.Columns() {
				if name := record.ColumnName(j); !slices.Contains(leftOut, name) {
					cells = append(cells, column.ValueStr(i))
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		return nil
	})
	slices.Sort(rows)
	return rows, summary, err
}

var sampleOrders = []string{
	"0012||alipay|CNY|4550|1970-01-01 00:00:00Z|3",
	"SO1001|4200002718202603145182736401|wechat|CNY|1990|2026-03-14 01:05:01Z|2",
	"SO1002|4200002718202603145182736402|wechat|CNY|128000|2026-03-14 02:12:44Z|2",
}

func TestSamples(t *testing.T) {
	for name, want := range map[string][]string{
		"orders.csv": sampleOrders, "orders-chinese-gbk.csv": sampleOrders, "orders-decimal-comma.csv": sampleOrders,
		"items.csv":   {"0012|LAMP-40|3", "SO1001|LAMP-40|1", "SO1002|DESK-120|2"},
		"refunds.csv": {"SO1002|RF1002||wechat||5000|2026-03-14 07:30:00Z|2"},
		"stock.csv": {"0012|LAMP-40||3|1", "0012|LAMP-40||3|3", "SO1001|LAMP-40||1|1", "SO1001|LAMP-40||1|2",
			"SO1002|DESK-120||2|1", "SO1002|DESK-120||2|2", "|LAMP-40||-1|5"},
	} {
		kind := books.Kind(name[:strings.IndexAny(name, "-.")])
		if got, summary, err := read(kind, samples+name, nil); err != nil || !slices.Equal(got, want) || summary.Rows != int64(len(want)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestTheSummarySaysWhatWasReadAsWhat(t *testing.T) {
	_, summary, _ := read(books.Orders, samples+"orders-chinese-gbk.csv", nil)
	if got := fmt.Sprint(summary.Columns); got != "[{order_id 订单号} {status 订单状态} {channel 支付方式} {amount 实付金额(元)} {paid_at 支付时间} {currency 币种} {transaction_id 交易号}]" {
		t.Errorf("got %s", got)
	}
}

func TestFlowTimesAreReadOnlyWhenAskedFor(t *testing.T) {
	path := save(t, "s.csv", "order_id,sku,kind,quantity,操作时间\nA1,S,预占,1,2026/3/14 8:00\n")
	for asked, want := range map[bool]string{true: "2026-03-14 00:00:00Z", false: "1970-01-01 00:00:00Z"} {
		file, err := books.Open(books.Stock, path, nil, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		file.ReadFlowTimes = asked
		_, err = file.Read(t.Context(), func(record arrow.Record) error {
			got = record.Column(record.Schema().FieldIndices("at")[0]).ValueStr(0)
			return nil
		})
		if err = errors.Join(err, file.Close()); err != nil || got != want {
			t.Errorf("asked %v: got %s, %v", asked, got, err)
		}
	}
}

func TestOrders(t *testing.T) {
	const header, row = "order_id,status,channel,amount,paid_at\n", "A1,PAID,wechat,19.90,2026-03-14 08:00:00\n"
	const chinese = "订单号,订单状态,支付方式,支付时间,"
	for name, c := range map[string]struct{ text, want string }{
		"amounts in fen":           {chinese + "金额（分）\nA1,已支付,微信小程序支付,2026-03-14,1990\n", "A1||wechat|CNY|1990|"},
		"a currency's own places":  {"currency," + header + "jpy,A1,PAID,stripe,1990,2026-03-14\n", "A1||stripe|JPY|1990|"},
		"a channel's product":      {header + "A1,PAID,WXPAY_NATIVE,1,2026-03-14\nA2,PAID,wechat_north,1,2026-03-14\n", "A1||wechat|CNY|100|2026-03-13 16:00:00Z|2 A2||wechat_north|"},
		"a free order":             {header + "A1,PAID,,0.00,\nA2,PAID,,0,2026-03-14\n", "[A1|||CNY|0|1970-01-01 00:00:00Z|2 A2|||CNY|0|1970"},
		"an account":               {"account," + header + "shop2," + row, "A1||shop2|"},
		"nothing yet when unpaid":  {header + "A1,待付款,,,NULL\n", "A1|||CNY|0|1970"},
		"the own name wins":        {"total," + header + "5," + row, "|1990|"},
		"rivals that agree":        {chinese + "订单金额,实付金额\nA1,已支付,微信,2026-03-14,19.9,19.90\n", "|1990|"},
		"a rival that is empty":    {chinese + "订单金额,实付金额\nA1,已支付,微信,2026-03-14,,19.90\n", "|1990|"},
		"rivals that differ":       {chinese + "订单金额,实付金额\nA1,已支付,微信,2026-03-14,25,19.90\n", `o.csv:2: columns "订单金额" and "实付金额" could both be the amount`},
		"one name twice":           {"amount," + header + "5," + row, "rename or remove one"},
		"a totals row":             {header + row + "Total,,,19.90,\n", `o.csv:3 was skipped as a totals row: "Total,,,19.90"]`},
		"a total labelled last":    {"amount,status,channel,paid_at,order_id\n19.90,PAID,wechat,2026-03-14,A1\n19.90,,,,合计\n", "skipped as a totals row"},
		"a total that differs":     {header + row + "合计,,,39.80,\n", `o.csv:3: column "amount": "39.80" is the total, but the rows add up to 19.90`},
		"a row of bare sums":       {header + row + ",,,19.90,\n", "o.csv:3 was skipped as a row of sums"},
		"a bare amount":            {header + row + ",,,5.00,\n", `o.csv:3: column "amount": "5.00" is in a row with no order id`},
		"a remark":                 {header + row + "导出时间：2026-03-15\n", "o.csv:3 was skipped as a remark"},
		"a repeated header":        {header + row + header + row, "o.csv:3 was skipped as a repeated header"},
		"data that looks like sum": {"buyer," + header + "Total SA,A1,PAID,wechat,x,2026-03-14\n", `"x" is not a decimal number`},
		"another separator":        {header + row + "A2;PAID;wechat;5;2026-03-14 08:00:00\n", "o.csv:3: the row has one cell"},
		"a missing column":         {"order_id,status,channel,paid_at\n", `o.csv:1: column "amount": is missing from the header; add it, or`},
		"no header":                {row, "has no header that names the columns of orders"},
		"an unknown status":        {header + "A1,LOST,wechat,1,\n", `o.csv:2: column "status": "LOST" is not a word that is known; give its meaning (INIT, PAID, CANCELLED, REFUNDED) under [orders.statuses]`},
		"a negative amount":        {header + "A1,PAID,wechat,-1,2026-03-14\n", "is negative"},
		"an unknown currency":      {"currency," + header + "XYZ," + row, `"XYZ" is not a currency`},
		"a rounded id":             {header + "2.02603E+17" + row[2:], "a spreadsheet has rounded"},
		"an id in thousands":       {header + `"2,026,001"` + row[2:], "with thousands separators"},
		"several faults":           {header + "A1,PAID,wechat,1.2.3,2026-03-14\n" + row + ",INIT,,1,\n", "export the file again\n"},
	} {
		t.Run(name, func(t *testing.T) {
			rows, summary, err := read(books.Orders, save(t, "o.csv", c.text), nil)
			if got := fmt.Sprint(rows, summary.Notes, err); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRefundsNeedNameNoChannel(t *testing.T) {
	const header, row = "退款单号,订单号,退款金额,退款状态,退款时间", "R1,A1,1.00,退款成功,2026/3/14 8:00"
	for _, text := range []string{header + "\n" + row + "\n", header + ",退款方式\n" + row + ",原路退回\n"} {
		if rows, _, err := read(books.Refunds, save(t, "r.csv", text), nil); fmt.Sprint(rows, err) != "[A1|R1||||100|2026-03-14 00:00:00Z|2] <nil>" {
			t.Errorf("%s: got %q, %v", text, rows, err)
		}
	}
}

// saveWorkbook makes a sheet of each sample.
func saveWorkbook(t *testing.T, names ...string) string {
	book := excelize.NewFile()
	for _, name := range names {
		content, _ := os.ReadFile(samples + name)
		_, _ = book.NewSheet(name)
		for i, line := range strings.Split(string(content), "\n") {
			cells := strings.FieldsFunc(strings.NewReplacer(",", " ,", ";", " ,").Replace(line), func(r rune) bool { return r == ',' })
			_ = book.SetSheetRow(name, fmt.Sprint("A", i+1), &cells)
		}
	}
	path := filepath.Join(t.TempDir(), "books.xlsx")
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneWorkbookHoldsEveryTable(t *testing.T) {
	path := saveWorkbook(t, "stock.csv", "refunds.csv", "items.csv", "orders.csv")
	for _, kind := range tidyKinds {
		want, _, _ := read(kind, samples+string(kind)+".csv", nil)
		if got, summary, err := read(kind, path, nil); err != nil || !slices.Equal(got, want) || len(summary.Notes) != 3 {
			t.Errorf("%s: got %q, %q, %v", kind, got, summary.Notes, err)
		}
	}
}

func TestTwoSheetsThatCouldBeTheOrders(t *testing.T) {
	path := saveWorkbook(t, "orders-decimal-comma.csv", "orders.csv")
	if _, _, err := read(books.Orders, path, nil); err == nil || !strings.Contains(err.Error(), "name one as sheet under [orders]") {
		t.Errorf("got %v", err)
	}
	if got, _, err := read(books.Orders, path, &books.Mapping{Orders: books.Section{Sheet: "orders.csv"}}); err != nil || !slices.Equal(got, sampleOrders) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzBooks(f *testing.F) {
	for i, name := range []string{"orders.csv", "items.csv", "refunds.csv", "stock.csv", "orders-chinese-gbk.csv"} {
		content, _ := os.ReadFile(samples + name)
		f.Add(uint8(i), string(content))
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		kind, path := books.Kinds[int(which)%len(books.Kinds)], save(t, "t.csv", content)
		rows, summary, err := read(kind, path, nil)
		if _, located := errors.AsType[*table.Error](err); err != nil && !located || err == nil && summary.Rows != int64(len(rows)) {
			t.Errorf("%d rows, %d counted, %v", len(rows), summary.Rows, err)
		}
		if draft, err := books.Draft(t.Context(), kind, path, nil, table.Options{}); err == nil {
			if _, err := books.LoadMapping(save(t, "m.toml", draft)); err != nil {
				t.Errorf("the draft is no mapping: %v\n%s", err, draft)
			}
		}
	})
}
