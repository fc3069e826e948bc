// Package timeline tells what happened to an order, in the order in which it happened.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/service/api"
)

// Tickets gives an order's tickets, or none to a token that may not read them.
func Tickets(ctx context.Context, client api.Client, orderID string) ([]api.Ticket, error) {
	page, err := api.Get[api.Tickets](ctx, client, "/v1/tickets?state=all&limit=1000&order_id="+url.QueryEscape(orderID))
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status == http.StatusForbidden {
		return nil, nil
	}
	return page.Tickets, err
}

type line struct {
	at          time.Time
	topic, text string
}

// Write prints an order's timeline, with its times in a zone.
func Write(w io.Writer, order api.Order, filed []api.Ticket, zone *time.Location) error {
	var items []string
	for _, item := range order.Items {
		items = append(items, fmt.Sprintf("%d × %s", item.Quantity, item.SKU))
	}
	fmt.Fprintf(w, "Order %s is %s: %s from user %s", order.OrderID, order.Status, amount(order.Amount, order.Currency), order.UserID)
	if len(items) > 0 {
		fmt.Fprintf(w, " for %s", strings.Join(items, ", "))
	}
	if order.TopUp {
		fmt.Fprint(w, " for stored value")
	} else if order.Prepaid > 0 {
		fmt.Fprintf(w, "; the wallet's part is %s", amount(order.Prepaid, order.Currency))
	}
	if order.Refunded > 0 {
		fmt.Fprintf(w, "; %s refunded", amount(order.Refunded, order.Currency))
	} else if order.Status == fsm.Init {
		fmt.Fprintf(w, "; expires %s", order.ExpiresAt.In(zone).Format(time.DateTime))
	}
	fmt.Fprintf(w, ".\nTimes are in %s.\n\n", zone)

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, l := range linesOf(order, filed) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", l.at.In(zone).Format(time.DateTime), l.topic, l.text)
	}
	return table.Flush()
}

// linesOf lists causes before their effects, which a stable sort keeps for the rows of one commit.
func linesOf(order api.Order, filed []api.Ticket) (lines []line) {
	for _, p := range order.Payments {
		lines = append(lines, line{p.RecordedAt, "payment", fmt.Sprintf("%s on %s, transaction %s; now %s", amount(p.Amount, p.Currency), p.Account, p.TransactionID, p.Status)})
	}
	for _, r := range order.Refunds {
		if r.ToWallet > 0 {
			r.Account += " and, for " + amount(r.ToWallet, r.Currency) + " of it, the wallet"
		}
		lines = append(lines, line{r.CreatedAt, "refund", fmt.Sprintf("%s of %s to %s %s", r.RefundID, amount(r.Amount, r.Currency), r.Account, origin(cmp.Or(r.Reason, r.Cause), r.Author))})
		if r.Approval != "" {
			lines = append(lines, line{r.CreatedAt, "refund", strings.TrimSpace(fmt.Sprintf("%s needs an approver; now %s %s", r.RefundID, r.Approval, r.Approver))})
		}
		outcome := line{r.FinishedAt, "refund", strings.TrimSpace(fmt.Sprintf("%s %s %s", r.RefundID, r.Status, r.Detail))}
		if r.Status == fsm.RefundPending {
			outcome.at = r.CreatedAt
		}
		lines = append(lines, outcome)
	}
	for _, step := range order.History {
		lines = append(lines, line{step.At, "order", fmt.Sprintf("%s %s", step.Status, origin(step.Cause, step.Author))})
	}
	for _, f := range order.StockFlow {
		lines = append(lines, line{f.At, "stock", strings.TrimSpace(fmt.Sprintf("%s %d × %s %s", f.Kind, f.Quantity, f.SKU, origin(f.Cause, f.Author)))})
	}
	for _, r := range order.Repricings {
		lines = append(lines, line{r.At, "price", fmt.Sprintf("%s, from %s %s", amount(r.Amount, order.Currency), amount(r.Was, order.Currency), origin(cmp.Or(r.Reason, r.ID), r.Author))})
	}
	for _, a := range order.Attempts {
		on := a.Account
		if a.Number != order.OrderID {
			on += " as " + a.Number
		}
		lines = append(lines, line{a.StartedAt, "attempt", fmt.Sprintf("payment started on %s; now %s", on, a.Status)})
	}
	for _, t := range filed {
		lines = append(lines, line{t.OpenedAt, "ticket", fmt.Sprintf("%d %s, %s severity; now %s", t.ID, t.Kind, t.Severity, t.State)})
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	return lines
}

func amount(minor int64, currency string) string {
	return money.Format(minor, currency) + " " + currency
}

func origin(cause, author string) string {
	switch {
	case cause == "":
		return ""
	case author == "" || author == fsm.System:
		return "(" + cause + ")"
	}
	return "(" + cause + ", by " + author + ")"
}
