package verify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// trade leaves an order in each state, and a payment with each outcome.
func trade(t *testing.T) *st.World {
	t.Helper()
	w := st.New(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })
	w.Restock(st.SKU, 30)
	sale := fsm.Sale{ID: "spring", SKU: st.SKU, StartsAt: w.Now(), EndsAt: w.Now().Add(time.Hour), UserLimit: 10}
	st.Must(w.Machine.DeclareSale(t.Context(), sale))(t)
	w.Place("UNPAID", "wechat")
	w.Sell("KEPT_1", "wechat")
	w.Sell("REFUNDED", "alipay")
	st.Equal(t, "refund", w.Refund("REFUNDED", "REFUND_1", st.Price, fsm.Item{SKU: st.SKU, Quantity: 1}), nil)
	st.Must(api.Post[api.Movement](t.Context(), w.Shop, "/v1/wallets/buyer/top-ups", api.NewMovement{ID: "gift", Amount: 5000, Currency: "CNY"}))(t)
	w.Place("BY_WALLET", "wallet")
	st.Equal(t, "refund", w.Refund("BY_WALLET", "REFUND_3", 10), nil)
	w.Place("CANCELLED", "wechat")
	st.Equal(t, "cancel", w.Cancel("CANCELLED"), nil)
	st.Must(w.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: "CANCELLED"}))(t)
	st.Must(w.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: "NO_ORDER", Amount: 5}))(t)
	w.DeliverNotices()
	w.Work()
	w.DeliverNotices()
	w.Pass(time.Minute)
	st.Equal(t, "refund", w.Refund("KEPT_1", "REFUND_2", 90), nil)
	return w
}

func TestTheServicesOwnRowsPass(t *testing.T) {
	t.Parallel()
	w := trade(t)
	report := st.Must(verify.Run(t.Context(), w.Pool, w.Now()))(t)
	st.Equal(t, "summary", report.Summary(), "The promises hold over 5 orders, 5 payments and 4 refunds.")

	// With no server at work the promises still hold, and there is a warning.
	report = st.Must(verify.Run(t.Context(), w.Pool, w.Now().Add(time.Hour)))(t)
	var printed strings.Builder
	report.Print(&printed)
	if !report.OK || !strings.Contains(printed.String(), "warn  overdue_work") || !strings.Contains(printed.String(), "the closing of order UNPAID") {
		t.Errorf("an hour later:\n%s", &printed)
	}
}

func TestEachKindOfDamageIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, damage, check, want string }{
		{"a held payment's ticket is closed", `UPDATE tickets SET state = 'closed', closed_at = now()`, "payments", "NO_ORDER: is HELD with no open ticket"},
		{"a write-off has no ticket", `UPDATE payments SET status = 'WRITTEN_OFF' WHERE status = 'HELD'; DELETE FROM tickets`, "payments", "with no ticket"},
		{"a cancelled order keeps money", `UPDATE payments SET status = 'KEPT' WHERE order_id = 'CANCELLED'`, "payments", "is not what paid that order"},
		{"a smaller payment is kept", `UPDATE payments SET amount = 1989 WHERE order_id = 'KEPT_1'`, "payments", "is for 1989 CNY"},
		{"a returned payment has no refund", `DELETE FROM refunds WHERE automatic`, "payments", "0 of 1990 has gone back"},
		{"a returning payment has no refund", `UPDATE payments SET status = 'RETURNING' WHERE status = 'HELD'`, "payments", "0 of 5 is on its way"},
		{"a payment has a stray number", `UPDATE payments SET number = 'OTHER' WHERE order_id = 'KEPT_1'`, "attempts", "which no attempt of that order has"},
		{"an attempt is paid by nothing", `UPDATE attempts SET status = 'PAID', due_at = NULL WHERE order_id = 'UNPAID'`, "attempts", "is PAID, and has no payment"},
		{"an order lost its new price", `UPDATE orders SET repricings = '[{"amount": 7}]' WHERE id = 'UNPAID'`, "prices", "was last repriced to 7"},
		{"an old price can be paid", `UPDATE attempts SET old_price = 7 WHERE order_id = 'UNPAID'`, "prices", "is not being closed"},
		{"a refund is approved by its author", `UPDATE refunds SET approval = 'approved', approver = author`, "refunds", "approved by its own author"},
		{"a return moved no stock", `UPDATE orders SET returns = '[{"id": "1", "items": [{"sku": "CUP", "quantity": 1}]}]'`, "returns", "should have put back 1"},
		{"a paid order has no payment", `DELETE FROM payments WHERE order_id = 'KEPT_1'`, "paid_orders", "KEPT_1: is PAID, and has kept no payment"},
		{"an order is refunded too soon", `UPDATE refunds SET amount = 1000 WHERE id = 'REFUND_1'`, "paid_orders", "with 1000 of 1990 refunded"},
		{"refunds pass their payment", `UPDATE refunds SET amount = 1991 WHERE id = 'REFUND_2'`, "refunds", "REFUND_2 of order KEPT_1: is among refunds of 1991"},
		{"a kept payment is returned", `UPDATE refunds SET automatic = true WHERE id = 'REFUND_2'`, "refunds", "that its order kept"},
		{"a refund goes to another account", `UPDATE refunds SET account = 'alipay' WHERE id = 'REFUND_2'`, "refunds", "differs from its payment"},
		{"a state is overwritten", `UPDATE orders SET status = 'CANCELLED' WHERE id = 'UNPAID'`, "history", "UNPAID: is CANCELLED at version 1"},
		{"a step is missing", `DELETE FROM order_history WHERE order_id = 'REFUNDED' AND version = 2`, "history", "1. >INIT, 3. PAID>REFUNDED"},
		{"a step is illegal", `UPDATE order_history SET from_status = 'CANCELLED' WHERE to_status = 'PAID'`, "history", "CANCELLED>PAID"},
		{"an order is deleted", `DELETE FROM orders WHERE id = 'UNPAID'`, "history", "UNPAID: has a history, and does not exist"},
		{"a balance is overwritten", `UPDATE stock SET available = available + 1 WHERE segment = 3`, "stock_balances", "SKU CUP: has 28 available"},
		{"stock is released twice", `INSERT INTO stock_flow (order_id, sku, kind, cause, quantity, at) VALUES ('CANCELLED', 'CUP', 'RELEASE', 'again', 1, now())`,
			"order_stock", "order CANCELLED, SKU CUP: should have taken 0 and sold 0; its flow has taken -1"},
		{"a sale is not confirmed", `DELETE FROM stock_flow WHERE order_id = 'KEPT_1' AND kind = 'CONFIRM'`, "order_stock", "KEPT_1"},
		{"goods come back too soon", `INSERT INTO stock_flow (order_id, sku, kind, cause, quantity, at) VALUES ('KEPT_1', 'CUP', 'RETURN', 'REFUND_2', 1, now())`,
			"returns", "should have put back 0"},
		{"an allowance is forgotten", `UPDATE sale_allowances SET taken = 0`, "sales", "user buyer in sale spring: holds 4"},
		{"a user is past the limit", `UPDATE sales SET user_limit = 2`, "sales", "the limit is 2"},
		{"a wallet is overwritten", `UPDATE wallet_balances SET amount = 0 WHERE holder = 'user:buyer'`, "wallet_balances", "user:buyer in CNY: holds 0; its entries give 3020"},
		{"half a movement is gone", `DELETE FROM wallet_entries WHERE cause = 'gift' AND amount < 0`, "wallet_entries", "top_up/gift: has 1 entries"},
		{"a reversal undoes nothing", `UPDATE wallet_entries SET kind = 'reversal' WHERE cause = 'gift'`, "wallet_entries", "does not undo"},
		{"a wallet did not pay", `DELETE FROM wallet_entries WHERE kind = 'payment'`, "wallet_orders", "payment/BY_WALLET: should have moved -1990"},
		{"a part was never held", `UPDATE orders SET prepaid = 5, prepaid_account = 'wallet' WHERE id = 'UNPAID'`, "wallet_orders", "hold/UNPAID: should have moved -5"},
		{"a part was never spent", `UPDATE orders SET prepaid = 5, amount = amount + 5 WHERE id = 'KEPT_1'`, "paid_orders", "KEPT_1: is PAID, and lacks its wallet's part"},
		{"a top-up was never credited", `UPDATE orders SET top_up = true WHERE id = 'KEPT_1'`, "wallet_orders", "paid_top_up/KEPT_1: should have moved 1990"},
		{"a wallet is refunded more", `UPDATE wallet_entries SET amount = 2 * amount WHERE kind = 'refund'`, "wallet_orders", "and has moved 20"},
		{"a ticket is closed by nobody", `UPDATE tickets SET state = 'closed', closed_at = now()`, "tickets", "is closed, and was last opened"},
		{"a person approves alone", `UPDATE tickets SET state = 'closed', closed_at = now();
			INSERT INTO ticket_history (ticket_id, at, author, action, note) VALUES (1, now(), 'Li', 'proposed', ''), (1, now(), 'li', 'approved', '')`,
			"tickets", "was approved by li, and proposed by no other"},
		{"an event is repeated", `INSERT INTO events (type, at, order_id, user_id, amount, currency, due_at) VALUES ('order.paid', now(), 'KEPT_1', '', 1, '', '2026-03-14')`,
			"events", "KEPT_1: has 2 events order.paid"},
		{"a refund is never due", `UPDATE refunds SET due_at = 'infinity' WHERE status = 'PENDING'`, "unfinished_work", "REFUND_2"},
		{"an attempt has no due time", `ALTER TABLE attempts DROP CONSTRAINT open_attempt_is_followed; UPDATE attempts SET due_at = NULL`,
			"unfinished_work", "order UNPAID: is unfinished, and will never be due"},
		{"a guard is off", `ALTER TABLE orders DISABLE TRIGGER order_transition_is_legal`, "guards", "order_transition_is_legal on orders"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := trade(t)
			// As a superuser would do it: with the triggers off for one transaction.
			st.Must(w.Pool.Exec(t.Context(), `SET LOCAL session_replication_role = replica; `+c.damage))(t)
			report := st.Must(verify.Run(t.Context(), w.Pool, w.Now()))(t)
			report.Checks = slices.DeleteFunc(report.Checks, func(check verify.Check) bool { return check.Name != c.check })
			var printed strings.Builder
			report.Print(&printed)
			if report.OK || !strings.HasPrefix(printed.String(), "FAIL") || !strings.Contains(printed.String(), c.want) {
				t.Errorf("want %q in:\n%s", c.want, &printed)
			}
		})
	}
}

func TestManyFaultsAreCountedAndFewNamed(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	st.Must(w.Pool.Exec(t.Context(), `INSERT INTO stock (sku, segment, available) SELECT 'S' || n, 0, 1 FROM generate_series(100, 149) n`))(t)
	report := st.Must(verify.Run(t.Context(), w.Pool, w.Now()))(t)
	var printed strings.Builder
	report.Print(&printed)
	if !strings.Contains(printed.String(), "and 30 more") || !strings.Contains(report.Summary(), "stock_balances has 50 at fault, first SKU S100") {
		t.Errorf("%s\n%s", &printed, report.Summary())
	}
}
