package ticketflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

// findingCause starts the cause of a ticket that has no payment or refund of the service's own behind it.
const findingCause = "finding/"

// ticketFor gives the ticket that a finding calls for, under the cause that a callback or a refund job would use.
// Outside books have neither, so each of their findings is a cause of its own.
func ticketFor(f *reconcile.Finding, outsideBooks bool) tickets.Ticket {
	kind, cause := f.Kind, findingCause+f.Key
	// The engine names a line that no order took by the order's state alone. As at a callback, a wrong sum comes first.
	if kind.IsUnkeptPayment() && f.Books != nil && f.Statement != nil {
		if f.Books.Currency != f.Statement.Currency {
			kind = kinds.CurrencyMismatch
		} else if f.Books.Amount != f.Statement.Amount {
			kind = kinds.AmountMismatch
		}
	}
	switch {
	case outsideBooks:
	case slices.Contains(kind.Actions(), kinds.Refund) && f.TransactionID != "":
		cause = tickets.PaymentCause(f.Account, f.TransactionID)
	case kind.Leg() == kinds.LegRefunds && f.RefundID != "" && f.Books != nil: // only our own refund ids are unique
		cause = tickets.RefundCause(f.RefundID)
	}
	return tickets.Ticket{
		Cause: cause, Kind: kind, Severity: kind.Severity(), Account: f.Account, OrderID: f.OrderID,
		TransactionID: f.TransactionID, RefundID: f.RefundID, SKU: f.SKU, Amount: f.Amount, Currency: f.Currency, Evidence: evidenceOf(kind, f),
	}
}

// scopeOf names the check that raises a finding.
func scopeOf(f *reconcile.Finding) string {
	check := f.Kind.Check()
	if check == kinds.LegStock {
		return scope(check, "")
	}
	return scope(check, f.Account)
}

func scope(leg kinds.Leg, account string) string { return string(leg) + "/" + account }

func evidenceOf(kind kinds.Kind, f *reconcile.Finding) string {
	text := fmt.Sprintf("%s: %s", f.Day, reports.Explain(kind, reports.English).Meaning)
	if q := f.Stock; q != nil {
		return fmt.Sprintf("%s Ordered %d, taken %d, returned %d.", text, q.Ordered, q.Taken, q.Returned)
	}
	return text + describeSide("Expected", f.Books) + describeSide("Found", f.Statement)
}

func describeSide(name string, e *reconcile.Evidence) string {
	if e == nil {
		return ""
	}
	return " " + name + ": " + strings.TrimSpace(e.Status+" "+inWords(e.Amount, e.Currency)) + "."
}

func inWords(amount int64, currency string) string {
	return strings.TrimSpace(money.Format(amount, currency) + " " + currency)
}
