// Package servicetest runs whole servers against the sandbox and real PostgreSQL, on a clock that the test moves.
package servicetest

import (
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	"github.com/reconctl/reconctl/reconcile"
)

// ShopToken is the shop's token in every world.
const ShopToken = "shop-token-for-tests"

// Start is when every world begins: 10:00 on 14 March 2026 in Beijing.
var Start = time.Date(2026, 3, 14, 2, 0, 0, 0, time.UTC)

// Channels names the accounts that every world has.
var Channels = []string{"wechat", "alipay"}

// Short keys sign several times faster.
var keys = sync.OnceValues(func() (*sandbox.Keys, error) { return sandbox.NewKeys(1024) })

// Keys are the keys of every world's sandbox.
func Keys(t testing.TB) *sandbox.Keys { return Must(keys())(t) }

// World is a database, a sandbox and a first server. Nothing runs by itself: Work and Pass do the jobs.
type World struct {
	*Server
	T        testing.TB
	Settings *config.Config
	Sandbox  *sandbox.Sandbox
	URL      string // of the database

	elapsed atomic.Int64
}

// Server is one of a world's servers.
type Server struct {
	*wiring.Service
	Shop api.Client
}

// New makes a world. Each adjust may change the settings first.
func New(t testing.TB, adjust ...func(*config.Config)) *World {
	t.Helper()
	return On(t, pgtest.URL(t), adjust...)
}

// On makes a world on a migrated database of the caller's.
func On(t testing.TB, databaseURL string, adjust ...func(*config.Config)) *World {
	t.Helper()
	w := &World{T: t, URL: databaseURL, Settings: config.Default()}
	fee := &config.Percent{Rate: Must(reconcile.ParseRate("0.6%"))(t)}
	w.Settings.APIToken = config.NewSecret(ShopToken)
	w.Settings.Accounts = map[string]config.Account{
		"wechat": {Kind: config.KindWeChat, FeeRate: fee},
		"alipay": {Kind: config.KindAlipay, FeeRate: fee},
	}
	for _, change := range adjust {
		change(w.Settings)
	}
	w.Sandbox = Must(sandbox.New(sandbox.Config{Keys: Keys(t), Now: w.Now, MerchantURL: "http://shop.test"}))(t)
	w.Server = w.AddServer()
	return w
}

// AddServer makes another server on the same database, with connections of its own.
func (w *World) AddServer() *Server {
	w.T.Helper()
	return w.AddServerWith(Must(w.Sandbox.Gateways())(w.T))
}

// AddServerWith is AddServer with other gateways than the sandbox's, or none.
func (w *World) AddServerWith(gateways map[string]channels.Gateway) *Server {
	w.T.Helper()
	s := &Server{}
	s.Service = Must(wiring.New(wiring.Options{
		Settings: w.Settings, Pool: pgtest.Connect(w.T, w.URL), Gateways: gateways, Now: w.Now,
		Logger: slog.New(slog.NewTextHandler(w.T.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	}))(w.T)
	w.T.Cleanup(func() { _ = s.Close() })
	s.Shop = s.Client(ShopToken)
	return s
}

// Client calls the server's handler with a token, through no socket.
func (s *Server) Client(token string) api.Client {
	return api.Client{Server: "http://shop.test", Token: token, HTTP: &http.Client{Transport: sandbox.Transport(s.Handler)}}
}

// Now is the world's clock.
func (w *World) Now() time.Time { return Start.Add(time.Duration(w.elapsed.Load())) }

// Skip moves the clock, as if every server were down meanwhile.
func (w *World) Skip(d time.Duration) { w.elapsed.Add(int64(d)) }

// Work does every job that is due, and those that follow from them.
func (w *World) Work() {
	w.T.Helper()
	for Must(w.Jobs.Step(w.T.Context()))(w.T) {
	}
}

// Pass moves the clock and then works.
func (w *World) Pass(d time.Duration) {
	w.T.Helper()
	w.Skip(d)
	w.Work()
}

// Notify sends a notice to the server, and fails unless it is acknowledged.
func (w *World) Notify(notice sandbox.Notice) error {
	return w.Sandbox.Deliver(w.T.Context(), sandbox.Transport(w.Handler), notice)
}

// DeliverNotices sends the notices that the sandbox has queued, and gives them.
func (w *World) DeliverNotices() []sandbox.Notice {
	w.T.Helper()
	notices := w.Sandbox.TakeNotices()
	for _, notice := range notices {
		if err := w.Notify(notice); err != nil {
			w.T.Fatal(err)
		}
	}
	return notices
}

// Must gives a call's value, or fails the test: Must(call())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
