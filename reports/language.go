// Package reports writes what a reconciliation found: as an Excel workbook or a terminal summary for people, in English
// or Chinese, and as CSV or JSON for programs. It also writes the four books as CSV or Parquet.
package reports

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
)

// Language is the language of a report. The zero value means English.
type Language string

// The languages.
const (
	English = Language(text.English)
	Chinese = Language(text.Chinese)
)

// ParseLanguage reads a language or locale name such as en, zh or zh_CN.UTF-8. For an empty name it follows the
// process's locale, and gives English unless that is Chinese.
func ParseLanguage(name string) (Language, error) {
	locale := cmp.Or(name, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"), systemLocale())
	if end := strings.IndexAny(locale, "_-.@"); end >= 0 {
		locale = locale[:end]
	}
	switch language := Language(strings.ToLower(locale)); {
	case language == Chinese:
		return Chinese, nil
	case language == English || name == "":
		return English, nil
	}
	return "", fmt.Errorf("there are no reports in %q: choose en or zh", name)
}

// say gives a phrase of the catalogue, with its verbs filled in.
func (l Language) say(p text.Phrase, args ...any) string { return p.In(text.Language(l), args...) }

// count gives a number with its noun, such as "1,200 payments".
func (l Language) count(n int64, noun text.Noun) string { return grouped(n) + " " + l.say(noun.For(n)) }

func (l Language) list(items []string) string { return strings.Join(items, l.say(text.ListComma)) }

// term translates one of the engine's codes.
func term[Code ~string](l Language, terms text.Terms, code Code) string {
	return terms.In(text.Language(l), string(code))
}

func (l Language) account(name string) string { return term(l, text.Accounts, name) }

func sum(minor int64, currency string) string { return groupedMoney(minor, currency) + " " + currency }

func grouped(n int64) string { return withThousands(strconv.FormatInt(n, 10)) }

func groupedMoney(minor int64, currency string) string {
	return withThousands(money.Format(minor, currency))
}

func withThousands(decimal string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	for i := len(whole) - 3; i > strings.Count(whole, "-"); i -= 3 {
		decimal = decimal[:i] + "," + decimal[i:]
	}
	return decimal
}
