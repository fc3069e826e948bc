package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, saleCommand) }

func saleCommand() *cli.Command {
	return &cli.Command{
		Name:  "sale",
		Usage: "declare, list and remove flash sales",
		Description: `Until a sale is removed, its SKU can be ordered only in its window, and up to its limit for each user.
A time with no offset is in the configuration's zone.

Examples:
  reconctl sale add spring --sku CUP --starts "2026-03-14 20:00" --ends "2026-03-14 20:30" --user-limit 1
  reconctl sale list
  reconctl sale remove spring`,
		Action: showHelp,
		Subcommands: []*cli.Command{
			{
				Name: "add", Usage: "declare a sale", ArgsUsage: "SALE_ID", Before: needsFlag("sku", "starts", "ends"), Action: addSale,
				Flags: remoteFlags(
					&cli.StringFlag{Name: "sku", Usage: "the `SKU` on sale"},
					&cli.StringFlag{Name: "starts", Usage: "the `TIME` at which it opens"},
					&cli.StringFlag{Name: "ends", Usage: "the `TIME` at which it closes"},
					&cli.Int64Flag{Name: "user-limit", Value: 1, Usage: "the most `UNITS` for each user"},
				),
			},
			{Name: "list", Usage: "list the sales that have not been removed", Flags: remoteFlags(jsonFlag()), Before: noArguments, Action: listSales},
			{Name: "remove", Usage: "make a sale's SKU an ordinary one again", ArgsUsage: "SALE_ID", Flags: remoteFlags(), Action: removeSale},
		},
	}
}

func addSale(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("give the sale one id"), false)
	}
	sale := fsm.Sale{ID: c.Args().First(), SKU: c.String("sku"), UserLimit: c.Int64("user-limit")}
	return withClient(c, func(client api.Client) (err error) {
		if sale.StartsAt, err = saleTime(c, "starts", businessZone.Load()); err != nil {
			return err
		}
		if sale.EndsAt, err = saleTime(c, "ends", businessZone.Load()); err != nil {
			return err
		}
		if _, err := api.Post[fsm.Sale](c.Context, client, "/v1/sales", sale); err != nil {
			return err
		}
		printSales(c, sale)
		return nil
	})
}

func saleTime(c *cli.Context, flag string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, c.String(flag), zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf(`--%s must be a time such as "2026-03-14 20:00" or 2026-03-14T20:00:00+08:00, not %q`, flag, c.String(flag))
}

func listSales(c *cli.Context) error {
	return withClient(c, func(client api.Client) error {
		list, err := api.Get[api.Sales](c.Context, client, "/v1/sales")
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, list)
		}
		printSales(c, list.Sales...)
		return nil
	})
}

func printSales(c *cli.Context, sales ...fsm.Sale) {
	rows := [][]string{{"SALE", "SKU", "STARTS", "ENDS", "USER LIMIT"}}
	for _, s := range sales {
		rows = append(rows, []string{s.ID, s.SKU, localTime(s.StartsAt), localTime(s.EndsAt), strconv.FormatInt(s.UserLimit, 10)})
	}
	printRows(c, rows)
}

func removeSale(c *cli.Context) error {
	if c.NArg() != 1 {
		return usageError(c, errors.New("name one sale"), false)
	}
	return withClient(c, func(client api.Client) error {
		answer, err := client.Open(c.Context, http.MethodDelete, "/v1/sales/"+url.PathEscape(c.Args().First()), "", nil)
		if err != nil {
			return err
		}
		fmt.Fprintf(c.App.Writer, "The sale %s is removed, and its SKU can be ordered freely.\n", c.Args().First())
		return answer.Close()
	})
}
