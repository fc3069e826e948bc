// Package workdays counts the days on which banks move money.
//
// Where it is unsure it takes a day for a holiday, since a deadline that is a day late does less harm than a false alarm.
package workdays

import "time"

// After gives the date that is so many working days after another, for payments in a currency.
func After(date time.Time, days int, currency string) time.Time {
	for days > 0 {
		if date = date.AddDate(0, 0, 1); isWorkday(date, currency) {
			days--
		}
	}
	return date
}

func isWorkday(date time.Time, currency string) bool {
	year, month, day := date.Date()
	date = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	switch {
	case date.Weekday() == time.Saturday || date.Weekday() == time.Sunday:
		return false
	case currency == "CNY":
		return !within(date, chineseHolidays(year))
	}
	return !within(date, westernHolidays(year))
}

// holiday is a run of days in one year. Its start is written as 1001 for 1 October, and may be moved by some days.
type holiday struct{ start, moved, days int }

func within(date time.Time, holidays []holiday) bool {
	for _, h := range holidays {
		start := time.Date(date.Year(), time.Month(h.start/100), h.start%100+h.moved, 0, 0, 0, 0, time.UTC)
		if !date.Before(start) && date.Before(start.AddDate(0, 0, h.days)) {
			return true
		}
	}
	return false
}

// westernHolidays are the days on which the euro's settlement system is closed. Most other systems share them.
func westernHolidays(year int) []holiday {
	return []holiday{{101, 0, 1}, {easter(year), -2, 4}, {501, 0, 1}, {1225, 0, 2}}
}

// easter follows the Gregorian computus.
func easter(year int) int {
	golden, century := year%19, year/100
	epact := (19*golden + century - century/4 - (8*century+13)/25 + 15) % 30
	weekday := (32 + 2*(century%4) + 2*(year%100/4) - epact - year%4) % 7
	day := epact + weekday - 7*((golden+11*epact+22*weekday)/451) + 114
	return day/31*100 + day%31 + 1
}
