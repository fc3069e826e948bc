package config

import "testing"

func TestRetentionThatWouldLoseSomethingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"retention.job_hours = 0":             "retention.job_hours",
		"retention.failed_job_days = 0":       "retention.failed_job_days",
		"retention.delivered_event_days = -1": "retention.delivered_event_days",
		"retention.superseded_run_days = 0":   "retention.superseded_run_days",
		"retention.polled_event_days = 9\nevents = {url = 'env:URL', secret = 'env:SECRET'}": "have not reached events.url",
	} {
		_, err := loadIn(t, t.TempDir(), text)
		wantError(t, err, want)
	}
}
