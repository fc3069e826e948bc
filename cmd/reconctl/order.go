package main

import (
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/timeline"
)

func init() { commands = append(commands, orderCommand) }

func orderCommand() *cli.Command {
	return &cli.Command{
		Name:  "order",
		Usage: "look at the service's orders",
		Subcommands: []*cli.Command{{
			Name:      "show",
			Usage:     "print everything that has happened to an order",
			ArgsUsage: "ID",
			Description: `Prints every state, payment, refund and stock movement of an order, and its tickets, in the business zone.
ID may also be the number by which a channel knows one of its attempts.

Examples:
  reconctl order show SO20260314001
  reconctl order show SO20260314001 --json --server https://pay.example.com`,
			Flags:  remoteFlags(jsonFlag()),
			Action: showOrder,
		}},
	}
}

func showOrder(c *cli.Context) error {
	id, err := onlyArgument(c)
	if err != nil {
		return err
	}
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		order, err := api.Get[api.Order](c.Context, client, "/v1/orders/"+url.PathEscape(id))
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, order)
		}
		filed, err := timeline.Tickets(c.Context, client, order.OrderID)
		if err != nil {
			return err
		}
		return timeline.Write(c.App.Writer, order, filed, settings.Zone.Location)
	})
}
