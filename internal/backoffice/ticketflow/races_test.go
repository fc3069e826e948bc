package ticketflow_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

const (
	orderLock = `SELECT FROM orders WHERE id = 'ORDER1' FOR UPDATE`
	brakeLock = `SELECT pg_advisory_xact_lock(hashtext('reconctl.brake'))`
)

// race has both calls in flight at once. It holds a lock that they need, starts each when the one before is waiting, and
// lets go. PostgreSQL then serves them in that order.
func (o office) race(lock string, swapped bool, a, b func()) {
	o.T.Helper()
	if swapped {
		a, b = b, a
	}
	ctx := o.T.Context()
	tx := st.Must(o.Pool.Begin(ctx))(o.T)
	var both sync.WaitGroup
	defer both.Wait()
	defer func() { _ = tx.Rollback(ctx) }()
	st.Must(tx.Exec(ctx, lock))(o.T)
	for waiting, call := range []func(){a, b} {
		both.Go(call)
		for deadline := time.Now().Add(10 * time.Second); o.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") <= waiting; {
			if time.Now().After(deadline) {
				o.T.Fatalf("call %d never waited for the lock", waiting+1)
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
}

func inBothOrders(t *testing.T, a, b string, test func(t *testing.T, swapped bool)) {
	t.Parallel()
	for name, swapped := range map[string]bool{a + " then " + b: false, b + " then " + a: true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, swapped)
		})
	}
}

func TestRepairAndCallback(t *testing.T) {
	inBothOrders(t, "repair", "callback", func(t *testing.T, callbackFirst bool) {
		for _, cancelled := range []bool{false, true} {
			o := newOffice(t)
			plant, stock, refunds := o.lose, fsm.Levels{Available: 99, Sold: 1}, 0
			if cancelled {
				plant, stock, refunds = o.payLate, fsm.Levels{Available: 100}, 1
			}
			found, notice := plant("wechat", "ORDER1")
			o.file(result(firstDay, found))
			other := o.AddServer()
			var repaired, notified error
			o.race(orderLock, callbackFirst, func() { repaired = other.Desk.Repair(t.Context(), 1) }, func() { notified = o.Notify(notice) })
			st.Equal(t, "errors", []error{repaired, notified}, []error{nil, nil})
			o.settle()
			o.expect(string(found.Kind) + map[bool]string{false: " closed repaired", true: " closed settled"}[callbackFirst])
			st.Equal(t, "payments", o.count("payments"), 1)
			st.Equal(t, "stock", o.Stock(st.SKU), stock)
			st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), refunds)
		}
	})
}

func TestApproveAndReject(t *testing.T) {
	inBothOrders(t, "approve", "reject", func(t *testing.T, rejectFirst bool) {
		o := newOffice(t, approvalAbove(0))
		anna, bo := o.hire("anna", staff.Approve), o.hire("bo", staff.Approve).at(o.AddServer())
		o.hold(1900)
		st.Equal(t, "propose", o.hire("olga", staff.Operate).resolve(1, kinds.Refund), "")
		var codes [2]string
		o.race(orderLock, rejectFirst, func() { codes[0] = anna.approve(1) }, func() { codes[1] = bo.reject() })
		o.settle()
		want, state, refunds := [2]string{"", "ticket_closed"}, "closed refund", 1
		if rejectFirst {
			want, state, refunds = [2]string{"not_proposed", ""}, "open", 0
		}
		st.Equal(t, "answers", codes, want)
		st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), refunds)
		o.expect("AMOUNT_MISMATCH " + state)
	})
}

func TestTwoPeopleResolveAtOnce(t *testing.T) {
	inBothOrders(t, "apply", "refund", func(t *testing.T, refundFirst bool) {
		o := newOffice(t)
		o.hold(1900)
		var answers [2]error
		resolve := func(i int, c clerk, action string) func() {
			return func() {
				_, answers[i] = api.Post[ticketflow.Case](t.Context(), c.Client, "/v1/tickets/1/resolve", api.Resolution{Action: action, Reason: "checked"})
			}
		}
		o.race(orderLock, refundFirst, resolve(0, o.hire("olga", staff.Operate), "apply"), resolve(1, o.hire("omar", staff.Operate).at(o.AddServer()), "refund"))
		o.settle()
		winner, told, payment := 0, "resolved by olga (apply", fsm.PaymentKept
		if refundFirst {
			winner, told, payment = 1, "resolved by omar (refund", fsm.PaymentReturned
		}
		st.Equal(t, "the winner's answer", answers[winner], nil)
		if lost := answers[1-winner]; st.Code(lost) != "ticket_closed" || !strings.Contains(lost.Error(), told) {
			t.Fatalf("the other was told %v", lost)
		}
		st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, payment)
	})
}

func TestBrakeAndRefund(t *testing.T) {
	inBothOrders(t, "brake", "refund", func(t *testing.T, refundFirst bool) {
		o := newOffice(t)
		anna := o.hire("anna", staff.Approve).at(o.AddServer())
		_, notice := o.payLate("alipay", "ORDER1")
		o.notify(notice)
		refundID := o.Order("ORDER1").Refunds[0].RefundID
		var set string
		var sent error
		o.race(brakeLock, refundFirst, func() { set = anna.brake("set", "alipay") }, func() { sent = o.Cashier.SendRefund(t.Context(), "ORDER1", refundID) })
		st.Equal(t, "answers", fmt.Sprint(set, sent), "<nil>")
		o.settle()
		st.Equal(t, "sent under the brake", len(o.Sandbox.Books().Refunds) == 1, refundFirst)
		st.Equal(t, "release", anna.brake("release", "alipay"), "")
		o.Work()
		st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 1)
		st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, fsm.PaymentReturned)
	})
}

func TestBrakeAndRepair(t *testing.T) {
	inBothOrders(t, "brake", "repair", func(t *testing.T, repairFirst bool) {
		o := newOffice(t)
		olga := o.hire("olga", staff.Operate).at(o.AddServer())
		lost, _ := o.lose("wechat", "ORDER1")
		o.file(result(firstDay, lost))
		var set string
		var repaired error
		o.race(brakeLock, repairFirst, func() { set = olga.brake("set", "wechat") }, func() { repaired = o.Desk.Repair(t.Context(), 1) })
		st.Equal(t, "answers", fmt.Sprint(set, repaired), "<nil>")
		o.settle()
		st.Equal(t, "paid", o.Order("ORDER1").Status == fsm.Paid, repairFirst)
	})
}

func TestACorrectedBillAndACallbackThatHoldsThePayment(t *testing.T) {
	inBothOrders(t, "bill", "callback", func(t *testing.T, callbackFirst bool) {
		o := newOffice(t)
		c, notice := o.capture("wechat", "NOBODY", 500)
		o.file(result(firstDay, unkept(reconcile.OrderMissing, c)))
		var filed, notified error
		o.race(`SELECT FROM tickets FOR UPDATE`, callbackFirst, func() {
			filed = pgx.BeginFunc(t.Context(), o.Pool, func(tx pgx.Tx) error {
				_, err := o.Desk.File(t.Context(), tx, result(firstDay))
				return err
			})
		}, func() { notified = o.Notify(notice) })
		st.Equal(t, "errors", []error{filed, notified}, []error{nil, nil})
		o.expect("ORDER_MISSING open")
		o.settle()
	})
}

// An order batch takes the brakes and then a ticket. A filing that revises that ticket and sets a brake must not do the reverse.
func TestFilingAndAnOrderBatchDoNotDeadlock(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	found := missing(1, 500)
	o.file(result(firstDay, found...))
	found[0].Amount = 60_000_00
	ctx := t.Context()
	orderBatch := st.Must(o.Pool.Begin(ctx))(t)
	defer func() { _ = orderBatch.Rollback(ctx) }()
	st.Must(o.Machine.ApplyTx(ctx, orderBatch, fsm.SendRefund{OrderID: "ORDER1", RefundID: "REFUND1"}))(t)

	filed := make(chan error, 1)
	go func() {
		filed <- pgx.BeginFunc(ctx, o.Pool, func(tx pgx.Tx) error {
			_, err := o.Desk.File(ctx, tx, result(firstDay, found...))
			return err
		})
	}()
	for len(filed) == 0 && o.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 0 {
		time.Sleep(2 * time.Millisecond)
	}
	st.Must(orderBatch.Exec(ctx, `SELECT FROM tickets FOR NO KEY UPDATE`))(t)
	st.Equal(t, "the batch", orderBatch.Commit(ctx), nil)
	st.Equal(t, "the filing", <-filed, nil)
	st.Equal(t, "brakes", o.count("brakes WHERE engaged"), 1)
}

func TestStopAndSend(t *testing.T) {
	inBothOrders(t, "stop", "send", func(t *testing.T, sendFirst bool) {
		o := newOffice(t)
		olga, anna := o.twoPeople()
		o.stick("alipay", sandbox.FaultLowBalance)
		o.failRefunds(sandbox.FaultNone)
		o.race(orderLock, sendFirst, func() { olga.resolve(1, kinds.Repaid) }, func() {
			if err := o.Cashier.SendRefund(t.Context(), "ORDER1", "REFUND1"); err != nil {
				t.Error(err)
			}
		})
		repaid := anna.approve(1) == ""
		o.settle()
		st.Equal(t, "repaid by a person", repaid, !sendFirst)
		st.Equal(t, "paid by the channel", len(o.Sandbox.Books().Refunds) == 1, sendFirst)
	})
}
