package table

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconctl/reconctl/internal/money"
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
	cell := r.At(c.Index)
	// Plain digits with perhaps a point; twelve bytes cannot overflow.
	var value int64
	i := 0
	for ; i < len(cell) && isDigit(cell[i]); i++ {
		value = value*10 + int64(cell[i]-'0')
	}
	places := unit.Places
	if decimals := len(cell) - i - 1; i > 0 && decimals > 0 && cell[i] == '.' && decimals <= places && decimals != 3 {
		for i++; i < len(cell) && isDigit(cell[i]); i++ {
			value = value*10 + int64(cell[i]-'0')
		}
		places -= decimals
	}
	if i == len(cell) && i > 0 && i+places <= 12 {
		return value * scales[places]
	}
	return r.writtenNumber(c, cell, unit)
}

// OptionalNumber is Number for a cell that may be empty, or hold a dash or NULL, which give zero.
func (r *Rows) OptionalNumber(c *Column, unit Unit) int64 {
	if IsNull(r.Cell(c)) {
		return 0
	}
	return r.Number(c, unit)
}

func (r *Rows) writtenNumber(c *Column, cell []byte, unit Unit) int64 {
	if len(cell) == 0 {
		r.failEmpty(c)
		return 0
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
	if n.hasPoint && r.table.typed {
		return point
	}
	marks := c.mark.settle(r, c, func(cell []byte) decimalMark { return scanNumber(cell).marks }) & eitherMark
	if marks == eitherMark && n.hasPoint && unit.Places == 3 {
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

var (
	errAmbiguous = errors.New("could have a decimal mark or a thousands separator")
	errSymbol    = errors.New("is in another currency")
)

// number is a cell taken apart, before its decimal mark is chosen.
type number struct {
	digits    []byte // with their separators
	symbol    []byte
	negative  bool
	marks     decimalMark // those with which the digits make sense; none if the cell is no number
	separated bool        // there is a point or a comma
	hasPoint  bool
}

func scanNumber(cell []byte) number {
	first := bytes.IndexAny(cell, "0123456789")
	if first < 0 {
		return number{}
	}
	if first > 0 && (cell[first-1] == '.' || cell[first-1] == ',') {
		first--
	}
	last := bytes.LastIndexAny(cell, "0123456789") + 1
	if last < len(cell) && cell[last] == '.' {
		last++
	}
	n := number{digits: withoutFloatNoise(cell[first:last])}
	before, after := cell[:first], cell[last:]
	signs := 0
	if len(before) > 0 && len(after) > 0 && bytes.Contains(before, []byte("(")) && bytes.HasSuffix(after, []byte(")")) {
		before, after = bytes.Replace(before, []byte("("), nil, 1), after[:len(after)-1]
		n.negative, signs = true, 1
	}
	for _, affix := range [...][]byte{before, after} {
		if len(affix) == 0 {
			continue
		}
		symbol := bytes.TrimFunc(affix, func(r rune) bool {
			minus := r == '-' || r == '−' || r == '－' || r == '–'
			if minus || r == '+' {
				n.negative = minus
				signs++
			}
			return minus || r == '+' || unicode.IsSpace(r)
		})
		if len(symbol) > 0 {
			if !isSymbol(symbol) || n.symbol != nil && string(symbol) != "元" {
				return number{}
			}
			n.symbol = symbol
		}
	}
	if signs > 1 {
		return number{}
	}
	n.hasPoint = bytes.IndexByte(n.digits, '.') >= 0
	n.separated = n.hasPoint || bytes.IndexByte(n.digits, ',') >= 0
	if wellGrouped(n.digits, '.') {
		n.marks |= point
	}
	if wellGrouped(n.digits, ',') {
		n.marks |= comma
	}
	return n
}

// withoutFloatNoise rounds the likes of 59.699999999999996 and 7.0000000000000007E-2 to the 15 digits
// that were meant. Spreadsheets and scripts write them for any amount that has no exact binary form.
func withoutFloatNoise(digits []byte) []byte {
	if len(digits) <= keptDigits+1 && !bytes.Contains(digits, []byte("E-")) || bytes.IndexByte(digits[:min(len(digits), keptDigits-2)], '.') < 0 && len(digits) > keptDigits {
		return digits
	}
	value, err := strconv.ParseFloat(string(digits), 64)
	if err != nil {
		return digits
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', keptDigits-1, 64), 64)
	plain := strconv.AppendFloat(nil, value, 'f', -1, 64)
	if bytes.IndexByte(plain, '.') >= 0 {
		plain = append(plain, "000"...) // so that it cannot pass for a group of thousands
	}
	return plain
}

// wellGrouped reports whether digits are a number with the given decimal mark.
func wellGrouped(digits []byte, mark byte) bool {
	whole, fraction, _ := bytes.Cut(digits, []byte{mark})
	if len(fraction) > 0 && !allDigits(fraction) {
		return false
	}
	run, groups, separator := 0, 0, rune(0)
	for rest := whole; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		switch {
		case r >= '0' && r <= '9':
			run++
			continue
		case !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r), groups > 0 && r != separator:
			return false
		case run == 0, run > 3, groups > 0 && run < 2, whole[0] == '0': // India groups by two
			return false
		}
		run, groups, separator = 0, groups+1, r
	}
	return groups == 0 || run == 3
}

func (n number) value(marks decimalMark, unit Unit) (int64, error) {
	if n.marks == 0 {
		return 0, money.ErrSyntax
	}
	if n.separated && marks != point && marks != comma {
		return 0, errAmbiguous
	}
	if n.symbol != nil && unit.Currency != "" && !symbolFits(string(n.symbol), unit.Currency) {
		return 0, errSymbol
	}
	mark := byte('.')
	if marks == comma {
		mark = ','
	}
	plain := make([]byte, 0, 32)
	for _, c := range n.digits {
		if c == mark {
			plain = append(plain, '.')
		} else if isDigit(c) {
			plain = append(plain, c)
		}
	}
	value, err := money.Parse(plain, unit.Places)
	switch {
	case err != nil:
		return 0, err
	case value >= MaxAmount:
		return 0, money.ErrOverflow
	case n.negative:
		return -value, nil
	}
	return value, nil
}

// symbols gives the currencies that a symbol can stand for.
var symbols = map[string]string{
	"¥": "CNY JPY", "￥": "CNY JPY", "CN¥": "CNY", "RMB": "CNY", "元": "CNY HKD TWD MOP", "円": "JPY",
	"€": "EUR", "£": "GBP", "₩": "KRW", "₹": "INR", "฿": "THB", "US$": "USD", "HK$": "HKD", "NT$": "TWD",
	"$": "USD HKD TWD SGD AUD CAD NZD MOP MXN",
}

func isSymbol(text []byte) bool {
	if _, known := symbols[string(text)]; known {
		return true
	}
	_, known := money.Digits(string(text))
	return known
}

func symbolFits(symbol, currency string) bool {
	return symbol == currency || strings.Contains(symbols[symbol], currency)
}
