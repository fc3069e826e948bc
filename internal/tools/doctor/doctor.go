// Package doctor checks that a service could start and keep its promises, and says what to do where it could not.
// It changes no data, and calls the channels only if it is asked to.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
)

const (
	expiryWarning = 30 * 24 * time.Hour // a new certificate needs the merchant's administrator, who may be away
	checkTimeout  = 10 * time.Second

	correctKeys = "Correct the keys named; docs/configuration.md describes each."
)

// Options say how to examine.
type Options struct {
	Now          func() time.Time
	CallChannels bool // query a made-up order on each account
	SendAlert    bool // send a test message to each alert target
}

type examination struct {
	Report
	Options
	settings *config.Config
}

// Unreadable is the report for a configuration that could not be loaded, after which nothing else can be checked.
func Unreadable(err error) Report {
	var report Report
	report.fail("configuration", err.Error(), correctKeys)
	return report
}

// Examine runs every check. One failure does not hide the next.
func Examine(ctx context.Context, settings *config.Config, options Options) Report {
	e := &examination{Options: options, settings: settings}
	e.configuration()
	e.accounts(ctx)
	e.outsideBooks(ctx)
	e.database(ctx)
	e.redis(ctx)
	e.alerts(ctx)
	return e.Report
}

func (e *examination) configuration() {
	const name = "configuration"
	if e.settings.File == "" {
		e.fail(name, "there is no "+config.DefaultFile+" here", "Run `reconctl init`, or name a file with --config.")
		return
	}
	if err := e.settings.CheckService(); err != nil {
		e.fail(name, err.Error(), correctKeys)
	} else {
		e.pass(name, e.settings.File)
	}
	if e.settings.HoldsSecrets() {
		e.keptPrivate(name, e.settings.File)
	}
}

func (e *examination) keptPrivate(name, path string) {
	// Windows has no such bits.
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o006 != 0 && runtime.GOOS != "windows" {
		e.warn(name, path+" holds a secret, and is open to every user of this machine", "chmod 600 "+path)
	}
}

func (e *examination) accounts(ctx context.Context) {
	if len(e.settings.Accounts) == 0 {
		e.warn("accounts", "there are none, so no order can be paid", "Add one, or try those of `reconctl sandbox`.")
	}
	for _, accountName := range e.settings.AccountNames() {
		name, account := "accounts."+accountName, e.settings.Accounts[accountName]
		gateway, files, err := gateways.OpenAccount(e.settings, accountName, e.Now)
		switch {
		case err != nil:
			e.fail(name, err.Error(), correctKeys)
		case account.Kind == config.KindWallet:
			e.pass(name, "wallet")
		case gateway == nil:
			e.pass(name, string(account.Kind)+", with no keys; its bills come by import")
		default:
			e.pass(name, fmt.Sprintf("%s at %s; its keys load", account.Kind, cmp.Or(account.BaseURL, account.GatewayURL, "the channel's own host")))
		}
		if account.Kind == config.KindWeChat && account.BaseURL == "" && strings.HasPrefix(e.settings.PublicURL, "http://") && !e.settings.Books.AreOutside() {
			e.fail(name, "WeChat Pay calls back only over HTTPS", "Put a TLS proxy in front, and start public_url with https://.")
		}
		for _, file := range files {
			e.keyFile(name, file)
		}
		if e.CallChannels && gateway != nil {
			e.callChannel(ctx, name, account.Kind, gateway)
		}
	}
}

func (e *examination) keyFile(name string, file gateways.KeyFile) {
	const renew = "Get a new one from the channel's console, put it in the configuration and restart."
	if file.Private {
		e.keptPrivate(name, file.Path)
	}
	left, day := file.Expires.Sub(e.Now()), file.Expires.In(e.settings.Zone.Location).Format(time.DateOnly)
	switch {
	case file.Expires.IsZero():
	case left <= 0:
		e.fail(name, file.Path+" expired on "+day, renew)
	case left < expiryWarning:
		e.warn(name, file.Path+" expires on "+day, renew)
	default:
		e.pass(name, file.Path+" is valid until "+day)
	}
}

func (e *examination) redis(ctx context.Context) {
	const name = "redis"
	options, err := redis.ParseURL(e.settings.RedisURL.Reveal())
	if err != nil {
		return // none is set, or the configuration's check has named it
	}
	options.MaxRetries, options.DialerRetries = -1, 1
	client := redis.NewClient(options)
	defer client.Close() //nolint:errcheck // the rehearsal has removed its keys
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	// A replica, a full Redis, a restricted user or a proxy may refuse the script though it answers a PING.
	if err := flashsale.Rehearse(ctx, client); err != nil {
		e.fail(name, err.Error(), "Point redis_url at a running primary that has free memory and lets its user run scripts, or remove it: sales work without Redis.")
		return
	}
	e.pass(name, options.Addr+" runs the sales' script")
	memory := client.InfoMap(ctx, "memory")
	if policy := memory.Item("Memory", "maxmemory_policy"); policy != "" && policy != "noeviction" {
		e.warn(name, "maxmemory-policy is "+policy+", so it may drop a sale's stock or queue", "Set maxmemory-policy to noeviction.")
	}
}

func (e *examination) alerts(ctx context.Context) {
	const name = "alerts"
	switch {
	case len(e.settings.Alerts) == 0:
		e.warn(name, "there is no target, so nobody is told of a late bill or the brake", "Add an [[alerts]] block, or alert on the metrics.")
	case !e.SendAlert:
		e.pass(name, fmt.Sprintf("%d set, and not tried: --send-alert tries them", len(e.settings.Alerts)))
	default:
		message := alerts.Message{Severity: alerts.Info, Title: "Test / 测试", Text: "reconctl doctor --send-alert"}
		for i, target := range e.settings.Alerts {
			if err := alerts.Send(ctx, target.Target(), message, e.Now()); err != nil {
				e.fail(name, fmt.Sprintf("#%d: %v", i+1, err), "Compare its url and secret with the robot's settings. A keyword filter must allow \"reconctl\".")
			} else {
				e.pass(name, fmt.Sprintf("#%d: %s took a test message", i+1, target.Kind))
			}
		}
	}
}
