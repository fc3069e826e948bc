package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestAMonthIsShownClosedAndDownloaded(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.Restock(st.SKU, 1)
	o.Sell("SO1001", "wechat")
	o.passTheNight()
	o.Skip(18 * 24 * time.Hour)
	const month = "/months/2026-03"
	olga, anna := o.callerOf("olga"), o.callerOf("anna")
	has := func(path, want string) {
		t.Helper()
		if got := olga.get(path); !strings.Contains(got.body, want) {
			t.Errorf("%s lacks %q: %d %.3000s", path, want, got.status, got.body)
		}
	}
	reason := url.Values{"reason": {"The shop opened on the 14th"}}
	has(month, "Balance at WeChat Pay")
	st.Equal(t, "a clerk's closing", olga.post(month+"/close", reason).status, http.StatusForbidden)
	st.Equal(t, "closing with no reason", anna.post(month+"/close", nil).status >= 400, true)
	st.Equal(t, "closing", anna.post(month+"/close", reason).status, http.StatusSeeOther)
	has(month, "The shop opened on the 14th")
	has(month+"/vouchers?period=month", "2026-03-31-01,WeChat Pay: Sales")
	has(month+"/archive", "days/2026-03-14/matched.csv")
	has(month+"/workbook", "xl/workbook.xml")
	st.Equal(t, "asking", olga.post(month+"/reopen", reason).status, http.StatusSeeOther)
	st.Equal(t, "confirming", anna.post(month+"/reopen", reason).status, http.StatusSeeOther)
	has(month+"?lang=zh", "未结账。")
}
