package main

import (
	"fmt"
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, brakeCommand) }

func brakeCommand() *cli.Command {
	return &cli.Command{
		Name:  "brake",
		Usage: "stop and resume an account's repairs and automatic refunds",
		Description: `A run, an audit or a person sets a brake. Orders, payments and the refunds that the shop or a person asks for
go on. What the brake holds goes out when an approver releases it. The brake @stock stops repairs of stock.

Examples:
  reconctl brake status
  reconctl brake release wechat --reason "The bill was wrong, and has been corrected"`,
		Subcommands: []*cli.Command{{
			Name: "status", Usage: "show each brake and what it holds", Flags: financeFlags(jsonFlag()), Before: noArguments, Action: showBrakes,
			Description: "Examples:\n  reconctl brake status",
		}, {
			Name: "set", Usage: "stop an account's repairs and automatic refunds", ArgsUsage: "ACCOUNT",
			Flags: financeFlags(reasonFlag(), jsonFlag()), Before: needsFlag("reason"), Action: moveBrake,
			Description: "Examples:\n  reconctl brake set wechat --reason \"The channel reports an incident\"",
		}, {
			Name: "release", Usage: "let what a brake held go out", ArgsUsage: "ACCOUNT",
			Flags: financeFlags(reasonFlag(), jsonFlag()), Before: needsFlag("reason"), Action: moveBrake,
			Description: "Needs the role approve.\n\nExamples:\n  reconctl brake release wechat --reason \"Ticket 12 explains it\"",
		}},
	}
}

func showBrakes(c *cli.Context) error {
	return withClient(c, func(client api.Client) error {
		all, err := api.Get[api.Brakes](c.Context, client, "/v1/brakes")
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, all)
		}
		printBrakes(c, all.Brakes...)
		return nil
	})
}

func moveBrake(c *cli.Context) error {
	account, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		status, err := api.Post[brake.Status](c.Context, client, "/v1/brakes/"+url.PathEscape(account)+"/"+c.Command.Name, api.Grounds{Reason: c.String("reason")})
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, status)
		}
		printBrakes(c, status)
		return nil
	})
}

func printBrakes(c *cli.Context, brakes ...brake.Status) {
	rows := [][]string{headings(c, "Account", "Brake", "Held refunds", "Held repairs", "Since", "By", "Reason")}
	for _, b := range brakes {
		state := say(c, "off")
		if b.Engaged {
			state = say(c, "ON")
		}
		rows = append(rows, []string{b.Account, state, fmt.Sprint(b.HeldRefunds), fmt.Sprint(b.HeldRepairs), localTime(b.At), b.Author, languageOf(c).Reword(b.Reason)})
	}
	printRows(c, rows)
}
