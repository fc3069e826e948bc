package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/backoffice/orderimport"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
)

func init() { commands = append(commands, ordersCommand) }

func ordersCommand() *cli.Command {
	return &cli.Command{
		Name:  "orders",
		Usage: "move another system's orders into the service",
		Subcommands: []*cli.Command{{
			Name: "import", Usage: "take paid and open orders from an export", ArgsUsage: "FILE", Action: importOrders,
			Description: `FILE, or a folder of files, is read as by "reconctl reconcile". The orders can then be paid, closed and refunded here.
If one row is bad, nothing changes. A second import adds only what is new. No event is sent, and available stock stays as it is.

Examples:
  reconctl orders import orders.csv --dry-run
  reconctl orders import orders.xlsx --refunds refunds.xlsx --user-column 会员号`,
			Flags: settingsFlags(append(tableFlags(),
				&cli.StringSliceFlag{Name: "items", Usage: "the `PATH` of the orders' goods, if the orders' own rows do not name them"},
				&cli.StringSliceFlag{Name: "refunds", Usage: "the `PATH` of the orders' refunds"},
				&cli.StringFlag{Name: "mapping", Usage: "a `FILE` that names the export's columns and words"},
				&cli.StringFlag{Name: "user-column", Usage: "the `HEADING` of the users' ids (default: user_id, 会员ID and the like)"},
				&cli.DurationFlag{Name: "expires-in", Value: 24 * time.Hour, Usage: "the `TIME` for which an open order can still be paid"},
				&cli.BoolFlag{Name: "dry-run", Usage: "check every row, and change nothing"},
				jsonFlag())...),
		}},
	}
}

func importOrders(c *cli.Context) error {
	path, err := onlyArgument(c)
	if err != nil {
		return err
	}
	job := orderimport.Job{
		Mapping: c.String("mapping"), UserColumn: c.String("user-column"), ExpiresIn: c.Duration("expires-in"), DryRun: c.Bool("dry-run"),
		Author: staff.Local().Name, Now: time.Now, Accounts: map[string]string{},
	}
	for files, paths := range map[*[]string][]string{&job.Orders: {path}, &job.Items: c.StringSlice("items"), &job.Refunds: c.StringSlice("refunds")} {
		for _, path := range paths {
			listed, err := statements.List(path)
			if err != nil {
				return err
			}
			*files = append(*files, listed...)
		}
	}
	return withDatabase(c, func(settings *config.Config, db *database.Database) error {
		if settings.Books.Source != config.BooksOwn {
			return errors.New("this service reconciles another system's books, and has no orders of its own; use `reconctl books import`")
		}
		if err := checkSchema(c, db); err != nil {
			return err
		}
		job.Table = tableOptions(c, settings.Zone.Location)
		for name, account := range settings.Accounts {
			job.Accounts[name] = string(account.Kind)
		}
		receipt, err := orderimport.Run(c.Context, db.Pool, job)
		if err != nil {
			return err
		}
		return printImported(c, receipt)
	})
}

func printImported(c *cli.Context, receipt orderimport.Receipt) error {
	if c.Bool("json") {
		return printJSON(c, receipt)
	}
	printNotes(c, receipt.Notes)
	if receipt.NoUser > 0 {
		printNotes(c, []string{fmt.Sprintf("%d of the orders name no user, and belong to %q; see --user-column", receipt.NoUser, orderimport.NoUser)})
	}
	done := "Imported"
	if c.Bool("dry-run") {
		done = "Nothing was changed. The import would take"
	}
	fmt.Fprintf(c.App.Writer, "%s %d paid and %d open orders. Here already: %d. Cancelled, and left out: %d.\n",
		done, receipt.Paid, receipt.Open, receipt.Unchanged, receipt.Cancelled)
	return nil
}
