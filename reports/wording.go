package reports

import (
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// Grouped gives a number with separators, as in 1,200.
func Grouped(n int64) string { return grouped(n) }

// GroupedMoney gives an amount in major units with separators, as in 1,200.50.
func GroupedMoney(minor int64, currency string) string { return groupedMoney(minor, currency) }

// WordWarning gives a warning in a language.
func WordWarning(w reconcile.Warning, l Language) string {
	w.Text = text.Language(l).Reword(w.Text)
	return l.warning(w)
}
