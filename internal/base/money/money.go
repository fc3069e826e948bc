// Package money converts between decimal text and integer minor units.
package money

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// Reasons that Parse gives, worded to follow the value.
var (
	ErrSyntax   = errors.New("is not a decimal number")
	ErrFraction = errors.New("has a fraction of the currency's smallest unit")
	ErrOverflow = errors.New("is too large")
)

// Digits gives the decimal places of an ISO 4217 currency, and whether there is such a currency.
func Digits(code string) (int, bool) {
	digits, ok := currency.GetDigits(code)
	return int(digits), ok && code != ""
}

// Format writes minor units as a plain decimal, such as -19.90. An unknown currency gets two places.
func Format(minor int64, code string) string {
	places, ok := Digits(code)
	if !ok {
		places = 2
	}
	text, negative := strings.CutPrefix(strconv.FormatInt(minor, 10), "-")
	if places > 0 {
		text = strings.Repeat("0", max(0, places+1-len(text))) + text
		text = text[:len(text)-places] + "." + text[len(text)-places:]
	}
	if negative {
		return "-" + text
	}
	return text
}

// Parse reads a plain decimal such as -19.9 as a count of units with the given decimal places.
// Surplus zeros are accepted. It does not allocate.
func Parse[Text string | []byte](text Text, places int) (int64, error) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	var units int64
	digits, point := 0, false
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '.' && !point:
			point = true
			continue
		case c < '0' || c > '9':
			return 0, ErrSyntax
		case point && places == 0:
			if c != '0' {
				return 0, ErrFraction
			}
		case units > (math.MaxInt64-9)/10:
			return 0, ErrOverflow
		default:
			units = units*10 + int64(c-'0')
			if point {
				places--
			}
		}
		digits++
	}
	if digits == 0 {
		return 0, ErrSyntax
	}
	for range places {
		if units > math.MaxInt64/10 {
			return 0, ErrOverflow
		}
		units *= 10
	}
	if negative {
		return -units, nil
	}
	return units, nil
}
