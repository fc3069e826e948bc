// Package beijing holds the time zone of the Chinese channels' days and bills.
package beijing

import "time"

// Zone is fixed, so that it needs no zone database.
var Zone = time.FixedZone("Asia/Shanghai", 8*60*60)

// LaterMidnight gives a date's midnight in Beijing if that comes after its own. East of Beijing, a day's bills reach that far.
func LaterMidnight(midnight time.Time) time.Time {
	if there := time.Date(midnight.Year(), midnight.Month(), midnight.Day(), 0, 0, 0, 0, Zone); there.After(midnight) {
		return there.In(midnight.Location())
	}
	return midnight
}
