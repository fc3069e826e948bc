package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func statementImportCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "give the service a channel's bill or a bank's statement",
		ArgsUsage: "FILE",
		Description: `The file takes the place of any earlier one, and the days that it covers are run again.
A channel's bill must be of one day. A bank's statement may cover many.
An empty bill, or --no-trades, is refused in place of a bill that has trades.

Examples:
  reconctl statement import wechat-2026-03-14.csv
  reconctl statement import icbc-march.xlsx --account icbc
  reconctl statement import --no-trades --account ali --date 2026-03-14`,
		Flags: financeFlags(
			&cli.StringFlag{Name: "account", Usage: "the `NAME` of the account, if the file fits several; for a bank, any name of your own"},
			&cli.StringFlag{Name: "date", Usage: "refuse the file unless it is of this `DAY`", DefaultText: "the file's own"},
			&cli.BoolFlag{Name: "no-trades", Usage: "declare, with no file, that the account had no trades on the day"},
			jsonFlag()),
		Action: importStatement,
	}
}

func importStatement(c *cli.Context) error {
	query := url.Values{"account": {c.String("account")}, "date": {c.String("date")}}
	var content io.Reader
	if c.Bool("no-trades") {
		if err := noArguments(c); err != nil {
			return err
		}
		query.Set("no_trades", "true")
	} else {
		path, err := onlyArgument(c)
		if err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		content = file
		query.Set("name", filepath.Base(path))
	}
	return withClient(c, func(client api.Client) error {
		answer, err := client.Open(c.Context, http.MethodPost, "/v1/statements?"+query.Encode(), "application/octet-stream", content)
		if err != nil {
			return err
		}
		defer answer.Close() //nolint:errcheck // only read
		var receipt runs.Receipt
		if err := json.NewDecoder(answer).Decode(&receipt); err != nil {
			return fmt.Errorf("read the answer: %w", err)
		}
		if c.Bool("json") {
			return printJSON(c, receipt)
		}
		printReceipt(c, receipt)
		return nil
	})
}

func statementWithdrawCommand() *cli.Command {
	return &cli.Command{
		Name:      "withdraw",
		Usage:     "set aside a statement that was imported by mistake",
		ArgsUsage: "ID",
		Description: `Its days are run again with the bill before it, or with the channel's own. "reconctl runs show" lists each statement's id.

Examples:
  reconctl statement withdraw 12 --reason "It is the other shop's bill"`,
		Flags:  financeFlags(reasonFlag(), jsonFlag()),
		Before: needsFlag("reason"),
		Action: withdrawStatement,
	}
}

func withdrawStatement(c *cli.Context) error {
	id, err := onlyArgument(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		receipt, err := api.Post[runs.Receipt](c.Context, client, "/v1/statements/"+url.PathEscape(id)+"/withdraw", api.Grounds{Reason: c.String("reason")})
		switch {
		case err != nil:
			return err
		case c.Bool("json"):
			return printJSON(c, receipt)
		}
		fmt.Fprintln(c.App.Writer, say(c, "Statement %s is withdrawn. Days that a running server will reconcile again: %d.", id, len(receipt.Days)))
		return nil
	})
}
