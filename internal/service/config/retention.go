package config

import "errors"

// Retention says how long the database keeps what it does not need for ever.
type Retention struct {
	JobHours           int `toml:"job_hours"`
	FailedJobDays      int `toml:"failed_job_days"`
	DeliveredEventDays int `toml:"delivered_event_days"` // Events.KeepDays if zero
	PolledEventDays    int `toml:"polled_event_days"`    // for ever if zero, since nothing shows that the shop has read them
	SupersededRunDays  int `toml:"superseded_run_days"`
}

const mostDaysKept = 36_500

func (c *Config) checkRetention(f *faults) {
	keep := c.Retention
	f.add("retention.job_hours", between(keep.JobHours, 1, 24*mostDaysKept))
	f.add("retention.failed_job_days", between(keep.FailedJobDays, 1, mostDaysKept))
	f.add("retention.delivered_event_days", between(keep.DeliveredEventDays, 0, mostDaysKept))
	f.add("retention.polled_event_days", between(keep.PolledEventDays, 0, mostDaysKept))
	f.add("retention.superseded_run_days", between(keep.SupersededRunDays, 1, mostDaysKept))
	if keep.PolledEventDays > 0 && c.Events.URL.Given() {
		f.add("retention.polled_event_days", errors.New("would drop events that have not reached events.url yet; remove one of the two"))
	}
}
