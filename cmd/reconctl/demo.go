package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/tools/demo"
	"github.com/reconctl/reconctl/reports"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "run a day of trade and its night on this machine, and tell what happens",
		Description: `Starts a throwaway PostgreSQL, the sandbox and the order service, plays a day with lost notices, a lost race and
planted faults, runs the night, writes its files and stops. It calls nothing outside this machine.

Examples:
  reconctl demo
  reconctl demo --out trial --lang zh`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Value: "demo", Usage: "write the workbook, books and bills into `FOLDER`"},
			langFlag("from the locale"),
		},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			language, err := reports.ParseLanguage(c.String("lang"))
			if err != nil {
				return err
			}
			return demo.Run(c.Context, demo.Options{Out: c.App.Writer, Folder: c.String("out"), Language: language, Now: time.Now})
		},
	}
}
