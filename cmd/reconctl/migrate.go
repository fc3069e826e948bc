package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/sql"
)

func init() { commands = append(commands, migrateCommand) }

func migrateCommand() *cli.Command {
	return &cli.Command{
		Name:  "migrate",
		Usage: "bring the database's schema up to this release's, and start no server",
		Description: `"reconctl serve" does the same as it starts. This command needs no keys, and may be run at any time.
While it waits for a lock, it says which session holds it.

Examples:
  reconctl migrate
  reconctl migrate --database-url postgres://db.example.com/pay`,
		Flags:  settingsFlags(),
		Before: noArguments,
		Action: migrate,
	}
}

func migrate(c *cli.Context) (err error) {
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(c.App.ErrWriter, logOptions(slog.LevelInfo)))
	db, err := database.Open(c.Context, settings, false, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := sql.MigrateWithLog(c.Context, db.Pool, logger); err != nil {
		return err
	}
	version, _, err := sql.Versions(c.Context, db.Pool)
	if err == nil {
		fmt.Fprintf(c.App.Writer, "The schema is at version %d.\n", version)
	}
	return err
}
