package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reconctl/reconctl/reconcile/runs/sqlbooks"
)

const (
	minTokenLength = 16
	maxRate        = 1_000_000
)

var errMissing = errors.New("is missing")

// faults gathers every mistake, so that one attempt shows them all.
type faults struct {
	config *Config
	list   []error
}

func (c *Config) newFaults() *faults { return &faults{config: c} }

// Fault names the file and the key that a mistake is in.
func (c *Config) Fault(key string, err error) error {
	return fmt.Errorf("%s: %s: %w", cmp.Or(c.File, "configuration"), key, err)
}

// add records err, if there is one, and reports whether all was well.
func (f *faults) add(key string, err error) bool {
	if err != nil {
		f.list = append(f.list, f.config.Fault(key, err))
	}
	return err == nil
}

func (f *faults) err() error { return errors.Join(f.list...) }

// secret checks a secret's text, if it is given. No check may quote the text.
func (f *faults) secret(key string, s Secret, check func(string) error) {
	if s.Given() && f.add(key, s.Check()) {
		f.add(key, check(s.Reveal()))
	}
}

func (c *Config) checkFile() error {
	f := c.newFaults()
	f.add("listen", checkListen(c.Listen))
	if c.PublicURL != "" && f.add("public_url", checkWebURL(c.PublicURL)) && strings.ContainsAny(c.PublicURL, "?#") {
		f.add("public_url", errors.New("must have no query, which the channels refuse"))
	}
	f.add("data_dir", present(c.DataDir != ""))
	// The job queue keeps connections of its own, so fewer could leave none for requests.
	f.add("database_connections", between(c.DatabaseConnections, 4, 10_000))
	f.add("language", oneOf(c.Language, "en", "zh"))
	for _, name := range c.AccountNames() {
		c.Accounts[name].check(f, name)
	}
	c.checkFormerNames(f)
	c.Books.check(f)
	if c.Events.URL.Given() && !c.Events.Secret.Given() {
		f.add("events.secret", errors.New(`is missing: events are always signed; "whsec_" and the output of "openssl rand -base64 32" make one`))
	}
	f.add("events.concurrency", between(c.Events.Concurrency, 1, 1000))
	f.add("events.keep_days", between(c.Events.KeepDays, 1, mostDaysKept))
	c.checkRetention(f)
	f.add("nightly.grace", between(c.Nightly.Grace.Duration, 0, 12*time.Hour))
	f.add("nightly.partition_orders", between(c.Nightly.PartitionOrders, 1, 1_000_000_000))
	f.add("nightly.settlement_days", between(c.Nightly.SettlementDays, 1, 30))
	f.add("tickets.approval_above", notNegative(c.Tickets.ApprovalAbove))
	if limit := c.Refunds.ApprovalAbove; limit != nil {
		f.add("refunds.approval_above", notNegative(*limit))
	}
	f.add("repair.mode", oneOf(c.Repair.Mode, RepairApply, RepairPropose))
	f.add("repair.max_amount", notNegative(c.Repair.MaxAmount))
	f.add("repair.max_daily_amount", notNegative(c.Repair.MaxDailyAmount))
	f.add("brake.max_findings", notNegative(c.Brake.MaxFindings))
	f.add("brake.max_amount", notNegative(c.Brake.MaxAmount))
	c.checkCurrencies(func(key string, fault error) { f.add(key, fault) })
	for i, alert := range c.Alerts {
		f.add(alertKey(i, "kind"), oneOf(alert.Kind, AlertWeCom, AlertDingTalk, AlertFeishu, AlertWebhook))
		f.add(alertKey(i, "url"), present(alert.URL.Given()))
		if alert.Kind == AlertWeCom && alert.Secret.Given() {
			f.add(alertKey(i, "secret"), errors.New("WeCom takes none: its key is in the URL"))
		}
	}
	f.add("limits.user_rate", between(c.Limits.UserRate, 0, maxRate))
	f.add("limits.user_burst", notNegative(c.Limits.UserBurst))
	f.add("limits.address_rate", between(c.Limits.AddressRate, 0, maxRate))
	f.add("limits.address_burst", notNegative(c.Limits.AddressBurst))
	f.add("limits.concurrency", between(c.Limits.Concurrency, 1, 1_000_000))
	f.add("limits.queue", between(c.Limits.Queue, 0, 1_000_000))
	return f.err()
}

// CheckService checks what only a server needs, apart from its accounts' keys, which package gateways checks.
func (c *Config) CheckService() error {
	f := c.newFaults()
	if !c.APIToken.Given() {
		f.add("api_token", errors.New("is missing: `reconctl init` writes a configuration with one"))
	}
	f.secret("api_token", c.APIToken, checkToken)
	f.secret("metrics_token", c.MetricsToken, checkToken)
	c.checkSharedMerchants(f)
	f.secret("books.url", c.Books.URL, sqlbooks.CheckURL)
	f.secret("redis_url", c.RedisURL, checkRedisURL)
	f.secret("events.url", c.Events.URL, checkWebURL)
	f.secret("events.secret", c.Events.Secret, checkWebhookSecret)
	f.secret("events.previous_secret", c.Events.PreviousSecret, checkSigningKey)
	for i, alert := range c.Alerts {
		f.secret(alertKey(i, "url"), alert.URL, checkWebURL)
		if alert.Kind == AlertWebhook {
			f.secret(alertKey(i, "secret"), alert.Secret, checkWebhookSecret)
		} else {
			f.add(alertKey(i, "secret"), alert.Secret.Check())
		}
	}
	return f.err()
}

func alertKey(index int, key string) string { return fmt.Sprintf("alerts #%d: %s", index+1, key) }

func checkToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("must be ASCII with no spaces, to fit an HTTP header")
	}
	if len(token) < minTokenLength {
		return fmt.Errorf(`must have at least %d characters; "openssl rand -hex 24" makes one`, minTokenLength)
	}
	return nil
}

func checkListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf(`%q is not an address and port such as "127.0.0.1:8080"`, address)
	}
	return nil
}

func checkWebURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("must be a URL that starts with https:// or http://")
	}
	return nil
}

func checkRedisURL(text string) error {
	if _, err := redis.ParseURL(text); err != nil {
		return errors.New(`must be a URL such as "redis://127.0.0.1:6379/0" or "unix:///run/redis.sock"`)
	}
	return nil
}

func checkWebhookSecret(text string) error {
	const leastBytes = 24 // as Standard Webhooks requires
	if err := checkSigningKey(text); err != nil {
		return err
	}
	if key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "whsec_")); len(key) < leastBytes {
		return fmt.Errorf(`has %d bytes, and a secret of fewer than %d could be guessed; "whsec_" and the output of "openssl rand -base64 32" make one`, len(key), leastBytes)
	}
	return nil
}

// checkSigningKey allows any length, so that a short secret can be replaced without losing a delivery.
func checkSigningKey(text string) error {
	if _, err := standardwebhooks.NewWebhook(text); err != nil {
		return errors.New(`must be "whsec_" and Base64, such as the output of "openssl rand -base64 32"`)
	}
	return nil
}

func present(given bool) error {
	if !given {
		return errMissing
	}
	return nil
}

func between[T cmp.Ordered](value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("%v is not between %v and %v", value, least, most)
}

func notNegative[T int | int64](value T) error {
	if value < 0 {
		return fmt.Errorf("%d is below zero", value)
	}
	return nil
}

func oneOf[T ~string](value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%q is not one of %q", value, allowed)
	}
	return nil
}
