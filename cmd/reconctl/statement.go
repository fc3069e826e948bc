package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
)

func init() { commands = append(commands, statementCommand) }

func statementCommand() *cli.Command {
	return &cli.Command{
		Name:  "statement",
		Usage: "look at a channel's or a bank's statement, download one, or give one to the service",
		Subcommands: []*cli.Command{{
			Name:      "inspect",
			Usage:     "show a statement's format, days and totals, and whether it balances",
			ArgsUsage: "FILE",
			Description: `The format is recognised from the content. A statement that does not balance is reported, not refused.

Examples:
  reconctl statement inspect wechat.csv.gz
  reconctl statement inspect 20880000000000000156_20260314.csv.zip --json`,
			Flags: append([]cli.Flag{
				&cli.BoolFlag{Name: "json", Usage: "print JSON, with amounts in minor units"},
				&cli.StringFlag{Name: "zone", Value: "Asia/Shanghai", Usage: "time `ZONE` of the times that name none"},
			}, tableFlags()...),
			Action: inspectStatement,
		}, statementImportCommand(), statementWithdrawCommand(), statementFetchCommand()},
	}
}

// tableFlags settle what a file leaves open. Every command that reads tables has them.
func tableFlags() []cli.Flag {
	return []cli.Flag{
		encodingFlag(),
		&cli.StringFlag{Name: "decimal", Usage: "the decimal `MARK`, point or comma, where a column such as 1,234 does not show it"},
		&cli.StringFlag{Name: "date-order", Usage: "the `ORDER`, ymd, dmy or mdy, where a column such as 03/04/2026 does not show it"},
	}
}

func encodingFlag() cli.Flag {
	return &cli.StringFlag{Name: "encoding", Usage: "read text as `NAME`, such as gbk, big5 or utf-16le (default: UTF-8 or GBK, as the file shows)"}
}

func tableOptions(c *cli.Context, zone *time.Location) table.Options {
	return table.Options{Encoding: c.String("encoding"), Decimal: c.String("decimal"), DateOrder: c.String("date-order"), Zone: zone}
}

func inspectStatement(c *cli.Context) error {
	if c.NArg() != 1 {
		return errors.New("statement inspect takes one file")
	}
	zone, err := time.LoadLocation(c.String("zone"))
	if err != nil {
		return fmt.Errorf("--zone: %w", err)
	}
	file, err := statements.Open(c.Args().First(), statements.Options(tableOptions(c, zone)))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	summary, err := file.Read(c.Context, nil)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		encoder := json.NewEncoder(c.App.Writer)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	}
	printStatement(c.App.Writer, summary)
	return nil
}

func printStatement(w io.Writer, s *statements.Summary) {
	fact := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(w, "%-10s%s\n", name, value)
			}
		}
	}
	days, balanced := s.From.String(), "not known: the file has no totals or balances"
	if s.To != s.From {
		days += " to " + s.To.String()
	}
	if s.Balanced != nil {
		balanced = map[bool]string{true: "yes", false: "no"}[*s.Balanced]
	}
	fact("Format", s.Format)
	fact("Account", strings.Join(s.Merchants, ", "))
	fact("Days", days)
	if s.ZoneAssumed {
		fact("Zone", "not stated: its times were read in that of --zone")
	}
	fact("Balanced", balanced)
	fact("", s.Imbalances...)
	for _, column := range s.Columns {
		fact("Column", column.Header+" as "+column.Field)
	}
	fact("Note", s.Notes...)
	fact("Unread", s.Gaps...)

	totals := pretty.NewWriter()
	totals.SetStyle(pretty.StyleLight)
	totals.Style().Format.Header = text.FormatDefault
	totals.AppendHeader(pretty.Row{"Currency", "Rows in", "In", "Rows out", "Out", "Fees"})
	totals.SetColumnConfigs([]pretty.ColumnConfig{{Name: "In", Align: text.AlignRight}, {Name: "Out", Align: text.AlignRight}, {Name: "Fees", Align: text.AlignRight}})
	for _, t := range s.Totals {
		totals.AppendRow(pretty.Row{t.Currency, t.In.Count, money.Format(t.In.Amount, t.Currency),
			t.Out.Count, money.Format(t.Out.Amount, t.Currency), money.Format(t.Fees, t.Currency)})
	}
	fmt.Fprintln(w, totals.Render())
}
