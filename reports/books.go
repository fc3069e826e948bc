package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
)

// Format is a file format for the books. It is also the file's extension.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	Parquet Format = "parquet"
)

// BookOptions says how to write a book.
type BookOptions struct {
	Format   Format
	Zone     *time.Location    // of the times in CSV, which carry their offset; nil means UTC
	Channels map[string]string // each account's channel; an account that is not here is named for its channel
}

// A BookWriter writes one of the four books, in the columns that the reconcile command reads.
type BookWriter struct {
	source  *arrow.Schema
	fields  []bookField
	options BookOptions

	mutex   sync.Mutex
	encoder bookEncoder
}

type bookEncoder interface {
	write(columns []bookColumn, rows int) error
	close() error
}

// NewBookWriter starts the book whose records have the given schema: [reconcile.OrderSchema], [reconcile.ItemSchema],
// [reconcile.RefundSchema] or [reconcile.FlowSchema].
func NewBookWriter(w io.Writer, schema *arrow.Schema, options BookOptions) (*BookWriter, error) {
	b := &BookWriter{source: schema, fields: bookFields(schema), options: options}
	if b.fields == nil {
		return nil, errors.New("the schema is that of none of the four books")
	}
	var err error
	switch options.Format {
	case CSV:
		b.encoder, err = newCSVBook(w, b.fields, cmp.Or(options.Zone, time.UTC))
	case Parquet:
		b.encoder, err = newParquetBook(w, b.fields)
	default:
		err = fmt.Errorf("cannot write the books as %q: choose csv or parquet", options.Format)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Write adds a record's rows, and does not keep it. It may be called from several goroutines.
// Every order and refund must name its currency, which says where the decimal point goes.
func (b *BookWriter) Write(record arrow.Record) error {
	sameField := func(a, b arrow.Field) bool { return a.Equal(b) }
	if !slices.EqualFunc(record.Schema().Fields(), b.source.Fields(), sameField) {
		return errors.New("the record is of another book")
	}
	if record.NumRows() == 0 {
		return nil
	}
	columns := make([]bookColumn, len(b.fields))
	for i, field := range b.fields {
		var err error
		if columns[i], err = b.bind(field, record); err != nil {
			return err
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.encoder.write(columns, int(record.NumRows()))
}

// Close finishes the file. It does not close the underlying writer.
func (b *BookWriter) Close() error { return b.encoder.close() }

type fieldType int

const (
	textType fieldType = iota
	quantityType
	amountType
	timeType
)

type bookField struct {
	name string
	kind fieldType
	word func(code uint8) string // for a status or kind
}

func bookFields(schema *arrow.Schema) []bookField {
	order, sku, quantity := bookField{name: "order_id"}, bookField{name: "sku"}, bookField{name: "quantity", kind: quantityType}
	channel, amount, currency := bookField{name: "channel"}, bookField{name: "amount", kind: amountType}, bookField{name: "currency"}
	transaction, account := bookField{name: "transaction_id"}, bookField{name: "account"}
	switch schema {
	case reconcile.OrderSchema:
		status := bookField{name: "status", word: func(code uint8) string { return reconcile.OrderStatus(code).String() }}
		return []bookField{order, status, channel, amount, {name: "paid_at", kind: timeType}, currency, transaction, account, {name: "prepaid", kind: amountType}}
	case reconcile.ItemSchema:
		return []bookField{order, sku, quantity}
	case reconcile.RefundSchema:
		status := bookField{name: "status", word: func(code uint8) string { return reconcile.RefundStatus(code).String() }}
		return []bookField{{name: "refund_id"}, order, channel, amount, status, {name: "refunded_at", kind: timeType}, currency, transaction, account}
	case reconcile.FlowSchema:
		kind := bookField{name: "kind", word: func(code uint8) string { return reconcile.FlowKind(code).String() }}
		return []bookField{order, sku, kind, quantity, {name: "flow_id"}}
	}
	return nil
}

// A bookColumn is one field of one record.
type bookColumn struct {
	kind    fieldType
	text    func(row int) string // the text, or an amount's currency
	numbers []int64              // quantities, minor units or Unix seconds
}

func (b *BookWriter) bind(field bookField, record arrow.Record) (bookColumn, error) {
	source := func(name string) arrow.Array { return record.Column(b.source.FieldIndices(name)[0]) }
	text := func(name string) func(int) string { return source(name).(*array.String).Value }
	column := bookColumn{kind: field.kind}
	switch {
	case field.kind != textType:
		data := source(field.name).Data()
		column.numbers = arrow.Int64Traits.CastFromBytes(data.Buffers()[1].Bytes())[data.Offset():][:data.Len()]
	case field.word != nil:
		codes := source(field.name).(*array.Uint8)
		column.text = func(row int) string { return field.word(codes.Value(row)) }
	case field.name == "channel":
		account := text("account")
		column.text = func(row int) string { return cmp.Or(b.options.Channels[account(row)], account(row)) }
	default:
		column.text = text(field.name)
	}
	if field.kind == amountType {
		column.text = text("currency")
		for row := range column.numbers {
			if _, known := money.Digits(column.text(row)); !known {
				return column, fmt.Errorf("order %q has an amount in %q, which is no currency", text("order_id")(row), column.text(row))
			}
		}
	}
	return column, nil
}
