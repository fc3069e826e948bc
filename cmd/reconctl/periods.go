package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reports"
)

func init() { commands = append(commands, periodsCommand) }

func periodsCommand() *cli.Command {
	flags := func(own ...cli.Flag) []cli.Flag { return financeFlags(slices.Concat(own, []cli.Flag{jsonFlag()})...) }
	return &cli.Command{
		Name:  "periods",
		Usage: "close a month, so that its days and vouchers no longer change",
		Description: `What comes late for a closed day is booked in the first open month, and names its day.

Examples:
  reconctl periods show 2026-03
  reconctl periods close 2026-03`,
		Subcommands: []*cli.Command{{
			Name: "list", Usage: "list every closing and reopening", Flags: flags(), Before: noArguments, Action: listPeriods,
			Description: "Examples:\n  reconctl periods list",
		}, {
			Name: "show", Usage: "show whether a month is closed, and what in it is unchecked or open", ArgsUsage: "MONTH", Flags: flags(), Action: workOnPeriod,
			Description: "Examples:\n  reconctl periods show 2026-03",
		}, {
			Name: "close", Usage: "close a month that is over", ArgsUsage: "MONTH", Flags: flags(reasonFlag()), Action: workOnPeriod,
			Description: "Needs the role approve, and a reason if anything is unchecked or open.\n\nExamples:\n  reconctl periods close 2026-03 --reason \"Ticket 12 waits for the channel\"",
		}, {
			Name: "reopen", Usage: "ask for a month to be reopened, or confirm another person's request", ArgsUsage: "MONTH",
			Flags: flags(reasonFlag()), Before: needsFlag("reason"), Action: workOnPeriod,
			Description: "One person asks, and a second, an approver, gives the same command.\n\nExamples:\n  reconctl periods reopen 2026-03 --reason \"The auditor wants the correction in March\"",
		}},
	}
}

func listPeriods(c *cli.Context) error {
	return withClient(c, func(client api.Client) error {
		history, err := api.Get[api.PeriodHistory](c.Context, client, "/v1/periods")
		if err != nil {
			return err
		} else if c.Bool("json") {
			return printJSON(c, history)
		}
		printPeriodEvents(c, history.Events)
		return nil
	})
}

func workOnPeriod(c *cli.Context) error {
	month, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		path := "/v1/periods/" + url.PathEscape(month)
		status, err := api.Get[periods.Status](c.Context, client, path)
		if err != nil {
			return err
		}
		var refused error // the month is shown all the same, since that says why
		if c.Command.Name != "show" {
			var after periods.Status
			if after, refused = api.Post[periods.Status](c.Context, client, path+"/"+c.Command.Name, api.Closing{Reason: c.String("reason")}); refused == nil {
				status = after
			}
		}
		if c.Bool("json") {
			return errors.Join(refused, printJSON(c, status))
		}
		printPeriod(c, status)
		return refused
	})
}

func printPeriod(c *cli.Context, status periods.Status) {
	language := reports.Language(languageOf(c))
	fmt.Fprintln(c.App.Writer, string(status.Month)+text.Colon.In(languageOf(c))+status.State(language))
	for _, line := range status.Outstanding.Lines(language) {
		fmt.Fprintln(c.App.Writer, "  "+line)
	}
	if len(status.History) > 0 {
		printPeriodEvents(c, status.History)
	}
}

func printPeriodEvents(c *cli.Context, events []periods.Event) {
	l := languageOf(c)
	rows := [][]string{{text.Month.In(l), text.State.In(l), text.Date.In(l), text.By.In(l), text.Reason.In(l)}}
	for _, e := range events {
		rows = append(rows, []string{string(e.Month), text.PeriodActions.In(l, e.Action), localTime(e.At), e.Author, e.Reason})
	}
	printRows(c, rows)
}
