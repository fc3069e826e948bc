package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/api"
)

func init() { commands = append(commands, ticketsCommand) }

func ticketsCommand() *cli.Command {
	return &cli.Command{
		Name:  "tickets",
		Usage: "work what the service has left to a person",
		Description: `On the server's machine these commands need no set-up. From another, give --server and your --token.

Examples:
  reconctl tickets list --severity high
  reconctl tickets show 12
  reconctl tickets resolve 12 --action refund --reason "The buyer paid a stale price"`,
		Subcommands: []*cli.Command{{
			Name: "list", Usage: "list tickets", Before: noArguments, Action: listTickets,
			Description: "Examples:\n  reconctl tickets list --owner lina\n  reconctl tickets list --date 2026-03-14 --state all --json\n  reconctl tickets list --sort amount --limit 20",
			Flags: financeFlags(append(ticketFilterFlags(),
				&cli.StringFlag{Name: "sort", Value: "age", Usage: "the `ORDER`: age, which is oldest first, newest or amount"},
				&cli.IntFlag{Name: "limit", Usage: "list one page of at most `N`, up to 1000", DefaultText: "all"}, cursorFlag(), jsonFlag())...),
		}, {
			Name: "show", Usage: "show a ticket's evidence and history, and what to do", ArgsUsage: "ID", Action: showTicket,
			Description: "Examples:\n  reconctl tickets show 12 --lang zh",
			Flags:       financeFlags(jsonFlag()),
		}, {
			Name: "assign", Usage: "give tickets an owner", ArgsUsage: "ID...",
			Description: "Examples:\n  reconctl tickets assign 12 --to lina\n  reconctl tickets assign 12 --to \"\"\n  reconctl tickets assign --account wechat --to lina",
			Flags:       manyFlags(&cli.StringFlag{Name: "to", Usage: "the owner's `NAME`, or nothing for no owner"}),
			Before:      needsFlag("to"),
			Action: oneOrMany(changeTicket("assign", func(c *cli.Context) api.Assignment { return api.Assignment{Owner: c.String("to")} }),
				"assign", "assigned", func(c *cli.Context, s ticketflow.Selection) api.ManyAssignment {
					return api.ManyAssignment{Selection: s, Owner: c.String("to")}
				}),
		}, {
			Name: "comment", Usage: "add to a ticket's history", ArgsUsage: "ID",
			Description: "Examples:\n  reconctl tickets comment 12 --text \"Asked the channel; their case is 8841\"",
			Flags:       financeFlags(&cli.StringFlag{Name: "text", Usage: "the `COMMENT`"}, jsonFlag()),
			Before:      needsFlag("text"),
			Action:      changeTicket("comments", func(c *cli.Context) api.Comment { return api.Comment{Text: c.String("text")} }),
		}, {
			Name: "resolve", Usage: "carry out an action and close the ticket", ArgsUsage: "ID...",
			Description: `The actions are:
  apply      pay the order with the payment, whatever its amount
  refund     return the payment in full
  abandon    stop trying a stuck refund, which then has failed
  repaid     stop trying a stuck refund, because the buyer was repaid another way
  record     book a refund that was made in the channel's portal
  release    give back the stock that the order should not hold
  deduct     take the stock that the order lacks
  pair       join a missing payment, refund or payout with the suggestion, or with what --with names
  write_off  bear the difference, and leave the money where it is
  accept     nothing is wrong, or it was put right elsewhere; a stuck refund goes on being tried

With more at stake than tickets.approval_above, it is only proposed, and another person approves it.
So are abandon and repaid, whatever the amount. Have repaid approved before you send the money.
Several ids, or the filters of a list, accept or write off many tickets at once. The limit then applies to their sum.

Examples:
  reconctl tickets resolve 12 --action refund --reason "The buyer paid a stale price"
  reconctl tickets resolve 12 --action pair --with ticket/15 --reason "The payer mistyped the order number"
  reconctl tickets resolve --kind FEE_MISMATCH --date 2026-03-14 --action accept --reason "The rate changed that day"`,
			Flags: manyFlags(&cli.StringFlag{Name: "action", Usage: "the `ACTION`"}, reasonFlag(),
				&cli.StringSliceFlag{Name: "with", Usage: "for pair, a `COUNTERPART`: ticket/ID, a finding's key or an unclaimed credit's id; may be repeated"}),
			Before: needsFlag("action", "reason"),
			Action: oneOrMany(changeTicket("resolve", func(c *cli.Context) api.Resolution {
				return api.Resolution{Action: actionOf(c), Reason: c.String("reason"), With: c.StringSlice("with")}
			}), "resolve", "closed", manyDecision),
		}, {
			Name: "approve", Usage: "carry out what another person proposed", ArgsUsage: "ID...",
			Description: "Examples:\n  reconctl tickets list --state proposed\n  reconctl tickets approve 12 --action refund\n  reconctl tickets approve --kind FEE_MISMATCH --action accept",
			Flags:       manyFlags(&cli.StringFlag{Name: "action", Usage: "refuse unless this is the proposed `ACTION`; many tickets need it"}, reasonFlag()),
			Action: oneOrMany(changeTicket("approve", func(c *cli.Context) api.Approval {
				return api.Approval{Action: actionOf(c), Reason: c.String("reason")}
			}), "approve", "closed", manyDecision),
		}, {
			Name: "reject", Usage: "turn a proposal down", ArgsUsage: "ID...",
			Description: "Examples:\n  reconctl tickets reject 12 --reason \"The goods have been shipped\"",
			Flags:       manyFlags(reasonFlag()),
			Before:      needsFlag("reason"),
			Action:      oneOrMany(changeTicket("reject", groundsOf), "reject", "open again", manyDecision),
		}, {
			Name: "reopen", Usage: "take back a decision to accept, write off or pair", ArgsUsage: "ID",
			Description: "It takes the role approve.\n\nExamples:\n  reconctl tickets reopen 12 --reason \"The buyer has called\"",
			Flags:       financeFlags(reasonFlag(), jsonFlag()),
			Before:      needsFlag("reason"),
			Action:      changeTicket("reopen", groundsOf),
		}, {
			Name: "reverse", Usage: "propose to undo a wallet's top-up, deduction or transfer", ArgsUsage: "MOVEMENT",
			Description: "Another person must approve it, whatever the amount.\n\nExamples:\n  reconctl tickets reverse top_up/T1001 --reason \"Credited to the wrong user\"",
			Flags:       financeFlags(reasonFlag(), jsonFlag()),
			Before:      needsFlag("reason"),
			Action: func(c *cli.Context) error {
				return postTicket(c, "/v1/tickets", api.Reversal{MovementID: c.Args().First(), Reason: c.String("reason")})
			},
		}},
	}
}

func reasonFlag() cli.Flag {
	return &cli.StringFlag{Name: "reason", Usage: "`WHY`, for the record"}
}

func groundsOf(c *cli.Context) api.Grounds { return api.Grounds{Reason: c.String("reason")} }

// needsFlag is a flag's Required without the page of help.
func needsFlag(names ...string) cli.BeforeFunc {
	return func(c *cli.Context) error {
		for _, name := range names {
			if !c.IsSet(name) {
				return usageError(c, fmt.Errorf("give --%s", name), false)
			}
		}
		return nil
	}
}

func actionOf(c *cli.Context) string { return strings.ReplaceAll(c.String("action"), "-", "_") }

// ticketFilterFlags are named as the query's parameters, with dashes.
func ticketFilterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "state", Usage: "open, proposed, closed or all", DefaultText: "not closed"},
		&cli.StringFlag{Name: "severity", Usage: "high, medium or low"},
		&cli.StringFlag{Name: "kind", Usage: "a `KIND` such as CALLBACK_LOST"},
		&cli.StringFlag{Name: "account", Usage: "an account's `NAME`"},
		&cli.StringFlag{Name: "order-id", Usage: "an order's `ID`"},
		&cli.StringFlag{Name: "owner", Usage: "a person's `NAME`"},
		&cli.StringFlag{Name: "date", Usage: "the `DAY` whose run found them"},
		&cli.StringFlag{Name: "older-than-days", Usage: "opened more than `N` days ago"},
		&cli.StringFlag{Name: "search", Usage: "a ticket's number, or the start of any `ID` on it"},
	}
}

func listTickets(c *cli.Context) error {
	query := url.Values{"limit": {strconv.Itoa(cmp.Or(c.Int("limit"), 1000))}, "sort": {c.String("sort")}, "cursor": {c.String("cursor")}}
	for _, flag := range ticketFilterFlags() {
		if name := flag.Names()[0]; c.String(name) != "" {
			query.Set(strings.ReplaceAll(name, "-", "_"), c.String(name))
		}
	}
	return withClient(c, func(client api.Client) error {
		all := api.Tickets{Tickets: []api.Ticket{}}
		for more := true; more; {
			page, err := api.Get[api.Tickets](c.Context, client, "/v1/tickets?"+query.Encode())
			if err != nil {
				return err
			}
			all = api.Tickets{Tickets: append(all.Tickets, page.Tickets...), Total: page.Total, NextCursor: page.NextCursor}
			more = page.NextCursor != "" && c.Int("limit") == 0
			query.Set("cursor", page.NextCursor)
		}
		if c.Bool("json") {
			return printJSON(c, all)
		}
		if printTickets(c, all.Tickets); len(all.Tickets) > 0 {
			printPageEnd(c, len(all.Tickets), all.Total, all.NextCursor)
		}
		return nil
	})
}

func ticketPath(c *cli.Context) string { return "/v1/tickets/" + url.PathEscape(c.Args().First()) }

func showTicket(c *cli.Context) error {
	if _, err := onlyArgument(c); err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		ticket, err := api.Get[ticketflow.Case](c.Context, client, ticketPath(c))
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, ticket)
		}
		return printCase(c, ticket)
	})
}

func changeTicket[In any](verb string, body func(*cli.Context) In) cli.ActionFunc {
	return func(c *cli.Context) error { return postTicket(c, ticketPath(c)+"/"+verb, body(c)) }
}

func postTicket[In any](c *cli.Context, path string, body In) error {
	if _, err := onlyArgument(c); err != nil {
		return err
	}
	return withClient(c, func(client api.Client) error {
		ticket, err := api.Post[ticketflow.Case](c.Context, client, path, body)
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c, ticket)
		}
		printChange(c, ticket)
		return nil
	})
}
