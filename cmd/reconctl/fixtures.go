package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/fixtures"
)

func init() { commands = append(commands, fixturesCommand) }

func fixturesCommand() *cli.Command {
	return &cli.Command{
		Name:  "fixtures",
		Usage: "make sample days to try reconctl on",
		Subcommands: []*cli.Command{{
			Name:  "generate",
			Usage: "write consecutive trading days with planted faults",
			Description: `Each day gets a folder with the books, the channels' bills in statements/, and expected.csv,
which lists the findings that the day should give. The same flags always give the same files.

Examples:
  reconctl fixtures generate --out days
  reconctl fixtures generate --out shop --shape items
  reconctl fixtures generate --out month --date 2026-03-01 --days 31 --settlement --span
  reconctl fixtures generate --out berlin --shape berlin
  reconctl fixtures generate --out large --orders 1000000 --faults 1000`,
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "out", Usage: "write the days' folders under `FOLDER`"},
				&cli.StringFlag{Name: "shape", Value: string(fixtures.Tidy), Usage: "the `SHAPE` of the books: tidy (four tables), items (one export with a row for each item, and top-ups) or berlin (a month of Shopify, Stripe and PayPal)"},
				&cli.StringFlag{Name: "date", Value: "2026-03-14", Usage: "the first `DAY`"},
				&cli.IntFlag{Name: "days", Value: 1, Usage: "write `N` consecutive days"},
				&cli.IntFlag{Name: "orders", Value: 1000, Usage: "`N` new orders a day"},
				&cli.IntFlag{Name: "faults", Value: fixtures.AllFaults, Usage: "plant `N` faults a day, dealing the kinds in turn"},
				&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "another `NUMBER` gives other days"},
				&cli.BoolFlag{Name: "settlement", Usage: "add fund-flow bills and a bank statement"},
				&cli.BoolFlag{Name: "own-numbers", Usage: "give the channels other order numbers than the books have, so that lines pair by transaction id"},
				&cli.BoolFlag{Name: "span", Usage: "also write the folder all/, with exports and bills that span the days"},
			},
			Action: generateFixtures,
		}},
	}
}

func generateFixtures(c *cli.Context) error {
	if c.String("out") == "" {
		return errors.New("name the folder to write with --out")
	}
	first, err := time.Parse(time.DateOnly, c.String("date"))
	if err != nil {
		return fmt.Errorf("--date %q is not a day such as 2026-03-14", c.String("date"))
	}
	options := fixtures.Options{
		Seed: c.Uint64("seed"), First: first, Days: c.Int("days"), Orders: c.Int("orders"), Faults: c.Int("faults"),
		Shape: fixtures.Shape(c.String("shape")), OwnNumbers: c.Bool("own-numbers"), Settlement: c.Bool("settlement"), Span: c.Bool("span"),
	}
	if options.Shape == fixtures.Berlin { // a month of a small shop, unless the flags say otherwise
		if !c.IsSet("date") {
			options.First = first.AddDate(0, 0, 1-first.Day())
		}
		if !c.IsSet("days") {
			options.Days = 31
		}
		if !c.IsSet("orders") {
			options.Orders = 20
		}
	}
	if !c.IsSet("faults") {
		options.Faults = min(options.Faults, options.Orders/4)
	}
	folders, err := fixtures.Generate(c.Context, c.String("out"), options)
	for _, folder := range folders {
		fmt.Fprintf(c.App.Writer, "%s: %d findings expected\n", folder.Path, len(folder.Expected))
	}
	return err
}
