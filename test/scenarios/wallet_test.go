package scenarios_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/wallet"
)

func withWallet(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} }

// walletWorld has a wallet account, stock, and a buyer with the given balance.
func walletWorld(t *testing.T, balance int64) *st.World {
	t.Helper()
	w := st.New(t, withWallet)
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
	held := st.Must(api.Get[api.Wallet](w.T.Context(), w.Shop, "/v1/wallets/"+user))(w.T)
	st.Equal(w.T, "balances of "+user, held.Balances, []wallet.Balance{{Currency: "CNY", Amount: amount}})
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

func TestWalletPaymentThatRacesACloseWinsOrTakesNothing(t *testing.T) {
	t.Parallel()
	const orders = 60
	w := walletWorld(t, orders*st.Price)
	other := w.AddServer()
	var paid int64
	for i := range orders {
		id := fmt.Sprint("ORDER", i)
		w.Place(id)
		var payErr, cancelErr error
		var both sync.WaitGroup
		both.Go(func() {
			time.Sleep(time.Duration(i) * 50 * time.Microsecond) // a cancel reads the order first, and would seldom win
			_, payErr = walletPay(t.Context(), other, id)
		})
		both.Go(func() { cancelErr = w.Cancel(id) })
		both.Wait()
		order := w.Order(id)
		switch outcome := fmt.Sprint(order.Status, "/", st.Code(payErr), "/", st.Code(cancelErr), "/", len(order.Payments)); outcome {
		case "PAID//already_paid/1":
			paid++
		case "CANCELLED/not_payable//0":
		default:
			t.Fatal(outcome)
		}
	}
	walletHolds(w, "buyer", (orders-paid)*st.Price)
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 1000 - paid, Sold: paid})
}

func TestWalletBesideOtherChannels(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 2*st.Price)
	w.Sell("ORDER1", "wechat")
	_, err := walletPay(t.Context(), w.Server, "ORDER1")
	st.Equal(t, "paid elsewhere", st.Code(err), "not_payable")

	w.Place("ORDER2", "alipay")
	st.Must(w.Sandbox.Pay("alipay", "ORDER2"))(t)
	st.Must(walletPay(t.Context(), w.Server, "ORDER2"))(t)
	w.DeliverNotices()
	w.Work()
	w.Pass(time.Minute)
	fates := map[string]fsm.PaymentStatus{}
	for _, payment := range w.Order("ORDER2").Payments {
		fates[payment.Account] = payment.Status
	}
	st.Equal(t, "paid twice", fates, map[string]fsm.PaymentStatus{"wallet": fsm.PaymentKept, "alipay": fsm.PaymentReturned})

	w.Place("ORDER3")
	w.Skip(15 * time.Minute)
	_, err = walletPay(t.Context(), w.Server, "ORDER3")
	st.Equal(t, "expired", st.Code(err), "not_payable")
	_, err = walletPay(t.Context(), w.Server, "ORDER4")
	st.Equal(t, "unknown", st.Code(err), "order_not_found")
	walletHolds(w, "buyer", st.Price)
}

func TestWalletRefusesBadInputAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 100)
	for _, c := range []struct{ path, body, code string }{
		{"buyer/top-ups", `{"id":"a","amount":0,"currency":"CNY"}`, "invalid_amount"},
		{"buyer/deductions", `{"id":"a","amount":-5,"currency":"CNY"}`, "invalid_amount"},
		{"buyer/top-ups", `{"id":"a","amount":9223372036854775807,"currency":"CNY"}`, "invalid_amount"},
		{"buyer/top-ups", `{"id":"a","amount":9223372036854775808,"currency":"CNY"}`, "invalid_amount"},
		{"buyer/top-ups", `{"id":"a","amount":19.9,"currency":"CNY"}`, "invalid_amount"},
		{"buyer/top-ups", `{"id":"a","amount":1,"currency":"RMB"}`, "unknown_currency"},
		{"buyer/top-ups", `{"amount":1,"currency":"CNY"}`, "invalid_field"},
		{"%00/top-ups", `{"id":"a","amount":1,"currency":"CNY"}`, "invalid_field"},
		{"buyer/transfers", `{"id":"a","amount":1,"currency":"CNY"}`, "invalid_field"},
		{"buyer/transfers", `{"id":"a","to":"buyer","amount":1,"currency":"CNY"}`, "transfer_to_self"},
		{"buyer/top-ups", `{"id":"opening","amount":101,"currency":"CNY"}`, "id_reused"},
		{"other/top-ups", `{"id":"opening","amount":100,"currency":"CNY"}`, "id_reused"},
		{"buyer/deductions", `{"id":"a","amount":101,"currency":"CNY"}`, "insufficient_balance"},
		{"buyer/deductions", `{"id":"a","amount":1,"currency":"USD"}`, "insufficient_balance"},
		{"buyer/transfers", `{"id":"a","to":"other","amount":101,"currency":"CNY"}`, "insufficient_balance"},
		{"merchant:funding/deductions", `{"id":"a","amount":1,"currency":"CNY"}`, "insufficient_balance"},
	} {
		st.Equal(t, c.path+" "+c.body, walletPost(w, c.path, json.RawMessage(c.body)), c.code)
	}
	walletHolds(w, "buyer", 100)
	st.Equal(t, "an unused wallet", string(st.Must(api.Get[json.RawMessage](t.Context(), w.Shop, "/v1/wallets/other"))(t)), `{"user_id":"other","balances":[]}`)
	st.Equal(t, "no wallet account", walletPost(st.New(t), "buyer/top-ups", api.NewMovement{ID: "a", Amount: 1, Currency: "CNY"}), "wallet_not_configured")
}

func TestWalletFlowIsPagedAndHoldsEachMovementOnce(t *testing.T) {
	t.Parallel()
	w := walletWorld(t, 5000)
	for range 2 {
		st.Equal(t, "deduction", walletPost(w, "buyer/deductions", api.NewMovement{ID: "D1", Amount: 10, Currency: "CNY"}), "")
		st.Equal(t, "transfer", walletPost(w, "buyer/transfers", api.NewTransfer{ID: "T1", To: "张三", Amount: 3000, Currency: "CNY"}), "")
		w.Place("ORDER1")
		st.Must(walletPay(t.Context(), w.Server, "ORDER1"))(t)
		st.Equal(t, "refund", st.Code(w.Refund("ORDER1", "REFUND1", 90)), "")
	}
	var got []string
	for page := (api.FundFlow{HasMore: true}); page.HasMore; {
		page = st.Must(api.Get[api.FundFlow](t.Context(), w.Shop, "/v1/wallets/buyer/flow?limit=2&cursor="+page.NextCursor))(t)
		for _, m := range page.Movements {
			got = append(got, fmt.Sprintf("%s %s>%s %d", m.MovementID, m.From, m.To, m.Amount))
		}
	}
	st.Equal(t, "flow", got, []string{
		"top_up/opening >buyer 5000", "deduction/D1 buyer> 10", "transfer/T1 buyer>张三 3000", "payment/ORDER1 buyer> 1990", "refund/REFUND1 >buyer 90",
	})
	walletHolds(w, "buyer", 90)
	walletHolds(w, "张三", 3000)
	_, err := api.Get[api.FundFlow](t.Context(), w.Shop, "/v1/wallets/buyer/flow?cursor=x")
	st.Equal(t, "bad cursor", st.Code(err), "invalid_field")
}

// Few users and ids, so that requests collide in every way. A deadlock would be retried unseen, so the test reads
// PostgreSQL's own count of them, with a detector that is quicker than the lock timeout.
func TestWalletStaysBalancedUnderRandomConcurrentTrade(t *testing.T) {
	t.Parallel()
	const users, orders, workers, steps = 5, 40, 24, 60
	url := pgtest.URL(t)
	st.Must(pgtest.Connect(t, url).Exec(t.Context(), `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET deadlock_timeout = 20', current_database()); END $$`))(t)
	w := st.On(t, url, withWallet)
	servers := []*st.Server{w.Server, w.AddServer(), w.AddServer()}
	user := func(n int) string { return fmt.Sprint("user", n%users) }
	w.Restock(st.SKU, orders)
	for n := range orders {
		order := st.NewOrder(fmt.Sprint("ORDER", n))
		order.UserID = user(n)
		st.Must(w.Machine.Place(t.Context(), order.Request()))(t)
	}
	step := func(ctx context.Context, s *st.Server, dice *rand.Rand) (err error) {
		n := dice.IntN(orders * 3)
		m := wallet.Movement{Cause: fmt.Sprint(n), From: wallet.User(user(n)), Amount: int64(100 + 13*n), Currency: "CNY"}
		switch orderID := fmt.Sprint("ORDER", n%orders); dice.IntN(6) {
		case 0:
			m.Kind, m.From, m.To = wallet.TopUp, wallet.Funding, m.From
		case 1:
			m.Kind, m.To = wallet.Deduction, wallet.Sales
		case 2:
			m.Kind, m.To = wallet.Transfer, wallet.User(user(n+1+n/users%(users-1)))
		case 3:
			_, err = s.Machine.Apply(ctx, fsm.PayFromWallet{OrderID: orderID, Account: "wallet"})
			return err
		case 4:
			_, err = s.Machine.Apply(ctx, fsm.RequestRefund{OrderID: orderID, RefundID: fmt.Sprint("REFUND", n), Amount: st.Price / 2})
			return err
		default:
			name := []string{"top_up/", "deduction/", "transfer/"}[dice.IntN(3)] + m.Cause
			return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
				_, err := s.Ledger.Reverse(ctx, tx, name, "a mistake", "li")
				return err
			})
		}
		_, err = s.Ledger.Move(ctx, m)
		return err
	}
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() {
			dice := rand.New(rand.NewPCG(8, uint64(worker)))
			for range steps {
				if err := step(t.Context(), servers[worker%len(servers)], dice); err != nil && !refusal.Is(err) {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	for _, s := range servers {
		for _, conn := range s.Pool.AcquireAllIdle(t.Context()) {
			st.Must(conn.Exec(t.Context(), `SELECT pg_stat_force_next_flush()`))(t)
			conn.Release()
		}
	}
	for claim, query := range map[string]string{
		"every kind happened":    `SELECT count(DISTINCT kind) = 6 FROM wallet_entries`,
		"no deadlock":            `SELECT deadlocks = 0 FROM pg_stat_database WHERE datname = current_database()`,
		"the balances sum to 0":  `SELECT sum(amount) = 0 FROM wallet_balances`,
		"none was ever negative": `SELECT min(held) >= 0 FROM (SELECT sum(amount) OVER (PARTITION BY holder ORDER BY id) held FROM wallet_entries WHERE holder <> 'merchant:funding') running`,
		"balances are their flow": `SELECT bool_and(gap = 0) FROM (SELECT sum(amount) gap FROM (SELECT holder, amount FROM wallet_balances
			UNION ALL SELECT holder, -amount FROM wallet_entries) parts GROUP BY holder) gaps`,
		"the orders agree": `SELECT (SELECT sum(amount) FROM payments) - (SELECT sum(amount) FROM refunds) = sum(amount) FROM wallet_entries
			WHERE holder = 'merchant:sales' AND order_id <> ''`,
	} {
		var holds bool
		st.Equal(t, claim, w.Pool.QueryRow(t.Context(), query).Scan(&holds), nil)
		st.Equal(t, claim, holds, true)
	}
}
