package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, walletCommand) }

func walletCommand() *cli.Command {
	return &cli.Command{
		Name:  "wallet",
		Usage: "show a user's wallet",
		Subcommands: []*cli.Command{{
			Name: "show", Usage: "print a user's balances", ArgsUsage: "USER",
			Description: `Examples:
  reconctl wallet show u1001
  reconctl wallet show u1001 --server https://pay.example.com --json`,
			Flags:  remoteFlags(jsonFlag()),
			Action: onWallet(showWallet),
		}, {
			Name: "flow", Usage: "print a user's movements, oldest first, with the balance after each", ArgsUsage: "USER",
			Description: `With --json, each movement is one line.

Examples:
  reconctl wallet flow u1001
  reconctl wallet flow u1001 --json | tail`,
			Flags:  remoteFlags(jsonFlag()),
			Action: onWallet(showFundFlow),
		}},
	}
}

func onWallet(show func(c *cli.Context, client api.Client, user string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		user, err := onlyArgument(c)
		if err != nil {
			return err
		}
		return withClient(c, func(client api.Client) error { return show(c, client, user) })
	}
}

func walletPath(user string) string { return "/v1/wallets/" + url.PathEscape(user) }

const unusedWallet = "The wallet of %s has never held money.\n"

func showWallet(c *cli.Context, client api.Client, user string) error {
	wallet, err := api.Get[api.Wallet](c.Context, client, walletPath(user))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(c, wallet)
	case len(wallet.Balances) == 0:
		fmt.Fprintf(c.App.Writer, unusedWallet, user)
	}
	for _, balance := range wallet.Balances {
		fmt.Fprintln(c.App.Writer, money.Format(balance.Amount, balance.Currency), balance.Currency)
	}
	return nil
}

// showFundFlow prints each page as it comes, since a busy wallet's flow is long.
func showFundFlow(c *cli.Context, client api.Client, user string) (err error) {
	table := fundFlowTable{out: c.App.Writer, user: user, balances: map[string]int64{}}
	for page := (api.FundFlow{HasMore: true}); page.HasMore; {
		if page, err = api.Get[api.FundFlow](c.Context, client, walletPath(user)+"/flow?limit=1000&cursor="+url.QueryEscape(page.NextCursor)); err != nil {
			return err
		}
		for _, m := range page.Movements {
			if !c.Bool("json") {
				table.print(m)
			} else if err := json.NewEncoder(c.App.Writer).Encode(m); err != nil {
				return err
			}
		}
	}
	if len(table.balances) == 0 && !c.Bool("json") {
		fmt.Fprintf(c.App.Writer, unusedWallet, user)
	}
	return nil
}

type fundFlowTable struct {
	out      io.Writer
	user     string
	balances map[string]int64 // by currency, after the rows so far
}

func (t fundFlowTable) print(m api.Movement) {
	const row = "%-25s  %12s  %12s  %-3s  %s\n"
	if len(t.balances) == 0 {
		fmt.Fprintf(t.out, row, "Time", "Amount", "Balance", "", "Movement")
	}
	amount, words := m.Amount, []string{m.MovementID}
	if m.From == t.user {
		amount = -amount
	}
	switch {
	case m.From == "" || m.To == "":
	case amount < 0:
		words = append(words, "to", m.To)
	default:
		words = append(words, "from", m.From)
	}
	if m.Reason != "" {
		words = append(words, "("+m.Reason+")")
	}
	t.balances[m.Currency] += amount
	fmt.Fprintf(t.out, row, inBusinessZone(m.At).Format(time.RFC3339), money.Format(amount, m.Currency),
		money.Format(t.balances[m.Currency], m.Currency), m.Currency, strings.Join(words, " "))
}
