package fsm_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reconctl/reconctl/fsm"
)

func TestHandTypedSQLIsRefusedByANamedConstraint(t *testing.T) {
	s := newShop(t, 10)
	s.place("UNPAID")
	s.place("CLOSED", fsm.Cancel{OrderID: "CLOSED"})
	s.place("ORDER1", payment("ORDER1", "T1"), fsm.RequestRefund{OrderID: "ORDER1", RefundID: "REFUND1", Amount: 60},
		fsm.ReportRefund{OrderID: "ORDER1", RefundID: "REFUND1", Channel: "wechat", Answer: fsm.AnswerSucceeded})
	for statement, constraint := range map[string]string{
		`UPDATE orders SET status = 'INIT' WHERE id = 'CLOSED'`:                                        "order_transition_is_legal",
		`UPDATE orders SET status = 'PAID', transaction_id = 'T' WHERE id = 'CLOSED'`:                  "order_transition_is_legal",
		`UPDATE orders SET status = 'REFUNDED', transaction_id = 'T' WHERE id = 'UNPAID'`:              "order_transition_is_legal",
		`UPDATE orders SET status = 'CANCELLED', transaction_id = NULL WHERE id = 'ORDER1'`:            "order_transition_is_legal",
		`UPDATE orders SET status = 'SHIPPED' WHERE id = 'UNPAID'`:                                     "order_transition_is_legal",
		`UPDATE orders SET status = 'PAID' WHERE id = 'UNPAID'`:                                        "order_is_paid_by_a_transaction",
		`UPDATE orders SET transaction_id = 'T2' WHERE id = 'ORDER1'`:                                  "order_keeps_its_payment",
		`UPDATE orders SET amount = 1`:                                                                 "amount_changes_only_by_a_repricing",
		`UPDATE orders SET amount = 1, repricings = '[{"was": 100, "amount": 1}]' WHERE id = 'ORDER1'`: "amount_changes_only_by_a_repricing",
		`UPDATE orders SET metadata = '{}'`:                                                            "order_terms_are_fixed",
		`DELETE FROM orders`:                                                                           "order_terms_are_fixed",
		`UPDATE stock SET available = available - 11`:                                                  "stock_is_not_negative",
		`UPDATE stock SET sold = -1`:                                                                   "stock_is_not_negative",
		`INSERT INTO payments SELECT * FROM payments`:                                                  "transaction_is_recorded_once",
		`UPDATE payments SET amount = 1000`:                                                            "payment_facts_are_fixed",
		`UPDATE payments SET status = 'RETURNING'`:                                                     "payment_outcome_is_final",
		`UPDATE refunds SET amount = 100`:                                                              "refund_terms_are_fixed",
		`UPDATE refunds SET status = 'FAILED'`:                                                         "refund_outcome_is_final",
		`UPDATE order_history SET author = 'me'`:                                                       "order_history_is_append_only",
		`TRUNCATE order_history`:                                                                       "order_history_is_append_only",
		`UPDATE stock_flow SET quantity = 2`:                                                           "stock_flow_is_append_only",
		`DELETE FROM stock_flow`:                                                                       "stock_flow_is_append_only",

		`INSERT INTO stock_flow (order_id, sku, kind, quantity, at) VALUES ('CLOSED', 'CUP', 'RELEASE', 1, now())`: "stock_moves_once_per_cause",
		`INSERT INTO refunds (id, order_id, transaction_id, channel, account, amount, currency, status, created_at, due_at)
		 VALUES ('REFUND2', 'ORDER1', 'T1', 'wechat', 'wx', 41, 'CNY', 'PENDING', now(), now())`: "refunds_stay_within_payment",
	} {
		_, err := s.pool.Exec(t.Context(), statement)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.ConstraintName != constraint {
			t.Errorf("%s: got %v, want %s", statement, err, constraint)
		}
	}
}
