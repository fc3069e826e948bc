package service

import "github.com/reconctl/reconctl/internal/desk"

func (s *Service) addDesk() error {
	s.Desk = desk.New(desk.Config{
		Settings: s.Settings, Pool: s.Pool, Machine: s.Machine, Cashier: s.Cashier, Ledger: s.Ledger, Now: s.Now, Alert: s.queue.Alert,
	})
	return s.Registry.Register(s.Desk)
}
