package reconcile

import "github.com/apache/arrow/go/v15/arrow"

// A statement's rows may come before it says whose they are, and so before the zone of its days is known.
// They are counted by the half hour, and sorted into days at the end.

const slotSeconds = 30 * 60

// daySlots allows for a day of 25 hours.
type daySlots [25 * 60 * 60 / slotSeconds]struct {
	rows          int64
	all, payments timeSpan
}

// timeSpan is the earliest and latest of some times. Zero stands for none.
type timeSpan struct{ first, last int64 }

func (s *timeSpan) add(unix int64) {
	if s.first == 0 || unix < s.first {
		s.first = unix
	}
	s.last = max(s.last, unix)
}

func (s *timeSpan) merge(other timeSpan) {
	if other.first != 0 {
		s.add(other.first)
		s.add(other.last)
	}
}

func (s *daySlots) add(other *daySlots) {
	for i, slot := range other {
		s[i].rows += slot.rows
		s[i].all.merge(slot.all)
		s[i].payments.merge(slot.payments)
	}
}

func (f *Feed) slotsOn(day Day) *daySlots {
	if f.slots[day] == nil {
		f.slots[day] = &daySlots{}
	}
	return f.slots[day]
}

// dayRows counts a statement's rows by the day of their own time, and says in which parts of it they and the payments among them lie.
type dayRows struct {
	all             int64
	parts, payments dayParts
}

// dayParts is a set of the parts of a day: the grace at either end, and the rest.
type dayParts uint8

const (
	dayStart dayParts = 1 << iota
	dayMiddle
	dayEnd
)

// noteTimes serves lines and movements alike: a payment has the same code in both.
func (f *Feed) noteTimes(times []arrow.Timestamp, kinds []uint8) {
	clock := f.engine.clock
	for i := 0; i < len(times); {
		day := clock.dayOf(int64(times[i]))
		start, end, slots := clock.start(day), clock.start(day+1), f.slotsOn(day)
		for first := i; i < len(times) && (i == first || start <= int64(times[i]) && int64(times[i]) < end); i++ {
			at := int64(times[i])
			slot := &slots[min(uint64(at-start)/slotSeconds, uint64(len(slots)-1))]
			slot.rows++
			if slot.all.add(at); LineKind(kinds[i]) == LinePayment {
				slot.payments.add(at)
			}
		}
	}
}

func (f *Feed) sortIntoDays() {
	clock, grace := f.account.clock, f.engine.grace
	f.days = map[Day]dayRows{}
	mark := func(at, count int64, isPayment bool) {
		day, part := clock.dayOf(at), dayMiddle
		if at < clock.start(day)+grace {
			part = dayStart
		} else if at >= clock.start(day+1)-grace {
			part = dayEnd
		}
		rows := f.days[day]
		f.days[day] = dayRows{rows.all + count, rows.parts | part, rows.payments | part*dayParts(bit(isPayment))}
		f.times.add(at)
	}
	for _, slots := range f.slots {
		for _, slot := range slots {
			if slot.rows > 0 {
				mark(slot.all.first, slot.rows, false)
				mark(slot.all.last, 0, false)
			}
			if slot.payments.first != 0 {
				mark(slot.payments.first, 0, true)
				mark(slot.payments.last, 0, true)
			}
		}
	}
}
