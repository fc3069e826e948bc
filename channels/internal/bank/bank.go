// Package bank reads banks' statements: camt.053, MT940, and the tables that Chinese online banking exports.
//
// Every row becomes a movement that carries all its references and text, in which the engine looks for
// order ids and payouts.
package bank

import (
	"errors"
	"regexp"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
)

var (
	codeShape   = regexp.MustCompile(`^[A-Z]{3}$`)
	errNegative = errors.New("is negative, though its direction is given beside it")
)

// currencyCode gives the ISO code for what a bank writes in its place, or nothing if that is no code.
func currencyCode(written string) string {
	switch {
	case written == "RMB" || written == "CNH": // the yuan at home and offshore
		return "CNY"
	case codeShape.MatchString(written):
		return written
	}
	return ""
}

// unitOf allows for withdrawn currencies such as DEM, which had two decimal places.
func unitOf(currency string) table.Unit {
	places, known := money.Digits(currency)
	if !known {
		places = 2
	}
	return table.Unit{Currency: currency, Places: places}
}

// parseAmount reads an unsigned decimal, and makes it negative if the money went out.
func parseAmount(text, currency string, out bool) (int64, error) {
	amount, err := money.Parse(text, unitOf(currency).Places)
	switch {
	case err != nil:
		return 0, err
	case amount < 0:
		return 0, errNegative
	case amount >= table.MaxAmount:
		return 0, money.ErrOverflow
	case out:
		return -amount, nil
	}
	return amount, nil
}

// reference gives nothing for the words that stand in for a missing reference.
func reference(text string) string {
	if text = strings.TrimSpace(text); text == "NONREF" || text == "NOTPROVIDED" {
		return ""
	}
	return text
}
