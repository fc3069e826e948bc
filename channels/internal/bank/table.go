package bank

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Table is an export from Chinese online banking. There is no standard, so columns are found by their names.
var Table = statement.Format{
	Name: "bank-table", Channel: reconcile.ChannelBank, Covers: reconcile.CoversBank,
	Columns: []string{"交易日期", "收入金额", "支出金额", "余额", "摘要", "对方户名"},
	Recognise: func(e *table.Entry) (statement.Role, error) {
		if t, err := e.Table(scoreHeader); t == nil {
			return statement.Foreign, err
		}
		return statement.Detail, nil
	},
	Read: func(ctx context.Context, details, _ []*table.Entry, out *statement.Output) error {
		for _, e := range details {
			if err := readTable(ctx, e, out); err != nil {
				return err
			}
		}
		if out.From != 0 && out.Span.First != 0 {
			zone := details[0].Options().Zone
			out.Period(dayIn(zone, out.Span.First), dayIn(zone, out.Span.Last))
		}
		return nil
	},
}

// tableReader reads one table, in the order of its rows.
type tableReader struct {
	table  *table.Table
	layout *layout
	out    *statement.Output

	column            [roleCount]*table.Column
	references, texts []*table.Column
	// signedOut says that money out is written with a minus, even where its column or flag already says so.
	signedOut bool
	// allIn says that nothing marks any amount as money out, so that only the balance bears out reading them as money in.
	allIn bool

	currency struct{ written, code string } // of the last row
	margins  margins
	accounts map[accountKey]*account
	order    []accountKey
	empty    statement.LeftOut
}

// accountKey is one account's money in one currency.
type accountKey struct{ number, currency string }

// sides sums money in and money out. A correction counts against its own side.
type sides struct{ in, out int64 }

// account holds what the rows of one account add up to.
type account struct {
	sides
	running statement.Running
}

func readTable(ctx context.Context, e *table.Entry, out *statement.Output) error {
	t, err := e.Table(scoreHeader)
	if err != nil {
		return err
	}
	r, err := newTableReader(t, out)
	if err != nil {
		return err
	}
	if err := r.settleSigns(ctx); err != nil {
		return err
	}
	for _, line := range t.Above {
		r.margins.readLabels(line)
	}
	movements := out.Movements(e)
	if err := t.Scan(ctx, func(rows *table.Rows) error { return r.readAll(rows, movements) }); err != nil {
		return err
	}
	if len(r.order) == 0 {
		out.Merchant(r.margins.account)
		out.Total(cmp.Or(currencyNamed(r.margins.currency), "CNY"))
	}
	imbalances := len(out.Imbalances)
	for _, key := range r.order {
		r.accounts[key].running.Check(out, e.Name, key.currency)
	}
	if r.allIn && len(out.Imbalances) > imbalances {
		out.Unbalanced(r.undirected())
	}
	r.empty.Note(out, e.Name, "rows that move no money")
	return r.checkMargins()
}

func newTableReader(t *table.Table, out *statement.Output) (*tableReader, error) {
	l := findLayout(t.Header.Cells)
	if err := l.fault(t); err != nil {
		return nil, err
	}
	r := &tableReader{table: t, layout: l, out: out, accounts: map[accountKey]*account{}}
	r.margins.currency = l.currency()
	for role, i := range l.columns {
		if r.column[role] = (&table.Column{Index: -1}); i >= 0 {
			r.column[role] = t.ColumnAt(i)
		}
	}
	for _, i := range l.references {
		r.references = append(r.references, t.ColumnAt(i))
	}
	for _, i := range l.texts {
		r.texts = append(r.texts, t.ColumnAt(i))
	}
	for _, column := range l.reading() {
		if !slices.Contains(out.Columns, column) {
			out.Columns = append(out.Columns, column)
		}
	}
	t.RepeatMerged(r.column[roleIn], r.column[roleOut], r.column[roleAmount], r.column[roleBalance]) // merged money moved once
	return r, t.CheckIDs(r.references...)
}

func (r *tableReader) readAll(rows *table.Rows, movements *arrowstream.Stream[reconcile.Movement]) error {
	for rows.Next() {
		if rows.Blank() {
			continue
		}
		m := reconcile.Movement{Time: r.time(rows), Row: int64(rows.Line), Kind: reconcile.MovementOther}
		if !rows.OK() {
			if r.readMargin(rows) {
				rows.Excuse()
			}
			continue
		}
		if r.read(rows, &m) {
			if err := movements.Append(&m); err != nil {
				return err
			}
		}
	}
	return movements.Flush()
}

// read takes a row that has a date, and reports whether it moves money.
func (r *tableReader) read(rows *table.Rows, m *reconcile.Movement) bool {
	rows.CheckShape()
	if written := cmp.Or(r.cell(rows, roleCurrency), r.margins.currency, "CNY"); written != r.currency.written {
		r.currency.written, r.currency.code = written, currencyNamed(written)
	}
	if m.Currency = r.currency.code; m.Currency == "" && rows.OK() {
		rows.FailRow(fmt.Sprintf("%q is not a known currency", r.currency.written), "replace it with its ISO code, such as CNY")
	}
	if !rows.OK() {
		return false
	}
	if r.isDatedTotal(rows) {
		r.margins.other.Add(rows.Line)
		return false
	}
	unit := unitOf(m.Currency)
	r.readBalance(rows, m, unit)
	in, out := r.amounts(rows, unit)
	m.Amount, m.BankAccount = in-out, cmp.Or(r.cell(rows, roleAccount), r.margins.account)
	r.describe(rows, m)
	if m.Reversal = r.reversal(rows); m.Reversal == 0 && (in < 0 || out < 0) {
		m.Reversal = reconcile.Reversed
	}
	if !rows.OK() {
		return false
	}
	a := r.account(accountKey{m.BankAccount, m.Currency})
	a.in, a.out = a.in+in, a.out+out
	a.running.Add(m)
	if m.Amount == 0 {
		r.empty.Add(rows.Line)
		return false
	}
	r.out.Total(m.Currency).Move(m.Amount)
	r.out.Span.Add(m.Time)
	return true
}

func (r *tableReader) account(key accountKey) *account {
	a := r.accounts[key]
	if a == nil {
		a = &account{}
		r.accounts[key], r.order = a, append(r.order, key)
		r.out.Merchant(key.number)
		r.out.Total(key.currency)
	}
	return a
}

// readBalance treats a balance that was masked or garbled as one that does not hold: the row's amount still counts.
func (r *tableReader) readBalance(rows *table.Rows, m *reconcile.Movement, unit table.Unit) {
	column := r.column[roleBalance]
	if table.IsNull(rows.Cell(column)) {
		return
	}
	m.Balance = rows.Number(column, unit)
	if m.HasBalance = rows.OK(); !m.HasBalance {
		rows.Excuse()
		r.out.Unbalanced(&table.Error{File: r.table.Name, Line: rows.Line, Column: column.Name, Value: string(rows.Cell(column)),
			Problem: "is not an amount, so the running balance cannot be followed"})
	}
}

func (r *tableReader) describe(rows *table.Rows, m *reconcile.Movement) {
	var references, texts []string
	for _, column := range r.references {
		references = append(references, string(rows.OptionalID(column)))
	}
	for _, column := range r.texts {
		text := rows.Cell(column)
		// A remark that was only an order number may have been rounded like any other id.
		if len(text) <= table.MaxID && bytes.Contains(text, []byte("E+")) {
			text = rows.OptionalID(column)
		}
		if !table.IsNull(text) {
			texts = append(texts, string(text))
		}
	}
	party := rolePayer
	if m.Amount < 0 {
		party = rolePayee
	}
	m.TransactionID = arrowstream.View(rows.OptionalID(r.column[roleID]))
	m.Reference, m.Text = joinWords(references...), joinWords(slices.Compact(texts)...)
	m.Counterparty = cmp.Or(r.cell(rows, roleCounterparty), r.cell(rows, party))
}

// reversal says what the row's flag or words call it.
func (r *tableReader) reversal(rows *table.Rows) reconcile.Reversal {
	switch flag := r.cell(rows, roleReversal); flag {
	case "*", "Y", "是":
		return reconcile.Reversed
	default:
		if named := reversalNamed(flag); named != 0 {
			return named
		}
	}
	for _, indexes := range [...][]int{r.layout.kinds, r.layout.texts} {
		for _, i := range indexes {
			if named := reversalNamed(arrowstream.View(rows.At(i))); named != 0 {
				return named
			}
		}
	}
	return 0
}

func (r *tableReader) cell(rows *table.Rows, of role) string {
	if cell := rows.Cell(r.column[of]); !table.IsNull(cell) {
		return string(cell)
	}
	return ""
}

// time reads a row's date and time of day, which may share a column or have one each.
func (r *tableReader) time(rows *table.Rows) int64 {
	date, clock := r.column[roleDate], r.column[roleClock]
	if !date.Found() {
		return rows.Time(clock)
	}
	text := r.cell(rows, roleClock)
	if text == "" {
		return rows.Time(date)
	}
	seconds, isClock := statement.ParseClock(text)
	if !isClock {
		return rows.Time(clock)
	}
	year, month, day := time.Unix(rows.Time(date), 0).In(r.table.Zone).Date()
	return time.Date(year, month, day, 0, 0, seconds, 0, r.table.Zone).Unix()
}
