package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/reconcile"
)

func TestOneStatementCannotServeTwoAccounts(t *testing.T) {
	for name, refused := range map[string]bool{"all.csv": true, "empty-day.csv": false} {
		original, duplicate := filepath.Join("../../fixtures/wechat", name), filepath.Join(t.TempDir(), "copy.csv")
		content, err := os.ReadFile(original)
		must(t, err)
		must(t, os.WriteFile(duplicate, content, 0o600))
		_, err = Run(t.Context(), Job{
			Engine: reconcile.Options{Day: reconcile.DayOf(time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC)), Zone: time.UTC},
			Orders: []string{"../../fixtures/books/orders.csv"}, Statements: []string{"north=" + original, "south=" + duplicate},
		})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "copy.csv is a copy of") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestASheetThatLacksAColumnMakesTheDayIncomplete(t *testing.T) {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "orders.xlsx")
	header := []string{"order_id", "status", "channel", "paid_at", "amount"}
	must(t, book.SetSheetRow("Sheet1", "A1", &header))
	_, err := book.NewSheet("More")
	must(t, err)
	must(t, book.SetSheetRow("More", "A1", new(header[:4])))
	must(t, book.SetSheetRow("More", "A2", &[]string{"SO1", "PAID", "wechat", "2026-03-14 12:00:00"}))
	must(t, book.SaveAs(path))

	day, _ := reconcile.ParseDay("2026-03-14")
	result, err := Run(t.Context(), Job{Engine: reconcile.Options{Day: day, Zone: time.UTC}, Orders: []string{path}, NoTrades: []string{"wechat"}})
	must(t, err)
	if result.Complete() || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Text, "More") {
		t.Errorf("complete: %t, with the warnings %v", result.Complete(), result.Warnings)
	}
}
