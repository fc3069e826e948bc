package reconcile

import (
	"iter"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// SourceKey is the key, in a record's schema metadata, of the name of the file that its rows came from.
const SourceKey = "source"

// The schemas of the records that an [Engine] takes. Each column is the field of the row's type that is tagged with its name.
// No value is null: empty text and a zero time stand for none. The source file is in the metadata, under [SourceKey].
var (
	OrderSchema    = columnsOf[Order]().schema
	ItemSchema     = columnsOf[Item]().schema
	RefundSchema   = columnsOf[Refund]().schema
	FlowSchema     = columnsOf[Flow]().schema
	LineSchema     = columnsOf[Line]().schema
	MovementSchema = columnsOf[Movement]().schema
)

// OrderBatch builds records of orders. See [Batch].
type OrderBatch = Builder[Order]

// ItemBatch builds records of items.
type ItemBatch = Builder[Item]

// RefundBatch builds records of refunds.
type RefundBatch = Builder[Refund]

// FlowBatch builds records of the stock flow.
type FlowBatch = Builder[Flow]

// LineBatch builds records of a trade statement's lines.
type LineBatch = Builder[Line]

// MovementBatch builds records of a fund flow or a bank statement.
type MovementBatch = Builder[Movement]

// Batch is what the builders, such as [OrderBatch], have in common. A builder's zero value is ready, it serves one
// goroutine, and once it has grown it allocates nothing for a row. A few thousand rows make a good record.
type Batch[Row any] interface {
	// Append copies the row, text included, so its strings may be views of a buffer that is then reused.
	Append(row *Row)
	// Len counts the rows appended since the last Reset.
	Len() int
	// Record gives the rows, as from the named file. It shares the builder's memory until the next Append or Reset.
	Record(source string) arrow.Record
	// Reset empties the builder and keeps its memory.
	Reset()
}

// TableRow is a row of one of the engine's tables.
type TableRow interface {
	Order | Item | Refund | Flow | Line | Movement
}

// Builder is the [Batch] of one table. Arrow's own builders give up their memory with each array, and count references on every append.
type Builder[Row TableRow] struct {
	columns columns
}

func (b *Builder[Row]) start() {
	if b.columns.schema == nil {
		b.columns = columnsOf[Row]()
	}
}

// Append copies one row.
func (b *Builder[Row]) Append(row *Row) {
	b.start()
	b.columns.add(unsafe.Pointer(row))
}

// Len counts the rows.
func (b *Builder[Row]) Len() int { return b.columns.rows }

// Record gives the rows in the builder's own memory.
func (b *Builder[Row]) Record(source string) arrow.Record {
	b.start()
	metadata := arrow.NewMetadata([]string{SourceKey}, []string{source})
	return array.NewRecord(arrow.NewSchema(b.columns.schema.Fields(), &metadata), b.columns.arrays(), int64(b.Len()))
}

// Reset empties the builder.
func (b *Builder[Row]) Reset() { b.columns.rows = 0 }

// Rows gives the rows of a record of the table. The row is reused, and its texts are views of the record.
// A column that the record lacks reads as zero, so records that were stored before it was added can be read.
func Rows[Row TableRow](record arrow.Record) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		c := columnsOf[Row]()
		c.view(record)
		var row Row
		for i := range int(record.NumRows()) {
			if c.get(i, unsafe.Pointer(&row)); !yield(&row) {
				return
			}
		}
	}
}
