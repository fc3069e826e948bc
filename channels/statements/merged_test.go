package statements_test

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestABankTablesMergedCellsRepeat(t *testing.T) {
	read := func(merged bool) string {
		book := excelize.NewFile()
		for cell, row := range map[string][]string{
			"A1": {"交易日期", "收入金额", "支出金额", "余额", "摘要", "对方户名"},
			"A2": {"2026-03-14", "100.00", "", "1100.00", "SO7001", "茶行"},
			"A3": {"2026-03-14", "50.00", "", "1150.00", "SO7002", "茶行"},
		} {
			if merged && cell == "A3" {
				row[0], row[5] = "", ""
			}
			_ = book.SetSheetRow("Sheet1", cell, &row)
		}
		if merged {
			_, _ = book.MergeCell("Sheet1", "A2", "A3"), book.MergeCell("Sheet1", "F2", "F3")
		}
		content, _ := book.WriteToBuffer()
		text, err := transcribe("bank.xlsx", content.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	if got, want := read(true), read(false); got != want || !strings.Contains(got, "SO7002") {
		t.Errorf("got %s, want %s", got, want)
	}
}
