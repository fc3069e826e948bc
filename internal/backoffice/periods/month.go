package periods

import (
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

// Month is a calendar month, as 2026-03. Months compare as their text does.
type Month string

const monthLayout = "2006-01"

// ParseMonth checks a month that a person gave.
func ParseMonth(text string) (Month, error) {
	if t, err := time.Parse(monthLayout, text); err != nil || t.Year() <= 1970 {
		return "", refusal.ErrInvalidField.With("must be a month such as 2026-03").At("month")
	}
	return Month(text), nil
}

// MonthOf gives a day's month.
func MonthOf(day reconcile.Day) Month { return Month(day.Start(time.UTC).Format(monthLayout)) }

// First gives the month's first day.
func (m Month) First() reconcile.Day {
	first, _ := reconcile.ParseDay(string(m) + "-01") // every Month is one
	return first
}

// Last gives its last.
func (m Month) Last() reconcile.Day { return m.Next().First() - 1 }

// Next gives the month after it.
func (m Month) Next() Month { return MonthOf(m.First() + 31) }
