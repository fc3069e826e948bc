package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func runHeader(c *cli.Context) []string {
	return headings(c, "Version", "New findings", "Open", "Checked", "Awaited", "Finished")
}

func runRow(c *cli.Context, run runs.Run) []string {
	var awaited []string
	for _, bill := range run.Awaited {
		awaited = append(awaited, strings.TrimSpace(bill.Account+" "+term(c, text.BillKinds, bill.Kind)))
	}
	return []string{
		strconv.Itoa(run.Version), strconv.Itoa(run.Findings), strconv.Itoa(run.Open),
		strings.Join(run.Checked, ", "), strings.Join(awaited, ", "), localTime(run.FinishedAt),
	}
}

// stateOf keeps a day that is finished, but not clean, from reading as if it were.
func stateOf(c *cli.Context, day runs.Status) string {
	if day.State == runs.Finished && day.Runs[0].Incomplete {
		return say(c, "finished, incomplete")
	}
	return term(c, text.DayStates, day.State)
}

func printRunDays(c *cli.Context, days []runs.Status) {
	if len(days) == 0 {
		fmt.Fprintln(c.App.Writer, say(c, "No day has been run yet. The first is run in the night after the first order, or when books are imported."))
		return
	}
	rows := [][]string{append(headings(c, "Date", "State"), runHeader(c)...)}
	for _, day := range days {
		row := []string{day.Day.String(), stateOf(c, day)}
		if len(day.Runs) > 0 {
			row = append(row, runRow(c, day.Runs[0])...)
		}
		rows = append(rows, row)
	}
	printRows(c, rows)
}

func printRunDay(c *cli.Context, day runs.Status) {
	reword := languageOf(c).Reword
	notes := [][]string{{day.Day.String() + ": " + stateOf(c, day)}}
	if day.Problem != "" {
		notes = append(notes, []string{say(c, "A step failed, and is being tried again: %s", reword(day.Problem))})
	}
	if skip := day.Skip; skip != nil {
		notes = append(notes, []string{say(c, "%s skipped it on %s: %s", skip.By, localTime(skip.At), skip.Reason)})
	}
	addLines := func(lines string) {
		for line := range strings.Lines(lines) {
			notes = append(notes, []string{line})
		}
	}
	for _, awaited := range day.Unfetched {
		if awaited.IsBooks() {
			addLines(say(c, "It waits for its books: %s", reword(awaited.Problem)))
		} else {
			addLines(say(c, "The %s bill of %s was not fetched: %s", term(c, text.BillKinds, awaited.Kind), awaited.Account, reword(awaited.Problem)))
		}
	}
	if day.Refused != "" {
		addLines(say(c, "The last export that was given for it was refused: %s", reword(day.Refused)))
	}
	printRows(c, notes)
	versions, bills := [][]string{runHeader(c)}, [][]string{headings(c, "Account", "Bill", "File", "Rows", "Origin", "SHA-256", "Id")}
	for _, run := range day.Runs {
		versions = append(versions, runRow(c, run))
	}
	for _, bill := range day.Bills {
		bills = append(bills, []string{
			bill.Account, term(c, text.BillKinds, bill.Kind), cmp.Or(bill.Name, say(c, "(no trades)")), strconv.FormatInt(bill.Rows, 10),
			term(c, text.Origins, bill.Origin) + " " + bill.Author, fmt.Sprintf("%.12s", bill.SHA256), strconv.FormatInt(bill.ID, 10),
		})
	}
	for _, rows := range [][][]string{versions, bills} {
		if len(rows) > 1 {
			fmt.Fprintln(c.App.Writer)
			printRows(c, rows)
		}
	}
	if len(day.Books) > 0 {
		fmt.Fprintln(c.App.Writer)
		printBooks(c, day.Books)
	}
}

func printBooks(c *cli.Context, books []runs.Export) {
	rows := [][]string{headings(c, "Table", "File", "Rows", "Origin", "SHA-256")}
	for _, file := range books {
		rows = append(rows, []string{term(c, text.Roles, file.Role), file.Name, strconv.FormatInt(file.Rows, 10), term(c, text.Origins, file.Origin) + " " + file.Author, fmt.Sprintf("%.12s", file.SHA256)})
	}
	printRows(c, rows)
}

func printFindings(c *cli.Context, page api.Findings) {
	rows := [][]string{headings(c, "Day", "Kind", "Account", "Order", "Amount", "Key")}
	for _, f := range page.Findings {
		rows = append(rows, []string{f.Day.String(), kindName(c, f.Kind), f.Account, f.OrderID, ticketMoney(f.Amount, f.Currency), f.Key})
	}
	if len(rows) > 1 {
		printRows(c, rows)
	}
	printPageEnd(c, len(page.Findings), int64(page.Total), page.NextCursor)
}

func printPageEnd(c *cli.Context, shown int, total int64, cursor string) {
	if fmt.Fprint(c.App.Writer, say(c, "Shown: %d of %d.", shown, total)); cursor != "" {
		fmt.Fprint(c.App.Writer, " ", say(c, "For more, add --cursor %s", cursor))
	}
	fmt.Fprintln(c.App.Writer)
}

func printReceipt(c *cli.Context, receipt runs.Receipt) {
	w, bill, days := c.App.Writer, receipt.Bill, receipt.Bill.From.String()
	if bill.To != bill.From {
		days = text.DayRange.In(languageOf(c), bill.From, bill.To)
	}
	fmt.Fprintln(w, say(c, "The %s statement of the account %s for %s. Rows: %d.", term(c, text.BillKinds, bill.Kind), bill.Account, days, bill.Rows))
	switch again := receipt.Days; {
	case receipt.Repeated:
		fmt.Fprintln(w, say(c, "It was in use already, so nothing changed."))
	case len(again) == 0:
		fmt.Fprintln(w, say(c, "It is kept for the nightly run. To run now: reconctl runs start %s", bill.From))
	default:
		fmt.Fprintln(w, say(c, "A running server will now reconcile again. Follow it with: reconctl runs show %s", again[len(again)-1]))
	}
}
