package database

import (
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/limits"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

func start(w *st.World) error {
	return Prepare(w.T.Context(), w.Pool, w.Settings, w.Now(), slog.New(slog.DiscardHandler))
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func TestAnAccountThatHasTradedIsRenamedOrRetiredButNeverLost(t *testing.T) {
	t.Parallel()
	w := st.New(t, func(c *config.Config) {
		c.Renamed = map[string]string{"wx": "wechat"}
		c.Accounts["wechat"] = config.Account{Kind: config.KindWeChat, MchID: "1900000001"}
		c.Accounts["unused"] = config.Account{Kind: config.KindWallet}
	})
	must(t, start(w))
	w.Restock(st.SKU, 1)
	w.Place("ORDER1", "wx")
	st.Must(w.Sandbox.Pay("wechat", "ORDER1"))(t)
	notice := w.Sandbox.TakeNotices()[0]
	notice.URL = "http://shop.test/hooks/wx"
	must(t, w.Notify(notice))
	must(t, w.Refund("ORDER1", "REFUND1", 1))
	delete(w.Settings.Accounts, "unused")
	must(t, start(w))

	original := w.Settings.Accounts["wechat"]
	w.Settings.Accounts["wechat"] = config.Account{Kind: config.KindWeChat, MchID: "1900000002"}
	wantError(t, start(w), accounts.ErrChanged, `has traded as wechat merchant "1900000001"`)
	delete(w.Settings.Accounts, "wechat")
	wantError(t, start(w), accounts.ErrChanged, `formerly = "wechat"`)

	retire := func() error {
		return accounts.Retire(t.Context(), w.Pool, accounts.Retirement{Account: "wechat", Author: "ann", At: w.Now().In(w.Settings.Zone.Location)})
	}
	wantError(t, retire(), accounts.ErrUnfinished, "unfinished refunds: 1; its last day of trade, 2026-03-14, is not reconciled")
	w.Settings.Accounts["wechat"] = original
	w.Work()
	w.DeliverNotices()
	w.Pass(25 * time.Hour)
	must(t, retire())

	delete(w.Settings.Accounts, "wechat")
	w.Server = w.AddServer()
	must(t, start(w))
	must(t, w.Refund("ORDER1", "REFUND1", 1)) // a repeat
	st.Equal(t, "a new refund", st.Code(w.Refund("ORDER1", "REFUND2", 1)), "account_retired")
	w.Pass(24 * time.Hour)
	w.Pass(24 * time.Hour)
	st.Equal(t, "tickets", len(st.Must(tickets.List(t.Context(), w.Pool, tickets.Filter{}))(t)), 0)

	w.Settings.Accounts["wechat"] = original
	must(t, start(w))
	must(t, w.Refund("ORDER1", "REFUND2", 1))
}

func TestADumpThatWasLoadedByOtherMeansIsHeldAtTheNextStart(t *testing.T) {
	t.Parallel()
	original := pgtest.Server(t)
	w := st.On(t, original.URL(), func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })
	token := st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: "ann", Role: staff.Approve}, "test", w.Now()))(t)
	w.Restock(st.SKU, 2)
	w.Sell("ORDER1", "wechat")
	engaged := func() (n int) {
		must(t, w.Pool.QueryRow(t.Context(), `SELECT count(*) FROM brakes WHERE engaged`).Scan(&n))
		return n
	}
	st.Must(w.Pool.Exec(t.Context(), `VACUUM (FULL, FREEZE) era`))(t)
	must(t, start(w))
	st.Equal(t, "brakes before the restore", engaged(), 0)
	backup, folder := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	must(t, original.Backup(t.Context(), backup))

	type page struct {
		NextCursor string `json:"next_cursor"`
	}
	read := func(path, cursor string) (page, error) {
		return api.Get[page](t.Context(), w.Shop, path+"?cursor="+cursor)
	}
	w.Sell("ORDER2", "wechat")
	cursors := map[string]string{}
	for _, path := range []string{"/v1/events", "/v1/wallets/buyer/flow"} {
		cursors[path] = st.Must(read(path, ""))(t).NextCursor
	}

	st.Must(local.Restore(t.Context(), folder, backup, w.Now(), func(string) error { return nil }))(t) // pg_restore, and no more
	restored := st.Must(local.Open(t.Context(), folder, local.Options{NoSync: true}))(t)
	t.Cleanup(func() { must(t, restored.Close()) })
	w.URL = restored.URL()
	w.Server = w.AddServer()
	must(t, start(w))

	st.Equal(t, "brakes", engaged(), 4)
	must(t, w.Limiter.Refresh(t.Context()))
	st.Equal(t, "deliveries", w.Limiter.On(limits.Events), false)
	_, err := api.Get[api.Brakes](t.Context(), w.Client(token), "/v1/brakes")
	st.Equal(t, "the old token", st.Code(err), "unauthorized")
	for path, cursor := range cursors {
		_, err := read(path, cursor)
		st.Equal(t, path, st.Code(err), "cursor_before_restore")
		st.Must(read(path, st.Must(read(path, ""))(t).NextCursor))(t)
	}

	st.Must(w.Limiter.Flip(t.Context(), string(limits.Events), true, "ann", ""))(t)
	must(t, errors.Join(start(w), w.Limiter.Refresh(t.Context())))
	st.Equal(t, "deliveries after another start", w.Limiter.On(limits.Events), true)
	st.Equal(t, "the order in the backup", w.Order("ORDER1").Status, fsm.Paid)
}
