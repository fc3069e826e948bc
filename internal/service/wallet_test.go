package service_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/api"
	"github.com/reconctl/reconctl/internal/config"
	"github.com/reconctl/reconctl/internal/ledger"
	st "github.com/reconctl/reconctl/internal/servicetest"
)

// walletWorld has a wallet account, stock, and a buyer with the given balance.
func walletWorld(t *testing.T, balance int64) *st.World {
	t.Helper()
	w := st.New(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })
	w.Restock(st.SKU, 1000)
	st.Equal(t, "top-up", walletPost(w, "buyer/top-ups", api.NewMovement{ID: "opening", Amount: balance, Currency: "CNY"}), "")
	return w
}

// walletPost gives the code of the answer.
func walletPost[In any](w *st.World, path string, in In) string {
	_, err := api.Post[api.None](w.T.Context(), w.Shop, "/v1/wallets/"+path, in)
	return st.Code(err)
}

func walletPay(ctx context.Context, s *st.Server, orderID string) (api.Checkout, error) {
	return api.Post[api.Checkout](ctx, s.Shop, "/v1/orders/"+orderID+"/payments", api.NewPayment{Account: "wallet"})
}

func walletHolds(w *st.World, user string, amount int64) {
	w.T.Helper()
	wallet := st.Must(api.Get[api.Wallet](w.T.Context(), w.Shop, "/v1/wallets/"+user))(w.T)
	st.Equal(w.T, "balances of "+user, wallet.Balances, []ledger.Balance{{Currency: "CNY", Amount: amount}})
}

func TestWalletPaysAndIsRefundedAtOnce(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 2000)
	w.Place("ORDER1")
	w.Place("ORDER2")
	first := st.Must(walletPay(t.Context(), w.Server, "ORDER1"))(t)
	st.Equal(t, "status", first.Status, fsm.Paid)
	walletHolds(w, "buyer", 10)

	unpaid := w.Order("ORDER2")
	_, err := walletPay(t.Context(), w.Server, "ORDER2")
	st.Equal(t, "second order", st.Code(err), "insufficient_balance")
	st.Equal(t, "second order", w.Order("ORDER2"), unpaid)

	ask := api.NewRefund{RefundID: "REFUND1", Amount: 990}
	refund := st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/ORDER1/refunds", ask))(t)
	st.Equal(t, "refund", refund.Status, fsm.RefundSucceeded)
	w.Skip(time.Second)
	st.Equal(t, "repeated refund", st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/ORDER1/refunds", ask))(t), refund)
	walletHolds(w, "buyer", 1000)
	st.Equal(t, "too much", st.Code(w.Refund("ORDER1", "REFUND2", 1001)), "refund_exceeds_payment")
	st.Equal(t, "the rest", st.Code(w.Refund("ORDER1", "REFUND2", 1000, fsm.Item{SKU: st.SKU, Quantity: 1})), "")
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)

	st.Equal(t, "repeated payment", st.Must(walletPay(t.Context(), w.Server, "ORDER1"))(t), first)
	walletHolds(w, "buyer", 2000)
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 999, Locked: 1})
	st.Equal(t, "events", w.EventTypes(), []string{"order.paid", "refund.succeeded", "refund.succeeded", "order.refunded"})
}

func TestWalletCoversFiftyOfTwoHundredOrdersPaidTwice(t *testing.T) {
	for _, count := range []int{1, 2} {
		t.Run(fmt.Sprint(count, " servers"), func(t *testing.T) {
			t.Parallel()
			w := walletWorld(t, 50*st.Price)
			servers := []*st.Server{w.Server, w.Server}
			if count == 2 {
				servers[1] = w.AddServer()
			}
			var codes [200][2]string
			id := func(i int) string { return fmt.Sprint("ORDER", i) }
			for i := range codes {
				w.Place(id(i))
			}
			var all sync.WaitGroup
			for i := range codes {
				for n, server := range servers {
					all.Go(func() {
						_, err := walletPay(t.Context(), server, id(i))
						codes[i][n] = st.Code(err)
					})
				}
			}
			all.Wait()
			outcomes := map[string]int{}
			for i, pair := range codes {
				outcomes[fmt.Sprint(w.Order(id(i)).Status, pair)]++
			}
			st.Equal(t, "outcomes", outcomes, map[string]int{"PAID[ ]": 50, "INIT[insufficient_balance insufficient_balance]": 150})
			walletHolds(w, "buyer", 0)
		})
	}
}
