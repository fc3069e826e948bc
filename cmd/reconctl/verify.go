package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
	"github.com/reconctl/reconctl/sql"
)

func init() { commands = append(commands, verifyCommand) }

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "check the service's promises against the database's rows",
		Description: `Reads one snapshot and writes nothing, so it is safe on a live database or a replica. It names the rows
at fault. The exit status is 0 if the promises hold, 3 if one is broken, and 1 if they could not be checked.

Examples:
  reconctl verify
  reconctl verify --database-url postgres://replica.example.com/pay --json`,
		Flags:  settingsFlags(&cli.BoolFlag{Name: "json", Usage: "print the checks as JSON"}),
		Before: noArguments,
		Action: func(c *cli.Context) error {
			return withDatabase(c, func(_ *config.Config, db *database.Database) error { return verifyDatabase(c, db) })
		},
	}
}

func checkSchema(c *cli.Context, db *database.Database) error {
	applied, latest, err := sql.Versions(c.Context, db.Pool)
	if err == nil && applied != latest {
		err = fmt.Errorf("the database has schema version %d, and this reconctl checks version %d; use the release that serves it", applied, latest)
	}
	return err
}

func verifyDatabase(c *cli.Context, db *database.Database) error {
	if err := checkSchema(c, db); err != nil {
		return err
	}
	report, err := verify.Run(c.Context, db.Pool, time.Now())
	if err != nil {
		return err
	}
	if !c.Bool("json") {
		report.Print(c.App.Writer)
	} else if err := json.NewEncoder(c.App.Writer).Encode(report); err != nil {
		return err
	}
	if !report.OK {
		return cli.Exit("", 3)
	}
	return nil
}
