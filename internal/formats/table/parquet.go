package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// maxParquetPage bounds what a damaged page header can make the library allocate.
const maxParquetPage = 256 << 20

func (f *File) addParquet(e *Entry) error {
	content, err := e.randomAccess()
	if err != nil {
		return err
	}
	text := &Entry{Name: e.Name, file: f, typed: true}
	text.open = func() (io.ReadCloser, error) {
		return openParquet(text, io.NewSectionReader(content, 0, content.Size()))
	}
	f.Entries = append(f.Entries, text)
	return nil
}

// parquetRows reads Parquet's own columns. The library's Arrow layer would label every timestamp as UTC,
// and so move a merchant's local times by eight hours.
type parquetRows struct {
	entry   *Entry
	source  *file.Reader
	columns []int // those that hold one value for each row
	cells   []cellAppender
	group   int
	left    int64 // rows in this group
}

// cellAppender appends a column's next value.
type cellAppender func(text []byte) ([]byte, error)

// openParquet gives the file as text whose first line names the columns, so that row n is line n+1.
func openParquet(e *Entry, content *io.SectionReader) (_ io.ReadCloser, err error) {
	defer e.recoverDamage(&err)
	properties := parquet.NewReaderProperties(boundedAllocator{memory.DefaultAllocator})
	properties.BufferedStreamEnabled = true // a row group may be larger than memory
	source, err := file.NewParquetReader(content, file.WithReadProps(properties))
	if err != nil {
		return nil, err
	}
	rows := &parquetRows{entry: e, source: source}
	var names []string
	for i := range source.MetaData().Schema.NumColumns() {
		if column := source.MetaData().Schema.Column(i); column.MaxRepetitionLevel() == 0 {
			rows.columns, names = append(rows.columns, i), append(names, column.Path())
		}
	}
	return e.asText(appendRow(nil, names), rows.appendNext, source.Close), nil
}

func (p *parquetRows) appendNext(text []byte) (_ []byte, err error) {
	for p.left <= 0 {
		if p.group == p.source.NumRowGroups() || len(p.columns) == 0 {
			return text, io.EOF
		}
		group := p.source.RowGroup(p.group)
		p.group, p.left, p.cells = p.group+1, group.NumRows(), nil
		for _, i := range p.columns {
			column, err := group.Column(i)
			if err != nil {
				return text, p.entry.Fail("has a column that cannot be read ("+err.Error()+")", "write it again, compressed with Snappy, Zstandard or gzip")
			}
			p.cells = append(p.cells, appenderOf(column))
		}
	}
	p.left--
	for _, cell := range p.cells {
		if text, err = cell(text); err != nil {
			return nil, err
		}
		text = append(text, ',')
	}
	text[len(text)-1] = '\n'
	return text, nil
}

func appenderOf(column file.ColumnChunkReader) cellAppender {
	logical, present := column.Descriptor().LogicalType(), column.Descriptor().MaxDefinitionLevel()
	switch column := column.(type) {
	case *file.BooleanColumnChunkReader:
		return eachValue(present, column.ReadBatch, strconv.AppendBool)
	case *file.Int32ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value int32) []byte { return appendInteger(text, int64(value), logical) })
	case *file.Int64ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value int64) []byte { return appendInteger(text, value, logical) })
	case *file.Int96ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value parquet.Int96) []byte {
			return value.ToTime().UTC().AppendFormat(text, time.RFC3339)
		})
	case *file.Float32ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value float32) []byte { return appendFloat(text, float64(value), 32, 1<<24) })
	case *file.Float64ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value float64) []byte { return appendFloat(text, value, 64, 1e15) })
	case *file.ByteArrayColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value parquet.ByteArray) []byte { return appendBytes(text, value, logical) })
	default:
		return eachValue(present, column.(*file.FixedLenByteArrayColumnChunkReader).ReadBatch,
			func(text []byte, value parquet.FixedLenByteArray) []byte { return appendBytes(text, value, logical) })
	}
}

// eachValue hands out the values of a column, which it reads in batches. A null is an empty cell.
func eachValue[Value any](present int16, read func(int64, []Value, []int16, []int16) (int64, int, error), write func([]byte, Value) []byte) cellAppender {
	const batch = 256
	valueBuffer, levelBuffer := make([]Value, batch), make([]int16, batch)
	var values []Value
	var levels []int16
	return func(text []byte) ([]byte, error) {
		if len(levels) == 0 {
			rows, filled, err := read(batch, valueBuffer, levelBuffer, nil)
			if err != nil || rows == 0 {
				return text, cmp.Or(err, errors.New("a column ends before the others"))
			}
			values, levels = valueBuffer[:filled], levelBuffer[:rows]
		}
		if levels[0] == present {
			text, values = write(text, values[0]), values[1:]
		}
		levels = levels[1:]
		return text, nil
	}
}

func appendInteger(text []byte, value int64, logical schema.LogicalType) []byte {
	switch logical := logical.(type) {
	case *schema.DecimalLogicalType:
		return appendDecimal(text, strconv.FormatInt(value, 10), logical)
	case schema.DateLogicalType:
		return time.Unix(value*secondsPerDay, 0).UTC().AppendFormat(text, time.DateOnly)
	case *schema.IntLogicalType:
		if !logical.IsSigned() {
			return strconv.AppendUint(text, uint64(value)&(math.MaxUint64>>(64-logical.BitWidth())), 10)
		}
	case *schema.TimestampLogicalType:
		at := time.Unix(0, value)
		if unit := logical.TimeUnit(); unit == schema.TimeUnitMillis {
			at = time.UnixMilli(value)
		} else if unit == schema.TimeUnitMicros {
			at = time.UnixMicro(value)
		}
		if text = at.UTC().AppendFormat(text, time.RFC3339); !logical.IsAdjustedToUTC() {
			text = text[:len(text)-len("Z")]
		}
		return text
	}
	return strconv.AppendInt(text, value, 10)
}

// appendFloat writes a number past the exact range of its type as 4.2E+27, which is refused as an id.
func appendFloat(text []byte, value float64, bits int, exact float64) []byte {
	if math.Abs(value) >= exact {
		return strconv.AppendFloat(text, value, 'E', -1, bits)
	}
	return strconv.AppendFloat(text, value, 'f', -1, bits)
}

func appendBytes(text, value []byte, logical schema.LogicalType) []byte {
	const widestDecimal, uuidSize = 32, 16
	switch logical := logical.(type) {
	case *schema.DecimalLogicalType:
		if len(value) > 0 && len(value) <= widestDecimal {
			number := new(big.Int).SetBytes(value)
			if value[0] >= 0x80 { // two's complement
				number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
			}
			return appendDecimal(text, number.String(), logical)
		}
	case schema.UUIDLogicalType:
		if len(value) == uuidSize {
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:])
		}
	}
	return appendCell(text, string(value))
}

func appendDecimal(text []byte, unscaled string, logical *schema.DecimalLogicalType) []byte {
	const largestScale = 76
	digits, negative := strings.CutPrefix(unscaled, "-")
	if negative {
		text = append(text, '-')
	}
	scale := min(int(logical.Scale()), largestScale)
	if scale <= 0 {
		return append(text, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return append(append(append(text, digits[:len(digits)-scale]...), '.'), digits[len(digits)-scale:]...)
}

// boundedAllocator panics, as an allocator must, at a size that only a damaged file asks for.
type boundedAllocator struct{ memory.Allocator }

func (b boundedAllocator) Allocate(size int) []byte { return b.Allocator.Allocate(boundedSize(size)) }

func (b boundedAllocator) Reallocate(size int, held []byte) []byte {
	return b.Allocator.Reallocate(boundedSize(size), held)
}

func boundedSize(size int) int {
	if size > maxParquetPage {
		panic(fmt.Sprintf("a page is larger than %d MiB", maxParquetPage>>20))
	}
	return size
}
