package runs_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestAfterARestoreTheNextRunFindsTheLostPayments(t *testing.T) {
	t.Parallel()
	original := pgtest.Server(t)
	s := &shop{World: st.On(t, original.URL())}
	s.Restock(st.SKU, 10)
	s.Sell("BEFORE", "wechat")
	s.night(first)
	s.Sell("BACKED_UP", "wechat")
	s.Place("UNPAID_THEN")
	backup, folder := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	must(t, original.Backup(t.Context(), backup))
	s.force("UNPAID_THEN", "alipay", st.Price)
	s.Sell("AFTERWARDS", "wechat")

	s.jump(first+2, "01:00")
	s.Settings.DataDir = folder
	_, _, err := database.Restore(t.Context(), s.Settings, backup, s.Now())
	must(t, err)
	restored := st.Must(local.Open(t.Context(), folder, local.Options{NoSync: true}))(t)
	t.Cleanup(func() { must(t, restored.Close()) })
	s.URL = restored.URL()
	s.Server = s.AddServer()
	s.operator = s.as(staff.Operate)

	s.night(first + 1)
	s.expect(first, "finished v1 [alipay wechat] []")
	s.expect(first+1, "finished v1 [alipay wechat] [ORDER_MISSING AFTERWARDS PAID_AFTER_CANCEL UNPAID_THEN]")
	s.Pass(time.Hour)
	st.Equal(t, "refunds of goods that were shipped", len(s.Sandbox.Books().Refunds), 0)
}
