package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v\nwant an error with %q", err, text)
	}
	if err != nil && strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is in the error %q", err)
	}
}

func loadIn(t *testing.T, dir, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(dir, "c.toml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func load(t *testing.T, text string) *Config {
	t.Helper()
	c, err := loadIn(t, t.TempDir(), text)
	must(t, err)
	return c
}

func TestValuesAreRead(t *testing.T) {
	c := load(t, "\ufeff"+strings.ReplaceAll(`public_url = "https://pay.example.com/"
zone = "Asia/Tokyo"
log_level = "warn"
[nightly]
schedule = "30 3 * * *"
deadline = "9:45"
[accounts.purse]
kind = "wallet"
fee_rate = "0.38%"
[limits]
user_rate = 2.5
address_rate = 10
trusted_proxies = ["10.1.2.3/8", "::1"]
`, "\n", "\r\n"))
	day := time.Date(2026, 3, 14, 0, 0, 0, 0, c.Zone.Location)
	for _, check := range [][2]string{
		{c.PublicURL, "https://pay.example.com"},
		{c.DataDir, filepath.Join(filepath.Dir(c.File), "reconctl-data")},
		{c.LogLevel.String(), "WARN"},
		{c.Nightly.Schedule.Next(day).Format(time.RFC3339), "2026-03-14T03:30:00+09:00"},
		{c.Nightly.Deadline.On(day).Format(time.RFC3339), "2026-03-14T09:45:00+09:00"},
		{c.Nightly.Grace.String(), "10m0s"},
		{fmt.Sprint(int64(c.Accounts["purse"].FeeRate.Rate)), "3800"},
		{fmt.Sprint(c.Limits.UserBurst, c.Limits.AddressBurst, c.Limits.TrustedProxies), "3 10 [10.0.0.0/8 ::1/128]"},
	} {
		if check[0] != check[1] {
			t.Errorf("got %s, want %s", check[0], check[1])
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"api_token = 'hunter2'\nlisten_on = 'x'":            "c.toml:2: unknown key listen_on",
		"[accounts.wx]\nkind = 'wechat'\nmch_id = '1'":      "c.toml:3: unknown key accounts.wx.mch_id",
		"[nightley]\ngrace = '1m'":                          "c.toml:1: unknown key nightley",
		"[[alerts]]\ntoken = 'hunter2'":                     "c.toml:2: unknown key alerts.token",
		"[events]\napi_token = 'hunter2'":                   "c.toml:2: unknown key events.api_token",
		"api_token = 'hunter2":                              "c.toml:1:",
		"api_token = hunter2":                               "c.toml:1:",
		"zone = 'UTC'\nzone = 'UTC'":                        "c.toml:2:",
		"zone = 'Asia/Beijing'":                             `c.toml:1:8: zone: "Asia/Beijing" is not a zone's name`,
		"zone = 'Local'":                                    "is not a zone's name",
		"log_level = 'loud'":                                "log_level",
		"listen = '8080'":                                   "listen:",
		"public_url = 'pay.example.com'":                    "public_url: must be a URL",
		"public_url = 'https://pay.example.com/?a=1'":       "public_url: must have no query",
		"language = 'fr'":                                   `language: "fr" is not one of`,
		"database_connections = 0":                          "database_connections: 0 is not between",
		"nightly.schedule = '2:00'":                         `nightly.schedule: "2:00" is not a cron line`,
		"nightly.schedule = 'TZ=UTC'":                       "set the key zone",
		"nightly.schedule = '0 2 30 2 *'":                   "never comes",
		"nightly.deadline = '25:00'":                        "nightly.deadline:",
		"nightly.grace = 10":                                "nightly.grace:",
		"nightly.grace = '-1m'":                             "nightly.grace: -1m0s is not between",
		"repair.max_amount = 99.5":                          "repair.max_amount: must be a whole number of minor units",
		"repair.max_amount = -1":                            "repair.max_amount: -1 is below zero",
		"repair.mode = 'auto'":                              "repair.mode:",
		"[brake]\nmax_share = 5\nmax_amount = 1":            `c.toml:2: max_share: "5" is not a percentage`,
		"limits.user_rate = nan":                            "limits.user_rate:",
		"limits.trusted_proxies = ['proxy']":                `"proxy" is not an address`,
		"events.url = 'https://shop.example.com'":           "events.secret: is missing",
		"[[alerts]]\nkind = 'slack'":                        "alerts #1: kind:",
		"[[alerts]]\nkind = 'wecom'\nsecret = 'hunter2'":    "alerts #1: secret: WeCom takes none",
		"accounts.'a/b'.kind = 'wallet'":                    `the name "a/b"`,
		"accounts.a.kind = 'paypal'":                        "accounts.a.kind:",
		"accounts.a = {kind = 'wechat', mchid = 190}":       "must be text in quotes",
		"accounts.a = {kind = 'wechat'}":                    "accounts.a.appid: is missing",
		"accounts.a = {kind = 'wechat', app_id = 'wx'}":     `accounts.a.app_id: unknown key for an account of kind "wechat"`,
		"accounts.a = {kind = 'wallet', fee_rate = 0.006}":  "is not a percentage",
		"accounts.a = {kind='wallet', only_prefixes='SO'}":  "must be a list",
		"accounts.a = {kind='wallet',ignore_prefixes=['']}": "holds an empty prefix",
		strings.Repeat("#", maxFileBytes+1):                 "larger than 1 MiB",
	} {
		_, err := loadIn(t, t.TempDir(), text)
		wantError(t, err, want)
	}
}

func TestOnlyAServerNeedsTheSecrets(t *testing.T) {
	t.Setenv("SHORT_TOKEN", "hunter2")
	for text, want := range map[string]string{
		"":                                       "api_token: is missing",
		"api_token = 'env:SHORT_TOKEN'":          "api_token: must have at least 16 characters",
		"api_token = 'env:NO_SUCH_TOKEN'":        "api_token: the environment variable NO_SUCH_TOKEN is not set",
		"api_token = 'hunter2 hunter2 hunter2'":  "api_token: must be ASCII",
		"redis_url = 'redis://:hunter2@host:x'":  "redis_url: must be a URL",
		"events.secret = 'whsec_c2hvcnQ='":       "events.secret: has 5 bytes",
		"events.secret = 'hunter2!'":             "events.secret: must be",
		"alerts=[{kind='feishu',url='hunter2'}]": "alerts #1: url: must be a URL",
	} {
		wantError(t, load(t, text).CheckService(), want)
	}
}

func TestSecretNeverPrints(t *testing.T) {
	t.Setenv("TOKEN", "hunter2-from-the-environment\n")
	c := load(t, "api_token = 'env:TOKEN'\ndatabase_url = 'postgres://u:hunter2@h/d'\nalerts = [{kind='wecom', url='hunter2'}]")
	if got := c.APIToken.Reveal(); got != "hunter2-from-the-environment" {
		t.Errorf("got %q", got)
	}
	var output bytes.Buffer
	hidden := struct{ config Config }{*c}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&output, verb+verb+verb, c, hidden, c.DatabaseURL)
	}
	slog.New(slog.NewTextHandler(&output, nil)).Info("", "config", c, "url", c.DatabaseURL)
	must(t, json.NewEncoder(&output).Encode(c))
	if strings.Contains(output.String(), "hunter2") {
		t.Error(output.String())
	}
}

func TestStarterIsReadyAndNeverOverwrites(t *testing.T) {
	tokens := map[string]bool{}
	for range 2 {
		path := filepath.Join(t.TempDir(), DefaultFile)
		must(t, WriteStarter(path, BooksOwn))
		c, err := Load(path)
		must(t, err)
		must(t, c.CheckService())
		tokens[c.APIToken.Reveal()] = true
		if err := WriteStarter(path, BooksOwn); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a second write gave %v", err)
		}
	}
	if len(tokens) != 2 {
		t.Error("two files have one token")
	}
}

func TestStarterShowsTheTrueDefaults(t *testing.T) {
	got := load(t, regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(starter, "$1"))
	want := Default()
	want.File, want.DataDir = got.File, got.Path(want.DataDir)
	// These are examples.
	want.PublicURL, want.APIToken, want.DatabaseURL, want.RedisURL = got.PublicURL, got.APIToken, got.DatabaseURL, got.RedisURL
	want.Accounts, want.Alerts, want.Limits.TrustedProxies = got.Accounts, got.Alerts, got.Limits.TrustedProxies
	want.MetricsToken = got.MetricsToken
	want.Events.URL, want.Events.Secret = got.Events.URL, got.Events.Secret
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
