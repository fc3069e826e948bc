// Package providerbill reads the settlement files of Stripe, PayPal and Adyen.
//
// Each lists the changes of a balance, trades among them. So every row becomes a movement, and a payment
// or a refund becomes a line as well.
package providerbill

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

const coversAll = reconcile.CoversTrades | reconcile.CoversFunds

// row is what the three providers' rows have in common. Amounts are positive in, and negative out.
type row struct {
	line int
	time int64
	kind reconcile.MovementKind // zero if its type is not known
	word string                 // the provider's own for its type

	orderID   string
	paymentID string // of the payment that it is, or is about
	ownID     string // of the refund, dispute or payout that it is
	product   string

	currency   string
	gross, fee int64 // a fee that is paid is positive
	// If the buyer paid in another currency than the balance is kept in.
	buyerGross    int64
	buyerCurrency string

	balance    int64
	hasBalance bool

	counterparty, text string
}

// ledger turns one entry's rows into lines and movements.
type ledger struct {
	out       *statement.Output
	table     *table.Table
	zone      *time.Location
	isBatch   bool
	lines     *arrowstream.Stream[reconcile.Line]
	movements *arrowstream.Stream[reconcile.Movement]

	unknown               map[[2]string]*statement.Tally // by type and currency
	failedRefunds, totals statement.LeftOut
}

// completed gives a provider's format its functions, from what finds its header and what reads its rows.
func completed(f statement.Format, open func(*table.Entry) (*table.Table, error), read func(context.Context, *ledger) error) statement.Format {
	f.Recognise = func(e *table.Entry) (statement.Role, error) {
		if t, err := open(e); t == nil {
			return statement.Foreign, err
		}
		return statement.Detail, nil
	}
	f.Read = func(ctx context.Context, details, _ []*table.Entry, out *statement.Output) error {
		for _, e := range details {
			t, err := open(e)
			if err != nil {
				return err
			}
			l := &ledger{out: out, isBatch: f.Partial, table: t, zone: t.Zone, lines: out.Lines(e), movements: out.Movements(e), unknown: map[[2]string]*statement.Tally{}}
			t.Zone = time.UTC // so that a time is read as its wall clock
			if err := read(ctx, l); err != nil {
				return err
			}
			if err := l.finish(); err != nil {
				return err
			}
		}
		return nil
	}
	return f
}

// headerWith finds the row that has most of the names, and at least so many.
func headerWith(e *table.Entry, least int, names ...string) (*table.Table, error) {
	return e.Table(func(h table.Header) int {
		if count := h.Count(names...); count >= least {
			return count
		}
		return 0
	})
}

// eachRow passes over blank rows, and the header where files have been joined.
func (l *ledger) eachRow(ctx context.Context, use func(*table.Rows) error) error {
	header := l.table.Header
	l.totals = statement.LeftOut{} // some readers go through the rows twice
	return l.table.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			if rows.Blank() || string(rows.At(0)) == header.Cells[0] && rows.Keep().Text() == header.Text() {
				continue
			}
			if isTotal(rows) {
				l.totals.Add(rows.Line)
			} else if err := use(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// isTotal knows a row of sums that somebody added in a spreadsheet. Every real row has a time.
func isTotal(rows *table.Rows) bool {
	switch strings.ToLower(string(bytes.TrimRight(rows.At(0), ":："))) {
	case "total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "总计":
		return !writtenClock.MatchString(rows.Keep().Text())
	}
	return false
}

var writtenClock = regexp.MustCompile(`\d:\d\d|\b4\d{4}\.\d{3}`)

// count adds a row to the file's totals.
func (l *ledger) count(r *row) {
	total := l.out.Total(r.currency)
	if total.Fees.Add(r.fee); r.gross != 0 {
		total.Move(r.gross)
	}
	l.out.Span.Add(r.time)
	if r.kind == 0 {
		at := [2]string{strings.Clone(r.word), r.currency}
		if l.unknown[at] == nil {
			l.unknown[at] = &statement.Tally{}
		}
		l.unknown[at].Add(r.gross - r.fee)
	}
}

// deliver hands on a row's movement, and its line if it is a trade.
func (l *ledger) deliver(r *row) error {
	if err := l.move(r); err != nil {
		return err
	}
	line := reconcile.Line{
		OrderID: r.orderID, TransactionID: r.paymentID, Currency: r.currency, Amount: abs(r.gross), Fee: r.fee, FeeBase: abs(r.gross),
		Time: r.time, Row: int64(r.line), Product: r.product,
	}
	switch r.kind {
	case reconcile.MovementPayment:
		line.Kind = reconcile.LinePayment
	case reconcile.MovementRefund:
		line.Kind, line.RefundID = reconcile.LineRefund, r.ownID
	default:
		return nil
	}
	// The fee of a converted trade is in the other currency, so only its movement has it.
	if r.isConverted() {
		line.Currency, line.Amount, line.Fee, line.FeeBase = r.buyerCurrency, abs(r.buyerGross), 0, 0
	}
	// A batch covers the days of its trades. It is paid out later, on a day whose trades are in another.
	if l.isBatch {
		day := reconcile.DayOf(time.Unix(r.time, 0).In(l.zone))
		l.out.Period(day, day)
	}
	return l.lines.Append(&line)
}

func (r *row) isConverted() bool { return r.buyerGross != 0 && r.buyerCurrency != r.currency }

func (l *ledger) move(r *row) error {
	m := reconcile.Movement{
		OrderID: r.orderID, TransactionID: cmp.Or(r.paymentID, r.ownID), Reference: r.ownID, Text: r.text, Counterparty: r.counterparty,
		Currency: r.currency, Amount: r.gross - r.fee, Charges: r.fee, Balance: r.balance, HasBalance: r.hasBalance,
		Time: r.time, Row: int64(r.line), Kind: cmp.Or(r.kind, reconcile.MovementOther), Type: r.word,
	}
	if r.isConverted() {
		m.Instructed, m.InstructedCurrency = abs(r.buyerGross), r.buyerCurrency
	}
	return l.movements.Append(&m)
}

// checkNet records a row whose own figures disagree.
func (l *ledger) checkNet(r *row, net int64) {
	if net != r.gross-r.fee {
		l.out.Unbalanced(&table.Error{File: l.table.Name, Line: r.line, Problem: fmt.Sprintf("the net amount is %s, but the gross amount and the fees give %s",
			money.Format(net, r.currency), money.Format(r.gross-r.fee, r.currency))})
	}
}

// checkSign takes a payment that goes out, or a refund that comes in, for what it is: no sale and no refund of one.
func (r *row) checkSign() {
	if r.kind == reconcile.MovementPayment && r.gross < 0 || r.kind == reconcile.MovementRefund && r.gross > 0 {
		r.kind = reconcile.MovementOther
	}
}

func (l *ledger) finish() error {
	for i, at := range slices.SortedFunc(maps.Keys(l.unknown), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if tally := l.unknown[at]; i < table.MaxErrors {
			l.out.Notef("%s: the type %q is not known, and is matched with no order: %d rows, %s %s",
				l.table.Name, at[0], tally.Count, money.Format(tally.Amount.Value, at[1]), at[1])
		}
	}
	l.totals.Note(l.out, l.table.Name, "rows of totals")
	l.failedRefunds.Gap(l.out, l.table.Name, "refunds that failed and came back to the balance, so that their buyers are still owed the money")
	if l.isBatch && l.out.From == 0 {
		l.out.Covers = reconcile.CoversFunds
	}
	return cmp.Or(l.lines.Flush(), l.movements.Flush())
}

// currencyIn reads a currency's code in any case, and gives how its amounts are counted.
func currencyIn(rows *table.Rows, c *table.Column) table.Unit {
	code := strings.ToUpper(string(rows.Cell(c)))
	places, known := money.Digits(code)
	if !known && rows.Filled(c) {
		rows.Fail(c, "is not a currency's code, such as EUR", statement.Again)
	}
	return table.Unit{Currency: code, Places: places}
}

func textIn(rows *table.Rows, c *table.Column) string { return arrowstream.View(rows.Cell(c)) }
func idIn(rows *table.Rows, c *table.Column) string   { return arrowstream.View(rows.OptionalID(c)) }

func abs(amount int64) int64 { return max(amount, -amount) }
