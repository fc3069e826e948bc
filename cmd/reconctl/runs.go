package main

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports"
)

func init() { commands = append(commands, runsCommand) }

func runsCommand() *cli.Command {
	return &cli.Command{
		Name:  "runs",
		Usage: "see the service's nightly runs, or start one",
		Subcommands: []*cli.Command{{
			Name: "list", Usage: "list the days that were run, newest first", Before: noArguments, Action: listRuns,
			Description: "Examples:\n  reconctl runs list\n  reconctl runs list --limit 90 --json",
			Flags:       financeFlags(&cli.IntFlag{Name: "limit", Value: 31, Usage: "list at most `N` days"}, jsonFlag()),
		}, {
			Name: "show", Usage: "show a day's state, bills, versions and findings", ArgsUsage: "DATE", Action: showRun,
			Description: "Examples:\n  reconctl runs show 2026-03-14",
			Flags:       financeFlags(dateFlag(), jsonFlag()),
		}, {
			Name: "start", Usage: "fetch a day's bills again and reconcile it", ArgsUsage: "DATE", Action: startRun,
			Description: `A running server does the work. If the bills and the books are as they were, nothing changes.

Examples:
  reconctl runs start 2026-03-14
  reconctl runs start --date 2026-03-14 --wait`,
			Flags: financeFlags(dateFlag(), jsonFlag(),
				&cli.BoolFlag{Name: "wait", Usage: "wait until the day is finished or lacks a bill, and show it"}),
		}, {
			Name: "findings", Usage: "list a day's findings, a page at a time", ArgsUsage: "DATE", Action: listFindings,
			Description: "Examples:\n  reconctl runs findings 2026-03-14\n  reconctl runs findings 2026-03-14 --list open --cursor 100",
			Flags: financeFlags(dateFlag(), &cli.StringFlag{Name: "list", Value: "new", Usage: "which `LIST`: new, open, decided or cleared"},
				&cli.IntFlag{Name: "limit", Value: 100, Usage: "list at most `N`, up to 1000"}, cursorFlag(), jsonFlag()),
		}, {
			Name: "skip", Usage: "leave a day that keeps failing as not checked, so that later days can run", ArgsUsage: "DATE",
			Description: `It takes the role approve. "reconctl runs start" takes the day up again.

Examples:
  reconctl runs skip 2026-03-14 --reason "Its bill is too large for this server"`,
			Flags: financeFlags(dateFlag(), reasonFlag(), jsonFlag()), Before: needsFlag("reason"), Action: skipRun,
		}},
	}
}

func dateFlag() cli.Flag {
	return &cli.StringFlag{Name: "date", Usage: "the `DAY`, such as 2026-03-14"}
}

func cursorFlag() cli.Flag {
	return &cli.StringFlag{Name: "cursor", Usage: "start at the `CURSOR` that the page before ended with"}
}

// dateGiven takes the day from the argument or from --date.
func dateGiven(c *cli.Context) (string, error) {
	if c.String("date") != "" {
		return c.String("date"), noArguments(c)
	}
	return onlyArgument(c)
}

func listRuns(c *cli.Context) error {
	return withClient(c, func(client api.Client) error {
		page, err := api.Get[api.RunPage](c.Context, client, "/v1/runs?limit="+strconv.Itoa(c.Int("limit")))
		switch {
		case err != nil:
			return err
		case c.Bool("json"):
			return printJSON(c, page)
		}
		printRunDays(c, page.Days)
		return nil
	})
}

func showRun(c *cli.Context) error {
	date, err := dateGiven(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error { return printRun(c, client, date) })
}

func printRun(c *cli.Context, client api.Client, date string) error {
	run, err := api.Get[api.Run](c.Context, client, "/v1/runs/"+url.PathEscape(date))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(c, run)
	}
	printRunDay(c, run.Day)
	if run.Result == nil {
		return nil
	}
	fmt.Fprintln(c.App.Writer)
	return printSummary(c, run.Result, reports.Language(languageOf(c)), true)
}

func startRun(c *cli.Context) error {
	date, err := dateGiven(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		status, err := api.Post[runs.Status](c.Context, client, "/v1/runs", api.NewRun{Date: date})
		switch {
		case err != nil:
			return err
		case c.Bool("wait"):
			if err := awaitRun(c, client, status); err != nil {
				return err
			}
			return printRun(c, client, date)
		case c.Bool("json"):
			return printJSON(c, api.Run{Day: status})
		}
		fmt.Fprintln(c.App.Writer, say(c, "A running server will now reconcile %s. Follow it with: reconctl runs show %[1]s", status.Day))
		return nil
	})
}

func awaitRun(c *cli.Context, client api.Client, status runs.Status) error {
	hint := time.After(10 * time.Second)
	for status.State == runs.Running {
		select {
		case <-c.Done():
			return c.Err()
		case <-hint:
			fmt.Fprintln(c.App.ErrWriter, say(c, "Still waiting. The work needs a running `reconctl serve`; Ctrl-C stops only the wait."))
		case <-time.After(250 * time.Millisecond):
		}
		run, err := api.Get[api.Run](c.Context, client, "/v1/runs/"+status.Day.String()+"?result=false")
		if status = run.Day; err != nil {
			return err
		} else if status.Problem != "" {
			return errors.New("a step failed, and is being tried again: " + status.Problem)
		}
	}
	return nil
}

func listFindings(c *cli.Context) error {
	date, err := dateGiven(c)
	if err != nil {
		return err
	}
	query := url.Values{"list": {c.String("list")}, "limit": {strconv.Itoa(c.Int("limit"))}, "cursor": {c.String("cursor")}}
	return withClient(c, func(client api.Client) error {
		page, err := api.Get[api.Findings](c.Context, client, "/v1/runs/"+url.PathEscape(date)+"/findings?"+query.Encode())
		switch {
		case err != nil:
			return err
		case c.Bool("json"):
			return printJSON(c, page)
		}
		printFindings(c, page)
		return nil
	})
}

func skipRun(c *cli.Context) error {
	date, err := dateGiven(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		status, err := api.Post[runs.Status](c.Context, client, "/v1/runs/"+url.PathEscape(date)+"/skip", api.Grounds{Reason: c.String("reason")})
		switch {
		case err != nil:
			return err
		case c.Bool("json"):
			return printJSON(c, api.Run{Day: status})
		}
		printRunDay(c, status)
		return nil
	})
}
