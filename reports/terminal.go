package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// WriteSummary writes a short account of the result for a terminal.
func WriteSummary(w io.Writer, result *reconcile.Result, l Language) error {
	result = result.Abridged()
	var out strings.Builder
	verdict, _ := l.verdict(result)
	fmt.Fprintf(&out, "%s%s%s\n%s\n", l.days(result.From, result.To), l.say(text.Colon), verdict, l.tally(result))

	totals := terminalTable(l, []text.Phrase{text.Account, text.Leg, text.Currency}, totalHeadings(result))
	for _, b := range result.Bridges {
		row := table.Row{printable(l.account(b.Account)), term(l, text.Legs, b.Leg), printable(b.Currency)}
		for _, amount := range totalFigures(result, b) {
			row = append(row, groupedMoney(amount, b.Currency))
		}
		totals.AppendRow(row)
	}
	if totalsDiffer(result) && len(result.Findings) == 0 {
		totals.SetCaption("  %s", l.say(text.DifferenceNote))
	}
	headings := []text.Phrase{text.Finding, text.Severity}
	if l == Chinese {
		headings = append(headings, text.Description)
	}
	kinds := terminalTable(l, headings, []text.Phrase{text.Count, text.AtStake})
	for _, total := range totalsByKind(result.Tally().Findings) {
		row := table.Row{string(total.Kind), term(l, text.Severities, total.Severity)}
		if l == Chinese {
			row = append(row, Explain(total.Kind, l).Name)
		}
		atStake := ""
		if total.Currency != "" {
			atStake = printable(sum(total.Amount, total.Currency))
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
		fmt.Fprintf(&out, "%s%s%s\n", outcome, l.say(text.Colon), printable(c.detail(l)))
	}
	for _, r := range l.remarks(result) {
		fmt.Fprintf(&out, "%s%s%s\n", l.say(r.label), l.say(text.Colon), printable(r.detail))
	}
	suggested := slices.DeleteFunc(slices.Clone(result.Open), func(f finding) bool { return f.Suggestion == nil })
	suggested = suggested[:min(len(suggested), mostNamed)]
	for _, f := range suggested {
		record, why, _ := strings.Cut(l.suggestion(f.Suggestion), "\n")
		fmt.Fprintln(&out, printable(l.say(text.SuggestionLine, l.subject(f), record, why)))
	}
	if more := result.Tally().Suggested - int64(len(suggested)); more > 0 {
		fmt.Fprintln(&out, l.say(text.MoreSuggestions, grouped(more)))
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(&out, "%s%s\n", l.say(text.WarningLabel), printable(l.warning(warning)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// terminalTable starts a table of words, aligned left, and then figures, aligned right.
func terminalTable(l Language, words, figures []text.Phrase) table.Writer {
	t := table.NewWriter()
	var header table.Row
	var columns []table.ColumnConfig
	for i, heading := range append(words, figures...) {
		header = append(header, l.say(heading))
		if i >= len(words) {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: pretty.AlignRight, AlignHeader: pretty.AlignRight})
		}
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(columns)
	t.Style().Format.Header = pretty.FormatDefault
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
