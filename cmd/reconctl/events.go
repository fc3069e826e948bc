package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
)

func init() { commands = append(commands, eventsCommand) }

func eventsCommand() *cli.Command {
	return &cli.Command{
		Name: "events", Usage: "send the shop its events again", Action: showHelp,
		Subcommands: []*cli.Command{{
			Name: "resend", Usage: "make events due for delivery now",
			Description: `With no flag, the events that the shop has not taken are tried now, instead of when their wait ends.
With --order or --since, delivered events are sent again too, as long as they are kept. Each keeps its id.

Examples:
  reconctl events resend
  reconctl events resend --order SO1001
  reconctl events resend --since 2026-03-14T09:00:00+08:00`,
			Flags: remoteFlags(
				&cli.StringFlag{Name: "order", Usage: "the events of the order with this `ID`"},
				&cli.StringFlag{Name: "since", Usage: "the events from this `TIME` on, such as 2026-03-14T09:00:00+08:00"},
			),
			Before: noArguments, Action: resendEvents,
		}},
	}
}

func resendEvents(c *cli.Context) (err error) {
	chosen := events.Selection{OrderID: c.String("order")}
	if c.IsSet("since") {
		if chosen.Since, err = time.Parse(time.RFC3339, c.String("since")); err != nil {
			return usageError(c, fmt.Errorf("--since %q is not a time such as 2026-03-14T09:00:00+08:00", c.String("since")), false)
		}
	}
	return withClient(c, func(client api.Client) error {
		resent, err := api.Post[api.Resent](c.Context, client, "/v1/events/resend", chosen)
		if err == nil {
			fmt.Fprintf(c.App.Writer, "Events that a running server will now send: %d\n", resent.Events)
		}
		return err
	})
}
