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
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:  "report",
		Usage: "write the workbook or the vouchers of a day or a month that the service has run",
		Description: `The workbook has a sheet of the period's tickets, as they stand now. With --vouchers, it is written only if --out is given.

Examples:
  reconctl report --date 2026-03-14
  reconctl report --month 2026-03 --lang zh --out march.xlsx
  reconctl report --month 2026-03 --vouchers march.csv --voucher-period month`,
		Flags: remoteFlags(append([]cli.Flag{
			dateFlag(),
			&cli.StringFlag{Name: "month", Usage: "the `MONTH`, such as 2026-03"},
			&cli.StringFlag{Name: "out", Usage: "write to `FILE`", DefaultText: "report-DATE.xlsx"},
			langFlag("the server's"),
		}, voucherFlags()...)...),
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
	options, err := voucherOptions(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		if c.String("vouchers") != "" {
			if err := writeVouchers(c, client, period, options); err != nil || !c.IsSet("out") {
				return err
			}
		}
		workbook, err := client.Open(c.Context, http.MethodGet, "/v1/reports/"+url.PathEscape(period)+"?lang="+url.QueryEscape(c.String("lang")), "", nil)
		if err != nil {
			return err
		}
		defer workbook.Close() //nolint:errcheck // only read
		if err := atomicfile.Write(out, copyOf(workbook)); err != nil {
			return err
		}
		fmt.Fprintln(c.App.Writer, say(c, "Wrote %s", out))
		return nil
	})
}

func writeVouchers(c *cli.Context, client api.Client, period string, options vouchers.Options) error {
	booked, err := api.Get[api.Vouchers](c.Context, client, "/v1/vouchers/"+url.PathEscape(period))
	if err != nil {
		return err
	}
	if options.Language, err = reports.ParseLanguage(cmp.Or(c.String("lang"), booked.Language)); err != nil {
		return err
	}
	options.Chart = cmp.Or(options.Chart, booked.Chart)
	var notes []string
	err = atomicfile.Write(c.String("vouchers"), func(w io.Writer) (err error) {
		notes, err = vouchers.Write(w, booked.Journal, options)
		return err
	})
	if err != nil {
		return err
	}
	printNotes(c, notes)
	fmt.Fprintln(c.App.Writer, say(c, "Wrote %s", c.String("vouchers")))
	return nil
}

func copyOf(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}
