package wiring

import "github.com/reconctl/reconctl/internal/backoffice/ticketflow"

func (s *Service) addDesk() error {
	s.Desk = ticketflow.New(ticketflow.Config{
		Settings: s.Settings, Pool: s.Pool, Machine: s.Machine, Cashier: s.Cashier, Ledger: s.Ledger, Now: s.Now, Alert: s.queue.Alert,
	})
	return s.Registry.Register(s.Desk)
}
