package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

func reconcileFlags() []cli.Flag {
	list := func(name, usage string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	}
	return slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "date", Usage: "the `DAY` to reconcile, such as 2026-03-14"},
		&cli.StringFlag{Name: "from", Usage: "the first `DAY` of a range, in place of --date"},
		&cli.StringFlag{Name: "to", Usage: "the last `DAY` of a range"},

		&cli.StringFlag{Name: "orders", Usage: "the orders' `FILE`: CSV, TSV, xlsx or Parquet"},
		&cli.StringFlag{Name: "items", Usage: "the `FILE` of those orders' goods"},
		&cli.StringFlag{Name: "refunds", Usage: "the `FILE` of those orders' refunds"},
		&cli.StringFlag{Name: "stock", Usage: "the `FILE` of the stock flow"},
		list("statement", "a trade bill, fund-flow bill or bank statement, or a folder of them, as `[ACCOUNT=]PATH`"),
		list("no-trades", "an `ACCOUNT` that had no trade, and so no bill"),
		&cli.StringFlag{Name: "carry-in", Usage: "the carry `FILE` of the day before"},

		&cli.StringFlag{Name: "report", Usage: "write the Excel workbook to `FILE`"},
		&cli.StringFlag{Name: "findings", Usage: "write the new findings to `FILE` as CSV"},
		&cli.StringFlag{Name: "carry-out", Usage: "write what waits and what is open to `FILE`, for the next day"},
		&cli.BoolFlag{Name: "json", Usage: "print the whole result as JSON, with amounts in minor units"},
		&cli.StringFlag{Name: "lang", Usage: "the reports' `LANGUAGE`, en or zh (default: from the locale)"},
		&cli.BoolFlag{Name: "strict", Usage: "exit with 3 if there is a new finding, or an account in the books is not checked"},

		list("fee-rate", "check an account's fees, as `ACCOUNT=RATE`, such as wechat=0.6%"),
		list("only-prefix", "set aside every order whose id does not start with such a `PREFIX`"),
		list("ignore-prefix", "set aside every order whose id starts with `PREFIX`"),
		&cli.StringFlag{Name: "zone", Value: "Asia/Shanghai", Usage: "the business's time `ZONE`"},
		&cli.DurationFlag{Name: "grace", Value: reconcile.DefaultGrace, Usage: "a record in this last `STRETCH` of the day may wait for the next"},
		&cli.IntFlag{Name: "payout-days", Value: reconcile.DefaultPayoutDays, Usage: "the `DAYS` within which a payout must reach the bank"},
		&cli.BoolFlag{Name: "allow-unbalanced", Usage: "use a statement that disagrees with its own totals, and say so in the report"},

		&cli.StringFlag{Name: "mapping", Usage: "a `FILE` that names the books' columns and words"},
	}, tableFlags(), []cli.Flag{
		&cli.StringFlag{Name: "memory", Value: "1GiB", Usage: "the resident `SIZE` past which rows are kept in the temporary folder"},
	})
}

func reconcileJob(c *cli.Context) (files.Job, error) {
	job := files.Job{
		Orders: c.String("orders"), Items: c.String("items"), Refunds: c.String("refunds"), Stock: c.String("stock"),
		Mapping: c.String("mapping"), Statements: c.StringSlice("statement"), NoTrades: c.StringSlice("no-trades"), CarryIn: c.String("carry-in"),
		AllowUnbalanced: c.Bool("allow-unbalanced"), Hash: c.String("report") != "" || c.Bool("json"), Progress: c.App.ErrWriter,
	}
	switch {
	case c.NArg() > 0:
		return job, fmt.Errorf("%q follows no flag; give each statement its own --statement, or name their folder", c.Args().First())
	case job.Orders == "" && len(job.Statements) == 0:
		return job, errors.New("there is nothing to reconcile; give --orders and --statement, or see reconctl reconcile --help")
	}
	var err error
	if job.Engine, err = engineOptions(c); err != nil {
		return job, err
	}
	job.Table = tableOptions(c, job.Engine.Zone)
	resident, err := files.ParseSize(c.String("memory"))
	if err != nil {
		return job, fmt.Errorf("--memory: %w", err)
	}
	if resident < files.LeastMemory {
		fmt.Fprintf(c.App.ErrWriter, "note: reconctl may need %d MiB, which is more than --memory\n", files.LeastMemory>>20)
	}
	job.Engine.Memory = files.LimitMemory(resident)
	return job, nil
}

func engineOptions(c *cli.Context) (o reconcile.Options, err error) {
	if o.Day, o.LastDay, err = daysToReconcile(c); err != nil {
		return o, err
	}
	if o.Zone, err = time.LoadLocation(c.String("zone")); err != nil {
		return o, fmt.Errorf("--zone: %w; give a name such as Asia/Shanghai", err)
	}
	switch o.Grace = c.Duration("grace"); {
	case o.Grace < 0 || o.Grace > 12*time.Hour:
		return o, errors.New("--grace must be from 0s to 12h")
	case o.Grace == 0:
		o.Grace = -1 // none, where zero would mean the default
	}
	if o.PayoutDays = c.Int("payout-days"); o.PayoutDays < 1 || o.PayoutDays > reconcile.MaxDays {
		return o, fmt.Errorf("--payout-days must be from 1 to %d", reconcile.MaxDays)
	}
	o.Scope = reconcile.Scope{OnlyPrefixes: c.StringSlice("only-prefix"), IgnorePrefixes: c.StringSlice("ignore-prefix")}
	if slices.Contains(slices.Concat(o.Scope.OnlyPrefixes, o.Scope.IgnorePrefixes, c.StringSlice("no-trades")), "") {
		return o, errors.New("--only-prefix, --ignore-prefix and --no-trades cannot be empty")
	}
	o.FeeRates, err = feeRates(c.StringSlice("fee-rate"))
	return o, err
}

func daysToReconcile(c *cli.Context) (first, last reconcile.Day, err error) {
	day := func(flag string) reconcile.Day {
		day, bad := reconcile.ParseDay(c.String(flag))
		if bad != nil {
			err = fmt.Errorf("--%s: %w", flag, bad)
		}
		return day
	}
	switch date, from, to := c.IsSet("date"), c.IsSet("from"), c.IsSet("to"); {
	case date && !from && !to:
		first = day("date")
		return first, first, err
	case !date && from && to:
		first, last = day("from"), day("to")
		return first, last, err
	}
	return 0, 0, errors.New("give either --date, or both --from and --to")
}

func feeRates(given []string) (map[string]reconcile.Rate, error) {
	rates := map[string]reconcile.Rate{}
	for _, pair := range given {
		account, text, named := strings.Cut(pair, "=")
		if !named || account == "" {
			return nil, fmt.Errorf("--fee-rate: %q names no account; write it as wechat=0.6%%", pair)
		}
		rate, err := reconcile.ParseRate(text)
		if err != nil {
			return nil, fmt.Errorf("--fee-rate: %w", err)
		}
		if other, twice := rates[account]; twice && other != rate {
			return nil, fmt.Errorf("--fee-rate: %s has two rates, %s and %s", account, other, rate)
		}
		rates[account] = rate
	}
	return rates, nil
}
