package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/accounts"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
)

func init() { commands = append(commands, accountsCommand) }

func accountsCommand() *cli.Command {
	return &cli.Command{
		Name:  "accounts",
		Usage: "show the accounts that the books know, or retire one",
		Description: `A server does not start if an account that has traded is missing from its configuration. To rename one,
give its table the new name and the key formerly = "OLD". To close one, remove its table and retire it.
These commands open the database itself, so run them on the server's machine.

Examples:
  reconctl accounts list
  reconctl accounts retire old-shop --reason "the contract has ended"`,
		Action: showHelp,
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "show each account", Flags: settingsFlags(jsonFlag()), Before: noArguments, Action: listAccounts},
			{Name: "retire", Usage: "let servers start without an account", ArgsUsage: "NAME", Flags: settingsFlags(reasonFlag()), Action: retireAccount},
		},
	}
}

func listAccounts(c *cli.Context) error {
	return withCurrentDatabase(c, func(settings *config.Config, db *database.Database) error {
		return pgx.BeginFunc(c.Context, db.Pool, func(tx pgx.Tx) error {
			known, err := accounts.List(c.Context, tx)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return printJSON(c, known)
			}
			newNames := map[string]string{}
			for name, inBooks := range settings.Renamed {
				newNames[inBooks] = name
			}
			rows := [][]string{{"ACCOUNT", "NOW CALLED", "KIND", "MERCHANT", "RETIRED AT", "BY", "REASON"}}
			for _, a := range known {
				rows = append(rows, []string{a.Name, newNames[a.Name], a.Kind, a.MerchantID, localTime(a.RetiredAt), a.RetiredBy, a.Reason})
			}
			printRows(c, rows)
			return nil
		})
	})
}

func retireAccount(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("name one account"), false)
	}
	name := c.Args().First()
	return withCurrentDatabase(c, func(settings *config.Config, db *database.Database) error {
		if _, configured := settings.Accounts[name]; configured || settings.Renamed[name] != "" {
			return fmt.Errorf("%s is still in the configuration; remove its table first, and restart the servers afterwards", name)
		}
		retirement := accounts.Retirement{Account: name, Author: staff.Local().Name, Reason: c.String("reason"), At: inBusinessZone(time.Now())}
		if err := accounts.Retire(c.Context, db.Pool, retirement); err != nil {
			return err
		}
		fmt.Fprintf(c.App.Writer, "Retired %s. Its records stay, and its orders can no longer be refunded here. Restart the servers.\n", name)
		return nil
	})
}
