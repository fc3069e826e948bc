package main

import (
	"errors"
	"fmt"
	"net/url"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/api"
)

func init() { commands = append(commands, switchesCommand) }

func switchesCommand() *cli.Command {
	flip := func(name string, on bool) *cli.Command {
		return &cli.Command{
			Name: name, Usage: "turn a switch " + name, ArgsUsage: "NAME",
			Flags:  remoteFlags(&cli.StringFlag{Name: "reason", Usage: "`TEXT` for whoever finds it so"}),
			Action: func(c *cli.Context) error { return flipSwitch(c, on) },
		}
	}
	return &cli.Command{
		Name:  "switches",
		Usage: "shed load, or stop shedding it, without a restart",
		Description: `Every server follows a switch within a second. It stays as it is set, across restarts too.

Examples:
  reconctl switches list
  reconctl switches off reports --reason "the spring sale"
  reconctl switches on reports`,
		Action: showHelp,
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "show each switch", Flags: remoteFlags(jsonFlag()), Before: noArguments, Action: listSwitches},
			flip("on", true),
			flip("off", false),
		},
	}
}

func listSwitches(c *cli.Context) error {
	return withClient(c, func(client api.Client) error {
		list, err := api.Get[api.Switches](c.Context, client, "/v1/switches")
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, list)
		}
		return printSwitches(c, list.Switches...)
	})
}

func flipSwitch(c *cli.Context, on bool) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("name one switch"), false)
	}
	return withClient(c, func(client api.Client) error {
		flipped, err := api.Post[api.Switch](c.Context, client, "/v1/switches/"+url.PathEscape(c.Args().First()), api.Flip{On: &on, Reason: c.String("reason")})
		if err != nil {
			return err
		}
		return printSwitches(c, flipped)
	})
}

func printSwitches(c *cli.Context, switches ...api.Switch) error {
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SWITCH\tIS\tWHEN ON\tLAST SET")
	for _, s := range switches {
		state, last := "off", "never"
		if s.On {
			state = "on"
		}
		if s.Author != "" {
			last = s.At.Format(time.RFC3339) + " by " + s.Author
		}
		if s.Reason != "" {
			last += ": " + s.Reason
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, state, s.Meaning, last)
	}
	return table.Flush()
}
