package reconcile

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
)

// Feed takes the rows of one statement.
type Feed struct {
	engine    *Engine
	statement Statement
	described bool
	declared  bool // by NoTrades

	mu        sync.Mutex
	days      map[Day]dayRows
	orderless []heldLine
	movements []heldMovement // every row but the fund flow's trades
	balances  map[balanceKey]*balanceDay

	// Known once every statement is in.
	account  *account
	from, to Day
}

// dayRows counts a statement's rows by the day of their own time, and says in which parts of it they and the payments among them lie.
type dayRows struct {
	all             int64
	parts, payments dayParts
}

// dayParts is a set of the parts of a day: the grace at either end, and the rest.
type dayParts uint8

const (
	dayStart dayParts = 1 << iota
	dayMiddle
	dayEnd
)

// heldLine is a line that does not name its order.
type heldLine struct {
	Line
	source uint16
}

type heldMovement struct {
	Movement
	source uint16
}

// NewFeed starts a statement. Add its rows, and Describe it before or after.
func (e *Engine) NewFeed() *Feed {
	f := &Feed{engine: e, days: map[Day]dayRows{}, balances: map[balanceKey]*balanceDay{}}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.feeds = append(e.feeds, f)
	return f
}

// NoTrades declares that an account had no payment and no refund on the days for which it has no trade statement.
// The channel may be empty if it is the account's name or another statement gives it.
func (e *Engine) NoTrades(account, channel string) {
	f := e.NewFeed()
	f.Describe(Statement{Account: account, Channel: channel, Covers: CoversTrades})
	f.declared = true
}

// Describe says whose statement this is, and what it covers.
func (f *Feed) Describe(statement Statement) {
	statement.Account = cmp.Or(statement.Account, statement.Channel)
	f.statement, f.described = statement, true
}

// Add takes a record of lines or of movements, and does not keep it.
func (f *Feed) Add(record arrow.Record) error {
	switch {
	case hasSchema(record, LineSchema):
		return f.engine.take(record, f, f.addLines)
	case hasSchema(record, MovementSchema):
		return f.engine.take(record, f, f.addMovements)
	}
	return errors.New("the record holds neither lines nor movements")
}

func (f *Feed) addLines(in *intake) {
	id, transaction, refund, currency := in.ids("order_id"), in.ids("transaction_id"), in.ids("refund_id"), in.ids("currency")
	amount, fee, feeBase := in.amounts("amount"), in.amounts("fee"), in.amounts("fee_base")
	at, kind := in.times("time"), in.codes("kind", 1, uint8(LineFailedRefund))
	var orderless []heldLine
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		line := Line{
			OrderID: id.at(i), TransactionID: transaction.at(i), RefundID: refund.at(i), Currency: currency.at(i),
			Amount: amount[i], Fee: fee[i], FeeBase: feeBase[i], Time: int64(at[i]), Row: in.rows[i], Kind: LineKind(kind[i]),
		}
		if line.OrderID != "" {
			in.addLine(line.OrderID, &line, in.source)
			continue
		}
		cloneAll(&line.OrderID, &line.TransactionID, &line.RefundID, &line.Currency)
		orderless = append(orderless, heldLine{line, in.source})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.orderless = append(f.orderless, orderless...)
	f.countDays(at, kind)
}

func (l *lane) addLine(key string, line *Line, source uint16) {
	row := pack[packedLine](l.byOrder, key, line.TransactionID, line.RefundID)
	row.packedHead = newHead(tableLines, uint8(line.Kind), line.TransactionID, line.Row)
	row.amount, row.time, row.fee, row.feeBase = line.Amount, line.Time, line.Fee, line.FeeBase
	row.source, row.currency = source, l.currencies.number(line.Currency)
}

// countDays serves lines and movements alike: a payment has the same code in both.
func (f *Feed) countDays(times []arrow.Timestamp, kinds []uint8) {
	clock, grace := f.engine.clock, f.engine.grace
	for i := 0; i < len(times); {
		day := clock.dayOf(int64(times[i]))
		start, end, rows := clock.start(day), clock.start(day+1), f.days[day]
		for first := i; i < len(times) && (i == first || start <= int64(times[i]) && int64(times[i]) < end); i++ {
			part := dayMiddle
			if at := int64(times[i]); at < start+grace {
				part = dayStart
			} else if at >= end-grace {
				part = dayEnd
			}
			rows.all++
			rows.parts |= part
			rows.payments |= part * dayParts(bit(LineKind(kinds[i]) == LinePayment))
		}
		f.days[day] = rows
	}
}

func (f *Feed) addMovements(in *intake) {
	id, transaction, currency := in.ids("order_id"), in.ids("transaction_id"), in.ids("currency")
	reference, text, counterparty, bankAccount := in.texts("reference"), in.texts("text"), in.texts("counterparty"), in.texts("bank_account")
	amount, at, kind := in.amounts("amount"), in.times("time"), in.codes("kind", 1, uint8(MovementOther))
	magnitude := in.magnitude
	balance, hasBalance := in.amounts("balance"), in.codes("has_balance", 0, 1)
	in.magnitude = magnitude // balances are never added up

	f.mu.Lock()
	defer f.mu.Unlock()
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		m := Movement{
			OrderID: id.at(i), TransactionID: transaction.at(i), Reference: reference.at(i), Text: text.at(i),
			Counterparty: counterparty.at(i), BankAccount: bankAccount.at(i), Currency: currency.at(i), Amount: amount[i],
			Balance: balance[i], HasBalance: hasBalance[i] == 1, Time: int64(at[i]), Row: in.rows[i], Kind: MovementKind(kind[i]),
		}
		currency := in.currencies.number(m.Currency)
		f.noteBalance(balanceKey{f.engine.clock.dayOf(m.Time), currency}, &m, in.file)
		if m.Kind == MovementPayout || m.Kind == MovementOther {
			cloneAll(&m.OrderID, &m.TransactionID, &m.Reference, &m.Text, &m.Counterparty, &m.BankAccount, &m.Currency)
			f.movements = append(f.movements, heldMovement{m, in.source})
			continue
		}
		row := pack[packedMoney](in.byTransaction, transactionKey(m.TransactionID, m.OrderID), m.OrderID, "")
		row.packedHead = newHead(tableFunds, uint8(m.Kind), m.OrderID, m.Row)
		row.amount, row.time, row.source, row.currency = m.Amount, m.Time, in.source, currency
	}
	f.countDays(at, kind)
}

// cloneAll parts texts from the memory that they are views of.
func cloneAll(texts ...*string) {
	for _, text := range texts {
		*text = strings.Clone(*text)
	}
}
