package statements_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
)

func sampleBill(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("../../fixtures", name))
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

// readBill gives each line as "row kind order refund amount fee base time", sorted.
func readBill(content []byte, options statements.Options) ([]string, *statements.Summary, error) {
	file, err := statements.FromBytes("bill", content, options)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	var mu sync.Mutex
	var lines []string
	summary, err := file.Read(context.Background(), func(record arrow.Record) error {
		if record.NumCols() != int64(reconcile.LineSchema.NumFields()) {
			return nil
		}
		column := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
		mu.Lock()
		defer mu.Unlock()
		for i := range int(record.NumRows()) {
			cell := func(name string) string { return column(name).ValueStr(i) }
			at := time.Unix(int64(column("time").(*array.Timestamp).Value(i)), 0).In(beijing.Zone)
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(cell("row"), reconcile.LineKind(column("kind").(*array.Uint8).Value(i)),
				cell("order_id"), cell("refund_id"), cell("amount"), cell("fee"), cell("fee_base"), at.Format("02T15:04"))), " "))
		}
		return nil
	})
	slices.Sort(lines)
	return lines, summary, err
}

var (
	wechatLines = []string{"2 PAYMENT SO1001 1990 12 1990 14T09:05", "3 REFUND SO1002 RF1002 5000 -30 5000 14T15:30", "4 PAYMENT SO1002 128000 768 128000 14T10:12"}
	alipayLines = []string{"6 PAYMENT SO2001 1990 12 1990 14T09:05", "7 PAYMENT SO2002 10000 57 9500 14T10:12", "8 REFUND SO2002 RF2002 3000 0 3000 14T15:30"}
)

func TestTradeBills(t *testing.T) {
	for name, want := range map[string][]string{
		"wechat/all.csv":           wechatLines,
		"wechat/coupon.csv":        {"2 PAYMENT SO1001 10000 54 9000 14T09:05", "3 REFUND SO1001 RF1001 5000 -27 4500 14T11:00"},
		"wechat/empty-day.csv":     nil,
		"wechat/escaped-text.csv":  wechatLines[:1],
		"wechat/failed-refund.csv": {"2 FAIL SO1001 RF1001 2000 -12 2000 14T11:00"},
		"wechat/older-layout.csv":  {"2 PAYMENT SO1001 3 0 3 14T09:05", wechatLines[1], wechatLines[2]},
		"wechat/refund-only.csv":   {"2" + wechatLines[1][1:]},
		"wechat/revoked.csv":       {"2 PAYMENT SO1001 800 5 800 14T09:05", "3 REVOKED SO1001 800 -5 800 14T09:05"},
		"wechat/success-only.csv":  {wechatLines[0], "3" + wechatLines[2][1:]},

		"alipay/27-columns.csv":             alipayLines,
		"alipay/as-downloaded.zip":          alipayLines,
		"alipay/bare-commas.csv":            alipayLines,
		"alipay/bare.csv":                   alipayLines,
		"alipay/empty-day.csv":              nil,
		"alipay/saved-by-a-spreadsheet.csv": alipayLines,
		"alipay/split-parts.zip":            {alipayLines[0], "6" + alipayLines[1][1:], "7" + alipayLines[2][1:]},
		"alipay/zipped-on-a-mac.zip":        alipayLines,
	} {
		t.Run(name, func(t *testing.T) {
			lines, summary, err := readBill(sampleBill(t, name), statements.Options{})
			if err != nil || !slices.Equal(lines, want) {
				t.Fatalf("got %q, %v", lines, err)
			}
			covers := map[string]reconcile.Coverage{"wechat/success-only.csv": reconcile.CoversPayments, "wechat/refund-only.csv": reconcile.CoversRefunds}[name]
			if covers == 0 {
				covers = reconcile.CoversTrades
			}
			if summary.Format != filepath.Dir(name)+"-trade" || summary.Covers != covers || !*summary.Balanced || summary.Rows() != int64(len(want)) || summary.Notes != nil {
				t.Errorf("got %+v", summary)
			}
		})
	}
}

func TestABillNamesItsMerchantAndDay(t *testing.T) {
	for name, want := range map[string]string{
		"wechat/all.csv":           "[1900000001] 2026-03-14 2026-03-14, stated: ",
		"alipay/as-downloaded.zip": "[2088000000000000] 2026-03-14 2026-03-14, stated: 2026-03-14",
	} {
		_, s, err := readBill(sampleBill(t, name), statements.Options{Zone: time.UTC})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%v %v %v, stated: %v", s.Merchants, s.From, s.To, s.Statement("").To); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAWeChatBillSavedAgain(t *testing.T) {
	text := strings.TrimPrefix(string(sampleBill(t, "wechat/all.csv")), "\ufeff")
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(text)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	book := excelize.NewFile()
	var padded, reversed strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(text), "\r\n") {
		cells := strings.Split(line, ",")
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &cells)
		cells = append(cells, make([]string, 27-len(cells))...)
		fmt.Fprintln(&padded, `"`+strings.Join(cells, `";"`)+`"`)
		slices.Reverse(cells)
		fmt.Fprintln(&reversed, strings.Join(cells, ","))
	}
	saved, _ := book.WriteToBuffer()
	for name, content := range map[string]string{
		"GBK": gbk, "gzip": packed.String(), "xlsx": saved.String(), "padded and quoted": padded.String(),
		"columns reversed": reversed.String(), "no backticks": strings.ReplaceAll(text, "`", ""),
	} {
		if lines, summary, err := readBill([]byte(content), statements.Options{}); err != nil || !slices.Equal(lines, wechatLines) || !*summary.Balanced {
			t.Errorf("%s: got %q, %v", name, lines, err)
		}
	}
}

func TestBillsJoinedIntoOneFile(t *testing.T) {
	for _, name := range []string{"wechat/all.csv", "alipay/saved-by-a-spreadsheet.csv"} {
		first := string(sampleBill(t, name))
		next := strings.NewReplacer("03月15日", "03月16日", "03月14日", "03月15日", "-14 ", "-15 ", "/14 ", "/15 ").Replace(first)
		lines, summary, err := readBill([]byte(first+next), statements.Options{})
		if err != nil || len(lines) != 6 || !*summary.Balanced || summary.To != summary.From+1 {
			t.Errorf("%s: got %+v, %v", name, summary, err)
		}
	}
}

func TestWeChatBillsInOneZip(t *testing.T) {
	all, success, refunds := string(sampleBill(t, "wechat/all.csv")), string(sampleBill(t, "wechat/success-only.csv")), string(sampleBill(t, "wechat/refund-only.csv"))
	const twice = "holds trades that are also in"
	for name, c := range map[string]struct{ first, second, want string }{
		"SUCCESS and REFUND": {success, refunds, "3 <nil>"},
		"another day":        {all, strings.ReplaceAll(success, "-14 ", "-15 "), "5 <nil>"},
		"another merchant":   {all, strings.ReplaceAll(all, "1900000001", "1900000002"), "6 <nil>"},
		"ALL and SUCCESS":    {all, success, twice},
		"REFUND and ALL":     {refunds, all, twice},
		"a copy":             {all, all, twice},
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for i, content := range []string{c.first, c.second} {
			w, _ := archive.Create(fmt.Sprint(i, ".csv"))
			_, _ = w.Write([]byte(content))
		}
		_ = archive.Close()
		if lines, _, err := readBill(packed.Bytes(), statements.Options{}); !strings.Contains(fmt.Sprint(len(lines), err), c.want) {
			t.Errorf("%s: got %d lines, %v", name, len(lines), err)
		}
	}
}

func TestFaultyBills(t *testing.T) {
	const wechat, alipay = "wechat/all.csv", "alipay/saved-by-a-spreadsheet.csv"
	for _, c := range []struct{ name, old, edited, want string }{
		{name: "wechat/footer-disagrees.csv", want: "bill:6: 订单总金额 is 1399.90, but the rows give 1299.90"},
		{name: "wechat/truncated.csv", want: "bill:3: the bill is cut short"},
		{name: "wechat/rounded-ids.csv", want: `bill:2: column "微信订单号": "4.2E+27" is an id that a spreadsheet has rounded`},
		{name: "wechat/personal-wallet.csv", want: "personal WeChat wallet"},
		{name: "alipay/truncated.csv", want: "bill:8: the bill is cut short"},
		{name: "alipay/summary-only.csv", want: "is only a summary"},
		{name: "alipay/missing-part.zip", want: "交易订单总笔数 is 2, but the rows give 1"},
		{name: "books/orders.csv", want: "is not a statement"},
		{wechat, "`3,", "`4,", "总交易单数 is 4, but the rows give 3"},
		{wechat, "`7.50000", "`7.60000", "手续费总金额 is 7.60, but the rows give 7.50"},
		{wechat, ",订单金额,", ",金额,", `bill:1: column "订单金额": is missing`},
		{wechat, "`REFUND,", "`NOTPAY,", `bill:3: column "交易状态": "NOTPAY" is not SUCCESS, REFUND or REVOKED`},
		{wechat, "`ORIGINAL,`SUCCESS", "`ORIGINAL,`LOST", `column "退款状态": "LOST"`},
		{wechat, "%,`19.90", "%,`1.2.3", `bill:2: column "订单金额": "1.2.3" is not a decimal number`},
		{wechat, "%,`19.90", "%,`99999999999999999999", "is too large"},
		{wechat, "台灯", "台,灯", "bill:2: the row has 28 cells"},
		{alipay, "实收共114.90", "实收共115.90", "交易合计's sum is 115.90, but the rows give 114.90"},
		{alipay, "退款合计：1笔", "退款合计：2笔", "退款合计's count is 2, but the rows give 1"},
		{alipay, "\"退款\t\"", "撤销", `bill:8: column "业务类型": "撤销"`},
		{alipay, ",-30,-30", ",30,30", "has the wrong sign"},
		{alipay, ",0,,", ",0,满减,券,", "the row has more cells than the header"},
		{alipay, "#支付宝业务明细查询", "支付宝交易记录明细查询", "personal Alipay account"},
	} {
		content := sampleBill(t, c.name)
		_, summary, err := readBill(bytes.Replace(content, []byte(c.old), []byte(c.edited), 1), statements.Options{})
		if err == nil {
			err = summary.Err()
		}
		if _, located := errors.AsType[*statements.Error](err); !located || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.name, c.edited, err, c.want)
		}
	}
}

func TestABillCutAnywhereLosesNoRowInSilence(t *testing.T) {
	for _, name := range []string{"wechat/all.csv", "alipay/bare.csv"} {
		content := sampleBill(t, name)
		for size := 0; size < len(content); size += 3 {
			if lines, summary, err := readBill(content[:size], statements.Options{}); err == nil && summary.Err() == nil && len(lines) != 3 {
				t.Errorf("%s cut at %d gives %d lines and no error", name, size, len(lines))
			}
		}
	}
}

func generatedBills(tb testing.TB, orders int) []string {
	tb.Helper()
	days, err := fixtures.Generate(tb.Context(), tb.TempDir(), fixtures.Options{Seed: 1, Orders: orders, Faults: fixtures.AllFaults})
	if err != nil {
		tb.Fatal(err)
	}
	paths, err := statements.List(filepath.Join(days[0].Path, "statements"))
	if err != nil || len(paths) != 2 {
		tb.Fatal(paths, err)
	}
	return paths
}

func TestLargeBillsReadAlikeOnAnyNumberOfCores(t *testing.T) {
	for _, path := range generatedBills(t, 8000) {
		content, _ := os.ReadFile(path)
		want, alone, err := readBill(content, statements.Options{Workers: 1})
		got, shared, sharedErr := readBill(content, statements.Options{Workers: 4})
		if err != nil || sharedErr != nil || !*shared.Balanced || !slices.Equal(got, want) || !slices.Equal(shared.Totals, alone.Totals) {
			t.Errorf("%s: %v, %v", path, err, sharedErr)
		}
	}
}

func BenchmarkTradeBills(b *testing.B) {
	for _, path := range generatedBills(b, 200_000) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			b.ReportAllocs()
			var rows int64
			for b.Loop() {
				file, err := statements.Open(path, statements.Options{})
				if err != nil {
					b.Fatal(err)
				}
				summary, err := file.Read(b.Context(), func(arrow.Record) error { return nil })
				if err = errors.Join(err, file.Close()); err != nil {
					b.Fatal(err)
				}
				rows += summary.Rows()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
		})
	}
}

func FuzzWeChatTrades(f *testing.F) { fuzzBills(f, "wechat") }
func FuzzAlipayTrades(f *testing.F) { fuzzBills(f, "alipay") }

// fuzzBills checks that whatever the bytes, every failure is located and every line delivered is counted.
func fuzzBills(f *testing.F, channel string) {
	samples, _ := os.ReadDir("../../fixtures/" + channel)
	for _, sample := range samples {
		f.Add(sampleBill(f, channel+"/"+sample.Name()))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		lines, summary, err := readBill(content, statements.Options{})
		if _, located := errors.AsType[*statements.Error](err); err != nil && !located {
			t.Errorf("no file is named in %v", err)
		}
		if err == nil && summary.Format == channel+"-trade" && summary.Rows() != int64(len(lines)) {
			t.Errorf("%d lines, but %d in the totals", len(lines), summary.Rows())
		}
	})
}
