package doctor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, text string) *config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), config.DefaultFile)
	must(t, os.WriteFile(path, []byte("api_token = '0123456789abcdef'\n"+text), 0o600))
	settings, err := config.Load(path)
	must(t, err)
	return settings
}

func wantCheck(t *testing.T, report Report, name string, status Status, detail string) {
	t.Helper()
	if !slices.ContainsFunc(report.Checks, func(c Check) bool {
		return c.Name == name && c.Status == status && strings.Contains(c.Detail, detail) && (c.Fix == "") == (status == OK)
	}) {
		var printed strings.Builder
		report.Print(&printed)
		t.Errorf("no check %s %s with %q in:\n%s", status, name, detail, &printed)
	}
}

func shifted(by time.Duration) Options {
	return Options{Now: func() time.Time { return time.Now().Add(by) }}
}

func TestHealthyServiceAndWhatThenGoesWrong(t *testing.T) {
	t.Parallel()
	cache, err := localredis.Start(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, cache.Close()) })
	robot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"errcode":0}`) }))
	defer robot.Close()
	settings := load(t, "redis_url = '"+cache.URL()+"'\naccounts.purse.kind = 'wallet'\nalerts = [{kind = 'wecom', url = '"+robot.URL+"'}]")
	settings.DataDir = pgtest.Server(t).DataDir()
	options := Options{Now: time.Now, SendAlert: true}

	report := Examine(t.Context(), settings, options)
	for _, name := range []string{"configuration", "accounts.purse", "database", "durability", "schema", "books", "clock", "redis", "alerts"} {
		wantCheck(t, report, name, OK, "")
	}
	if report.Status != OK {
		t.Errorf("got %+v", report)
	}

	redisOptions, err := redis.ParseURL(cache.URL())
	must(t, err)
	client := redis.NewClient(redisOptions)
	if left := client.Keys(t.Context(), "*").Val(); len(left) > 0 {
		t.Errorf("left in Redis: %v", left)
	}
	must(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	wantCheck(t, Examine(t.Context(), settings, shifted(0)), "redis", Failed, "OOM")
	must(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	must(t, client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	must(t, client.Close())
	must(t, os.Chmod(settings.File, 0o644))
	report = Examine(t.Context(), settings, shifted(-time.Minute))
	wantCheck(t, report, "redis", Warning, "allkeys-lru")
	wantCheck(t, report, "configuration", Warning, "open to every user")
	wantCheck(t, report, "clock", Warning, "behind the database")
	if report.Status != Warning {
		t.Errorf("got %s", report.Status)
	}

	must(t, cache.Kill())
	settings.Alerts[0].Kind, settings.Alerts[0].Secret = config.AlertWebhook, config.NewSecret("not base64")
	report = Examine(t.Context(), settings, options)
	wantCheck(t, report, "redis", Failed, "refused")
	wantCheck(t, report, "alerts", Failed, "#1")
}

func TestUnfitDatabase(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	_, err := pgtest.Connect(t, url).Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	must(t, err)
	settings := load(t, "database_connections = 500\ndatabase_url = '"+url+"&default_transaction_read_only=on'")
	report := Examine(t.Context(), settings, shifted(time.Hour))
	wantCheck(t, report, "database", Failed, "read-only")
	wantCheck(t, report, "database", Warning, "may take 500")
	wantCheck(t, report, "durability", Failed, "fsync is off")
	wantCheck(t, report, "schema", Failed, "version 9999")
	wantCheck(t, report, "clock", Failed, "ahead of the database")
	if report.Status != Failed {
		t.Errorf("got %s", report.Status)
	}

	settings.DatabaseURL = config.NewSecret(pgtest.EmptyURL(t))
	wantCheck(t, Examine(t.Context(), settings, shifted(0)), "schema", Warning, "empty")
	_, err = pgtest.Connect(t, settings.DatabaseURL.Reveal()).Exec(t.Context(), "CREATE TABLE orders (id int)")
	must(t, err)
	wantCheck(t, Examine(t.Context(), settings, shifted(0)), "schema", Failed, "names that it needs (orders)")
	settings.DatabaseURL = config.NewSecret("postgres:///none?host=" + t.TempDir())
	wantCheck(t, Examine(t.Context(), settings, shifted(0)), "database", Failed, "failed to connect")
}

func TestCertificateExpiry(t *testing.T) {
	now := time.Date(2026, 3, 14, 20, 0, 0, 0, time.UTC)
	e := &examination{Options: Options{Now: func() time.Time { return now }}, settings: config.Default()}
	for _, days := range []int{-1, 29, 31} {
		e.keyFile("accounts.wx", gateways.KeyFile{Path: "cert.pem", Expires: now.AddDate(0, 0, days)})
	}
	wantCheck(t, e.Report, "accounts.wx", Failed, "cert.pem expired on 2026-03-14")
	wantCheck(t, e.Report, "accounts.wx", Warning, "cert.pem expires on 2026-04-13")
	wantCheck(t, e.Report, "accounts.wx", OK, "cert.pem is valid until 2026-04-15")
}
