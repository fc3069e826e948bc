package nightly_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func TestFetchBillsWritesOnlyWholeBills(t *testing.T) {
	now, day, folder := st.Start, reconcile.DayOf(st.Start), t.TempDir()
	box := st.Must(sandbox.New(sandbox.Config{Keys: st.Keys(t), Now: func() time.Time { return now }, MerchantURL: "http://shop.test"}))(t)
	var accounts []runs.Account
	for _, name := range st.Channels {
		accounts = append(accounts, runs.Account{Name: name, Channel: name, FetchBill: st.Must(box.Gateways())(t)[name].FetchBill})
		st.Must(box.Force(sandbox.Capture{Account: name, OrderID: "ORDER1", Amount: st.Price}))(t)
	}
	var log strings.Builder
	written := func() (names []string) {
		for _, path := range st.Must(filepath.Glob(filepath.Join(folder, "*", "*")))(t) {
			names = append(names, filepath.Base(path))
		}
		return names
	}
	st.Equal(t, "too early", errors.Is(nightly.FetchBills(t.Context(), accounts, day, folder, &log), channels.ErrBillNotReady), true)

	now = now.Add(49 * time.Hour)
	st.Equal(t, "spoiling", box.SetBillFault("wechat", channels.BillRequest{Day: st.Start}, sandbox.BillFault{Truncate: true}), nil)
	st.Equal(t, "with one cut short", nightly.FetchBills(t.Context(), accounts, day, folder, &log) != nil, true)
	st.Equal(t, "files", written(), []string{"alipay-funds-2026-03-14.zip", "alipay-trade-2026-03-14.zip", "wechat-funds-2026-03-14.csv"})

	st.Equal(t, "a day without trades", nightly.FetchBills(t.Context(), accounts, day+1, folder, &log), nil)
	st.Equal(t, log.String(), strings.Contains(log.String(), "--no-trades wechat"), true)
}
