package server

import (
	"net/http"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/wallet"
)

var errNoWallets = refusal.New(refusal.Conflict, "wallet_not_configured", `wallets are off; add an account with kind = "wallet" to the configuration`)

func (s *server) walletRoutes() []route {
	movement := func(name, summary string) route {
		return route{
			method: http.MethodPost, path: "/v1/wallets/{user}/" + name, urgency: trade, roles: shopOnly, status: http.StatusCreated, summary: summary,
		}
	}
	return []route{
		withJSON(route{method: http.MethodGet, path: "/v1/wallets/{user}", urgency: trade, roles: anyToken, summary: "Read a user's balances."}, s.getWallet),
		withJSON(route{
			method: http.MethodGet, path: "/v1/wallets/{user}/flow", roles: anyToken, query: pageParameters,
			summary: "Page through a wallet's movements, oldest first.",
		}, s.getFundFlow),
		withJSON(movement("top-ups", "Add to a user's balance."), s.topUp),
		withJSON(movement("deductions", "Take from a user's balance, with no order."), s.deduct),
		withJSON(movement("transfers", "Move money from this user to another."), s.transfer),
	}
}

func (s *server) getWallet(c *call, _ api.None) (api.Wallet, error) {
	balances, err := s.Ledger.Balances(c, c.path("user"))
	return api.Wallet{UserID: c.path("user"), Balances: balances}, err
}

func (s *server) getFundFlow(c *call, _ api.None) (api.FundFlow, error) {
	cursor, limit, err := c.page()
	if err != nil {
		return api.FundFlow{}, err
	}
	page, err := s.Ledger.Flow(c, c.path("user"), cursor, limit)
	return api.FundFlowOf(page), err
}

func (s *server) topUp(c *call, in api.NewMovement) (api.Movement, error) {
	return s.move(c, wallet.TopUp, wallet.Funding, wallet.User(c.path("user")), in)
}

func (s *server) deduct(c *call, in api.NewMovement) (api.Movement, error) {
	return s.move(c, wallet.Deduction, wallet.User(c.path("user")), wallet.Sales, in)
}

func (s *server) transfer(c *call, in api.NewTransfer) (api.Movement, error) {
	return s.move(c, wallet.Transfer, wallet.User(c.path("user")), wallet.User(in.To),
		api.NewMovement{ID: in.ID, Amount: in.Amount, Currency: in.Currency, Reason: in.Reason})
}

func (s *server) move(c *call, kind wallet.Kind, from, to wallet.Holder, in api.NewMovement) (api.Movement, error) {
	if len(s.Cashier.Wallets()) == 0 {
		return api.Movement{}, errNoWallets
	}
	account := s.inBooks(in.Account)
	if _, isChannel := s.Cashier.Find(account); account != "" && (kind != wallet.TopUp || !isChannel) {
		return api.Movement{}, refusal.ErrInvalidField.With("only a top-up may name one, and it must be an account at a channel").At("channel")
	}
	receipt, err := s.Ledger.Move(c, wallet.Movement{
		Kind: kind, Cause: in.ID, From: from, To: to, Amount: in.Amount, Currency: in.Currency, Account: account, Author: c.caller.Name, Reason: in.Reason,
	})
	if receipt.Repeated {
		c.noteRepeat(fsm.Repeated)
	}
	return api.MovementOf(receipt.Movement), err
}
