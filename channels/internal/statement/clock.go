package statement

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// ParseClock reads a time of day: 9:05:01, 090501 with or without its zeros, or a spreadsheet's fraction of a day.
func ParseClock(text string) (seconds int, ok bool) {
	const digits, secondsPerDay = len("150405"), 24 * 60 * 60
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && fraction > 0 && fraction < 1 {
		return min(int(math.Round(fraction*secondsPerDay)), secondsPerDay-1), true
	}
	if len(text) < digits && strings.Trim(text, "0123456789") == "" {
		text = strings.Repeat("0", digits-len(text)) + text
	}
	if strings.Count(text, ".") == 2 {
		text = strings.ReplaceAll(text, ".", ":")
	}
	at, err := table.ParseTime("2000-01-01 "+text, time.UTC)
	return int(at.Unix() % secondsPerDay), err == nil && (strings.Contains(text, ":") || len(text) == digits)
}
