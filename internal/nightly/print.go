package nightly

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/reconctl/reconctl/reconcile/runs"
)

func printTable(w io.Writer, header table.Row, rows []table.Row) {
	if len(rows) == 0 {
		return
	}
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	t.AppendHeader(header)
	t.AppendRows(rows)
	fmt.Fprintln(w, t.Render())
}

var runHeader = table.Row{"Version", "New findings", "Open", "Checked", "Bills awaited", "Finished"}

func runRow(run runs.Run) table.Row {
	var awaited []string
	for _, bill := range run.Awaited {
		awaited = append(awaited, bill.Account+" "+bill.Kind)
	}
	return table.Row{run.Version, run.Findings, run.Open, strings.Join(run.Checked, ", "), strings.Join(awaited, ", "), run.FinishedAt.Format(time.DateTime)}
}

// PrintDays writes a row for each day.
func PrintDays(w io.Writer, days []runs.Status) {
	if len(days) == 0 {
		fmt.Fprintln(w, "No day has been run yet. The first is run in the night after the first order.")
	}
	var rows []table.Row
	for _, day := range days {
		row := table.Row{day.Day, day.State}
		if len(day.Runs) > 0 {
			row = append(row, runRow(day.Runs[0])...)
		}
		rows = append(rows, row)
	}
	printTable(w, append(table.Row{"Date", "State"}, runHeader...), rows)
}

// PrintDay writes a day's state, versions and bills.
func PrintDay(w io.Writer, day runs.Status) {
	fmt.Fprintf(w, "%s: %s\n", day.Day, day.State)
	if day.Problem != "" {
		fmt.Fprintln(w, "A step failed, and is being tried again:", day.Problem)
	}
	for _, bill := range day.Unfetched {
		fmt.Fprintf(w, "The %s bill of %s was not fetched: %s\n", bill.Kind, bill.Account, bill.Problem)
	}
	var versions, bills []table.Row
	for _, run := range day.Runs {
		versions = append(versions, runRow(run))
	}
	for _, bill := range day.Bills {
		bills = append(bills, table.Row{
			bill.Account, bill.Kind, cmp.Or(bill.Name, "(no trades)"), bill.Rows, strings.TrimSpace(string(bill.Origin) + " " + bill.Author), fmt.Sprintf("%.12s", bill.SHA256),
		})
	}
	printTable(w, runHeader, versions)
	printTable(w, table.Row{"Account", "Bill", "File", "Rows", "Origin", "SHA-256"}, bills)
}

// PrintReceipt says what became of an import.
func PrintReceipt(w io.Writer, receipt runs.Receipt) {
	bill, days := receipt.Bill, receipt.Bill.From.String()
	if bill.To != bill.From {
		days += " to " + bill.To.String()
	}
	fmt.Fprintf(w, "The %s bill of %s for %s. Rows: %d.\n", bill.Kind, bill.Account, days, bill.Rows)
	switch again := receipt.Days; {
	case receipt.Repeated:
		fmt.Fprintln(w, "It was in use already, so nothing changed.")
	case len(again) == 0:
		fmt.Fprintf(w, "It is kept for the nightly run. To run now: reconctl runs start %s\n", bill.From)
	default:
		fmt.Fprintf(w, "A running server will now reconcile again. Follow it with: reconctl runs show %s\n", again[len(again)-1])
	}
}
