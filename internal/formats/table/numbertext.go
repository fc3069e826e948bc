package table

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/reconctl/reconctl/internal/base/money"
)

var (
	errAmbiguous = errors.New("could have a decimal mark or a thousands separator")
	errRounded   = errors.New("is a number that a spreadsheet has rounded")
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
	if bytes.IndexByte(cell, 0xef) >= 0 { // the lead byte of full-width forms
		cell = width.Narrow.Bytes(cell)
	}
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
	n := number{digits: fromFloat(cell[first:last])}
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
			minus := r == '-' || r == '−' || r == '–'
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

// fromFloat rewrites the likes of 59.699999999999996 and 7.0000000000000007E-2 as the digits that were
// meant. Spreadsheets and scripts write them for any amount that has no exact binary form. It leaves alone
// 1.28E+03, whose units are lost.
func fromFloat(digits []byte) []byte {
	const meant, largestWhole = 13, 10 // digits; arithmetic spoils the last two that a spreadsheet keeps
	whole := bytes.IndexByte(digits, '.')
	if mark := bytes.IndexAny(digits, "eE"); mark > 0 {
		exponent, err := strconv.Atoi(string(digits[mark+1:]))
		if err != nil || exponent < -meant || exponent >= largestWhole || exponent > 0 && (whole < 0 || exponent > mark-whole-1) {
			return digits
		}
	} else if len(digits) <= keptDigits || whole < 0 || whole > largestWhole {
		return digits
	}
	value, err := strconv.ParseFloat(string(digits), 64)
	if err != nil {
		return digits
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', meant-1, 64), 64)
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
	if n.marks == 0 && scientific.Match(n.digits) {
		return 0, errRounded
	}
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
	"¥": "CNY JPY", "CN¥": "CNY", "RMB": "CNY", "元": "CNY HKD TWD MOP", "円": "JPY",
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
