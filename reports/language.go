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
)

// Language is the language of a report. The zero value means English.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// ParseLanguage reads a language or locale name such as en, zh or zh_CN.UTF-8. For an empty name it follows the
// process's locale, and gives English unless that is Chinese.
func ParseLanguage(name string) (Language, error) {
	locale := cmp.Or(name, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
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

// A phrase is one piece of text in every language. Keeping both beside each other keeps them in step.
type phrase struct{ en, zh string }

func (l Language) say(p phrase) string { return l.pick(p.en, p.zh) }

func (l Language) pick(en, zh string) string {
	if l == Chinese {
		return zh
	}
	return en
}

// count gives a number with its noun, such as "1,200 payments". The Chinese includes its measure word.
func (l Language) count(n int64, singular, zh string) string {
	if n != 1 {
		singular += "s"
	}
	return grouped(n) + " " + l.pick(singular, zh)
}

// term translates one of the engine's codes. One that has no translation stands as it is.
func term[Code ~string](l Language, terms map[Code]phrase, code Code) string {
	return cmp.Or(l.say(terms[code]), string(code))
}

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
