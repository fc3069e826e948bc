package reconcile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// columns holds a table's values, a slice for each field of its row. The fields' tags are the only list of a table's columns.
// Values are reached by their offsets in the row, since reflection for each would take longer than parsing them.
type columns struct {
	schema  *arrow.Schema
	texts   []textColumn
	numbers []column[int64] // amounts and times
	codes   []column[uint8] // codes and booleans

	// While rows are added, the columns of each sort lie in one slab, room apart. The place of a value then follows from
	// two numbers, and the processor need not wait for one column's append before it starts on the next.
	rows, room int
	startSlab  []int32
	numberSlab []int64
	codeSlab   []uint8
}

type column[Value byte | int64] struct {
	index  int     // in the schema
	offset uintptr // in the row
	values []Value
}

type textColumn struct {
	column[byte]
	starts []int32 // of each value, and of the next to come
}

var declaredColumns sync.Map // reflect.Type to columns

// columnsOf gives a table's columns, empty.
func columnsOf[Row TableRow]() columns {
	row := reflect.TypeFor[Row]()
	declared, known := declaredColumns.Load(row)
	if !known {
		declared, _ = declaredColumns.LoadOrStore(row, declareColumns(row))
	}
	c := declared.(columns)
	c.texts, c.numbers, c.codes = slices.Clone(c.texts), slices.Clone(c.numbers), slices.Clone(c.codes)
	return c
}

func declareColumns(row reflect.Type) (c columns) {
	fields := make([]arrow.Field, row.NumField())
	for i := range fields {
		field := row.Field(i)
		name, isTime := strings.CutSuffix(field.Tag.Get("column"), ",time")
		fields[i].Name = name
		switch field.Type.Kind() {
		case reflect.String:
			fields[i].Type, c.texts = arrow.BinaryTypes.String, append(c.texts, textColumn{column: column[byte]{index: i, offset: field.Offset}})
		case reflect.Int64:
			fields[i].Type, c.numbers = arrow.PrimitiveTypes.Int64, append(c.numbers, column[int64]{index: i, offset: field.Offset})
		case reflect.Uint8, reflect.Bool:
			fields[i].Type, c.codes = arrow.PrimitiveTypes.Uint8, append(c.codes, column[uint8]{index: i, offset: field.Offset})
		default:
			panic("no column can hold " + row.Name() + "." + field.Name)
		}
		if isTime {
			fields[i].Type = arrow.FixedWidthTypes.Timestamp_s
		}
	}
	c.schema = arrow.NewSchema(fields, nil)
	return c
}

func (c *columns) add(row unsafe.Pointer) {
	if c.rows+1 >= c.room {
		c.grow()
	}
	at, room := c.rows, c.room
	c.rows++
	numbers, codes, starts := c.numberSlab[at:], c.codeSlab[min(at, len(c.codeSlab)):], c.startSlab[at:]
	for i, n := 0, c.numbers; i < len(n); i++ {
		numbers[i*room] = *(*int64)(unsafe.Add(row, n[i].offset))
	}
	for i, n := 0, c.codes; i < len(n); i++ {
		codes[i*room] = *(*uint8)(unsafe.Add(row, n[i].offset))
	}
	for i, texts := 0, c.texts; i < len(texts); i++ {
		t, start := &texts[i], int(starts[i*room])
		text := *(*string)(unsafe.Add(row, t.offset))
		end := start + len(text)
		starts[i*room+1] = int32(end)
		if end > len(t.values) {
			t.values = append(t.values, make([]byte, end)...)
		}
		copyText(t.values[start:end], text)
	}
}

// copyText is copy, with no call for the usual lengths of an id or a SKU.
func copyText(to []byte, text string) {
	from := unsafe.Slice(unsafe.StringData(text), len(text))
	switch n := len(text); {
	case n == 0:
	case n >= 16 && n <= 32:
		*(*[16]byte)(to), *(*[16]byte)(to[n-16:]) = [16]byte(from), [16]byte(from[n-16:])
	default:
		copy(to, text)
	}
}

// grow keeps room off the powers of two, at which all columns would share a few lines of the cache.
func (c *columns) grow() {
	room := 2*c.room + 24
	c.startSlab = spread(c.startSlab, len(c.texts), c.room, room)
	c.numberSlab = spread(c.numberSlab, len(c.numbers), c.room, room)
	c.codeSlab, c.room = spread(c.codeSlab, len(c.codes), c.room, room), room
}

func spread[Value any](slab []Value, columns, from, to int) []Value {
	wider := make([]Value, columns*to)
	for i := range columns {
		copy(wider[i*to:], slab[i*from:][:from])
	}
	return wider
}

func (c *columns) get(at int, row unsafe.Pointer) {
	for i := range c.texts {
		t := &c.texts[i]
		*(*string)(unsafe.Add(row, t.offset)) = view(t.values[t.starts[at]:t.starts[at+1]])
	}
	for i := range c.numbers {
		*(*int64)(unsafe.Add(row, c.numbers[i].offset)) = c.numbers[i].values[at]
	}
	for i := range c.codes {
		*(*uint8)(unsafe.Add(row, c.codes[i].offset)) = c.codes[i].values[at]
	}
}

// arrays wraps the columns' own memory.
func (c *columns) arrays() []arrow.Array {
	if c.room == 0 {
		c.grow()
	}
	arrays := make([]arrow.Array, c.schema.NumFields())
	wrap := func(index int, contents ...[]byte) {
		buffers := []*memory.Buffer{nil}
		for _, content := range contents {
			buffers = append(buffers, memory.NewBufferBytes(content))
		}
		arrays[index] = array.MakeFromData(array.NewData(c.schema.Field(index).Type, c.rows, buffers, nil, 0, 0))
	}
	for i, t := range c.texts {
		starts := c.startSlab[i*c.room:][:c.rows+1]
		wrap(t.index, arrow.Int32Traits.CastToBytes(starts), t.values[:starts[c.rows]])
	}
	for i, n := range c.numbers {
		wrap(n.index, arrow.Int64Traits.CastToBytes(c.numberSlab[i*c.room:][:c.rows]))
	}
	for i, n := range c.codes {
		wrap(n.index, c.codeSlab[i*c.room:][:c.rows])
	}
	return arrays
}

// view points the columns at a record's memory, and drops those that it lacks.
func (c *columns) view(record arrow.Record) {
	find := func(index int) arrow.Array {
		if found := record.Schema().FieldIndices(c.schema.Field(index).Name); found != nil {
			return record.Column(found[0])
		}
		return nil
	}
	for i := range c.texts {
		if values, ok := find(c.texts[i].index).(*array.String); ok && values.Len() > 0 {
			c.texts[i].starts = values.ValueOffsets()
			if data := values.Data().Buffers()[2]; data != nil {
				c.texts[i].values = data.Bytes()
			}
		}
	}
	for i := range c.numbers {
		switch values := find(c.numbers[i].index).(type) {
		case *array.Int64:
			c.numbers[i].values = values.Int64Values()
		case *array.Timestamp:
			c.numbers[i].values = arrow.Int64Traits.CastFromBytes(arrow.TimestampTraits.CastToBytes(values.TimestampValues()))
		}
	}
	for i := range c.codes {
		if values, ok := find(c.codes[i].index).(*array.Uint8); ok {
			c.codes[i].values = values.Uint8Values()
		}
	}
	c.texts = slices.DeleteFunc(c.texts, func(t textColumn) bool { return t.starts == nil })
	c.numbers = slices.DeleteFunc(c.numbers, func(n column[int64]) bool { return n.values == nil })
	c.codes = slices.DeleteFunc(c.codes, func(n column[uint8]) bool { return n.values == nil })
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
