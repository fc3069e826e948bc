package wiring

import (
	"context"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/audit"
)

// auditTimeout leaves room for the night's audit, which reads the whole flow.
const auditTimeout = time.Hour

func (s *Service) addAudits() error {
	s.Auditor = audit.New(audit.Config{
		NextFull: func(last time.Time) time.Time {
			return s.Settings.Nightly.Schedule.Next(last.In(s.Settings.Zone.Location))
		},
		Language: s.Settings.Language, Pool: s.Pool, Alert: s.alert, Now: s.Now, Registry: s.Registry,
	})
	// The auditor keeps its own schedule in the database, so asking it often costs two small reads.
	s.Jobs.Every(time.Minute, auditTimeout, "audit", func(ctx context.Context) (bool, error) { return false, s.Auditor.RunDue(ctx) })
	return nil
}
