package reports

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/reconctl/reconctl/reconcile"
)

// WriteSummary writes a short account of the result for a terminal.
func WriteSummary(w io.Writer, result *reconcile.Result, l Language) error {
	var out strings.Builder
	verdict, _ := l.verdict(result)
	fmt.Fprintf(&out, "%s%s%s\n%s\n", l.period(result), l.pick(": ", "："), verdict, l.tally(result))

	totals := terminalTable(l, []phrase{accountHeading, legHeading, currencyHeading}, []phrase{booksHeading, statementHeading, gapHeading})
	for _, b := range result.Bridges {
		totals.AppendRow(table.Row{
			printable(l.account(b.Account)), term(l, legTerms, b.Leg), printable(b.Currency), groupedMoney(b.Books.Amount, b.Currency),
			groupedMoney(b.Statement.Amount, b.Currency), groupedMoney(b.Statement.Amount-b.Books.Amount, b.Currency),
		})
	}
	if totalsDiffer(result) && len(result.Findings) == 0 {
		totals.SetCaption("  %s", l.say(gapNote))
	}
	headings := []phrase{findingHeading, severityHeading}
	if l == Chinese {
		headings = append(headings, phrase{zh: "说明"})
	}
	kinds := terminalTable(l, headings, []phrase{countHeading, atStakeHeading})
	for _, total := range totalsByKind(result.Findings) {
		row := table.Row{string(total.Kind), term(l, severityTerms, total.Severity)}
		if l == Chinese {
			row = append(row, Explain(total.Kind, l).Name)
		}
		atStake := ""
		if total.Currency != "" {
			atStake = groupedMoney(total.Amount, total.Currency) + " " + printable(total.Currency)
		}
		kinds.AppendRow(append(row, grouped(total.Count), atStake))
	}
	for _, t := range []table.Writer{totals, kinds} {
		if t.Length() > 0 {
			fmt.Fprintf(&out, "\n%s\n", t.Render())
		}
	}

	out.WriteString("\n")
	for _, c := range l.coverages(result) {
		outcome, _ := c.outcome(l)
		fmt.Fprintf(&out, "%s%s%s\n", outcome, l.pick(": ", "："), printable(c.detail(l)))
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(&out, "%s%s\n", l.pick("Warning: ", "提示："), printable(l.warning(warning)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// terminalTable starts a table of words, aligned left, and then figures, aligned right.
func terminalTable(l Language, words, figures []phrase) table.Writer {
	t := table.NewWriter()
	var header table.Row
	var columns []table.ColumnConfig
	for i, heading := range append(words, figures...) {
		header = append(header, l.say(heading))
		if i >= len(words) {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(columns)
	t.Style().Format.Header = text.FormatDefault
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "  ", ""
	t.SuppressTrailingSpaces()
	return t
}

// printable keeps text from a file from driving the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
