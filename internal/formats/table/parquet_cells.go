package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// cellAppender appends a column's next value.
type cellAppender func(text []byte) ([]byte, error)

// cellWriter writes the values of one column: as typed cells, or else as CSV.
type cellWriter struct {
	logical schema.LogicalType
	value   *valueType // nil for a column of text
	typed   bool
}

// typeOf gives nil for a column that holds no exact numbers and no times.
func typeOf(physical parquet.Type, logical schema.LogicalType) *valueType {
	const largestScale = 76
	switch logical := logical.(type) {
	case *schema.DecimalLogicalType:
		return &valueType{scale: min(max(0, int(logical.Scale())), largestScale)}
	case *schema.TimestampLogicalType:
		return &valueType{isTime: true, isWall: !logical.IsAdjustedToUTC()}
	case schema.DateLogicalType:
		return nil
	case *schema.IntLogicalType:
		if !logical.IsSigned() {
			return nil
		}
	}
	if physical == parquet.Types.Int32 || physical == parquet.Types.Int64 || physical == parquet.Types.Int96 {
		return &valueType{isTime: physical == parquet.Types.Int96}
	}
	return nil
}

func (w cellWriter) appenderOf(column file.ColumnChunkReader) cellAppender {
	present := column.Descriptor().MaxDefinitionLevel()
	switch column := column.(type) {
	case *file.BooleanColumnChunkReader:
		return eachValue(present, column.ReadBatch, strconv.AppendBool)
	case *file.Int32ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value int32) []byte { return w.integer(text, int64(value)) })
	case *file.Int64ColumnChunkReader:
		return eachValue(present, column.ReadBatch, w.integer)
	case *file.Int96ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value parquet.Int96) []byte { return w.exact(text, value.ToTime().Unix()) })
	case *file.Float32ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value float32) []byte { return appendFloat(text, float64(value), 32, 1<<24) })
	case *file.Float64ColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value float64) []byte { return appendFloat(text, value, 64, 1e15) })
	case *file.ByteArrayColumnChunkReader:
		return eachValue(present, column.ReadBatch, func(text []byte, value parquet.ByteArray) []byte { return w.bytes(text, value) })
	default:
		return eachValue(present, column.(*file.FixedLenByteArrayColumnChunkReader).ReadBatch,
			func(text []byte, value parquet.FixedLenByteArray) []byte { return w.bytes(text, value) })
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

func (w *cellWriter) exact(text []byte, value int64) []byte {
	if w.typed {
		return appendTyped(text, value)
	}
	return w.value.appendText(text, value)
}

func (w *cellWriter) text(text, value []byte) []byte {
	if w.typed {
		return append(text, value...)
	}
	return appendCell(text, string(value))
}

func (w *cellWriter) integer(text []byte, value int64) []byte {
	switch logical := w.logical.(type) {
	case schema.DateLogicalType:
		return time.Unix(value*secondsPerDay, 0).UTC().AppendFormat(text, time.DateOnly)
	case *schema.IntLogicalType:
		if !logical.IsSigned() {
			return strconv.AppendUint(text, uint64(value)&(math.MaxUint64>>(64-logical.BitWidth())), 10)
		}
	case *schema.TimestampLogicalType:
		switch logical.TimeUnit() {
		case schema.TimeUnitMillis:
			value = time.UnixMilli(value).Unix()
		case schema.TimeUnitMicros:
			value = time.UnixMicro(value).Unix()
		default:
			value = time.Unix(0, value).Unix()
		}
	}
	return w.exact(text, value)
}

// appendFloat writes a number past the exact range of its type as 4.2E+27, which is refused as an id.
func appendFloat(text []byte, value float64, bits int, exact float64) []byte {
	if math.Abs(value) >= exact {
		return strconv.AppendFloat(text, value, 'E', -1, bits)
	}
	return strconv.AppendFloat(text, value, 'f', -1, bits)
}

func (w *cellWriter) bytes(text, value []byte) []byte {
	const widestDecimal, uuidSize = 32, 16
	if w.value != nil && len(value) > 0 && len(value) <= widestDecimal {
		return w.decimal(text, value)
	}
	if _, isUUID := w.logical.(schema.UUIDLogicalType); isUUID && len(value) == uuidSize {
		return fmt.Appendf(text, "%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:])
	}
	return w.text(text, value)
}

// decimal takes the digits as a number in two's complement, its highest byte first.
func (w *cellWriter) decimal(text, value []byte) []byte {
	small, fits := int64(int8(value[0])), true
	for _, b := range value[1:] {
		small, fits = small<<8|int64(b), fits && small<<8>>8 == small
	}
	if fits {
		return w.exact(text, small)
	}
	number := new(big.Int).SetBytes(value)
	if value[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return appendDecimal(text, number.String(), w.value.scale)
}

func appendDecimal(text []byte, unscaled string, scale int) []byte {
	digits, negative := strings.CutPrefix(unscaled, "-")
	if negative {
		text = append(text, '-')
	}
	if scale == 0 {
		return append(text, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return append(append(append(text, digits[:len(digits)-scale]...), '.'), digits[len(digits)-scale:]...)
}
