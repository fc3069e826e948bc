package providerbill

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// zoneMinutes gives the offsets of the abbreviations that mean one thing in these files. CST and IST do not.
var zoneMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120, "EET": 120, "EEST": 180, "MSK": 180,
	"EST": -300, "EDT": -240, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420, "AKST": -540, "AKDT": -480, "HST": -600, "BRT": -180,
	"HKT": 480, "SGT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
}

var writtenOffset = regexp.MustCompile(`^(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?$`)

// zones reads the column in which each row names its zone.
type zones struct {
	column *table.Column
	named  map[string]*time.Location
}

// place turns a wall clock, read as if in UTC, into a time in the row's zone.
func (l *ledger) place(rows *table.Rows, z *zones, wall int64) int64 {
	name := textIn(rows, z.column)
	zone, known := z.named[name]
	if !known {
		if zone = zoneNamed(name); z.named == nil {
			z.named = map[string]*time.Location{}
		}
		z.named[strings.Clone(name)] = zone
	}
	if zone != nil {
		return atWallClock(wall, zone).Unix()
	}
	at := l.assumeZone(wall)
	if abbreviation, _ := at.Zone(); name != "" && abbreviation != name && rows.OK() {
		rows.Fail(z.column, "is no time zone, or could be several", "name the file's zone, such as America/Chicago, with --statement-zone, or with --zone if it is the business's")
	}
	return at.Unix()
}

// assumeZone reads a wall clock in the zone that the file was opened with, and records that the file does not bear that out.
func (l *ledger) assumeZone(wall int64) time.Time {
	l.out.ZoneAssumed = true
	return atWallClock(wall, l.zone)
}

func atWallClock(wall int64, zone *time.Location) time.Time {
	at := time.Unix(wall, 0).UTC()
	return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, zone)
}

func zoneNamed(name string) *time.Location {
	if minutes, known := zoneMinutes[strings.ToUpper(name)]; known {
		return time.FixedZone(name, minutes*60)
	}
	if match := writtenOffset.FindStringSubmatch(name); match != nil {
		hours, _ := strconv.Atoi(match[1] + match[2])
		minutes, _ := strconv.Atoi(match[1] + "0" + match[3])
		return time.FixedZone(name, (hours*60+minutes)*60)
	}
	if zone, err := time.LoadLocation(name); err == nil && strings.Contains(name, "/") {
		return zone
	}
	return nil
}
