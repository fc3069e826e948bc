package files_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

func TestTheManualsWorkedDay(t *testing.T) {
	const folder = "../../fixtures/worked-day/"
	result, err := files.Run(t.Context(), files.Job{
		Engine: reconcile.Options{Day: reconcile.DayOf(time.Date(2026, 3, 14, 0, 0, 0, 0, beijing.Zone)), Zone: beijing.Zone},
		Orders: []string{folder + "orders.csv"}, Statements: []string{folder + "wechat.csv"}, CarryDir: t.TempDir(),
	})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[{wechat CNY payments {2 12000} [{waiting_out {1 -5000}} {CALLBACK_LOST {1 8000}}] {2 15000}}]"
	if got := fmt.Sprint(result.Bridges); got != want || !result.Complete() {
		t.Errorf("got %s, want %s and a complete day", got, want)
	}
}
