package workdays

import (
	"testing"
	"time"
)

func TestAfter(t *testing.T) {
	for _, c := range []struct{ from, currency, want string }{
		{"2026-03-13", "CNY", "2026-03-18"},
		{"2026-02-13", "CNY", "2026-02-26"},
		{"2026-09-30", "CNY", "2026-10-12"},
		{"2026-09-30", "EUR", "2026-10-05"},
		{"2026-04-02", "EUR", "2026-04-09"},
		{"2025-04-17", "EUR", "2025-04-24"},
		{"2028-01-21", "CNY", "2028-02-07"}, // no announcement
		{"2066-01-22", "CNY", "2066-02-05"}, // past the table
	} {
		from, _ := time.Parse(time.DateOnly, c.from)
		if got := After(from, 3, c.currency).Format(time.DateOnly); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.from, c.currency, got, c.want)
		}
	}
}

func TestTheEstimateCoversEveryAnnouncedHoliday(t *testing.T) {
	for year := range announced {
		for date := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() == year; date = date.AddDate(0, 0, 1) {
			weekend := date.Weekday() == time.Saturday || date.Weekday() == time.Sunday
			if !weekend && within(date, announced[year]) && !within(date, likelyHolidays(year)) {
				t.Errorf("%s is not covered", date.Format(time.DateOnly))
			}
		}
	}
}
