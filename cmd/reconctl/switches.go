package main

import (
	"errors"
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, switchesCommand) }

func switchesCommand() *cli.Command {
	flip := func(name string, on bool) *cli.Command {
		return &cli.Command{
			Name: name, Usage: "turn a switch " + name, ArgsUsage: "NAME",
			Flags:  remoteFlags(reasonFlag()),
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
		printSwitches(c, list.Switches...)
		return nil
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
		printSwitches(c, flipped)
		return nil
	})
}

func printSwitches(c *cli.Context, switches ...api.Switch) {
	rows := [][]string{{"SWITCH", "IS", "WHEN ON", "SET AT", "BY", "REASON"}}
	for _, s := range switches {
		state := "off"
		if s.On {
			state = "on"
		}
		rows = append(rows, []string{s.Name, state, s.Meaning, localTime(s.At), s.Author, s.Reason})
	}
	printRows(c, rows)
}
