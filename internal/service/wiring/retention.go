package wiring

import (
	"cmp"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/retention"
)

func (s *Service) addRetention() error {
	keep := s.Settings.Retention
	s.Jobs.KeepFinished(time.Duration(keep.JobHours)*time.Hour, time.Duration(keep.FailedJobDays)*24*time.Hour)
	s.Jobs.Every(time.Hour, time.Minute, "prune", retention.Pruner{
		DeliveredEventDays: cmp.Or(keep.DeliveredEventDays, s.Settings.Events.KeepDays),
		PolledEventDays:    keep.PolledEventDays, SupersededRunDays: keep.SupersededRunDays,
		Pool: s.Pool, Runs: s.Runs, Now: s.Now, Logger: s.Logger,
	}.Pass)
	return nil
}
