package refusal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconctl/reconctl/internal/base/money"
)

// MaxAmount is far above what a channel takes at once, and low enough that millions of amounts sum in 64 bits.
const MaxAmount = 1_000_000_000_000

// CheckAmount refuses an amount in minor units that is not from 1 to MaxAmount.
func CheckAmount(field string, amount int64) error {
	if amount < 1 || amount > MaxAmount {
		return ErrInvalidAmount.With("must be a whole number of minor units from 1 to %d, not %d", MaxAmount, amount).At(field)
	}
	return nil
}

// CheckCurrency refuses a code that is not in ISO 4217.
func CheckCurrency(field, code string) error {
	if _, ok := money.Digits(code); !ok {
		return ErrUnknownCurrency.With("must be an ISO 4217 code such as CNY, not %.16q", code).At(field)
	}
	return nil
}

// CheckChannelID refuses an id that some channel would not take as an order or refund number.
func CheckChannelID(field, id string) error {
	foreign := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	if len(id) < 6 || len(id) > 32 || strings.ContainsFunc(id, foreign) {
		return ErrInvalidField.With("must be 6 to 32 of A-Z a-z 0-9 _, not %.40q", id).At(field)
	}
	return nil
}

// CheckName refuses a user id, SKU or the like that is empty, long, padded or not plain text.
func CheckName(field, name string) error {
	if name == "" || name != strings.TrimSpace(name) {
		return ErrInvalidField.With("must be given, with no space at either end").At(field)
	}
	return CheckText(field, name, 64)
}

// CheckText refuses text of more than limit characters, or with control characters.
func CheckText(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return ErrInvalidField.With("must be at most %d characters of UTF-8 text, with no control characters", limit).At(field)
	}
	return nil
}
