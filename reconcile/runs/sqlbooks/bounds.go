package sqlbooks

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// tokens finds the bounds, and the quoted text, comments and casts in which a colon is no bound.
var tokens = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|--[^\n]*|/\\*.*?\\*/|::\\w+|:(?:from|to)\\b")

// CheckQuery refuses a query that does not use the start of the day, since it would read the whole table each night.
func CheckQuery(query string) error {
	for _, token := range tokens.FindAllString(query, -1) {
		if token == ":from" {
			return nil
		}
	}
	return errors.New("must use :from, the start of the day, as in WHERE updated_at >= :from; :to is the start of the next")
}

// bind makes each bound a parameter of its own, so that it can take the type of the column that it is compared with.
func bind(query string, parameter func(n int) string, from, to time.Time) (text string, values []any) {
	bounds := map[string]time.Time{":from": from, ":to": to}
	text = tokens.ReplaceAllStringFunc(strings.TrimRight(query, "; \t\r\n"), func(token string) string {
		bound, isBound := bounds[token]
		if !isBound {
			return token
		}
		values = append(values, bound.Format(time.DateTime))
		return parameter(len(values))
	})
	return text, values
}
