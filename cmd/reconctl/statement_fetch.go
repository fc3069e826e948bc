package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func statementFetchCommand() *cli.Command {
	return &cli.Command{
		Name:  "fetch",
		Usage: "download each account's bills of a day into a folder",
		Description: `It needs the accounts' keys from the configuration, and no database or server. Each bill is checked before it is written.
It fails if a trade bill is not ready, so that cron can try again; the channels publish by 10:00.

Examples:
  reconctl statement fetch --date 2026-03-14 --out bills`,
		Flags:  []cli.Flag{dateFlag(), &cli.StringFlag{Name: "out", Usage: "write into `FOLDER`, in a folder for each account"}, configFlag()},
		Before: func(c *cli.Context) error { return errors.Join(noArguments(c), needsFlag("date", "out")(c)) },
		Action: fetchStatements,
	}
}

func fetchStatements(c *cli.Context) error {
	day, err := reconcile.ParseDay(c.String("date"))
	if err != nil {
		return fmt.Errorf("--date: %w", err)
	}
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	opened, err := gateways.OpenForBills(settings, time.Now)
	if err != nil {
		return err
	}
	var accounts []runs.Account
	for _, name := range settings.AccountNames() {
		if gateway, account := opened[name], settings.Accounts[name]; gateway != nil {
			accounts = append(accounts, runs.Account{Name: name, Channel: string(account.Kind), Merchant: account.MerchantID(), FetchBill: gateway.FetchBill})
		}
	}
	if len(accounts) == 0 {
		return fmt.Errorf("no account in %s has keys; docs/configuration.md says which a channel needs", configPath(c))
	}
	return nightly.FetchBills(c.Context, accounts, day, c.String("out"), c.App.Writer)
}
