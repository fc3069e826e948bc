package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/beijing"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print JSON, with amounts in minor units"}
}

func printJSON[Value any](c *cli.Context, value Value) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printRows aligns columns by their width on a terminal, which no cell's text can drive.
func printRows(c *cli.Context, rows [][]string) {
	table := pretty.NewWriter()
	table.Style().Options = pretty.OptionsNoBordersAndSeparators
	table.Style().Box.PaddingLeft, table.Style().Box.PaddingRight = "", "  "
	table.SuppressTrailingSpaces()
	for _, cells := range rows {
		row := make(pretty.Row, len(cells))
		for i, cell := range cells {
			row[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		table.AppendRow(row)
	}
	fmt.Fprintln(c.App.Writer, table.Render())
}

// businessZone is the zone of the configuration that the command loaded, or of the server that it called.
var businessZone atomic.Pointer[time.Location]

func inBusinessZone(t time.Time) time.Time { return t.In(cmp.Or(businessZone.Load(), beijing.Zone)) }

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return inBusinessZone(t).Format("2006-01-02 15:04:05 -07:00")
}

// logOptions stamp each line in the business zone.
func logOptions(level slog.Level) *slog.HandlerOptions {
	return &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindTime {
			attr.Value = slog.TimeValue(inBusinessZone(attr.Value.Time()))
		}
		return attr
	}}
}
