// Package config reads and checks the service's TOML file.
//
// Load checks all that the file itself says. CheckService checks the secrets that only a server needs, so that a command
// that wants just the database works without them.
package config

import (
	"log/slog"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
)

// Config is the whole file. Amounts are in minor units, and paths are ready to open.
type Config struct {
	File string `toml:"-"` // where it was read from; empty for Default

	Listen              string     `toml:"listen"`
	PublicURL           string     `toml:"public_url"`
	APIToken            Secret     `toml:"api_token"`
	MetricsToken        Secret     `toml:"metrics_token"`
	DatabaseURL         Secret     `toml:"database_url"` // the private PostgreSQL in DataDir if not given
	DataDir             string     `toml:"data_dir"`
	DatabaseConnections int32      `toml:"database_connections"`
	RedisURL            Secret     `toml:"redis_url"`
	Zone                Zone       `toml:"zone"`
	LogLevel            slog.Level `toml:"log_level"`
	Language            string     `toml:"language"` // of reports and alerts: "en" or "zh"

	Accounts   map[string]Account        `toml:"accounts"` // by their names in the books
	Renamed    map[string]string         `toml:"-"`        // the name in the books, by the new name of an account that has one
	Accounting Accounting                `toml:"accounting"`
	Books      Books                     `toml:"books"`
	Events     Events                    `toml:"events"`
	Nightly    Nightly                   `toml:"nightly"`
	Tickets    Tickets                   `toml:"tickets"`
	Refunds    Refunds                   `toml:"refunds"`
	Repair     Repair                    `toml:"repair"`
	Brake      Brake                     `toml:"brake"`
	Currencies map[string]CurrencyLimits `toml:"currencies"`
	Alerts     []Alert                   `toml:"alerts"`
	Limits     Limits                    `toml:"limits"`
	Retention  Retention                 `toml:"retention"`
}

// Events says where the shop's events are delivered. With no URL the shop polls for them.
type Events struct {
	URL      Secret `toml:"url"`
	Secret   Secret `toml:"secret"` // Standard Webhooks: "whsec_" and Base64
	KeepDays int    `toml:"keep_days"`

	PreviousSecret Secret `toml:"previous_secret"` // signs as well, while the shop changes over
	Concurrency    int    `toml:"concurrency"`     // deliveries at once, from each server
}

// Nightly shapes the run that reconciles the day before.
type Nightly struct {
	Schedule        Schedule  `toml:"schedule"`
	Deadline        TimeOfDay `toml:"deadline"` // a run unfinished by then raises an alert
	Grace           Duration  `toml:"grace"`
	PartitionOrders int       `toml:"partition_orders"`
	SettlementDays  int       `toml:"settlement_days"`
	Tolerance       Tolerance `toml:"tolerance"`
	ExpectFunds     []string  `toml:"expect_funds"`
}

// Tickets says which resolutions need a second person.
type Tickets struct {
	ApprovalAbove int64 `toml:"approval_above"`
}

// Refunds says which of the shop's refunds wait for an approver.
type Refunds struct {
	ApprovalAbove *int64 `toml:"approval_above"` // none does if it is not given
}

// RepairMode says whether harmless findings are repaired or only proposed.
type RepairMode string

// The repair modes.
const (
	RepairApply   RepairMode = "apply"
	RepairPropose RepairMode = "propose"
)

// Repair caps self-repair.
type Repair struct {
	Mode           RepairMode `toml:"mode"`
	MaxAmount      int64      `toml:"max_amount"`
	MaxDailyAmount int64      `toml:"max_daily_amount"`
}

// Brake holds the most that one account's run may find before its repairs and automatic refunds stop.
type Brake struct {
	MaxFindings int     `toml:"max_findings"`
	MaxShare    Percent `toml:"max_share"`
	MaxAmount   int64   `toml:"max_amount"`
}

// AlertKind names the service that takes an alert.
type AlertKind = alerts.Kind

// The kinds of alert target.
const (
	AlertWeCom    = alerts.WeCom
	AlertDingTalk = alerts.DingTalk
	AlertFeishu   = alerts.Feishu
	AlertWebhook  = alerts.Webhook
)

// Alert is one place to which alerts go. A robot's URL holds its token.
type Alert struct {
	Kind   AlertKind `toml:"kind"`
	URL    Secret    `toml:"url"`
	Secret Secret    `toml:"secret"`
}

// Target gives the alert's address with its secrets revealed.
func (a Alert) Target() alerts.Target {
	return alerts.Target{Kind: a.Kind, URL: a.URL.Reveal(), Secret: a.Secret.Reveal()}
}

// Limits shed load. A rate is in requests a second, and zero turns it off. A rate that is on has a burst of at least one.
type Limits struct {
	UserRate       float64   `toml:"user_rate"`
	UserBurst      int       `toml:"user_burst"`
	AddressRate    float64   `toml:"address_rate"`
	AddressBurst   int       `toml:"address_burst"`
	TrustedProxies []Network `toml:"trusted_proxies"`
	Concurrency    int       `toml:"concurrency"`
	Queue          int       `toml:"queue"`
}

// Default is the configuration of an empty file.
func Default() *Config {
	c := &Config{
		Listen:              "127.0.0.1:8080", // this machine only, until the operator says otherwise
		DataDir:             "reconctl-data",
		DatabaseConnections: 32, // three servers fit PostgreSQL's stock limit of 100
		LogLevel:            slog.LevelInfo,
		Language:            "en",
		Events: Events{
			KeepDays:    30, // a shop that polls can miss a month and catch up
			Concurrency: 64, // 600 events a second to a shop that answers in 100 ms
		},
		Books: Books{Source: BooksOwn, Timeout: Duration{10 * time.Minute}}, // ample for a few million rows
		Nightly: Nightly{
			Deadline:        TimeOfDay{Hour: 12},        // the channels publish their bills by 10:00
			Grace:           Duration{10 * time.Minute}, // the books and a channel stamp one payment seconds apart
			PartitionOrders: 250_000,                    // seconds of work, so a killed server costs little
			SettlementDays:  3,                          // Friday's money reaches the bank on Monday
		},
		Tickets: Tickets{ApprovalAbove: 1000_00}, // above most single orders, so routine work needs one person
		Repair: Repair{
			Mode:           RepairApply,
			MaxAmount:      1000_00,   // no more than one person may move alone
			MaxDailyAmount: 10_000_00, // ten of the largest repairs
		},
		Brake: Brake{
			MaxFindings: 100,             // more than a person can work through in a day
			MaxShare:    Percent{50_000}, // 5%: far past what lost notices explain
			MaxAmount:   50_000_00,       // five days of repairs
		},
		Retention: Retention{
			JobHours:          1,  // what a job did is in the books
			FailedJobDays:     7,  // its ticket is kept for ever
			SupersededRunDays: 30, // until the month has been closed
		},
		Limits: Limits{
			Concurrency: 512,  // well above the pool, because requests that arrive together share a transaction
			Queue:       2048, // about a second of work; a longer wait is worse than a refusal
		},
	}
	// Constants that parse, as a test shows.
	_ = c.Zone.UnmarshalText([]byte("Asia/Shanghai"))         // the zone of both channels' bills
	_ = c.Nightly.Schedule.UnmarshalText([]byte("0 2 * * *")) // the day's last orders have closed, and trade is quiet
	return c
}
