package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
)

func init() { commands = append(commands, backupCommand) }

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "copy the private database to a file",
		ArgsUsage: "[FILE]",
		Description: `The copy is one consistent snapshot, made with pg_dump, whether or not a server is running.
With no FILE it is named for the time. An existing file is never overwritten.
The configuration and the key files are not in it.

Examples:
  reconctl backup
  reconctl backup /mnt/backups/monday.dump`,
		Flags:  settingsFlags(),
		Before: needPrivateDatabase("pg_dump"),
		Action: func(c *cli.Context) (err error) {
			path := "reconctl-" + inBusinessZone(time.Now()).Format("20060102T150405") + ".dump"
			if c.Args().Present() {
				if path, err = onlyArgument(c); err != nil {
					return err
				}
			}
			return withDatabase(c, func(_ *config.Config, db *database.Database) error {
				if err := db.Private.Backup(c.Context, path); err != nil {
					return err
				}
				fmt.Fprintf(c.App.Writer, "Wrote %s. Keep a copy on another machine.\n", path)
				return nil
			})
		},
	}
}

func needPrivateDatabase(otherwise string) cli.BeforeFunc {
	return func(c *cli.Context) error {
		settings, err := loadSettings(c)
		if err == nil && settings.DatabaseURL.Given() {
			return errors.New("this command is for the private database, and a database URL is set: use " + otherwise + " or your provider's backups")
		}
		return err
	}
}
