package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// dateOrder is a set of the orders in which a date's three numbers may stand.
type dateOrder uint8

const (
	ymd dateOrder = 1 << iota
	dmy
	mdy
	anyOrder = ymd | dmy | mdy
)

var dateOrders = map[string]dateOrder{"": anyOrder, "ymd": ymd, "dmy": dmy, "mdy": mdy}

func (o dateOrder) single() bool { return o == ymd || o == dmy || o == mdy }

var (
	errNoTime    = errors.New("is not a date and time")
	errDateOrder = errors.New("could be more than one date")
)

// writtenTime is a cell taken apart, before the order of its date is chosen.
type writtenTime struct {
	parts, widths [3]int
	orders        dateOrder // those that give a real date; none if the cell is no time
	clock         int64     // seconds from midnight
	offset        int64     // seconds east of UTC, if zoned
	zoned         bool
	serial        bool // a spreadsheet's count of days
}

// wall gives wall-clock seconds since 1970, if the orders allow exactly one date.
func (w *writtenTime) wall(orders dateOrder) (int64, error) {
	if w.orders == 0 {
		return 0, errNoTime
	}
	if orders == 0 {
		orders = w.orders
	}
	var found int64
	for _, order := range [...]dateOrder{ymd, dmy, mdy} {
		if orders&order == 0 {
			continue
		}
		midnight, _ := w.midnight(order)
		if found != 0 && found != midnight {
			return 0, errDateOrder
		}
		found = midnight
	}
	return found + w.clock, nil
}

func (w *writtenTime) midnight(order dateOrder) (seconds int64, valid bool) {
	y, m, d := 0, 1, 2
	switch order {
	case dmy:
		y, d = 2, 0
	case mdy:
		y, m, d = 2, 0, 1
	}
	year, month, day := w.parts[y], w.parts[m], w.parts[d]
	if w.widths[y] == 2 {
		year += 2000
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix(), year > 1970 && year < 2200 && month >= 1 && month <= 12 && w.widths[m] <= 2 && w.widths[d] <= 2 && date.Day() == day
}

var chineseTime = strings.NewReplacer("年", "-", "月", "-", "日", " ", "时", ":", "点", ":", "分", ":", "秒", "", "：", ":",
	"上午", " AM ", "下午", " PM ", "\u00a0", " ", "\u202f", " ", "\u3000", " ")

func scanTime(cell []byte) writtenTime {
	allowed := anyOrder
	if slices.ContainsFunc(cell, func(c byte) bool { return c >= 0x80 }) {
		if bytes.Contains(cell, []byte("年")) {
			allowed = ymd
		}
		cell = []byte(strings.TrimRight(chineseTime.Replace(string(cell)), ": "))
	}
	if w, numeric := scanCount(cell); numeric {
		return w
	}
	var w writtenTime
	s := timeScanner{rest: cell}
	allowed &= s.date(&w)
	if !s.clock(&w) || !s.zone(&w) || len(s.rest) > 0 {
		return writtenTime{}
	}
	w.allow(allowed)
	return w
}

func (w *writtenTime) allow(orders dateOrder) {
	for _, order := range [...]dateOrder{ymd, dmy, mdy} {
		if orders&order != 0 {
			if _, valid := w.midnight(order); valid {
				w.orders |= order
			}
		}
	}
}

// scanCount reads a time that is one number: a spreadsheet's days, or Unix seconds or milliseconds.
func scanCount(cell []byte) (w writtenTime, numeric bool) {
	const daysBefore1970 = 25569
	whole, fraction, _ := bytes.Cut(cell, []byte("."))
	if !allDigits(whole) || len(fraction) > 0 && !allDigits(fraction) {
		return w, false
	}
	var seconds int64
	switch {
	case len(whole) == 5 && whole[0] >= '3' && whole[0] <= '6':
		days, _ := strconv.ParseFloat(string(cell), 64)
		seconds, w.serial = int64(math.Round((days-daysBefore1970)*secondsPerDay*1000))/1000, true
	case (len(whole) == 10 || len(whole) == 13) && whole[0] == '1':
		seconds, _ = strconv.ParseInt(string(whole[:10]), 10, 64)
		w.zoned = true
	default:
		return w, false
	}
	year, month, day := time.Unix(seconds, 0).UTC().Date()
	w.parts, w.widths, w.clock = [3]int{year, int(month), day}, [3]int{4, 2, 2}, seconds%secondsPerDay
	w.allow(ymd)
	return w, true
}

type timeScanner struct{ rest []byte }

// number takes up to limit digits.
func (s *timeScanner) number(limit int) (value, width int) {
	for ; width < limit && width < len(s.rest) && isDigit(s.rest[width]); width++ {
		value = value*10 + int(s.rest[width]-'0')
	}
	s.rest = s.rest[width:]
	return value, width
}

func (s *timeScanner) skip(set string) bool {
	before := len(s.rest)
	for len(s.rest) > 0 && strings.IndexByte(set, s.rest[0]) >= 0 {
		s.rest = s.rest[1:]
	}
	return len(s.rest) < before
}

// word takes the first of the words that comes next, in any case, and gives its position from 1.
func (s *timeScanner) word(words ...string) int {
	if len(s.rest) == 0 || s.rest[0] < 'A' {
		return 0
	}
	for i, word := range words {
		if len(s.rest) >= len(word) && strings.EqualFold(string(s.rest[:len(word)]), word) {
			s.rest = s.rest[len(word):]
			return i + 1
		}
	}
	return 0
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// date takes three parts, and gives the orders that their form allows.
func (s *timeScanner) date(w *writtenTime) dateOrder {
	if len(s.rest) >= 8 && allDigits(s.rest[:8]) {
		for i, width := range [...]int{4, 2, 2} {
			w.parts[i], w.widths[i] = s.number(width)
		}
		return ymd
	}
	if s.word("mon", "tue", "wed", "thu", "fri", "sat", "sun") > 0 {
		s.skip(letters)
		s.skip(", ")
	}
	allowed := anyOrder
	for i := range w.parts {
		if i == 1 && len(s.rest) > 0 && s.rest[0] == '.' {
			allowed &^= mdy // nobody writes the month first with dots
		}
		if i > 0 && !s.skip("-/., ") {
			return 0
		}
		if month := s.word("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"); month > 0 {
			s.skip(letters)
			w.parts[i], w.widths[i] = month, 1
			allowed = [...]dateOrder{mdy, dmy, 0}[i]
			if i == 1 && w.widths[0] == 4 {
				allowed = ymd
			}
		} else if w.parts[i], w.widths[i] = s.number(4); w.widths[i] == 0 {
			return 0
		}
	}
	return allowed
}

func (s *timeScanner) clock(w *writtenTime) bool {
	s.skip(" ,T_")
	half := s.word("am", "pm")
	s.skip(" ")
	hour, width := s.number(2)
	if width == 0 {
		return half == 0
	}
	s.skip(":")
	minute, width := s.number(2)
	s.skip(":")
	second, secondWidth := s.number(2)
	if secondWidth > 0 {
		s.skip(".,")
		s.skip("0123456789")
	}
	s.skip(" ")
	if half += s.word("am", "pm"); half > 0 {
		if hour > 12 || half > 2 {
			return false
		}
		hour = hour%12 + 12*(half-1)
	}
	w.clock = int64(hour*3600 + minute*60 + second)
	return width > 0 && hour < 24 && minute < 60 && second < 60
}

func (s *timeScanner) zone(w *writtenTime) bool {
	s.skip(" ")
	w.zoned = s.word("z", "utc", "gmt") > 0
	if len(s.rest) == 0 || s.rest[0] != '+' && s.rest[0] != '-' {
		return true
	}
	west := s.rest[0] == '-'
	s.rest = s.rest[1:]
	hours, width := s.number(2)
	s.skip(":")
	minutes, _ := s.number(2)
	s.skip(letters + " ") // the zone's name, which says no more
	if w.zoned, w.offset = true, int64(hours*3600+minutes*60); west {
		w.offset = -w.offset
	}
	return width > 0 && hours <= 14 && minutes < 60
}

// Layouts for times that are counts since 1970.
const (
	unixSeconds = "unix"
	unixMillis  = "unix_ms"
)

var layoutWords = strings.NewReplacer("yyyy", "2006", "YYYY", "2006", "yy", "06", "YY", "06", "MMM", "Jan", "MM", "01", "M", "1",
	"dd", "02", "DD", "02", "d", "2", "D", "2", "HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05",
	"SSS", "000", "a", "PM", "XXX", "Z07:00")

// ParseLayout turns a time format such as "dd/MM/yyyy HH:mm:ss", "unix" or "unix_ms" into a Column's Layout.
func ParseLayout(format string) (string, error) {
	if format == "" || format == unixSeconds || format == unixMillis {
		return format, nil
	}
	layout := layoutWords.Replace(format)
	probe := time.Date(2026, time.November, 23, 0, 0, 0, 0, time.UTC)
	if back, err := time.Parse(layout, probe.Format(layout)); err != nil || !back.Equal(probe) {
		return "", fmt.Errorf("time format %q does not give a year, a month and a day; write it like dd/MM/yyyy HH:mm:ss, or unix or unix_ms", format)
	}
	return layout, nil
}

func parseByLayout(layout string, cell []byte, zone *time.Location) (seconds int64, ok bool) {
	if layout != unixSeconds && layout != unixMillis {
		at, err := time.ParseInLocation(layout, string(cell), zone)
		return at.Unix(), err == nil
	}
	seconds, err := strconv.ParseInt(string(cell), 10, 64)
	if layout == unixMillis {
		seconds /= 1000
	}
	// Outside 1973 to 2286, the count is in the other unit.
	return seconds, err == nil && seconds > 1e8 && seconds < 1e10
}
