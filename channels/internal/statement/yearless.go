package statement

import (
	"fmt"
	"strconv"
	"time"
)

// ParseYearless reads text by a layout that has no year, in the year that puts it nearest to a known time
// and in that time's zone.
func ParseYearless(layout, text string, known time.Time) (time.Time, error) {
	var best time.Time
	for _, year := range [...]int{known.Year(), known.Year() - 1, known.Year() + 1} {
		at, err := time.ParseInLocation("2006"+layout, strconv.Itoa(year)+text, known.Location())
		if err == nil && (best.IsZero() || at.Sub(known).Abs() < best.Sub(known).Abs()) {
			best = at
		}
		if !best.IsZero() && best.Sub(known).Abs() < halfYear {
			break
		}
	}
	if best.IsZero() {
		return best, fmt.Errorf("%q is no date in or next to %d", text, known.Year())
	}
	return best, nil
}

// No other year can be nearer than this.
const halfYear = 182 * 24 * time.Hour
