package ticketflow

import (
	"fmt"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

// ticketFor gives the ticket that a finding calls for, under the cause that a callback or a refund job would use.
func ticketFor(f *reconcile.Finding) tickets.Ticket {
	kind, cause := f.Kind, "finding/"+f.Key
	// The engine names a line that no order took by the order's state alone. As at a callback, a wrong sum comes first.
	if isUnkept(f.Kind) && f.Books != nil && f.Statement != nil {
		if f.Books.Currency != f.Statement.Currency {
			kind = reconcile.CurrencyMismatch
		} else if f.Books.Amount != f.Statement.Amount {
			kind = reconcile.AmountMismatch
		}
	}
	switch {
	case (isUnkept(kind) || kind == reconcile.AmountMismatch || kind == reconcile.CurrencyMismatch) && f.TransactionID != "":
		cause = tickets.PaymentCause(f.Account, f.TransactionID)
	case kind.Leg() == reconcile.LegRefunds && f.RefundID != "" && f.Books != nil: // only our own refund ids are unique
		cause = tickets.RefundCause(f.RefundID)
	}
	return tickets.Ticket{
		Cause: cause, Kind: string(kind), Severity: tickets.Severity(kind.Severity()), Account: f.Account, OrderID: f.OrderID,
		TransactionID: f.TransactionID, RefundID: f.RefundID, SKU: f.SKU, Amount: f.Amount, Currency: f.Currency, Evidence: evidenceOf(kind, f),
	}
}

// isUnkept reports whether a kind is a payment at the channel that no order took.
func isUnkept(kind reconcile.Kind) bool {
	return kind == reconcile.OrderMissing || kind == reconcile.CallbackLost || kind == reconcile.PaidAfterCancel || kind == reconcile.DuplicatePayment
}

func isHarmless(kind reconcile.Kind) bool {
	return kind == reconcile.CallbackLost || kind == reconcile.PaidAfterCancel || kind == reconcile.StockNotReleased
}

func isMismatch(kind reconcile.Kind) bool {
	return kind == reconcile.AmountMismatch || kind == reconcile.CurrencyMismatch || kind == reconcile.RefundAmountMismatch ||
		kind == reconcile.FundsAmountMismatch || kind == reconcile.PayoutAmountMismatch
}

// risksMoney is false for the kinds whose amount only describes a record on which both sides agree.
func risksMoney(kind reconcile.Kind) bool {
	return kind != reconcile.ReferenceMismatch && kind != reconcile.DuplicateLine && kind != reconcile.RefundStuck
}

// scopeOf names the check that raises a finding.
func scopeOf(f *reconcile.Finding) string {
	switch leg := f.Kind.Leg(); {
	case leg == reconcile.LegStock:
		return scope(leg, "")
	case f.Kind == reconcile.PayoutMissing || f.Kind == reconcile.PayoutAmountMismatch:
		return scope(reconcile.LegBank, f.Account)
	default:
		return scope(leg, f.Account)
	}
}

func scope(leg reconcile.Leg, account string) string { return string(leg) + "/" + account }

func evidenceOf(kind reconcile.Kind, f *reconcile.Finding) string {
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
