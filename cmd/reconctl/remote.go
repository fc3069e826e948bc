package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/internal/service/server"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/sql"
)

// remoteFlags are the flags of every command that goes through the HTTP API, after its own.
func remoteFlags(own ...cli.Flag) []cli.Flag {
	return settingsFlags(append(own,
		&cli.StringFlag{Name: "server", Usage: "the `URL` of a server", DefaultText: "this machine's database", EnvVars: []string{"RECONCTL_SERVER"}},
		// DefaultText keeps the help from showing the variable's value.
		&cli.StringFlag{Name: "token", Usage: "your `TOKEN`", DefaultText: "on the server's machine, your login", EnvVars: []string{"RECONCTL_TOKEN"}},
	)...)
}

// withClient runs a command's work against --server or, without one, against the API served in this process from the
// local database. There the caller is the token's holder or else the operating-system user, and no job is worked.
func withClient(c *cli.Context, work func(api.Client) error) error {
	client := api.Client{Server: c.String("server"), Token: strings.TrimSpace(c.String("token"))}
	if client.Server != "" {
		if err := checkServer(client.Server); err != nil {
			return err
		}
		if client.Token == "" {
			return errors.New("--server needs --token or RECONCTL_TOKEN; `reconctl people add` on the server's machine issues one")
		}
		// A redirect could take the token to an http:// address.
		client.HTTP = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		if err := adoptZone(c.Context, client); err != nil {
			return err
		}
		return work(client)
	}
	return withCurrentDatabase(c, func(settings *config.Config, db *database.Database) (err error) {
		logger := slog.New(slog.NewTextHandler(c.App.ErrWriter, logOptions(slog.LevelError)))
		// This shell may lack the server's secrets. The few requests that ask a channel then say so.
		accounts, _ := gateways.Open(settings, time.Now)
		local, err := wiring.New(wiring.Options{Settings: settings, Pool: db.Pool, Gateways: accounts, Now: time.Now, Logger: logger})
		if err != nil {
			return err
		}
		ctx := c.Context
		if client.Token == "" {
			ctx = staff.Vouch(ctx, staff.Local())
		}
		var stop func() error
		client.Server = "http://localhost"
		client.HTTP, stop = api.InProcess(ctx, server.NewHTTP(local.Handler, logger))
		defer func() { err = errors.Join(err, stop(), local.Close()) }()
		return work(client)
	})
}

// checkServer refuses an address at which the token would cross a network in clear.
func checkServer(server string) error {
	address, err := url.Parse(server)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("--server must be a URL such as https://pay.example.com")
	}
	host := address.Hostname()
	if address.Scheme == "http" && !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("--server http://%s would send your token in clear to another machine; use https://, or an SSH tunnel to localhost", address.Host)
	}
	return nil
}

func adoptZone(ctx context.Context, client api.Client) error {
	zone, err := api.Get[api.Zone](ctx, client, "/v1/zone")
	if err != nil {
		return err
	}
	location, err := time.LoadLocation(zone.Name)
	businessZone.Store(location)
	return err
}

// withCurrentDatabase is withDatabase for work that needs this release's schema.
func withCurrentDatabase(c *cli.Context, work func(*config.Config, *database.Database) error) error {
	return withDatabase(c, func(settings *config.Config, db *database.Database) error {
		switch applied, latest, err := sql.Versions(c.Context, db.Pool); {
		case err != nil:
			return err
		case applied > latest:
			return sql.ErrNewerSchema
		case applied < latest:
			return fmt.Errorf("the database's schema is at version %d, and this release needs %d; `reconctl migrate` or `reconctl serve` brings it up to date", applied, latest)
		}
		return work(settings, db)
	})
}
