package reports

import (
	"cmp"
	"io"

	"github.com/reconctl/reconctl/reconcile"
)

// WriteDays writes a Parquet file of new findings and one of totals for each day of a result, even if they are empty.
// It names them as Hive does a table's partitions: findings/day=2026-03-14/part-0.parquet.
func WriteDays(result *reconcile.Result, add func(name string, fill func(io.Writer) error) error) error {
	next, stop := result.Whole().Findings.Pull()
	defer stop()
	f, unread := next()
	days := result.Days
	for day := result.From; day <= result.To; day++ {
		name := "/day=" + day.String() + "/part-0.parquet"
		err := add("findings"+name, parquetOf(findingFields, func() (row *finding) {
			if f != nil && f.Day <= day { // one that has opened again is older than the run
				row = f
				f, unread = next()
			}
			return row
		}))
		if err = cmp.Or(err, unread); err != nil {
			return err
		}
		err = add("totals"+name, parquetOf(totalFields, func() (row *reconcile.MoneyDay) {
			if len(days) > 0 && days[0].Day <= day {
				row, days = &days[0], days[1:]
			}
			return row
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// rowField gives a text, a number, or an amount and its currency.
type rowField[Row any] struct {
	name  string
	kind  fieldType
	value func(*Row) (string, int64)
}

func textField[Row any](name string, value func(*Row) string) rowField[Row] {
	return rowField[Row]{name, textType, func(row *Row) (string, int64) { return value(row), 0 }}
}

var findingFields = append(append([]rowField[finding]{
	textField("kind", func(f *finding) string { return string(f.Kind) }),
	textField("severity", func(f *finding) string { return string(f.Kind.Severity()) }),
	textField("finding_key", func(f *finding) string { return f.Key }),
	textField("reported_on", func(f *finding) string { return f.Day.String() }),
	textField("account", func(f *finding) string { return f.Account }),
	textField("order_id", func(f *finding) string { return f.OrderID }),
	textField("refund_id", func(f *finding) string { return f.RefundID }),
	textField("transaction_id", func(f *finding) string { return f.TransactionID }),
	textField("sku", func(f *finding) string { return f.SKU }),
	{"amount", amountType, func(f *finding) (string, int64) { return stakeCurrency(f), f.Amount }},
	textField("currency", stakeCurrency),
	textField("side", func(f *finding) string { return string(f.Side) }),
	textField("suggestion_with", func(f *finding) string { return cmp.Or(f.Suggestion, &reconcile.Suggestion{}).With }),
}, evidenceFields("books_", func(f *finding) *reconcile.Evidence { return f.Books })...),
	evidenceFields("statement_", func(f *finding) *reconcile.Evidence { return f.Statement })...)

func evidenceFields(side string, evidence func(*finding) *reconcile.Evidence) []rowField[finding] {
	of := func(f *finding) *reconcile.Evidence { return cmp.Or(evidence(f), &reconcile.Evidence{}) }
	currency := func(f *finding) string {
		if f.Stock != nil {
			return ""
		}
		return of(f).Currency
	}
	return []rowField[finding]{
		{side + "amount", amountType, func(f *finding) (string, int64) { return currency(f), of(f).Amount }},
		textField(side+"currency", currency),
		textField(side+"status", func(f *finding) string { return of(f).Status }),
		{side + "time", timeType, func(f *finding) (string, int64) { return "", max(0, of(f).Time.Unix()) }},
		textField(side+"file", func(f *finding) string { return of(f).Source.File }),
		{side + "line", quantityType, func(f *finding) (string, int64) { return "", of(f).Source.Row }},
	}
}

var totalFields = func() []rowField[reconcile.MoneyDay] {
	type day = reconcile.MoneyDay
	amount := func(name string, figure func(*day) int64) rowField[day] {
		return rowField[day]{name, amountType, func(d *day) (string, int64) { return d.Currency, figure(d) }}
	}
	return []rowField[day]{
		textField("account", func(d *day) string { return d.Account }),
		textField("channel", func(d *day) string { return d.Channel }),
		textField("currency", func(d *day) string { return d.Currency }),
		amount("payments", func(d *day) int64 { return d.Payments }),
		amount("top_ups", func(d *day) int64 { return d.TopUps }),
		amount("refunds", func(d *day) int64 { return d.Refunds }),
		amount("fees", func(d *day) int64 { return d.Fees }),
		amount("net", (*day).Net),
		amount("paid_out", func(d *day) int64 { return d.PaidOut }),
		amount("in_transit", func(d *day) int64 { return d.TransitClosing }),
		{"closing_balance", amountType, func(d *day) (string, int64) {
			if !d.HasBalance {
				return "", 0
			}
			return d.Currency, d.Closing
		}},
	}
}()

// parquetOf gives what writes a file of the rows that next gives, until that is nil.
func parquetOf[Row any](fields []rowField[Row], next func() *Row) func(io.Writer) error {
	const rowsAtOnce = 4096
	return func(w io.Writer) error {
		file, err := newParquetBook(w, each(fields, func(f rowField[Row]) bookField { return bookField{name: f.name, kind: f.kind} }))
		for row := next(); row != nil && err == nil; {
			var rows []*Row
			for ; row != nil && len(rows) < rowsAtOnce; row = next() {
				rows = append(rows, row)
			}
			err = file.write(each(fields, func(f rowField[Row]) bookColumn { return f.column(rows) }), len(rows))
		}
		if err != nil {
			return err
		}
		return file.close()
	}
}

func (f rowField[Row]) column(rows []*Row) bookColumn {
	texts, numbers := make([]string, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		texts[i], numbers[i] = f.value(row)
	}
	return bookColumn{f.kind, func(row int) string { return texts[row] }, numbers}
}
