package table

import (
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"time"
)

// A Parquet file's rows are scanned from its columns, a row group on each core. Its numbers and times stay what they are:
// each lies in the row as eight bytes between two zeros, which no quick test of text passes, and is written out only if its text is asked for.

// valueType says what the eight bytes of a column's cells mean.
type valueType struct {
	isTime bool
	isWall bool // a time with no zone
	scale  int  // of a number
}

const typedSize = 10

func appendTyped(text []byte, value int64) []byte {
	return append(binary.LittleEndian.AppendUint64(append(text, 0), uint64(value)), 0)
}

// typedAt gives nil for a cell that is text.
func (r *Rows) typedAt(index int) (int64, *valueType) {
	if r.columns == nil || uint(index) >= uint(len(r.columns.types)) || r.columns.types[index] == nil {
		return 0, nil
	}
	if cell := r.Raw(index); len(cell) == typedSize && cell[0] == 0 {
		return int64(binary.LittleEndian.Uint64(cell[1:])), r.columns.types[index]
	}
	return 0, nil
}

func (v *valueType) appendText(text []byte, value int64) []byte {
	switch {
	case v.isWall:
		return time.Unix(value, 0).UTC().AppendFormat(text, "2006-01-02T15:04:05")
	case v.isTime:
		return time.Unix(value, 0).UTC().AppendFormat(text, time.RFC3339)
	case v.scale == 0:
		return strconv.AppendInt(text, value, 10)
	}
	return appendDecimal(text, strconv.FormatInt(value, 10), v.scale)
}

// typedNumber leaves a value that the unit cannot hold to the reader of text, which says why.
func (r *Rows) typedNumber(c *Column, unit Unit) (int64, bool) {
	value, v := r.typedAt(c.Index)
	if v == nil || v.isTime || c.None != nil {
		return 0, false
	}
	for scale := v.scale; scale > unit.Places; scale-- {
		if value%10 != 0 {
			return 0, false
		}
		value /= 10
	}
	factor := scales[max(0, unit.Places-v.scale)]
	return value * factor, value > -MaxAmount/factor && value < MaxAmount/factor
}

// typedTime leaves the times of other centuries, among which are the stand-ins for none.
func (r *Rows) typedTime(c *Column) (int64, bool) {
	const from, to = 946684800, 4102444800
	value, v := r.typedAt(c.Index)
	if v == nil || !v.isTime || value < from || value >= to {
		return 0, false
	}
	if v.isWall {
		value = r.inZone(value)
	}
	return value, true
}

// isColumnar is false if some row of data was taken for the header.
func (t *Table) isColumnar() bool { return t.parquet != nil && t.Header.Number == 1 }

// takeGroup hands out the row groups in order.
func (c *cutter) takeGroup() (group int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups.From >= c.groups.To || c.failure != nil || c.faults.Load() > MaxErrors {
		return 0, false
	}
	c.groups.From++
	return int(c.groups.From - 1), true
}

func (r *Rows) refillFromColumns() bool {
	err := r.readColumns()
	if err != nil && !errors.Is(err, io.EOF) {
		r.source.mu.Lock()
		defer r.source.mu.Unlock()
		r.source.failure = r.table.damaged(err)
	}
	return err == nil
}

func (r *Rows) readColumns() (err error) {
	defer r.table.recoverDamage(&err)
	if r.columns == nil {
		if r.columns, err = r.table.parquet.open(true); err != nil {
			return err
		}
	}
	p := r.columns
	for p.left <= 0 {
		group, ok := r.source.takeGroup()
		if !ok {
			return io.EOF
		}
		if err := p.start(group); err != nil {
			return err
		}
		r.nextLine = r.table.firstLine + r.table.parquet.rowsIn(0, int64(group))
	}
	if r.source.ctx.Err() != nil {
		return io.EOF
	}
	r.index = append(r.index[:0], 0)
	text, index := r.text[:0], r.index
	for ; p.left > 0 && len(text) < chunkSize; p.left-- {
		for _, cell := range p.cells {
			if text, err = cell(text); err != nil {
				return err
			}
			text = append(text, 0)
			index = append(index, uint32(len(text)))
		}
	}
	if err := p.count(len(text)); err != nil {
		return err
	}
	r.text, r.index, r.cells, r.cursor, r.written = text, index, len(p.cells), 0, r.written[:0]
	return nil
}
