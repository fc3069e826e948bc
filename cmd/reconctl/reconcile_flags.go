package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
	"github.com/reconctl/reconctl/reports"
)

func reconcileFlags() []cli.Flag {
	list := func(name, usage string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	}
	return slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "date", Usage: "the `DAY` to reconcile, such as 2026-03-14"},
		&cli.StringFlag{Name: "from", Usage: "the first `DAY` of a range, in place of --date"},
		&cli.StringFlag{Name: "to", Usage: "the last `DAY` of a range"},

		list("orders", "the orders, as a `PATH` to a CSV, TSV, Excel or Parquet file, or to a folder of them"),
		list("top-ups", "the `PATH` of the payments that bought stored value"),
		list("items", "the `PATH` of the orders' goods, if the orders' own rows do not name them"),
		list("refunds", "the `PATH` of the orders' refunds"),
		list("stock", "the `PATH` of the stock flow"),
		list("numbers", "the `PATH` of a table of number and order_id, for orders that a channel knows by another number"),
		list("statement", "a trade bill, fund-flow bill or bank statement, or a folder of them, as `[ACCOUNT=]PATH`"),
		list("no-trades", "an `ACCOUNT` that had no trade, and so no bill"),
		list("decisions", "the `PATH` of a table of decisions, or of an earlier report's workbook with its decisions filled in"),
		&cli.StringFlag{Name: "carry-dir", Usage: "find the day before's carry in `FOLDER`, and keep this day's there"},
		&cli.StringFlag{Name: "carry-in", Usage: "the carry `FILE` of the day before"},

		&cli.StringFlag{Name: "report", Usage: "write the Excel workbook to `FILE`"},
		&cli.StringFlag{Name: "findings", Usage: "write the new findings to `FILE` as CSV"},
		&cli.StringFlag{Name: "matched", Usage: "write every pair that agrees to `FILE` as CSV, with both source lines"},
		&cli.StringFlag{Name: "carry-out", Usage: "write what waits and what is open to `FILE`, for the next day"},
		&cli.BoolFlag{Name: "json", Usage: "print the whole result as JSON, with amounts in minor units"},
		&cli.StringFlag{Name: "lang", Usage: "the reports' `LANGUAGE`, en or zh (default: from the locale)"},
		&cli.BoolFlag{Name: "strict", Usage: "exit with 3 if there is a new finding, or anything was left unchecked, unread or unsettled"},
		&cli.StringFlag{Name: "company", Usage: "the `NAME` that heads the workbook"},
		&cli.StringFlag{Name: "stored-value-opening", Usage: "what customers held before the first day, by the shop's own system, as `AMOUNT[CURRENCY]`"},
		&cli.StringFlag{Name: "stored-value-closing", Usage: "what they held after the last day, as `AMOUNT[CURRENCY]`"},
	}, voucherFlags(), []cli.Flag{
		list("fee-rate", "check fees against the contract, as `ACCOUNT[/PRODUCT][@DATE]=RATE`, such as wechat=0.6%"),
		list("expect-funds", "a `TYPE` of outflow from a channel's balance that is ordinary business, such as 分账"),
		&cli.StringFlag{Name: "tolerance", Value: "0", Usage: "a pair that differs by no more than `AMOUNT` is no finding"},
		list("only-prefix", "set aside every order whose id does not start with such a prefix, given as `[ACCOUNT=]PREFIX`"),
		list("ignore-prefix", "set aside every order whose id starts with a prefix, given as `[ACCOUNT=]PREFIX`"),
		list("statement-zone", "`ACCOUNT=ZONE` in which a provider's or bank's statements are cut and timed, if it is not the business's"),
		&cli.StringFlag{Name: "zone", Value: "Asia/Shanghai", Usage: "the business's time `ZONE`"},
		&cli.DurationFlag{Name: "grace", Value: reconcile.DefaultGrace, Usage: "a record in this last `STRETCH` of the day may wait for the next"},
		&cli.IntFlag{Name: "payout-days", Value: reconcile.DefaultPayoutDays, Usage: "the working `DAYS` within which a payout must reach the bank"},
		&cli.BoolFlag{Name: "allow-unbalanced", Usage: "use a statement that disagrees with its own totals, and say so in the report"},

		&cli.StringFlag{Name: "mapping", Usage: "a `FILE` that names the books' columns and words"},
	}, tableFlags(), []cli.Flag{
		&cli.StringFlag{Name: "memory", Value: "1GiB", Usage: "the resident `SIZE` to stay within; what does not fit goes to the temporary folder"},
	}, sparkFlags())
}

func reconcileJob(c *cli.Context) (files.Job, error) {
	job := files.Job{
		Orders: c.StringSlice("orders"), TopUps: c.StringSlice("top-ups"), Items: c.StringSlice("items"), Refunds: c.StringSlice("refunds"),
		Stock: c.StringSlice("stock"), Decisions: c.StringSlice("decisions"), Statements: c.StringSlice("statement"), NoTrades: c.StringSlice("no-trades"),
		Mapping: c.String("mapping"), Encoding: c.String("encoding"), Decimal: c.String("decimal"), DateOrder: c.String("date-order"),
		CarryIn: c.String("carry-in"), CarryOut: c.String("carry-out"), CarryDir: c.String("carry-dir"),
		Numbers: c.StringSlice("numbers"), Report: c.String("report"), Findings: c.String("findings"),
		Matched: c.String("matched"), Vouchers: c.String("vouchers"), Company: c.String("company"),
		Notes:           func(notes []string) { printNotes(c, notes) },
		AllowUnbalanced: c.Bool("allow-unbalanced"), Hash: c.Bool("json"), Progress: c.App.ErrWriter, ZoneIsDefault: !c.IsSet("zone"),
	}
	switch {
	case c.NArg() > 0:
		return job, fmt.Errorf("%q follows no flag; give each file its own flag, such as --statement, or name their folder", c.Args().First())
	case len(job.Orders)+len(job.TopUps)+len(job.Statements) == 0:
		return job, errors.New("there is nothing to reconcile; give --orders and --statement, or see reconctl reconcile --help")
	}
	var err error
	if job.Engine, err = engineOptions(c); err != nil {
		return job, err
	}
	if job.StatementZones, err = statementZones(c.StringSlice("statement-zone")); err != nil {
		return job, err
	}
	if job.Language, err = reports.ParseLanguage(c.String("lang")); err != nil {
		return job, err
	}
	if job.VoucherOptions, err = voucherOptions(c); err != nil {
		return job, err
	}
	if job.StoredValue.Opening, err = storedValue(c, "stored-value-opening"); err != nil {
		return job, err
	}
	if job.StoredValue.Closing, err = storedValue(c, "stored-value-closing"); err != nil {
		return job, err
	}
	resident, err := parseSize(c.String("memory"))
	if err != nil {
		return job, fmt.Errorf("--memory: %w", err)
	}
	if resident < leastMemory {
		fmt.Fprintf(c.App.ErrWriter, "note: reconctl may need %d MiB, which is more than --memory\n", leastMemory>>20)
	}
	job.Engine.Memory, job.Engine.Abridge = limitMemory(resident), true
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
	if o.Scope, o.AccountScopes, err = scopes(c); err != nil {
		return o, err
	}
	o.ExpectFunds = c.StringSlice("expect-funds")
	for _, flag := range []string{"no-trades", "expect-funds", "statement"} {
		if slices.Contains(c.StringSlice(flag), "") {
			return o, fmt.Errorf("--%s cannot be empty", flag)
		}
	}
	if o.Tolerance, err = reconcile.ParseTolerance(c.String("tolerance")); err != nil {
		return o, fmt.Errorf("--tolerance: %w", err)
	}
	o.FeeRates, o.FeeTerms, err = feeTerms(c.StringSlice("fee-rate"))
	return o, err
}

func statementZones(given []string) (map[string]*time.Location, error) {
	zones := map[string]*time.Location{}
	for _, text := range given {
		account, name, _ := strings.Cut(text, "=")
		zone, err := time.LoadLocation(name)
		if err != nil || account == "" || name == "" || zones[account] != nil {
			return nil, fmt.Errorf("--statement-zone: %q is not one account's only zone, such as stripe=UTC or paypal=America/Los_Angeles", text)
		}
		zones[account] = zone
	}
	return zones, nil
}

// scopes gives an account that has prefixes of its own those in place of the others.
func scopes(c *cli.Context) (all reconcile.Scope, own map[string]reconcile.Scope, _ error) {
	own = map[string]reconcile.Scope{}
	for _, flag := range []string{"only-prefix", "ignore-prefix"} {
		for _, given := range c.StringSlice(flag) {
			account, prefix, named := strings.Cut(given, "=")
			if !named {
				account, prefix = "", given
			}
			scope := own[account]
			switch {
			case prefix == "":
				return all, nil, fmt.Errorf("--%s cannot be empty", flag)
			case flag == "only-prefix":
				scope.OnlyPrefixes = append(scope.OnlyPrefixes, prefix)
			default:
				scope.IgnorePrefixes = append(scope.IgnorePrefixes, prefix)
			}
			own[account] = scope
		}
	}
	all = own[""]
	delete(own, "")
	return all, own, nil
}

// storedValue reads an amount such as 1200.50, or 1200.50USD.
func storedValue(c *cli.Context, flag string) ([]reports.Balance, error) {
	if !c.IsSet(flag) {
		return nil, nil
	}
	number := strings.TrimRightFunc(c.String(flag), unicode.IsLetter)
	currency := cmp.Or(strings.ToUpper(c.String(flag)[len(number):]), "CNY")
	places, known := money.Digits(currency)
	amount, err := money.Parse(strings.TrimSpace(number), places)
	if err != nil || !known {
		return nil, fmt.Errorf("--%s: %q is not an amount such as 1200.50, or 1200.50USD", flag, c.String(flag))
	}
	return []reports.Balance{{Currency: currency, Amount: amount}}, nil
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

// feeTerms reads each ACCOUNT[/PRODUCT][@DATE]=RATE. It gives those with neither a product nor a date as plain rates.
func feeTerms(given []string) (rates map[string]reconcile.Rate, terms []reconcile.FeeTerm, _ error) {
	rates = map[string]reconcile.Rate{}
	var all []reconcile.FeeTerm
	for _, text := range given {
		term, err := parseFeeTerm(text)
		if err != nil {
			return nil, nil, fmt.Errorf("--fee-rate: %w", err)
		}
		for _, other := range all {
			if other.Account == term.Account && strings.EqualFold(other.Product, term.Product) && other.From == term.From && other.Rate != term.Rate {
				subject, _, _ := strings.Cut(text, "=")
				return nil, nil, fmt.Errorf("--fee-rate: %s has two rates, %s and %s; give the later one its first day, as in %s@2026-03-01=%s",
					subject, other.Rate, term.Rate, term.Account, term.Rate)
			}
		}
		if all = append(all, term); term.Product == "" && term.From == 0 {
			rates[term.Account] = term.Rate
		} else {
			terms = append(terms, term)
		}
	}
	return rates, terms, nil
}

func parseFeeTerm(text string) (term reconcile.FeeTerm, err error) {
	subject, rate, hasRate := strings.Cut(text, "=")
	subject, date, hasDate := strings.Cut(subject, "@")
	account, product, hasProduct := strings.Cut(subject, "/")
	if !hasRate || account == "" || hasProduct && product == "" {
		return term, fmt.Errorf("%q is not ACCOUNT[/PRODUCT][@DATE]=RATE; write it as wechat=0.6%% or wechat/NATIVE@2026-03-01=0.38%%", text)
	}
	term.Account, term.Product = account, product
	if hasDate {
		if term.From, err = reconcile.ParseDay(date); err != nil {
			return term, err
		}
	}
	term.Rate, err = reconcile.ParseRate(rate)
	return term, err
}
