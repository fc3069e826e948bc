package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// Limits on a row's values.
const (
	MaxIDBytes = spool.MaxKey - 1 // an id or a SKU
	MaxAmount  = 1e15             // minor units, or units of stock
)

// lane is what one goroutine needs in order to add rows with no lock.
type lane struct {
	to                   [streamCount]*spool.Writer
	accounts, currencies nameCache
	tariffs              []numberedTariff
	allTariffs           *numbering[tariff]
	stock                skuTable
	scratch              []byte
	intakeFacts
}

// intakeFacts are what a run must know of all its rows before it judges any.
type intakeFacts struct {
	hasTransactions bool    // some order has a transaction id
	firstRefund     int64   // the earliest time in the refunds table
	magnitude       float64 // of every amount and quantity added
}

func (f *intakeFacts) add(other intakeFacts) {
	f.hasTransactions, f.magnitude = f.hasTransactions || other.hasTransactions, f.magnitude+other.magnitude
	f.noteRefund(other.firstRefund)
}

func (f *intakeFacts) noteRefund(at int64) {
	if at != 0 && (f.firstRefund == 0 || at < f.firstRefund) {
		f.firstRefund = at
	}
}

func (e *Engine) facts() (all intakeFacts) {
	for _, l := range e.lanes {
		all.add(l.intakeFacts)
	}
	return all
}

func (e *Engine) newLane() *lane {
	l := &lane{accounts: nameCache{shared: &e.accounts}, currencies: nameCache{shared: &e.currencies}, allTariffs: &e.tariffs}
	for s, rows := range e.spools {
		l.to[s] = rows.NewWriter()
	}
	return l
}

// AddBooks takes a record of orders, items, refunds or stock flow, and does not keep it.
func (e *Engine) AddBooks(record arrow.Record) error {
	given := e.options.Books
	switch {
	case given.Orders && hasSchema(record, OrderSchema):
		return e.take(record, nil, (*intake).orders)
	case given.Items && hasSchema(record, ItemSchema):
		return e.take(record, nil, (*intake).items)
	case given.Refunds && hasSchema(record, RefundSchema):
		return e.take(record, nil, (*intake).refunds)
	case given.Stock && hasSchema(record, FlowSchema):
		return e.take(record, nil, (*intake).flows)
	}
	return errors.New("the record is of no table that Options.Books names")
}

func hasSchema(record arrow.Record, schema *arrow.Schema) bool {
	return int(record.NumCols()) == schema.NumFields() && slices.EqualFunc(record.Schema().Fields(), schema.Fields(),
		func(a, b arrow.Field) bool { return a.Name == b.Name && arrow.TypeEqual(a.Type, b.Type) })
}

// intake copies one record into the spool.
type intake struct {
	*lane
	engine *Engine
	record arrow.Record
	file   string
	source uint16
	rows   []int64
	err    error
}

func (e *Engine) take(record arrow.Record, feed *Feed, copyRows func(*intake)) error {
	in := &intake{lane: <-e.idle, engine: e, record: record}
	defer func() { e.idle <- in.lane }()
	in.file, _ = record.Schema().Metadata().GetValue(SourceKey)
	for i, values := range record.Columns() {
		if values.NullN() > 0 {
			return fmt.Errorf("%s: the column %s has nulls; use empty text or zero", in.file, record.ColumnName(i))
		}
	}
	if record.NumRows() == 0 {
		return nil
	}
	in.source = e.sources.number(source{in.file, feed})
	in.rows = in.numbers("row")
	copyRows(in)
	return errors.Join(in.err, in.to[byOrder].Err(), in.to[byTransaction].Err())
}

func (in *intake) column(name string) arrow.Array {
	return in.record.Column(in.record.Schema().FieldIndices(name)[0])
}

func (in *intake) refuse(i int, column, value, problem string) {
	if in.err == nil {
		in.err = &InputError{Source: Source{in.file, in.rows[i]}, Column: column, Value: value, Problem: problem}
	}
}

// texts reads a text column with less indirection than Arrow's own accessor.
type texts struct {
	offsets []int32
	data    string
}

func (t *texts) at(i int) string { return t.data[t.offsets[i]:t.offsets[i+1]] }

func (in *intake) texts(name string) texts {
	values := in.column(name).(*array.String)
	t := texts{offsets: values.ValueOffsets()}
	if data := values.Data().Buffers()[2]; data != nil {
		t.data = view(data.Bytes())
	}
	return t
}

func (in *intake) ids(name string) texts {
	t := in.texts(name)
	for i, end := range t.offsets[1:] {
		if end-t.offsets[i] > MaxIDBytes {
			start := strings.ToValidUTF8(t.at(i)[:32], "")
			in.refuse(i, name, start+"…", fmt.Sprintf("is longer than %d bytes; check that this is the right column", MaxIDBytes))
		}
	}
	return t
}

func (in *intake) numbers(name string) []int64 { return in.column(name).(*array.Int64).Int64Values() }

func (in *intake) amounts(name string) []int64 {
	values := in.numbers(name)
	var sum, largest uint64
	for _, value := range values {
		size := uint64(abs(value))
		sum, largest = sum+size>>16, max(largest, size)
	}
	if largest > MaxAmount {
		i := slices.IndexFunc(values, func(value int64) bool { return uint64(abs(value)) == largest })
		in.refuse(i, name, fmt.Sprint(values[i]), "(in the smallest unit) is too large; check that this is the right column")
	}
	in.magnitude += float64(sum) * (1 << 16)
	return values
}

func (in *intake) times(name string) []arrow.Timestamp {
	return in.column(name).(*array.Timestamp).TimestampValues()
}

func (in *intake) codes(name string, least, most uint8) []uint8 {
	values := in.column(name).(*array.Uint8).Uint8Values()
	for i, code := range values {
		if code < least || code > most {
			in.refuse(i, name, fmt.Sprint(code), "is no known code")
		}
	}
	return values
}

func (in *intake) orders() {
	id, transaction, account, currency := in.ids("order_id"), in.ids("transaction_id"), in.ids("account"), in.ids("currency")
	amount, paidAt, status := in.amounts("amount"), in.times("paid_at"), in.codes("status", 0, uint8(OrderClosed))
	prepaid, refunded, blank := in.amounts("prepaid"), in.amounts("refunded"), in.codes("blank", 0, uint8(FigureAmount|FigurePrepaid|FigureRefunded))
	variant, sku, quantity, topUp := in.numbers("variant"), in.ids("sku"), in.amounts("quantity"), in.codes("top_up", 0, 1)
	in.hasTransactions = in.hasTransactions || transaction.offsets[0] != transaction.offsets[len(in.rows)]
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		var row *packedMoney
		if extras := (orderExtras{prepaid[i], refunded[i], variant[i], quantity[i]}); extras == (orderExtras{}) {
			row = pack[packedMoney](in.to[byOrder], id.at(i), transaction.at(i), sku.at(i))
			row.packedHead = newHead(tableOrders, status[i], transaction.at(i), in.rows[i])
		} else {
			long := pack[packedOrder](in.to[byOrder], id.at(i), transaction.at(i), sku.at(i))
			long.packedHead, long.orderExtras, row = newHead(tableLongOrders, status[i], transaction.at(i), in.rows[i]), extras, &long.packedMoney
		}
		row.amount, row.time, row.marks = amount[i], int64(paidAt[i]), marks(blank[i])|marks(topUp[i])*markTopUp
		row.source, row.account, row.currency = in.source, in.accounts.number(account.at(i)), in.currencies.number(currency.at(i))
	}
}

func (in *intake) refunds() {
	id, refund, transaction := in.ids("order_id"), in.ids("refund_id"), in.ids("transaction_id")
	account, currency := in.ids("account"), in.ids("currency")
	amount, refundedAt, status := in.amounts("amount"), in.times("refunded_at"), in.codes("status", 1, uint8(RefundReversed))
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		if refundedAt[i] == 0 && RefundStatus(status[i]) == RefundSucceeded {
			in.refuse(i, "refunded_at", "", "is empty, though the refund is SUCCEEDED")
		}
		in.noteRefund(int64(refundedAt[i]))
		row := pack[packedMoney](in.to[byOrder], id.at(i), transaction.at(i), refund.at(i))
		row.packedHead = newHead(tableRefunds, status[i], transaction.at(i), in.rows[i])
		row.amount, row.time = amount[i], int64(refundedAt[i])
		row.source, row.account, row.currency = in.source, in.accounts.number(account.at(i)), in.currencies.number(currency.at(i))
	}
}

func (in *intake) items() {
	id, sku, quantity := in.ids("order_id"), in.ids("sku"), in.amounts("quantity")
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		row := pack[packedUnits](in.to[byOrder], id.at(i), sku.at(i), "")
		*row = packedUnits{packedHead: newHead(tableItems, 0, sku.at(i), in.rows[i]), quantity: quantity[i], source: in.source}
	}
}

func (in *intake) flows() {
	id, sku, flowID := in.ids("order_id"), in.ids("sku"), in.ids("flow_id")
	quantity, at, kind := in.amounts("quantity"), in.times("at"), in.codes("kind", 1, uint8(FlowAdjust))
	for i := 0; i < len(in.rows) && in.err == nil; i++ {
		key := id.at(i)
		switch k := FlowKind(kind[i]); {
		case k == FlowConfirm && flowID.at(i) == "": // no rule reads these two, and with no id they cannot be repeats
			in.stock.add(sku.at(i)).confirmed = quantity[i]
			continue
		case k == FlowAdjust && flowID.at(i) == "":
			in.stock.add(sku.at(i)).adjusted = quantity[i]
			continue
		case k == FlowAdjust:
			key = noOrder + flowID.at(i)
		}
		row := pack[packedUnits](in.to[byOrder], key, sku.at(i), flowID.at(i))
		*row = packedUnits{packedHead: newHead(tableFlows, kind[i], sku.at(i), in.rows[i]), quantity: quantity[i], source: in.source}
		if at[i] != 0 {
			row.day = in.engine.clock.dayOf(int64(at[i]))
		}
	}
}

func abs(n int64) int64 { return max(n, -n) }
