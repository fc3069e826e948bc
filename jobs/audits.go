package jobs

import (
	"context"
	"time"
)

// auditTimeout leaves room for the night's audit, which reads the whole flow.
const auditTimeout = time.Hour

// The auditor keeps its own schedule in the database, so asking it often costs two small reads.
func (r *Runner) addAuditJobs() {
	r.every(time.Minute, auditTimeout, "audit", func(ctx context.Context) (bool, error) { return false, r.config.Auditor.RunDue(ctx) })
}
