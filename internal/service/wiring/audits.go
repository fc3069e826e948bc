package wiring

import "github.com/reconctl/reconctl/internal/backoffice/audit"

func (s *Service) addAuditor() error {
	s.Auditor = audit.New(audit.Config{
		Settings: s.Settings, Pool: s.Pool, Wallets: s.Cashier.Wallets(), Alert: s.queue.Alert, Now: s.Now, Registry: s.Registry,
	})
	return nil
}
