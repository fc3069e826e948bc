package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

func printTickets(c *cli.Context, list []api.Ticket) {
	if len(list) == 0 {
		fmt.Fprintln(c.App.Writer, say(c, "No tickets."))
		return
	}
	rows := [][]string{headings(c, "Ticket", "Severity", "Kind", "Account", "Order", "Amount", "Age", "State", "Owner")}
	for _, t := range list {
		age := fmt.Sprintf("%dd", t.AgeSeconds/86400)
		if t.AgeSeconds < 86400 {
			age = fmt.Sprintf("%dh", t.AgeSeconds/3600)
		}
		rows = append(rows, []string{
			fmt.Sprint(t.ID), term(c, text.Severities, t.Severity), kindName(c, t.Kind), t.Account, t.OrderID, ticketMoney(t.Amount, t.Currency), age, ticketState(c, t.Ticket), t.Owner,
		})
	}
	printRows(c, rows)
}

func printCase(c *cli.Context, t ticketflow.Case) error {
	language := languageOf(c)
	guidance := ticketflow.Explain(t, reports.Language(language))
	var rows [][]string
	for _, row := range [][]string{
		{say(c, "Ticket"), fmt.Sprint(t.ID)}, {say(c, "Kind"), string(t.Kind) + ": " + guidance.Name}, {say(c, "Severity"), term(c, text.Severities, t.Severity)}, {say(c, "State"), ticketState(c, t.Ticket)},
		{say(c, "Owner"), t.Owner}, {say(c, "Account"), t.Account}, {say(c, "Order"), t.OrderID}, {say(c, "Transaction"), t.TransactionID}, {say(c, "Refund"), t.RefundID}, {"SKU", t.SKU},
		{say(c, "Movement"), t.MovementID}, {say(c, "Amount"), ticketMoney(t.Amount, t.Currency)}, {say(c, "Evidence"), language.Reword(t.Evidence)},
		{say(c, "Suggestion"), suggestionOf(t, language)}, {say(c, "Paired with"), strings.Join(t.PairedWith, " ")},
		{say(c, "Meaning"), guidance.Meaning}, {say(c, "What to do"), guidance.Action}, {say(c, "Actions"), strings.Trim(fmt.Sprint(t.Actions), "[]")},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	printRows(c, rows)

	sides := [][]string{headings(c, "Day", "Finding", "Side", "Status", "Amount", "Time", "Source")}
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
				f.Day.String(), kindName(c, f.Kind), headings(c, "books", "statement")[i], term(c, text.Statuses, e.Status), ticketMoney(e.Amount, e.Currency), localTime(e.Time), source,
			})
		}
	}
	history := [][]string{headings(c, "When", "Who", "What", "Note")}
	for _, entry := range t.History {
		history = append(history, []string{localTime(entry.At), entry.Author, term(c, text.TicketEvents, entry.Action), noteOf(c, entry)})
	}
	for _, table := range [][][]string{sides, history} {
		if len(table) > 1 {
			fmt.Fprintln(c.App.Writer)
			printRows(c, table)
		}
	}
	return nil
}

func suggestionOf(t ticketflow.Case, language text.Language) string {
	for _, f := range t.Findings {
		if f.Suggestion != nil && t.State == tickets.Open {
			if language == text.Chinese {
				return f.Suggestion.With + ": " + text.Bases.In(language, string(f.Suggestion.Basis))
			}
			return f.Suggestion.With + ": " + f.Suggestion.Why
		}
	}
	return ""
}

func printChange(c *cli.Context, t ticketflow.Case) {
	last := t.History[len(t.History)-1]
	printRows(c, [][]string{{say(c, "Ticket %d is %s; %s %s: %s", t.ID, term(c, text.TicketStates, t.State), last.Author, term(c, text.TicketEvents, last.Action), noteOf(c, last))}})
	if last.Action == "proposed" {
		fmt.Fprintln(c.App.Writer, say(c, "Nothing has moved yet. Another person must run `reconctl tickets approve %d`.", t.ID))
	}
}

// noteOf leaves a comment exactly as it was typed.
func noteOf(c *cli.Context, entry ticketflow.Entry) string {
	switch {
	case entry.Action == "commented":
		return entry.Note
	case entry.Action == "assigned" && languageOf(c) == text.Chinese:
		if owner := strings.TrimPrefix(entry.Note, "to "); owner != "nobody" {
			return owner
		}
		return say(c, "Nobody")
	}
	return languageOf(c).Reword(entry.Note)
}

func kindName(c *cli.Context, kind kinds.Kind) string {
	if languageOf(c) != text.Chinese {
		return string(kind)
	}
	return reports.Explain(kind, reports.Chinese).Name
}

func ticketState(c *cli.Context, t tickets.Ticket) string {
	state := term(c, text.TicketStates, t.State)
	if outcome := cmp.Or(t.Proposal, t.Resolution); outcome != "" {
		return text.Bracketed.In(languageOf(c), state, term(c, text.TicketActions, outcome))
	}
	return state
}

func ticketMoney(amount int64, currency string) string {
	if currency == "" {
		return ""
	}
	return money.Format(amount, currency) + " " + currency
}
