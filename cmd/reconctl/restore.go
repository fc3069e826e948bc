package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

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

Examples:
  reconctl restore monday.dump
  reconctl restore monday.dump --data-dir /tmp/rehearsal`,
		Flags:  settingsFlags(),
		Before: needPrivateDatabase("pg_restore"),
		Action: func(c *cli.Context) error {
			backup, err := onlyArgument(c)
			if err != nil {
				return err
			}
			settings, err := loadSettings(c)
			if err != nil {
				return err
			}
			kept, err := database.Restore(c.Context, settings.DataDir, backup, time.Now())
			if err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Restored %s into %s.\n", backup, settings.DataDir)
			if kept != "" {
				fmt.Fprintf(c.App.Writer, "The database that it replaced is kept in %s.\n", kept)
			}
			fmt.Fprintln(c.App.Writer, "Start the server. Its runs find what the channels took or refunded after the backup was made.")
			return nil
		},
	}
}
