package reconcile

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// column is the storage of one Arrow column, kept from batch to batch.
// Arrow's own builders give up their memory with each array, and count references on every append.
type column interface {
	buffers() []*memory.Buffer
	reset()
}

type textColumn struct {
	offsets []int32 // where each value starts
	data    []byte
}

func (c *textColumn) add(value string) {
	c.offsets = append(c.offsets, int32(len(c.data)))
	c.data = append(c.data, value...)
}

func (c *textColumn) buffers() []*memory.Buffer {
	closed := append(c.offsets, int32(len(c.data))) //nolint:gocritic // the closing offset is no row's
	return []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(closed)), memory.NewBufferBytes(c.data)}
}

func (c *textColumn) reset() { c.offsets, c.data = c.offsets[:0], c.data[:0] }

type numberColumn []int64

func (c *numberColumn) add(value int64) { *c = append(*c, value) }

func (c *numberColumn) buffers() []*memory.Buffer {
	return []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(*c))}
}

func (c *numberColumn) reset() { *c = (*c)[:0] }

type codeColumn []uint8

func (c *codeColumn) add(value uint8) { *c = append(*c, value) }

func (c *codeColumn) buffers() []*memory.Buffer {
	return []*memory.Buffer{nil, memory.NewBufferBytes(*c)}
}

func (c *codeColumn) reset() { *c = (*c)[:0] }

func textField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String}
}
func numberField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}
}
func codeField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Uint8}
}
func timeField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.FixedWidthTypes.Timestamp_s}
}

// SourceKey is the key, in a record's schema metadata, of the name of the file that its rows came from.
const SourceKey = "source"

// wrap makes a record over the columns' own memory.
func wrap(schema *arrow.Schema, source string, rows int, columns []column) arrow.Record {
	arrays := make([]arrow.Array, len(columns))
	for i, c := range columns {
		arrays[i] = array.MakeFromData(array.NewData(schema.Field(i).Type, rows, c.buffers(), nil, 0, 0))
	}
	metadata := arrow.NewMetadata([]string{SourceKey}, []string{source})
	return array.NewRecord(arrow.NewSchema(schema.Fields(), &metadata), arrays, int64(rows))
}

func resetAll(columns []column) {
	for _, c := range columns {
		c.reset()
	}
}
