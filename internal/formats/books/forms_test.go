package books_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

// grid is a table whose first row is its header.
type grid [][]string

func loadGrid(tb testing.TB, day string, kind books.Kind) grid {
	content, _ := os.ReadFile(filepath.Join(day, string(kind)+".csv"))
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		tb.Fatal(err)
	}
	return rows
}

func isID(name string) bool   { return strings.HasSuffix(name, "_id") }
func isTime(name string) bool { return name == "at" || strings.HasSuffix(name, "_at") }

// edit rewrites the filled cells of the columns whose names fit.
func (g grid) edit(fits func(name string) bool, change func(cell string) string) grid {
	for _, row := range g[1:] {
		for i, cell := range row {
			if cell != "" && fits(g[0][i]) {
				row[i] = change(cell)
			}
		}
	}
	return g
}

func (g grid) amounts(change func(string) string) grid {
	return g.edit(func(name string) bool { return name == "amount" }, change)
}

func (g grid) times(layout string) grid {
	return g.edit(isTime, func(cell string) string { return parseTime(cell, beijing.Zone).Format(layout) })
}

func parseTime(cell string, zone *time.Location) time.Time {
	at, _ := time.ParseInLocation(time.DateTime, cell, zone)
	return at
}

func grouped(cell string) string {
	if at := len(cell) - len("000.00"); at > 0 {
		return cell[:at] + "," + cell[at:]
	}
	return cell
}

var chineseWords = map[string]string{
	"order_id": "订单号", "status": "状态", "channel": "支付方式", "amount": "金额（元）", "currency": "币种", "transaction_id": "交易号",
	"created_at": "创建时间", "paid_at": "支付时间", "sku": "商品编码", "quantity": "数量", "refund_id": "退款单号", "refunded_at": "退款时间",
	"kind": "变动类型", "INIT": "待支付", "PAID": "已支付", "CANCELLED": "已关闭", "REFUNDED": "已退款", "wechat": "微信支付", "alipay": "支付宝",
	"CNY": "人民币", "PENDING": "退款中", "SUCCEEDED": "退款成功", "FAILED": "退款失败", "RESERVE": "预占", "CONFIRM": "确认", "RELEASE": "释放", "RETURN": "退货",
}

// report is the table as a Chinese shop's system prints it: a title, a blank row in the middle and a totals row.
func (g grid) report() grid {
	for _, row := range g {
		for i, cell := range row {
			if word, known := chineseWords[cell]; known {
				row[i] = word
			}
		}
	}
	return slices.Concat(grid{{"每日明细"}, {}}, g[:2], grid{{}}, g[2:], grid{{"合计"}})
}

func (g grid) text(separator rune, lineEnd string) []byte {
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	w.Comma = separator
	_ = w.WriteAll(g)
	return bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(lineEnd))
}

func (g grid) csv() []byte { return g.text(',', "\n") }

func encoded(e encoding.Encoding, text []byte) []byte {
	text, _ = e.NewEncoder().Bytes(text)
	return text
}

// xlsx has numbers and dates as a spreadsheet holds them.
func (g grid) xlsx() []byte {
	book := excelize.NewFile()
	w, _ := book.NewStreamWriter("Sheet1")
	for i, row := range g {
		values := make([]any, len(row))
		for j, cell := range row {
			values[j] = cell
			if number, err := strconv.ParseFloat(cell, 64); err == nil && len(cell) < 12 {
				values[j] = number
			} else if at := parseTime(cell, time.UTC); !at.IsZero() {
				values[j] = at
			}
		}
		_ = w.SetRow(fmt.Sprint("A", i+1), values)
	}
	_ = w.Flush()
	saved, _ := book.WriteToBuffer()
	return saved.Bytes()
}

// parquet has typed columns with nulls, in small pages and several row groups.
func (g grid) parquet(amount arrow.DataType) []byte {
	var fields []arrow.Field
	for _, name := range g[0] {
		field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
		switch {
		case name == "amount":
			field.Type = amount
		case name == "quantity":
			field.Type = arrow.PrimitiveTypes.Int32
		case isTime(name):
			field.Type = arrow.FixedWidthTypes.Timestamp_us
		}
		fields = append(fields, field)
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, row := range g.times(time.RFC3339)[1:] {
		for i, cell := range row {
			if cell == "" {
				builder.Field(i).AppendNull()
			} else if err := builder.Field(i).AppendValueFromString(cell); err != nil {
				panic(err)
			}
		}
	}
	var saved bytes.Buffer
	_ = pqarrow.WriteTable(array.NewTableFromRecords(builder.Schema(), []arrow.Record{builder.NewRecord()}), &saved, int64(len(g)/2+1),
		parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(512), parquet.WithBatchSize(16),
			parquet.WithDictionaryFor("order_id", false)), pqarrow.DefaultWriterProps())
	return saved.Bytes()
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(content)
	_ = w.Close()
	return packed.Bytes()
}

func zipped(members ...[]byte) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i, content := range members {
		member, _ := w.Create(fmt.Sprint("export/part", i))
		_, _ = member.Write(content)
	}
	_ = w.Close()
	return packed.Bytes()
}

var forms = map[string]func(grid) []byte{
	"BOM and CRLF": func(g grid) []byte { return append([]byte("\ufeff"), g.text(',', "\r\n")...) },
	"TSV with CR":  func(g grid) []byte { return g.text('\t', "\r") },
	"UTF-16": func(g grid) []byte {
		return encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), g.report().text('\t', "\r\n"))
	},
	"GBK from Excel": func(g grid) []byte {
		g.times("2006/1/2 15:04:05").amounts(grouped).edit(isID, func(id string) string { return `="` + id + `"` })
		return encoded(simplifiedchinese.GBK, g.report().text(',', "\r\n"))
	},
	"padding and offsets": func(g grid) []byte {
		return g.edit(isID, func(id string) string { return " " + id + "\t" }).edit(isTime, func(at string) string { return at + "+08:00" }).csv()
	},
	"decimal commas": func(g grid) []byte {
		return g.times("02.01.2006 15:04:05").amounts(grouped).amounts(strings.NewReplacer(",", ".", ".", ",").Replace).text(';', "\r\n")
	},
	"month first": func(g grid) []byte { return g.times("1/2/06 3:04:05 PM").csv() },
	"remarks with line breaks": func(g grid) []byte {
		for i := range g {
			g[i] = append([]string{"one, \"two\"\nthree"}, g[i]...)
		}
		for i, name := range g[0] {
			g[0][i] = strings.ToUpper(strings.ReplaceAll(name, "_", " "))
		}
		return g.csv()
	},
	"gzip":            func(g grid) []byte { return gzipped(g.csv()) },
	"zip of parts":    func(g grid) []byte { return zipped(g[:len(g)/2].csv(), slices.Concat(g[:1], g[len(g)/2:]).csv()) },
	"xlsx":            func(g grid) []byte { return g.report().xlsx() },
	"zipped xlsx":     func(g grid) []byte { return zipped(g.xlsx()) },
	"Parquet":         func(g grid) []byte { return g.parquet(&arrow.Decimal128Type{Precision: 20, Scale: 2}) },
	"gzipped Parquet": func(g grid) []byte { return gzipped(g.parquet(arrow.PrimitiveTypes.Float64)) },
}

func TestADaySavedInEveryFormGivesTheSameRowsAndFindings(t *testing.T) {
	day := generateDay(t, 400)
	want := findings(t, day, day)
	if len(want) < 15 {
		t.Fatalf("the day has only %d findings", len(want))
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, kind := range tidyKinds {
				file := string(kind) + ".csv"
				if err := os.WriteFile(filepath.Join(folder, file), form(loadGrid(t, day, kind)), 0o600); err != nil {
					t.Fatal(err)
				}
				clean, _, _ := read(kind, filepath.Join(day, file), nil)
				if got, _, err := read(kind, filepath.Join(folder, file), nil); err != nil || !slices.Equal(got, clean) {
					t.Fatalf("%s: %d rows differ from the clean %d: %v", kind, len(got), len(clean), err)
				}
			}
			if got := findings(t, folder, day); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func findings(t *testing.T, folder, day string) (found []string) {
	date, _ := reconcile.ParseDay(filepath.Base(day))
	job := files.Job{
		Orders: []string{folder + "/orders.csv"}, Items: []string{folder + "/items.csv"}, Refunds: []string{folder + "/refunds.csv"}, Stock: []string{folder + "/stock.csv"},
		Statements: []string{day + "/statements"}, Engine: reconcile.Options{Day: date, Zone: beijing.Zone},
	}
	result, err := files.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range result.Findings {
		found = append(found, fmt.Sprint(finding.Kind, finding.Key, finding.Amount))
	}
	return found
}

// BenchmarkForms shows the time for a row in each form, which should not grow with the rows.
func BenchmarkForms(b *testing.B) {
	for _, orders := range []int{10_000, 100_000} {
		day := generateDay(b, orders)
		for _, name := range []string{"BOM and CRLF", "GBK from Excel", "UTF-16", "decimal commas", "remarks with line breaks", "gzip", "zip of parts", "xlsx", "Parquet"} {
			b.Run(fmt.Sprint(name, "/", orders), func(b *testing.B) {
				benchmarkRead(b, books.Orders, save(b, "orders", string(forms[name](loadGrid(b, day, books.Orders)))))
			})
		}
	}
}
