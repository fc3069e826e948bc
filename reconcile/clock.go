package reconcile

import "time"

// clock turns times into days, quickly for the days of the run.
type clock struct {
	zone   *time.Location
	first  Day
	starts []int64 // of each day of the run, and of the day after
}

func newClock(zone *time.Location, first, last Day) *clock {
	c := &clock{zone: zone, first: first}
	for day := first; day <= last+1; day++ {
		c.starts = append(c.starts, day.Start(zone).Unix())
	}
	return c
}

func (c *clock) dayOf(unix int64) Day {
	if i := uint64(unix-c.starts[0]) / secondsPerDay; i < uint64(len(c.starts)-1) && c.starts[i] <= unix && unix < c.starts[i+1] {
		return c.first + Day(i)
	}
	return DayOf(c.time(unix))
}

func (c *clock) start(day Day) int64 {
	if i := int(day - c.first); 0 <= i && i < len(c.starts) {
		return c.starts[i]
	}
	return day.Start(c.zone).Unix()
}

func (c *clock) time(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).In(c.zone)
}
