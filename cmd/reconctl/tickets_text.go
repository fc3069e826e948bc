package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

func printTickets(c *cli.Context, list []api.Ticket) {
	if len(list) == 0 {
		fmt.Fprintln(c.App.Writer, "No tickets.")
		return
	}
	rows := [][]string{{"Ticket", "Severity", "Kind", "Account", "Order", "Amount", "Age", "State", "Owner"}}
	for _, t := range list {
		age := fmt.Sprintf("%dd", t.AgeSeconds/86400)
		if t.AgeSeconds < 86400 {
			age = fmt.Sprintf("%dh", t.AgeSeconds/3600)
		}
		rows = append(rows, []string{
			fmt.Sprint(t.ID), string(t.Severity), string(t.Kind), t.Account, t.OrderID, ticketMoney(t.Amount, t.Currency), age, ticketState(t.Ticket), t.Owner,
		})
	}
	printRows(c, rows)
}

func printCase(c *cli.Context, t ticketflow.Case) error {
	language, err := reports.ParseLanguage(c.String("lang"))
	if err != nil {
		return err
	}
	guidance := reports.Explain(t.Kind, language)
	var rows [][]string
	for _, row := range [][]string{
		{"Ticket", fmt.Sprint(t.ID)}, {"Kind", string(t.Kind) + ": " + guidance.Name}, {"Severity", string(t.Severity)}, {"State", ticketState(t.Ticket)},
		{"Owner", t.Owner}, {"Account", t.Account}, {"Order", t.OrderID}, {"Transaction", t.TransactionID}, {"Refund", t.RefundID}, {"SKU", t.SKU},
		{"Movement", t.MovementID}, {"Amount", ticketMoney(t.Amount, t.Currency)}, {"Evidence", t.Evidence},
		{"Suggestion", suggestionOf(t)}, {"Paired with", strings.Join(t.PairedWith, " ")},
		{"Meaning", guidance.Meaning}, {"What to do", guidance.Action}, {"Actions", strings.Trim(fmt.Sprint(t.Actions), "[]")},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	printRows(c, rows)

	sides := [][]string{{"Day", "Finding", "Side", "Status", "Amount", "Time", "Source"}}
	for _, f := range t.Findings {
		for i, e := range []*reconcile.Evidence{f.Books, f.Statement} {
			if e == nil || f.Stock != nil {
				continue
			}
			source := e.Source.File
			if e.Source.Row > 0 {
				source += fmt.Sprint(":", e.Source.Row)
			}
			sides = append(sides, []string{
				f.Day.String(), string(f.Kind), []string{"books", "statement"}[i], e.Status, ticketMoney(e.Amount, e.Currency), localTime(e.Time), source,
			})
		}
	}
	history := [][]string{{"When", "Who", "What", "Note"}}
	for _, entry := range t.History {
		history = append(history, []string{localTime(entry.At), entry.Author, entry.Action, entry.Note})
	}
	for _, table := range [][][]string{sides, history} {
		if len(table) > 1 {
			fmt.Fprintln(c.App.Writer)
			printRows(c, table)
		}
	}
	return nil
}

func suggestionOf(t ticketflow.Case) string {
	for _, f := range t.Findings {
		if f.Suggestion != nil && t.State == tickets.Open {
			return f.Suggestion.With + ": " + f.Suggestion.Why
		}
	}
	return ""
}

func printChange(c *cli.Context, t ticketflow.Case) {
	last := t.History[len(t.History)-1]
	printRows(c, [][]string{{fmt.Sprintf("Ticket %d is %s; %s %s: %s", t.ID, t.State, last.Author, last.Action, last.Note)}})
	if last.Action == "proposed" {
		fmt.Fprintf(c.App.Writer, "Nothing has moved yet. Another person must run `reconctl tickets approve %d`.\n", t.ID)
	}
}

func ticketState(t tickets.Ticket) string {
	if outcome := cmp.Or(t.Proposal, t.Resolution); outcome != "" {
		return fmt.Sprintf("%s (%s)", t.State, outcome)
	}
	return string(t.State)
}

func ticketMoney(amount int64, currency string) string {
	if currency == "" {
		return ""
	}
	return money.Format(amount, currency) + " " + currency
}
