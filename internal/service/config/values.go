package config

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/reconctl/reconctl/reconcile"
)

// Each type here is a struct, so that the decoder cannot put a bare number into it unchecked.

// Zone is the business zone, in which days begin and end.
type Zone struct{ *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) error {
	location, err := time.LoadLocation(string(text))
	// "Local" would let two servers disagree about the day.
	if err != nil || len(text) == 0 || location == time.Local {
		return fmt.Errorf(`%q is not a zone's name, such as "Asia/Shanghai"`, text)
	}
	z.Location = location
	return nil
}

// Schedule is a cron line. Next reads it in the zone of the time that it is given: pass one in the business zone.
type Schedule struct {
	cron.Schedule
	Line string
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Schedule) UnmarshalText(text []byte) error {
	line := strings.TrimSpace(string(text))
	if strings.Contains(line, "TZ=") {
		return fmt.Errorf("%q names a zone: set the key zone instead", text)
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return fmt.Errorf(`%q is not a cron line such as "0 2 * * *": %w`, text, err)
	}
	if parsed.Next(time.Unix(0, 0)).IsZero() {
		return fmt.Errorf("%q names a day that never comes", text)
	}
	*s = Schedule{parsed, line}
	return nil
}

// TimeOfDay is a reading of the clock, such as "12:00".
type TimeOfDay struct{ Hour, Minute int }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	parsed, err := time.Parse("15:04", string(text))
	if err != nil {
		return fmt.Errorf(`%q is not a time of day such as "12:00"`, text)
	}
	*t = TimeOfDay{parsed.Hour(), parsed.Minute()}
	return nil
}

// On returns this time on the date of day, in day's zone.
func (t TimeOfDay) On(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), t.Hour, t.Minute, 0, 0, day.Location())
}

// Duration is a length of time with its unit, such as "10m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil {
		return fmt.Errorf(`%q is not a length of time such as "10m" or "90s"`, text)
	}
	return nil
}

// Percent is a share such as "0.6%".
type Percent struct{ Rate reconcile.Rate }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Percent) UnmarshalText(text []byte) (err error) {
	p.Rate, err = reconcile.ParseRate(string(text))
	return err
}

// Network is an address, or a range such as "10.0.0.0/8".
type Network struct{ netip.Prefix }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Network) UnmarshalText(text []byte) error {
	prefix, err := netip.ParsePrefix(string(text))
	if address, notAddress := netip.ParseAddr(string(text)); notAddress == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return fmt.Errorf(`%q is not an address or a range such as "10.0.0.0/8"`, text)
	}
	n.Prefix = prefix.Masked()
	return nil
}
