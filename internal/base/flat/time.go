package flat

import (
	"encoding/binary"
	"maps"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"
)

// A zone travels as its name, and its offset at some time. That finds the zone itself in the process that wrote it, and
// elsewhere the zone of that name, or a fixed one if that has another offset.
type zoneMark struct {
	name   string
	offset int
}

// zones is replaced whole, since it is read for every time and seldom grows.
var zones atomic.Pointer[map[zoneMark]*time.Location]

func knownZone(mark zoneMark) *time.Location {
	if known := zones.Load(); known != nil {
		return (*known)[mark]
	}
	return nil
}

func rememberZone(mark zoneMark, zone *time.Location) {
	all := map[zoneMark]*time.Location{{strings.Clone(mark.name), mark.offset}: zone}
	if known := zones.Load(); known != nil {
		maps.Copy(all, *known)
	}
	zones.Store(&all)
}

func appendTime(to []byte, t time.Time) []byte {
	to = binary.AppendVarint(binary.AppendVarint(to, t.Unix()), int64(t.Nanosecond()))
	_, offset := t.Zone()
	mark := zoneMark{t.Location().String(), offset}
	if knownZone(mark) == nil {
		rememberZone(mark, t.Location())
	}
	return binary.AppendVarint(appendText(to, mark.name), int64(offset))
}

func (r *reader) time() time.Time {
	t := time.Unix(r.number(), r.number())
	mark := zoneMark{r.text(), int(r.number())}
	zone := knownZone(mark)
	if zone == nil {
		zone = time.FixedZone(strings.Clone(mark.name), mark.offset)
		if named, err := time.LoadLocation(zone.String()); err == nil {
			if _, offset := t.In(named).Zone(); offset == mark.offset {
				zone = named
			}
		}
		rememberZone(mark, zone)
	}
	return t.In(zone)
}

var timeCodec = codec{
	func(to []byte, value unsafe.Pointer) []byte { return appendTime(to, *(*time.Time)(value)) },
	func(from *reader, value unsafe.Pointer) { *(*time.Time)(value) = from.time() },
}

var zoneCodec = codec{
	func(to []byte, value unsafe.Pointer) []byte {
		if zone := *(**time.Location)(value); zone != nil {
			return appendTime(to, time.Date(2020, 1, 1, 0, 0, 0, 0, zone)) // any recent day will do
		}
		return appendTime(to, time.Time{})
	},
	func(from *reader, value unsafe.Pointer) {
		if t := from.time(); !t.IsZero() {
			*(**time.Location)(value) = t.Location()
		}
	},
}
