package service

import (
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/cashier"
)

func (s *Service) addOrders() error {
	s.Machine = fsm.New(s.Pool, fsm.Options{Now: s.Now, Enqueue: s.queue.Enqueue})
	var accounts []cashier.Account
	for name, gateway := range s.Gateways {
		accounts = append(accounts, cashier.Account{Name: name, Channel: string(s.Settings.Accounts[name].Kind), Gateway: gateway})
	}
	s.Cashier = cashier.New(s.Machine, accounts, s.Logger, s.registry)
	return nil
}
