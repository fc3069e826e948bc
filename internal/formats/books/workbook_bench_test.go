//go:build unix

package books_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// excelWorkbook is laid out as Excel saves one: numbers and dates as numbers, and every text shared.
func (g grid) excelWorkbook() []byte {
	var sheet, texts, saved bytes.Buffer
	numbers := map[string]int{}
	for i, row := range g {
		fmt.Fprintf(&sheet, `<row r="%d" spans="1:%d">`, i+1, len(row))
		for j, cell := range row {
			if _, err := strconv.ParseFloat(cell, 64); err == nil && len(cell) < 12 {
				fmt.Fprintf(&sheet, `<c r="%c%d"><v>%s</v></c>`, 'A'+j, i+1, cell)
			} else if at := parseTime(cell, time.UTC); !at.IsZero() {
				fmt.Fprintf(&sheet, `<c r="%c%d" s="1"><v>%.17g</v></c>`, 'A'+j, i+1, 25569+float64(at.Unix())/86400)
			} else if cell != "" {
				if _, known := numbers[cell]; !known {
					numbers[cell] = len(numbers)
					fmt.Fprintf(&texts, "<si><t>%s</t></si>", cell)
				}
				fmt.Fprintf(&sheet, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+j, i+1, numbers[cell])
			}
		}
		sheet.WriteString("</row>")
	}
	w := zip.NewWriter(&saved)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="orders" r:id="r1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="r1" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/sharedStrings.xml":       "<sst>" + texts.String() + "</sst>",
		"xl/worksheets/sheet1.xml":   "<worksheet><sheetData>" + sheet.String() + "</sheetData></worksheet>",
	} {
		part, _ := w.Create(name)
		_, _ = part.Write([]byte(content))
	}
	_ = w.Close()
	return saved.Bytes()
}

// BenchmarkWorkbookAgainstCSV counts processor time, user and system, which a busy machine changes little.
func BenchmarkWorkbookAgainstCSV(b *testing.B) {
	for _, orders := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(orders), func(b *testing.B) {
			rows := loadGrid(b, generateDay(b, orders), books.Orders)
			plain, workbook := save(b, "orders.csv", string(rows.csv())), save(b, "orders.xlsx", string(rows.excelWorkbook()))
			var inPlain, inWorkbook time.Duration
			for b.Loop() {
				inPlain += processorTimeToRead(b, plain)
				inWorkbook += processorTimeToRead(b, workbook)
			}
			b.ReportMetric(float64(inPlain)/float64(b.N*orders), "csv-ns/row")
			b.ReportMetric(float64(inWorkbook)/float64(b.N*orders), "xlsx-ns/row")
			b.ReportMetric(float64(inWorkbook)/float64(inPlain), "times")
		})
	}
}

func processorTimeToRead(b *testing.B, path string) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	file, err := books.Open(books.Orders, path, nil, table.Options{})
	if err != nil {
		b.Fatal(err)
	}
	if _, err := file.Read(b.Context(), func(arrow.Record) error { return nil }); err != nil {
		b.Fatal(err)
	}
	_ = file.Close()
	return used() - before
}
