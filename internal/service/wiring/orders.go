package wiring

import (
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/jobs"
)

func (s *Service) addOrders() error {
	options := fsm.Options{Now: s.Now, Enqueue: s.queue.Enqueue}
	if limit := s.Settings.Refunds.ApprovalAbove; limit != nil {
		options.RefundApprovalAbove = map[string]int64{config.HomeCurrency: *limit}
	}
	s.Machine = fsm.New(s.Pool, options)
	var accounts []payments.Account
	for name, gateway := range s.Gateways {
		accounts = append(accounts, payments.Account{Name: name, Channel: string(s.Settings.Accounts[name].Kind), Gateway: gateway})
	}
	var wallets []string
	for _, name := range s.Settings.AccountNames() {
		if s.Settings.Accounts[name].Kind == config.KindWallet {
			wallets = append(wallets, name)
		}
	}
	s.Ledger = wallet.New(s.Pool, s.Now)
	s.Cashier = payments.New(s.Machine, payments.Options{Accounts: accounts, Wallets: wallets, Logger: s.Logger, Registry: s.Registry})
	s.Jobs = jobs.NewRunner(s.queue, s.Machine, s.Cashier, jobs.Options{Now: s.Now, Logger: s.Logger, Registry: s.Registry})
	return nil
}
