package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:  "report",
		Usage: "write the workbook of a day or a month that the service has run",
		Description: `The workbook has a sheet of the period's tickets, as they stand now.

Examples:
  reconctl report --date 2026-03-14
  reconctl report --month 2026-03 --lang zh --out march.xlsx`,
		Flags: remoteFlags(dateFlag(),
			&cli.StringFlag{Name: "month", Usage: "the `MONTH`, such as 2026-03"},
			&cli.StringFlag{Name: "out", Usage: "write to `FILE`", DefaultText: "report-DATE.xlsx"},
			langFlag("the server's")),
		Before: noArguments,
		Action: writeReport,
	}
}

func writeReport(c *cli.Context) error {
	if (c.String("date") == "") == (c.String("month") == "") {
		return usageError(c, errors.New("give either --date or --month"), false)
	}
	period := cmp.Or(c.String("date"), c.String("month"))
	out := cmp.Or(c.String("out"), "report-"+period+".xlsx")
	return withClient(c, func(client api.Client) error {
		workbook, err := client.Open(c.Context, http.MethodGet, "/v1/reports/"+url.PathEscape(period)+"?lang="+url.QueryEscape(c.String("lang")), "", nil)
		if err != nil {
			return err
		}
		defer workbook.Close() //nolint:errcheck // only read
		if err := atomicfile.Write(out, copyOf(workbook)); err != nil {
			return err
		}
		fmt.Fprintln(c.App.Writer, "Wrote", out)
		return nil
	})
}

func copyOf(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}
