package table

import (
	"bytes"
	"errors"

	"github.com/reconctl/reconctl/internal/base/money"
)

// MaxAmount bounds a number, in its smallest unit, far enough below the range of int64 to be summed.
const MaxAmount = 1e15

// Unit says how a number is counted.
type Unit struct {
	Currency string // that a symbol in the cell must agree with; empty for any
	Places   int
}

// Units that need no look-up.
var (
	Yuan  = Unit{Currency: "CNY", Places: 2}
	Whole = Unit{}
)

// decimalMark is a set of the marks that a number may be using.
type decimalMark uint8

const (
	point decimalMark = 1 << iota
	comma
	eitherMark = point | comma
)

var decimalMarks = map[string]decimalMark{"": eitherMark, "point": point, ".": point, "comma": comma, ",": comma}

var scales = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

// Number reads a cell that must hold a number, as a count of the unit's smallest part: 19.90 yuan is 1990.
// It accepts currency symbols, grouped digits, a decimal comma, and brackets or a trailing minus.
func (r *Rows) Number(c *Column, unit Unit) int64 {
	if value, ok := plainNumber(r.Raw(c.Index), unit.Places); ok {
		return value
	}
	return r.writtenNumber(c, unit)
}

// plainNumber reads digits with perhaps a point, where they can mean only one thing and cannot overflow.
func plainNumber(cell []byte, places int) (value int64, ok bool) {
	i := 0
	for ; i < len(cell) && isDigit(cell[i]); i++ {
		value = value*10 + int64(cell[i]-'0')
	}
	if decimals := len(cell) - i - 1; i > 0 && decimals > 0 && cell[i] == '.' && decimals <= places && decimals != 3 {
		for i++; i < len(cell) && isDigit(cell[i]); i++ {
			value = value*10 + int64(cell[i]-'0')
		}
		places -= decimals
	}
	return value * scales[places], i == len(cell) && i > 0 && i+places <= 12
}

// OptionalNumber is Number for a cell that may be empty, or hold a dash or NULL, which give zero.
func (r *Rows) OptionalNumber(c *Column, unit Unit) int64 {
	if value, ok := plainNumber(r.Raw(c.Index), unit.Places); ok {
		return value
	}
	if value, ok := r.typedNumber(c, unit); ok {
		return value
	}
	if IsNull(r.Cell(c)) || r.saysNone(c) {
		return 0
	}
	return r.writtenNumber(c, unit)
}

func (r *Rows) writtenNumber(c *Column, unit Unit) int64 {
	if value, ok := r.typedNumber(c, unit); ok {
		return value
	}
	cell := r.Cell(c)
	if len(cell) == 0 {
		r.failEmpty(c)
		return 0
	}
	digits, negative := bytes.CutPrefix(cell, []byte("-"))
	if value, ok := plainNumber(digits, unit.Places); ok && negative {
		return -value
	} else if ok {
		return value
	}
	n := scanNumber(cell)
	marks := n.marks
	if marks == eitherMark && n.separated {
		if marks = r.table.file.mark; marks == eitherMark {
			marks = r.settleMark(c, n, unit)
		}
	}
	value, err := n.value(marks, unit)
	switch {
	case err == nil:
	case errors.Is(err, errAmbiguous):
		r.Fail(c, err.Error()+", and the rest of the column does not settle it", "pass --decimal point or --decimal comma")
	case errors.Is(err, errSymbol):
		r.Fail(c, "is not in "+unit.Currency, "give the row's currency in a currency column")
	case errors.Is(err, money.ErrFraction) && unit.Places == 0:
		r.Fail(c, "is not a whole number", "correct the cell")
	default:
		r.Fail(c, err.Error(), "correct the cell, or export the file again")
	}
	return value
}

func (r *Rows) settleMark(c *Column, n number, unit Unit) decimalMark {
	marks := c.mark.settle(r, c, func(cell []byte) decimalMark { return scanNumber(cell).marks }) & eitherMark
	if marks == eitherMark && n.hasPoint && (r.table.typed || unit.Places == 3) {
		return point
	}
	return marks
}

// ParseNumber reads text as Rows.Number does, where there is no column to settle 1,234: it takes the
// decimal mark to be a point. Its errors are worded to follow the text.
func ParseNumber(text string, unit Unit) (int64, error) {
	n := scanNumber([]byte(text))
	if n.marks == eitherMark {
		return n.value(point, unit)
	}
	return n.value(n.marks, unit)
}
