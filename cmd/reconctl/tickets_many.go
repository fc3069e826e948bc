package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/api"
)

// manyFlags let a command take several tickets, by the list's filters, after its own flags.
func manyFlags(own ...cli.Flag) []cli.Flag {
	expect := &cli.IntFlag{Name: "expect", Usage: "refuse unless exactly `N` tickets are selected", DefaultText: "any number"}
	return financeFlags(append(append(own, ticketFilterFlags()...), expect, jsonFlag())...)
}

// oneOrMany runs one if the command names a single ticket. Otherwise it sends the selection to the verb's route for many.
func oneOrMany[In any](one cli.ActionFunc, verb, done string, body func(*cli.Context, ticketflow.Selection) In) cli.ActionFunc {
	return func(c *cli.Context) error {
		selection := ticketflow.Selection{IDs: c.Args().Slice(), Expect: c.Int("expect")}
		filter := ticketflow.Filter{
			State: c.String("state"), Severity: c.String("severity"), Kind: c.String("kind"), Account: c.String("account"), OrderID: c.String("order-id"),
			Owner: c.String("owner"), Date: c.String("date"), OlderThanDays: c.String("older-than-days"), Search: c.String("search"),
		}
		switch filtered := filter != (ticketflow.Filter{}); {
		case filtered == c.Args().Present():
			return usageError(c, errors.New("give one ID, several, or filters such as --kind"), false)
		case filtered:
			selection.Filter = &filter
		case c.NArg() == 1:
			return one(c)
		}
		if c.IsSet("with") {
			return usageError(c, errors.New("to pair, give one ID, and the others with --with"), false)
		}
		return withClient(c, func(client api.Client) error {
			outcome, err := api.Post[ticketflow.Outcome](c.Context, client, "/v1/ticket-batches/"+verb, body(c, selection))
			if err != nil {
				return err
			}
			if c.Bool("json") {
				err = printJSON(c, outcome)
			} else {
				printOutcome(c, outcome, done)
			}
			if len(outcome.Failed) > 0 {
				return fmt.Errorf("%d of the %d tickets were refused", len(outcome.Failed), outcome.Tickets)
			}
			return err
		})
	}
}

func manyDecision(c *cli.Context, s ticketflow.Selection) api.ManyDecision {
	return api.ManyDecision{Selection: s, Action: actionOf(c), Reason: c.String("reason")}
}

func printOutcome(c *cli.Context, outcome ticketflow.Outcome, done string) {
	stakes := []string{say(c, "Tickets %s: %d.", term(c, text.TicketEvents, done), outcome.Tickets-outcome.Proposed-len(outcome.Failed))}
	for _, sum := range outcome.AtStake {
		stakes = append(stakes, say(c, "At stake: %s.", ticketMoney(sum.Amount, sum.Currency)))
	}
	rows := [][]string{{strings.Join(stakes, " ")}}
	if outcome.Proposed > 0 {
		rows = append(rows, []string{say(c, "Only proposed: %d. Another person must run `reconctl tickets approve --action %s`, with the same ids or filters.",
			outcome.Proposed, actionOf(c))})
	}
	for _, failure := range outcome.Failed {
		rows = append(rows, []string{say(c, "Ticket %d was refused: %s", failure.ID, languageOf(c).Reword(failure.Problem))})
	}
	printRows(c, rows)
}
