package service

import (
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/cashier"
	"github.com/reconctl/reconctl/internal/config"
	"github.com/reconctl/reconctl/internal/ledger"
)

func (s *Service) addOrders() error {
	s.Machine = fsm.New(s.Pool, fsm.Options{Now: s.Now, Enqueue: s.queue.Enqueue})
	var accounts []cashier.Account
	for name, gateway := range s.gateways {
		accounts = append(accounts, cashier.Account{Name: name, Channel: string(s.Settings.Accounts[name].Kind), Gateway: gateway})
	}
	var wallets []string
	for _, name := range s.Settings.AccountNames() {
		if s.Settings.Accounts[name].Kind == config.KindWallet {
			wallets = append(wallets, name)
		}
	}
	s.Ledger = ledger.New(s.Pool, s.Now)
	s.Cashier = cashier.New(s.Machine, accounts, wallets, s.Logger, s.Registry)
	return nil
}
