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

	mu       sync.Mutex
	slots    map[Day]*daySlots // by the business day
	held     int64             // movements
	balances map[balanceKey]*balanceDay

	// Known once every statement is in.
	rank     int // among the statements, by name
	account  *account
	from, to Day
	days     map[Day]dayRows // by the account's day
	times    timeSpan
}

// NewFeed starts a statement. Add its rows, and Describe it before or after.
func (e *Engine) NewFeed() *Feed {
	f := &Feed{engine: e, slots: map[Day]*daySlots{}, balances: map[balanceKey]*balanceDay{}}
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
	product, rate, hasRate := in.ids("product"), in.numbers("rate"), in.codes("has_rate", 0, 1)
	var orderless []int
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		key := id.at(i)
		if key == "" {
			key = noOrder + cmp.Or(refund.at(i), transaction.at(i))
			orderless = append(orderless, i)
		}
		if rate[i] < 0 || rate[i] > wholeRate {
			in.refuse(i, "rate", Rate(rate[i]).String(), "is not from 0% to 100%")
		}
		row := pack[packedLine](in.to[byOrder], key, transaction.at(i), refund.at(i))
		row.packedHead = newHead(tableLines, kind[i], transaction.at(i), in.rows[i])
		row.amount, row.time, row.fee, row.feeBase = amount[i], int64(at[i]), fee[i], feeBase[i]
		row.source, row.currency = in.source, in.currencies.number(currency.at(i))
		row.account = in.tariffNumber(tariff{product.at(i), Rate(rate[i]), hasRate[i] == 1})
	}
	if orderless != nil {
		f.engine.mu.Lock()
		for _, i := range orderless {
			f.engine.wanted.wantOrderOf(refund.at(i), transaction.at(i))
		}
		f.engine.mu.Unlock()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteTimes(at, kind)
}

func (f *Feed) addMovements(in *intake) {
	for _, name := range []string{"order_id", "transaction_id", "currency"} {
		in.ids(name)
	}
	for _, name := range []string{"amount", "charges", "instructed"} {
		in.amounts(name)
	}
	magnitude := in.magnitude
	in.amounts("balance")
	in.magnitude = magnitude // balances are never added up
	in.codes("has_balance", 0, 1)
	in.codes("reversal", 0, uint8(Returned))
	at, kind := in.times("time"), in.codes("kind", 1, uint8(MovementChargeback))
	if in.err != nil {
		return
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	for m := range Rows[Movement](in.record) {
		currency := in.currencies.number(m.Currency)
		f.noteBalance(m, currency, in)
		if !m.Kind.isTrade() {
			f.hold(m, in.source)
			continue
		}
		row := pack[packedMoney](in.to[byTransaction], transactionKey(m.TransactionID, m.OrderID), m.OrderID, "")
		row.packedHead = newHead(tableFunds, uint8(m.Kind), m.OrderID, m.Row)
		row.amount, row.time, row.source, row.currency = m.Amount, m.Time, in.source, currency
	}
	f.noteTimes(at, kind)
}

func (f *Feed) hold(m *Movement, source uint16) {
	f.engine.mu.Lock()
	defer f.engine.mu.Unlock()
	f.held++
	f.engine.movements.Add(&heldMovement{*m, source, f.held})
}

// cloneAll parts texts from the memory that they are views of.
func cloneAll(texts ...*string) {
	for _, text := range texts {
		*text = strings.Clone(*text)
	}
}
