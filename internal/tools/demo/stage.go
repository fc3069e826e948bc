// Package demo runs a whole service against the sandbox, and tells what happens in a day and the night after.
// It can also play a month, and leave the console running.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/sql"
)

// Options say where the demo tells its story and leaves its files.
type Options struct {
	Out      io.Writer
	Folder   string
	Language reports.Language // of the workbook, and of what Serve prints
	Now      func() time.Time

	Serve        bool   // play a month, and serve the console until the context ends
	OutsideBooks bool   // for Serve: the month is a shop's exports, not the order service's trade
	Days         int    // in that month
	Listen       string // an address
}

// stage is a server, its database and the channels, all on loopback, with a clock that the story moves on.
type stage struct {
	Options
	server      *wiring.Service
	box         *sandbox.Sandbox
	shop, clerk api.Client
	day         time.Time // the midnight at which the story's day began
	ahead       atomic.Int64
	heldBack    string // the folder of the bills that are left for a visitor to import
}

// Run sets the stage, tells the story and stops all that it started.
func Run(ctx context.Context, o Options) (err error) {
	if o.Serve {
		fmt.Fprintln(o.Out, text.Language(o.Language).Say("Starting PostgreSQL and the service, and playing a month of trade on a clock that skips ahead."))
	} else {
		fmt.Fprintln(o.Out, "Starting PostgreSQL, a sandbox of WeChat Pay and Alipay, and the order service, on a clock that skips ahead.")
	}
	postgres, err := local.OpenTemporary(ctx, local.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Close()) }()
	settings, err := configure(o, postgres.URL())
	if err != nil {
		return err
	}
	db, err := database.Open(ctx, settings, false, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := sql.Migrate(ctx, db.Pool); err != nil {
		return err
	}

	s := &stage{Options: o}
	year, month, today := o.Now().In(settings.Zone.Location).Date()
	s.day = time.Date(year, month, today-1, 0, 0, 0, 0, settings.Zone.Location)
	if o.Serve {
		s.day = s.day.AddDate(0, 0, 1-s.Days)
	}
	s.ahead.Store(int64(s.day.Add(10 * time.Hour).Sub(o.Now())))

	listener, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	address := "http://" + listener.Addr().String()
	channelHost := httptest.NewUnstartedServer(nil)
	defer channelHost.Close()
	if s.box, err = sandbox.New(sandbox.Config{Now: s.now, URL: "http://" + channelHost.Listener.Addr().String(), MerchantURL: address}); err != nil {
		return err
	}
	channelHost.Config.Handler = s.box
	channelHost.Start()
	gateways, err := s.box.Gateways()
	if err != nil {
		return err
	}
	if o.OutsideBooks {
		gateways = nil
	}
	s.server, err = wiring.New(wiring.Options{Settings: settings, Pool: db.Pool, Gateways: gateways, Now: s.now, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.server.Close()) }()
	s.shop, s.clerk = api.Client{Server: address, Token: settings.APIToken.Reveal()}, api.Client{Server: address}
	if o.Serve {
		s.shop.HTTP = &http.Client{Transport: sandbox.Transport(s.server.Handler)} // nothing answers at the address until the month is over
		return s.serve(ctx, listener)
	}
	if s.clerk.Token, err = staff.Add(ctx, db.Pool, staff.Person{Name: "finance", Role: staff.View}, "demo", s.now()); err != nil {
		return err
	}
	return s.play(ctx, listener)
}

func configure(o Options, databaseURL string) (*config.Config, error) {
	fee, err := reconcile.ParseRate("0.6%")
	settings := config.Default()
	settings.DatabaseURL, settings.APIToken = config.NewSecret(databaseURL), config.NewSecret(rand.Text())
	settings.Accounts = map[string]config.Account{
		"wechat": {Kind: config.KindWeChat, FeeRate: &config.Percent{Rate: fee}},
		"alipay": {Kind: config.KindAlipay, FeeRate: &config.Percent{Rate: fee}},
		"wallet": {Kind: config.KindWallet},
	}
	if o.Serve {
		settings.Language, settings.Tickets.ApprovalAbove = string(o.Language), approvalAbove
		delete(settings.Accounts, "wallet")
	}
	if o.OutsideBooks {
		settings.Books.Source = config.BooksFiles
	}
	return settings, err
}

func (s *stage) play(ctx context.Context, listener net.Listener) (err error) {
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- s.server.Run(ctx, listener) }()
	defer func() {
		stop()
		err = errors.Join(err, <-stopped)
	}()
	for _, scene := range []func(context.Context) error{
		s.openShop, s.normalSale, s.lostNotice, s.lostRace, s.secondPayment, s.walletPayment, s.plantFaults, s.night, s.morning, s.writeFiles,
	} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) now() time.Time { return s.Now().Add(time.Duration(s.ahead.Load())) }

// skipTo counts from the story's midnight, so hour 24 is the next day.
func (s *stage) skipTo(hour, minute int) {
	target := s.day.Add(time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute)
	s.ahead.Add(int64(max(0, target.Sub(s.now()))))
}

func (s *stage) heading(text string) { fmt.Fprintf(s.Out, "\n%s\n", text) }

func (s *stage) say(format string, args ...any) {
	fmt.Fprintf(s.Out, "  %s  %s\n", s.now().In(s.day.Location()).Format("15:04"), fmt.Sprintf(format, args...))
}

// await polls while the server's own jobs work.
func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
}
