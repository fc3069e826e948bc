package reports

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
)

// WriteFindings writes the run's new findings as UTF-8 CSV, a row for each. Amounts are decimals in major units.
func WriteFindings(w io.Writer, result *reconcile.Result) error {
	header := []string{"date", "kind", "severity", "account", "order_id", "refund_id", "transaction_id", "sku", "amount", "currency", "side"}
	header = append(header, evidenceHeader()...)
	header = append(header, "ordered", "taken", "returned", "needs_carry", "key", "repaid", "suggestion_with", "suggestion_why")

	out := csv.NewWriter(w)
	_ = out.Write(header) // a csv.Writer keeps its first error for Error
	var row []string
	err := result.Whole().Findings(func(f *finding) error {
		currency := stakeCurrency(f)
		row = append(row[:0], f.Day.String(), string(f.Kind), string(f.Kind.Severity()), Inert(f.Account), Inert(f.OrderID),
			Inert(f.RefundID), Inert(f.TransactionID), Inert(f.SKU), decimal(f.Amount, currency), Inert(currency), string(f.Side))
		row = appendEvidence(row, f.Books, f.Stock == nil)
		row = appendEvidence(row, f.Statement, f.Stock == nil)
		if q := f.Stock; q != nil {
			row = append(row, strconv.FormatInt(q.Ordered, 10), strconv.FormatInt(q.Taken, 10), strconv.FormatInt(q.Returned, 10))
		} else {
			row = append(row, "", "", "")
		}
		suggestion := cmp.Or(f.Suggestion, &reconcile.Suggestion{})
		return out.Write(append(row, strconv.FormatBool(f.NeedsCarry), Inert(f.Key), strconv.FormatBool(f.Repaid), Inert(suggestion.With), Inert(suggestion.Why)))
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

func evidenceHeader() (header []string) {
	for _, side := range []string{"books_", "statement_"} {
		for _, field := range []string{"amount", "currency", "status", "account", "transaction_id", "time", "file", "line"} {
			header = append(header, side+field)
		}
	}
	return header
}

func appendEvidence(row []string, e *reconcile.Evidence, aboutMoney bool) []string {
	if e == nil {
		e = &reconcile.Evidence{}
	}
	var currency, at, line string
	if aboutMoney {
		currency = e.Currency
	}
	if !e.Time.IsZero() {
		at = e.Time.Format(time.RFC3339)
	}
	if e.Source.Row > 0 {
		line = strconv.FormatInt(e.Source.Row, 10)
	}
	return append(row, decimal(e.Amount, currency), Inert(currency), e.Status, Inert(e.Account), Inert(e.TransactionID), at, Inert(e.Source.File), line)
}

// decimal is empty where there is no currency, and so no money.
func decimal(minor int64, currency string) string {
	if currency == "" {
		return ""
	}
	return money.Format(minor, currency)
}

// Inert puts an apostrophe before text that a spreadsheet would run as a formula.
func Inert(s string) string {
	if start := strings.TrimLeft(s, " "); start != "" && strings.IndexByte("=+-@\t\r\n", start[0]) >= 0 {
		return "'" + s
	}
	return s
}
