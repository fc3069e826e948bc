package main

import (
	"encoding/json"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/tools/doctor"
)

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check the configuration, keys, database and Redis, and say what to do",
		Description: `It changes no data, and calls the channels only with --call-channels.
The exit status is 1 if a check fails, and 0 for warnings alone.

Examples:
  reconctl doctor
  reconctl doctor --config /etc/reconctl/reconctl.toml --json
  reconctl doctor --call-channels --send-alert`,
		Flags: settingsFlags(
			&cli.BoolFlag{Name: "json", Usage: "print the checks as JSON"},
			&cli.BoolFlag{Name: "call-channels", Usage: "try each account's keys by asking its channel about a made-up order"},
			&cli.BoolFlag{Name: "send-alert", Usage: "send a test message to each alert target"},
		),
		Before: noArguments,
		Action: func(c *cli.Context) error {
			logging.Disable() // the report tells of a Redis that is down
			var report doctor.Report
			if settings, err := loadSettings(c); err != nil {
				report = doctor.Unreadable(err)
			} else {
				report = doctor.Examine(c.Context, settings, doctor.Options{Now: time.Now, CallChannels: c.Bool("call-channels"), SendAlert: c.Bool("send-alert")})
			}
			if !c.Bool("json") {
				report.Print(c.App.Writer)
			} else if err := json.NewEncoder(c.App.Writer).Encode(report); err != nil {
				return err
			}
			if report.Status == doctor.Failed {
				return cli.Exit("", 1)
			}
			return nil
		},
	}
}
