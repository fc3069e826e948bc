package wiring

import "github.com/reconctl/reconctl/internal/backoffice/nightly"

func (s *Service) addRuns() error {
	s.Runs = nightly.NewRunner(nightly.Config{
		Settings: s.Settings, Pool: s.Pool, Gateways: s.gateways, Desk: s.Desk, Now: s.Now, Logger: s.Logger, Registry: s.Registry,
		Enqueue: s.queue.EnqueueRun, Alert: s.queue.Alert,
	})
	return nil
}
