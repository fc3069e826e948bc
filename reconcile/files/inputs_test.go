package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
