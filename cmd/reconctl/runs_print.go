package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/reconcile/runs"
)

var runHeader = []string{"Version", "New findings", "Open", "Checked", "Bills awaited", "Finished"}

func runRow(run runs.Run) []string {
	var awaited []string
	for _, bill := range run.Awaited {
		awaited = append(awaited, bill.Account+" "+bill.Kind)
	}
	return []string{
		strconv.Itoa(run.Version), strconv.Itoa(run.Findings), strconv.Itoa(run.Open),
		strings.Join(run.Checked, ", "), strings.Join(awaited, ", "), localTime(run.FinishedAt),
	}
}

func printRunDays(c *cli.Context, days []runs.Status) {
	if len(days) == 0 {
		fmt.Fprintln(c.App.Writer, "No day has been run yet. The first is run in the night after the first order.")
		return
	}
	rows := [][]string{append([]string{"Date", "State"}, runHeader...)}
	for _, day := range days {
		row := []string{day.Day.String(), string(day.State)}
		if len(day.Runs) > 0 {
			row = append(row, runRow(day.Runs[0])...)
		}
		rows = append(rows, row)
	}
	printRows(c, rows)
}

func printRunDay(c *cli.Context, day runs.Status) {
	notes := [][]string{{day.Day.String() + ": " + string(day.State)}}
	if day.Problem != "" {
		notes = append(notes, []string{"A step failed, and is being tried again: " + day.Problem})
	}
	for _, bill := range day.Unfetched {
		notes = append(notes, []string{fmt.Sprintf("The %s bill of %s was not fetched: %s", bill.Kind, bill.Account, bill.Problem)})
	}
	printRows(c, notes)
	versions, bills := [][]string{runHeader}, [][]string{{"Account", "Bill", "File", "Rows", "Origin", "SHA-256"}}
	for _, run := range day.Runs {
		versions = append(versions, runRow(run))
	}
	for _, bill := range day.Bills {
		bills = append(bills, []string{
			bill.Account, string(bill.Kind), cmp.Or(bill.Name, "(no trades)"), strconv.FormatInt(bill.Rows, 10),
			string(bill.Origin) + " " + bill.Author, fmt.Sprintf("%.12s", bill.SHA256),
		})
	}
	for _, rows := range [][][]string{versions, bills} {
		if len(rows) > 1 {
			fmt.Fprintln(c.App.Writer)
			printRows(c, rows)
		}
	}
}

func printReceipt(c *cli.Context, receipt runs.Receipt) {
	w, bill, days := c.App.Writer, receipt.Bill, receipt.Bill.From.String()
	if bill.To != bill.From {
		days += " to " + bill.To.String()
	}
	fmt.Fprintf(w, "The %s statement of the account %s for %s. Rows: %d.\n", bill.Kind, bill.Account, days, bill.Rows)
	switch again := receipt.Days; {
	case receipt.Repeated:
		fmt.Fprintln(w, "It was in use already, so nothing changed.")
	case len(again) == 0:
		fmt.Fprintf(w, "It is kept for the nightly run. To run now: reconctl runs start %s\n", bill.From)
	default:
		fmt.Fprintf(w, "A running server will now reconcile again. Follow it with: reconctl runs show %s\n", again[len(again)-1])
	}
}
