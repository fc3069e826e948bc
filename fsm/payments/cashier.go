// Package payments carries questions from the state machine to the channels, and their answers back.
// It never calls a channel with a transaction open, and it treats a failed call as an unknown outcome.
package payments

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

// The cashier's own refusals.
var (
	ErrUnknownAccount      = refusal.New(refusal.Invalid, "unknown_channel", "there is no such account")
	ErrUnsupportedCurrency = refusal.New(refusal.Invalid, "unsupported_currency", "the account cannot take the order's currency")
	ErrChannelRefused      = refusal.New(refusal.Conflict, "channel_refused", "the channel refused")
	ErrChannelUnavailable  = refusal.New(refusal.Unavailable, "channel_unavailable", "the channel did not answer; send the same request again")
)

// Account is one merchant account at a channel.
type Account struct {
	Name    string // yours to choose, and stored with each payment
	Channel string // such as "wechat" or "alipay"
	channels.Gateway
}

// Options say where a Cashier takes money.
type Options struct {
	Accounts []Account
	// Wallets names the accounts that are paid from users' wallets, and so have no channel to call.
	Wallets []string
	// Logger is slog.Default() by default.
	Logger *slog.Logger
	// Registry takes the metrics, if it is given.
	Registry prometheus.Registerer
}

// Cashier is safe for concurrent use.
type Cashier struct {
	machine  *fsm.Machine
	accounts map[string]Account
	wallets  []string
	logger   *slog.Logger
	payments *prometheus.CounterVec
	calls    *prometheus.CounterVec

	outages    outages
	complaints rate.Sometimes // so that a flood of bad notices is not logged once for each
}

// New makes a cashier.
func New(machine *fsm.Machine, options Options) *Cashier {
	metrics := promauto.With(options.Registry)
	c := &Cashier{
		machine: machine, accounts: map[string]Account{}, wallets: options.Wallets, logger: cmp.Or(options.Logger, slog.Default()),
		complaints: rate.Sometimes{First: 10, Interval: time.Second},
		payments: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "reconctl_payments_total", Help: "Payments that channels reported, by what became of them.",
		}, []string{"account", "outcome"}),
		calls: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "reconctl_channel_calls_total", Help: "Calls to channels.",
		}, []string{"account", "call", "result"}),
	}
	for _, account := range options.Accounts {
		c.accounts[account.Name] = account
	}
	return c
}

// Account finds an account by name.
func (c *Cashier) Account(name string) (Account, error) {
	account, ok := c.accounts[name]
	if !ok {
		names := slices.AppendSeq(slices.Clone(c.wallets), maps.Keys(c.accounts))
		slices.Sort(names)
		return Account{}, ErrUnknownAccount.With("there is no account %.64q; the accounts are: %s", name, strings.Join(names, ", ")).At("channel")
	}
	return account, nil
}

// Accounts names, in order, the accounts that have a channel.
func (c *Cashier) Accounts() []string { return slices.Sorted(maps.Keys(c.accounts)) }

// Wallets names the accounts that are paid from users' wallets.
func (c *Cashier) Wallets() []string { return c.wallets }

// called counts a call, and reports whether it was answered.
func (c *Cashier) called(account Account, call, orderID string, err error) bool {
	if errors.Is(err, channels.ErrCredentials) {
		c.calls.WithLabelValues(account.Name, call, "rejected").Inc()
		c.logger.Error("the channel rejects the account's credentials; run `reconctl doctor --call-channels`", "account", account.Name, "call", call, "error", err)
		return false
	}
	if err != nil {
		c.calls.WithLabelValues(account.Name, call, "error").Inc()
		c.logger.Warn("channel call failed", "account", account.Name, "call", call, "order", orderID, "error", err)
		return false
	}
	c.calls.WithLabelValues(account.Name, call, "ok").Inc()
	return true
}

// plain makes a channel's words fit to store.
func plain(text string) string {
	runes := slices.DeleteFunc([]rune(text), unicode.IsControl)
	return string(runes[:min(len(runes), 300)])
}

// Find is Account for a caller who may not learn the accounts' names.
func (c *Cashier) Find(name string) (Account, bool) {
	account, ok := c.accounts[name]
	return account, ok
}
