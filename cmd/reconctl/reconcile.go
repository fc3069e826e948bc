package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/progress"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

func init() { commands = append(commands, reconcileCommand) }

// strictStatus is the exit status of a --strict run that finished, but is not clean.
const strictStatus = 3

func reconcileCommand() *cli.Command {
	return &cli.Command{
		Name:  "reconcile",
		Usage: "match a day's orders, refunds and stock against the channels' statements, from files",
		Description: `Needs no database and no configuration. Statements are recognised from their content.
Exits with 0 when the run finished, 1 when it could not, and 3 under --strict when it is not clean.

Examples:
  reconctl reconcile --date 2026-03-14 --orders orders.csv --statement wechat.csv --report report.xlsx

  reconctl reconcile --date 2026-03-15 --orders exports/ --top-ups top-ups.csv --statement bills/ \
      --carry-dir carry/ --decisions 03-14.xlsx --report 03-15.xlsx --strict

  reconctl reconcile --from 2026-03-01 --to 2026-03-31 --orders march.xlsx --statement march/ --report march-report.xlsx`,
		Flags:  reconcileFlags(),
		Action: reconcileFiles,
	}
}

func reconcileFiles(c *cli.Context) error {
	job, err := reconcileJob(c)
	if err != nil {
		return err
	}
	result, err := runJob(c, job)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; no output was changed")
	}
	if err != nil {
		return err
	}
	defer result.Close() //nolint:errcheck // only temporary files
	if err := printReconciled(c, result, job.Language); err != nil {
		return err
	}
	if c.Bool("strict") && (len(result.Findings) > 0 || !result.Complete()) {
		return cli.Exit("", strictStatus)
	}
	return nil
}

func printReconciled(c *cli.Context, result *reconcile.Result, language reports.Language) error {
	if c.Bool("json") {
		return reports.WriteJSON(progress.Stoppable(c.Context, c.App.Writer), result)
	}
	for _, input := range result.Inputs {
		if input.Role == reconcile.RolePassedOver && input.From != 0 {
			continue // a folder may hold a year of them, and the summary names them
		}
		printNotes(c, input.Notes)
	}
	return printSummary(c, result, language, false)
}

// printSummary puts any flood first, since nothing else can be judged until its cause is known.
func printSummary(c *cli.Context, result *reconcile.Result, language reports.Language, hasTickets bool) error {
	for _, flood := range reports.WordFloods(result, language, hasTickets) {
		fmt.Fprintf(c.App.Writer, "%s\n\n", flood)
	}
	return reports.WriteSummary(c.App.Writer, result, language)
}
