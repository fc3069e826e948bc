package reports

import (
	"cmp"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

const (
	// One column holds every currency, and none has more than four decimal places. An int64 has 19 digits.
	amountScale     = 4
	amountPrecision = 19 + amountScale
	// rowGroupRows bounds what the writer holds in memory.
	rowGroupRows = 128 << 10
)

type parquetBook struct {
	out     *pqarrow.FileWriter
	builder *array.RecordBuilder
	sink    *parquetSink
}

// A parquetSink keeps a write's error from the Parquet writer, which would panic on some and drop others.
// It has no Close method, which that writer would call.
type parquetSink struct {
	w   io.Writer
	err error
}

func (s *parquetSink) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.w.Write(p)
	}
	return len(p), nil
}

func newParquetBook(w io.Writer, fields []bookField) (*parquetBook, error) {
	types := [...]arrow.DataType{
		textType:     arrow.BinaryTypes.String,
		quantityType: arrow.PrimitiveTypes.Int64,
		amountType:   &arrow.Decimal128Type{Precision: amountPrecision, Scale: amountScale},
		timeType:     &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	}
	columns := make([]arrow.Field, len(fields))
	for i, field := range fields {
		columns[i] = arrow.Field{Name: field.name, Type: types[field.kind], Nullable: true}
	}
	schema := arrow.NewSchema(columns, nil)
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithMaxRowGroupLength(rowGroupRows))
	sink := &parquetSink{w: w}
	out, err := pqarrow.NewFileWriter(schema, sink, properties, pqarrow.DefaultWriterProps())
	return &parquetBook{out, array.NewRecordBuilder(memory.DefaultAllocator, schema), sink}, err
}

func (b *parquetBook) write(columns []bookColumn, rows int) error {
	b.builder.Reserve(rows)
	for i, column := range columns {
		for row := range rows {
			appendValue(b.builder.Field(i), column, row)
		}
	}
	record := b.builder.NewRecord()
	defer record.Release()
	err := b.out.WriteBuffered(record)
	return cmp.Or(b.sink.err, err)
}

// appendValue writes null for empty text, no currency and no time.
func appendValue(builder array.Builder, column bookColumn, row int) {
	switch builder := builder.(type) {
	case *array.Int64Builder:
		builder.Append(column.numbers[row])
	case *array.Decimal128Builder:
		if currency := column.text(row); currency != "" {
			builder.Append(decimal128.FromI64(column.numbers[row]).Mul(decimal128.GetScaleMultiplier(amountScale - placesOf(currency))))
		} else {
			builder.AppendNull()
		}
	case *array.TimestampBuilder:
		if seconds := column.numbers[row]; seconds != 0 {
			builder.Append(arrow.Timestamp(seconds * 1e6))
		} else {
			builder.AppendNull()
		}
	case *array.StringBuilder:
		if text := column.text(row); text != "" {
			builder.Append(text)
		} else {
			builder.AppendNull()
		}
	}
}

func (b *parquetBook) close() error {
	b.builder.Release()
	err := b.out.Close()
	return cmp.Or(b.sink.err, err)
}
