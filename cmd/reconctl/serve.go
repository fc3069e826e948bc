package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/console"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/internal/service/wiring"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "run the order service",
		Description: `Takes orders and the channels' notices over HTTP, and does the background work. With no database URL
it starts a private PostgreSQL. It logs JSON lines to standard error, and stops gracefully on SIGINT, SIGTERM or SIGHUP.

Examples:
  reconctl init && reconctl serve
  reconctl serve --config /etc/reconctl.toml --database-url postgres://db.example.com/pay`,
		Flags: settingsFlags(
			&cli.StringFlag{Name: "listen", Usage: "the `ADDRESS` to serve on", DefaultText: "the configuration's", EnvVars: []string{"RECONCTL_LISTEN"}},
		),
		Before: noArguments,
		Action: serve,
	}
}

func serve(c *cli.Context) (err error) {
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	if err := settings.CheckService(); err != nil {
		return err
	}
	accounts, err := gateways.Open(settings, time.Now)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(c.String("listen"), settings.Listen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()
	settings.Listen = listener.Addr().String()

	logger := slog.New(slog.NewJSONHandler(c.App.ErrWriter, logOptions(settings.LogLevel)))
	db, err := database.Open(c.Context, settings, true, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := database.Prepare(c.Context, db.Pool, settings, time.Now(), logger); err != nil {
		return err
	}
	server, err := wiring.New(wiring.Options{Settings: settings, Pool: db.Pool, Gateways: accounts, Now: time.Now, Logger: logger})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if err := server.Runs.CheckDatabase(c.Context); err != nil {
		return err
	}
	// A switch counts as on until it has been read, and a restore has turned deliveries off.
	if err := server.Limiter.Refresh(c.Context); err != nil {
		return err
	}
	defer runtime.KeepAlive(tuneRuntime())
	logger.Info("serving", "address", listener.Addr().String(), "console", settings.BrowserURL()+console.Root, "accounts", settings.AccountNames(), "version", c.App.Version)
	if names, err := staff.Names(c.Context, db.Pool); err == nil && len(names) == 0 {
		logger.Info("nobody can sign in to the console yet; add the first person with: reconctl people add NAME --role approve")
	}
	defer logger.Info("stopped")
	return server.Run(c.Context, listener)
}

// tuneRuntime fits Go's defaults to a busy server. It gives a ballast, which the caller keeps alive.
func tuneRuntime() []byte {
	// Go looks at its sockets when a thread is idle. With only two, the database's answers wait behind every signature.
	const leastThreads = 4
	if runtime.NumCPU() < leastThreads && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(leastThreads)
	}
	// The live heap is a few megabytes, so the collector would run many times a second. These pages are never touched.
	return make([]byte, 64<<20)
}
