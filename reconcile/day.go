package reconcile

import (
	"fmt"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Day is a calendar date, counted from 1970-01-01, so that day+1 is the next one. Zero means none.
type Day int32

// ParseDay reads a date such as 2026-03-14.
func ParseDay(text string) (Day, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Unix() <= 0 {
		return 0, fmt.Errorf("%q is not a date such as 2026-03-14", text)
	}
	return DayOf(t), nil
}

// DayOf gives the date that t has in its own zone.
func DayOf(t time.Time) Day {
	_, offset := t.Zone()
	return Day((t.Unix() + int64(offset)) / secondsPerDay)
}

// Start gives the day's first instant in the zone.
func (d Day) Start(zone *time.Location) time.Time {
	return time.Date(1970, 1, 1+int(d), 0, 0, 0, 0, zone)
}

// String gives the date as 2026-03-14, or nothing for the zero Day.
func (d Day) String() string {
	if d == 0 {
		return ""
	}
	return d.Start(time.UTC).Format(time.DateOnly)
}

// MarshalText writes the date as String does.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Day) UnmarshalText(text []byte) (err error) {
	if *d = 0; len(text) > 0 {
		*d, err = ParseDay(string(text))
	}
	return err
}
