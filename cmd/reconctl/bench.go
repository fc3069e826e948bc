package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/internal/tools/bench"
	"github.com/reconctl/reconctl/internal/tools/sandboxserver"
)

func init() { commands = append(commands, benchCommand) }

func benchCommand() *cli.Command {
	return &cli.Command{
		Name:      "bench",
		Usage:     "measure a test server under load; writes real orders",
		ArgsUsage: "LOAD...",
		Description: `Runs each load in turn, prints its rate, latency and outcomes, and then runs verify. The orders and payments that
it makes are real and can never be deleted, so give it a server with a throwaway database, never your live books.

Loads:
  orders       every buyer wants one SKU, and there is enough (8 s)
  refusals     every buyer wants one SKU, and it is sold out (8 s)
  notices      20,000 signed WeChat Pay notices for orders over 100 SKUs; the server must use the sandbox's keys
  wallet       deductions from one wallet (8 s); the server needs an account of kind "wallet"
  sale         100,000 buyers go for 1,000 units, one each; every tenth tries for two
  queued-sale  the same with Prefer: respond-async

Examples:
  reconctl bench --throwaway orders refusals
  reconctl bench --throwaway --config reconctl-sandbox/reconctl.toml --json notices`,
		Flags: settingsFlags(
			&cli.BoolFlag{Name: "throwaway", Usage: "confirm that the server's books may be filled with made-up orders"},
			&cli.StringSliceFlag{Name: "server", Value: cli.NewStringSlice("http://127.0.0.1:8080"), Usage: "the server's `URL`; repeat it to spread the load"},
			&cli.StringFlag{Name: "token", Usage: "the shop's `TOKEN`", DefaultText: "the configuration's"},
			&cli.IntFlag{Name: "connections", Value: 64, Usage: "keep-alive connections"},
			&cli.IntFlag{Name: "requests", Usage: "the most requests in a load, or a sale's buyers", DefaultText: "the load's own"},
			&cli.DurationFlag{Name: "duration", Usage: "the longest that a load is timed", DefaultText: "the load's own"},
			&cli.StringFlag{Name: "sandbox-dir", Value: sandboxserver.DefaultDir, Usage: "the sandbox's `FOLDER`, whose keys sign the notices"},
			&cli.IntFlag{Name: "units", Value: 1000, Usage: "the units on sale in a sale"},
			&cli.BoolFlag{Name: "no-verify", Usage: "do not run verify afterwards, and so need no database"},
			&cli.BoolFlag{Name: "json", Usage: "print a line of JSON for each load, and one for verify"},
		),
		Action: runBench,
	}
}

func runBench(c *cli.Context) error {
	options, err := benchOptions(c)
	if err != nil {
		return err
	}
	if c.Bool("no-verify") {
		return runLoads(c, options)
	}
	return withDatabase(c, func(_ *config.Config, db *database.Database) error {
		if err := bench.CheckDatabase(c.Context, options, db.Pool); err != nil {
			return err
		}
		if err := runLoads(c, options); err != nil {
			return err
		}
		return verifyDatabase(c, db)
	})
}

func runLoads(c *cli.Context, options bench.Options) error {
	for _, load := range c.Args().Slice() {
		result, err := bench.Run(c.Context, load, options)
		if err != nil {
			return err
		}
		if !c.Bool("json") {
			result.Print(c.App.Writer)
		} else if err := json.NewEncoder(c.App.Writer).Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func benchOptions(c *cli.Context) (bench.Options, error) {
	options := bench.Options{
		Servers: c.StringSlice("server"), Connections: c.Int("connections"), Requests: c.Int("requests"), Duration: c.Duration("duration"), Units: c.Int("units"),
	}
	if !c.Args().Present() {
		return options, usageError(c, errors.New("name at least one load"), false)
	}
	settings, err := loadSettings(c)
	if err != nil {
		return options, err
	}
	options.Token = cmp.Or(c.String("token"), settings.APIToken.Reveal())
	for _, server := range options.Servers {
		if c.String("token") == "" && checkServer(server) != nil {
			return options, fmt.Errorf("bench speaks plain HTTP, and will not send the configuration's token to %s; give a throwaway server's with --token", server)
		}
	}
	// LoadKeys would make a missing folder, with keys that the server does not know.
	if files, _ := os.ReadDir(c.String("sandbox-dir")); len(files) > 0 && slices.Contains(c.Args().Slice(), "notices") {
		if options.Keys, err = sandboxserver.LoadKeys(c.String("sandbox-dir")); err != nil {
			return options, err
		}
	}
	for _, load := range c.Args().Slice() {
		if err := bench.Check(load, options); err != nil {
			return options, err
		}
	}
	if !c.Bool("throwaway") {
		return options, fmt.Errorf("bench writes real orders to %s, and they cannot be deleted; if its books are not live, add --throwaway", options.Servers[0])
	}
	return options, nil
}
