package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
)

func init() { commands = append(commands, restoreCommand) }

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "restore",
		Usage:     "replace the private database with a backup, keeping the present one aside",
		ArgsUsage: "FILE",
		Description: `Stop the server first. The backup is loaded and checked beside the present database,
which is then renamed inside the data folder, never deleted.
Restore only files that you trust: a backup can hold any SQL.

A restored database lacks what happened after its backup. So every brake is set, events are not
delivered and people's tokens are revoked, until a person has put the books right.

Examples:
  reconctl restore monday.dump
  reconctl restore monday.dump --data-dir /tmp/rehearsal
  reconctl restore --mark-only --database-url postgres://db.example.com/pay`,
		Flags: settingsFlags(
			&cli.BoolFlag{Name: "mark-only", Usage: "load no file: the database was already put back from a snapshot or to a point in time"},
		),
		Action: func(c *cli.Context) error {
			if c.Bool("mark-only") {
				return markRestored(c)
			}
			return restore(c)
		},
	}
}

func restore(c *cli.Context) error {
	if err := needPrivateDatabase("pg_restore")(c); err != nil {
		return err
	}
	backup, err := onlyArgument(c)
	if err != nil {
		return err
	}
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	hold, kept, err := database.Restore(c.Context, settings, backup, time.Now())
	if err != nil {
		return err
	}
	fmt.Fprintf(c.App.Writer, "Restored %s into %s.\n", backup, settings.DataDir)
	if kept != "" {
		fmt.Fprintf(c.App.Writer, "The database that it replaced is kept in %s.\n", kept)
	}
	printHold(c, hold)
	return nil
}

func markRestored(c *cli.Context) error {
	if err := noArguments(c); err != nil {
		return err
	}
	return withDatabase(c, func(settings *config.Config, db *database.Database) error {
		hold, err := database.MarkRestored(c.Context, db.Pool, settings, time.Now())
		if err == nil {
			printHold(c, hold)
		}
		return err
	})
}

func printHold(c *cli.Context, hold *database.Hold) {
	fmt.Fprintf(c.App.Writer, `Start the server. Its runs find what the channels took or refunded after the backup was made.
Automatic refunds and repairs are held, and events are not delivered. Settle the tickets of orders that
were shipped, and then resume with "reconctl switches on events" and "reconctl brake release" for each of:
  %s
`, strings.Join(hold.Brakes, ", "))
	if len(hold.People) > 0 {
		fmt.Fprintln(c.App.Writer, `These people's tokens are revoked. Issue a new one with "reconctl people add" to each who should still have one:`)
	}
	for _, person := range hold.People {
		fmt.Fprintf(c.App.Writer, "  %s (%s)\n", person.Name, person.Role)
	}
}
