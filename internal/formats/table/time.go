package table

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Time reads a cell that must hold a time, as Unix seconds. A date alone is its midnight.
func (r *Rows) Time(c *Column) int64 {
	if r.columns != nil {
		if seconds, ok := r.typedTime(c); ok {
			return seconds
		}
	}
	return r.timeIn(c, r.Cell(c))
}

func (r *Rows) timeIn(c *Column, cell []byte) int64 {
	if len(cell) == len(time.DateTime) && c.Layout == "" {
		if wall, ok := r.usualTime(cell); ok {
			return r.inZone(wall)
		}
	}
	return r.writtenTime(c, cell)
}

// OptionalTime is Time for a cell that may be empty or hold a database's stand-in for no time.
func (r *Rows) OptionalTime(c *Column) (seconds int64, present bool) {
	if r.columns != nil {
		if seconds, ok := r.typedTime(c); ok {
			return seconds, true
		}
	}
	cell := r.At(c.Index)
	if len(cell) == 0 || (cell[0] != '2' || len(cell) < 5) && isNoTime(cell) || c.None != nil && r.saysNone(c) {
		return 0, false
	}
	return r.timeIn(c, cell), true
}

func isNoTime(cell []byte) bool {
	switch string(cell[:min(len(cell), len(time.DateOnly))]) {
	case "0", "0000-00-00", "0001-01-01", "1900-01-01", "1970-01-01", "未支付", "未付款":
		return true
	}
	return IsNull(cell)
}

// usualTime reads 2006-01-02 15:04:05 a word at a time, and works out a date only when it changes.
func (r *Rows) usualTime(cell []byte) (wall int64, ok bool) {
	const zeros = 0x30303a30303a3030 // 00:00:00
	month, day := binary.LittleEndian.Uint64(cell), binary.LittleEndian.Uint32(cell[7:])
	if month != r.date.month || day != r.date.day {
		written := scanTime(cell)
		if written.orders != ymd || cell[4] != '-' && cell[4] != '/' || cell[7] != cell[4] || cell[10] != ' ' && cell[10] != 'T' {
			return 0, false
		}
		r.date.month, r.date.day = month, day
		r.date.midnight, _ = written.midnight(ymd)
	}
	clock := binary.LittleEndian.Uint64(cell[11:]) ^ zeros
	if (clock|(clock+0x0606000606000606))&0xf0f0fff0f0fff0f0 != 0 {
		return 0, false
	}
	pairs := clock*10 + clock>>8
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)
	return r.date.midnight + hour*3600 + minute*60 + second, hour < 24 && minute < 60 && second < 60 && day != 0
}

// lastDate is the date of the last usual time, as its bytes and as wall-clock seconds.
type lastDate struct {
	month    uint64
	day      uint32
	midnight int64
}

// zoneSpan is a stretch of wall-clock seconds in which a zone has one offset.
type zoneSpan struct{ from, to, offset int64 }

func (r *Rows) inZone(wall int64) int64 {
	if wall >= r.zone.from && wall < r.zone.to {
		return wall - r.zone.offset
	}
	return r.changeSpan(wall)
}

func (r *Rows) changeSpan(wall int64) int64 {
	at := atWallClock(wall, r.table.Zone)
	_, offset := at.Zone()
	r.zone = zoneSpan{math.MinInt64, math.MaxInt64, int64(offset)}
	// A day's margin keeps the hours that a change of offset skips or repeats out of the span.
	start, end := at.ZoneBounds()
	if !start.IsZero() {
		r.zone.from = start.Unix() + secondsPerDay
	}
	if !end.IsZero() {
		r.zone.to = end.Unix() - secondsPerDay
	}
	return at.Unix()
}

func atWallClock(wall int64, zone *time.Location) time.Time {
	return time.Date(1970, time.January, 1+int(wall/secondsPerDay), 0, 0, int(wall%secondsPerDay), 0, zone)
}

func (r *Rows) writtenTime(c *Column, cell []byte) int64 {
	if len(cell) == 0 {
		r.failEmpty(c)
		return 0
	}
	if c.Layout != "" {
		seconds, ok := parseByLayout(c.Layout, cell, r.table.Zone)
		if ok {
			return seconds
		}
		if !r.table.typed { // a sheet's own dates follow no layout
			r.Fail(c, "does not fit the mapping's time_format", "correct the one or the other")
			return 0
		}
	}
	written := scanTime(cell)
	order := written.orders
	if !order.single() && order != 0 {
		if order &= r.table.file.dateOrder; !order.single() {
			order &= c.order.settle(r, c, func(cell []byte) dateOrder { return scanTime(cell).orders })
		}
	}
	wall, err := written.wall(order)
	switch {
	case errors.Is(err, errDateOrder):
		r.Fail(c, err.Error()+", and the rest of the column does not settle it", "pass --date-order dmy, mdy or ymd")
	case err != nil:
		r.Fail(c, err.Error(), "write it like 2026-03-14 09:05:01, or give time_format in a --mapping file")
	case written.serial:
		return r.inZone(wall + r.table.epoch*secondsPerDay)
	case written.zoned:
		return wall - written.offset
	default:
		return r.inZone(wall)
	}
	return 0
}

// ParseTime reads text as Rows.Time does, where there is no column to settle 03/04/2026.
// Its errors are worded to follow the text.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	written := scanTime([]byte(text))
	wall, err := written.wall(written.orders)
	switch {
	case err != nil:
		return time.Time{}, err
	case written.zoned:
		return time.Unix(wall-written.offset, 0).In(zone), nil
	}
	return atWallClock(wall, zone), nil
}
