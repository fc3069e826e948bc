package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/reports/vouchers"
)

func init() { commands = append(commands, chartCommand) }

func chartCommand() *cli.Command {
	return &cli.Command{
		Name:      "chart",
		Usage:     "print a chart of accounts to adapt, for --chart",
		ArgsUsage: "enterprise|small",
		Description: `enterprise has the codes of 企业会计准则, and small those of 小企业会计准则.

Example:
  reconctl chart small > chart.toml`,
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usageError(c, errors.New("name one chart, enterprise or small"), false)
			}
			content, err := vouchers.StarterChart(c.Args().First())
			if err == nil {
				_, err = c.App.Writer.Write(content)
			}
			return err
		},
	}
}

func voucherFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "vouchers", Usage: "write the vouchers to `FILE`, for an accountant to approve"},
		&cli.StringFlag{Name: "chart", Usage: "the `FILE` with each role's code and name, and the tax rate; reconctl chart prints one"},
		&cli.StringFlag{Name: "voucher-period", Value: "day", Usage: "one voucher for each account and `PERIOD`, day or month"},
		&cli.StringFlag{Name: "voucher-format", DefaultText: "csv", Usage: "the vouchers' `FORMAT`: csv, hledger, kingdee or u8; the last two are untried in those products"},
		&cli.StringFlag{Name: "voucher-template", Usage: "fill in this `FILE.xlsx`, the ledger's own import template, by its headers"},
	}
}

func voucherOptions(c *cli.Context) (o vouchers.Options, err error) {
	for _, flag := range voucherFlags() {
		if name := flag.Names()[0]; c.IsSet(name) && c.String("vouchers") == "" {
			return o, fmt.Errorf("--%s needs --vouchers FILE", name)
		}
	}
	period := c.String("voucher-period")
	if period != "day" && period != "month" {
		return o, fmt.Errorf("--voucher-period is day or month, not %q", period)
	}
	if chart, _ := os.Stat(c.String("chart")); chart != nil {
		if out, err := os.Stat(c.String("vouchers")); err == nil && os.SameFile(chart, out) {
			return o, fmt.Errorf("cannot write %s: it is the chart; choose another name", c.String("vouchers"))
		}
	}
	o = vouchers.Options{Format: vouchers.Format(c.String("voucher-format")), Template: c.String("voucher-template"), Monthly: period == "month"}
	if o.Chart, err = vouchers.LoadChart(c.String("chart")); err != nil {
		return o, fmt.Errorf("--chart: %w", err)
	}
	return o, o.Check()
}

func printNotes(c *cli.Context, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(c.App.ErrWriter, say(c, "note: %s", languageOf(c).Reword(note)))
	}
}
