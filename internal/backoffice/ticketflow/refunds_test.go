package ticketflow_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

func onEachChannel(t *testing.T, test func(t *testing.T, o office, account string)) {
	t.Parallel()
	for _, account := range st.Channels {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			test(t, newOffice(t), account)
		})
	}
}

func (o office) failRefunds(fault sandbox.Fault) {
	o.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation == sandbox.OpRefund {
			return fault
		}
		return sandbox.FaultNone
	})
}

// tryUntilStuck gives the pending refunds enough tries to be called stuck.
func (o office) tryUntilStuck() {
	o.Work()
	o.Pass(10 * time.Second)
	o.Pass(20 * time.Second)
	o.Pass(40 * time.Second)
}

// stick gives ticket 1 to the full refund REFUND1 of ORDER1, which meets a fault at each try.
func (o office) stick(account string, fault sandbox.Fault) {
	o.T.Helper()
	o.Sell("ORDER1", account)
	o.failRefunds(fault)
	st.Equal(o.T, "refund", o.Refund("ORDER1", "REFUND1", st.Price), nil)
	o.tryUntilStuck()
	o.expect("REFUND_STUCK open")
}

func (o office) twoPeople() (olga, anna clerk) {
	return o.hire("olga", staff.Operate), o.hire("anna", staff.Approve)
}

func (o office) expectEvents(want ...string) {
	o.T.Helper()
	st.Equal(o.T, "events", o.EventTypes(), want)
}

func TestARepaidRefundIsNeverPaidByTheChannel(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		olga, anna := o.twoPeople()
		o.stick(account, sandbox.FaultLowBalance)
		st.Equal(t, "propose", olga.resolve(1, kinds.Repaid), "")
		o.expect("REFUND_STUCK proposed repaid")
		o.failRefunds(sandbox.FaultNone)
		o.Pass(time.Hour) // the proposal has paused it
		st.Equal(t, "approve", anna.approve(1), "")
		o.Pass(time.Hour)
		o.settle()
		o.expect("REFUND_STUCK closed repaid")
		st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 0)
		st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Refunded)
		st.Equal(t, "another refund", st.Code(o.Refund("ORDER1", "REFUND2", 1)), "refund_exceeds_payment")
		o.expectEvents("order.paid", "refund.succeeded", "order.refunded")
	})
}

func TestAnAbandonedRefundFreesItsAmount(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		olga, anna := o.twoPeople()
		o.stick(account, sandbox.FaultLowBalance)
		st.Equal(t, "decide", olga.resolve(1, kinds.Abandon)+anna.approve(1), "")
		o.failRefunds(sandbox.FaultNone)
		o.Pass(time.Hour)
		st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 0)
		st.Equal(t, "another refund", o.Refund("ORDER1", "REFUND2", st.Price), nil)
		o.settle()
		o.expectEvents("order.paid", "refund.failed", "refund.succeeded", "order.refunded")
	})
}

func TestAbandoningAnAutomaticRefundHoldsItsPayment(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	o.failRefunds(sandbox.FaultLowBalance)
	_, notice := o.payLate("alipay", "ORDER1")
	o.notify(notice)
	o.tryUntilStuck()
	st.Equal(t, "decide", olga.resolve(1, kinds.Abandon)+anna.approve(1), "")
	o.settle()
	o.expect("REFUND_STUCK closed abandon", "REFUND_FAILED open")
	o.expectEvents("order.cancelled", "payment.returned", "refund.failed", "payment.held")
}

func TestARefundGoesOnAfterAnAcceptanceOrARejection(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	o.stick("alipay", sandbox.FaultLowBalance)
	st.Equal(t, "accept", olga.resolve(1, kinds.Accept), "")
	accepted := olga.show(1)
	st.Equal(t, "the warning", strings.Contains(accepted.History[1].Note, "will go on"), true)
	st.Equal(t, "what can still be done", accepted.Actions, []kinds.Action{kinds.Abandon, kinds.Repaid})
	st.Equal(t, "propose and reject", olga.resolve(1, kinds.Repaid)+anna.reject(), "")
	o.failRefunds(sandbox.FaultNone)
	o.Pass(time.Hour)
	o.expect("REFUND_STUCK closed settled")
	st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Refunded)
}

func TestARefundThatTheChannelHoldsCannotBeStopped(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		olga, _ := o.twoPeople()
		o.stick(account, sandbox.FaultLowBalance)
		o.failRefunds(sandbox.FaultRefundHangs)
		o.Pass(2 * time.Minute)
		st.Equal(t, "while it hangs", olga.resolve(1, kinds.Repaid), "refund_at_channel")
		st.Equal(t, "finish", o.Sandbox.FinishRefund(account, "REFUND1", true), nil)
		st.Equal(t, "once it is paid", olga.resolve(1, kinds.Repaid), "refund_finished")
		o.expect("REFUND_STUCK closed settled")
	})
}

func TestARefundIsNotStoppedWhileACallMayBeInFlight(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	o.stick("wechat", sandbox.FaultRequestLost)
	o.silenceChannels(true)
	st.Equal(t, "propose", olga.resolve(1, kinds.Repaid), "")
	st.Equal(t, "with the channel silent", anna.approve(1), "channel_unavailable")
	o.silenceChannels(false)
	st.Equal(t, "too soon", anna.approve(1), "refund_in_flight")
	o.Pass(time.Minute)
	st.Equal(t, "later", anna.approve(1), "")
}

func TestARefundPaidToTheMerchantIsStillOwed(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	o.stick("wechat", sandbox.FaultRefundAbnormal)
	st.Equal(t, "alerts for a medium ticket", o.count("tickets WHERE alerted_at IS NOT NULL"), 0)
	st.Equal(t, "divert", o.Sandbox.DivertRefund("wechat", "REFUND1"), nil)
	o.DeliverNotices()
	o.settle()
	o.expect("REFUND_DIVERTED open")
	o.expectEvents("order.paid")
	st.Equal(t, "history", olga.history(1), []string{"system opened", "system updated"})
	st.Equal(t, "alerts", o.count("tickets WHERE alerted_at IS NOT NULL"), 1)
	st.Equal(t, "accept", olga.resolve(1, kinds.Accept), "action_unfit")
	st.Equal(t, "decide", olga.resolve(1, kinds.Repaid)+anna.approve(1), "")
	o.settle()
	o.expectEvents("order.paid", "refund.succeeded", "order.refunded")
}

func TestAFloodOfHighTicketsSendsOneAlertAMinute(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	alertsAfter := func(wait time.Duration) int {
		o.Skip(wait)
		st.Equal(t, "send", o.Desk.SendAlerts(t.Context()), nil)
		return o.count("river_job WHERE kind = 'raise_alert'")
	}
	for i := range 5 {
		_, notice := o.capture("wechat", fmt.Sprint("NOBODY", i), 500)
		o.notify(notice)
		st.Equal(t, "alerts", alertsAfter(time.Second), 1)
	}
	st.Equal(t, "a minute later", alertsAfter(time.Minute), 2)
	st.Equal(t, "with nothing new", alertsAfter(time.Minute), 2)
	st.Equal(t, "the one for the rest", o.count("river_job WHERE kind = 'raise_alert' AND args::text LIKE '%now: 4%' AND args::text LIKE '%NOBODY4%'"), 1)
}

func TestARunRaisesAStuckRefundToAWorseKind(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.stick("wechat", sandbox.FaultRefundAbnormal)
	found := reconcile.Finding{
		Kind: reconcile.RefundAmountMismatch, Key: "refund/ORDER1/REFUND1", Day: firstDay, Account: "wechat", OrderID: "ORDER1", RefundID: "REFUND1",
		Amount: 10, Currency: "CNY", Books: &reconcile.Evidence{Amount: st.Price, Currency: "CNY"},
	}
	o.file(result(firstDay, found))
	o.Pass(time.Hour) // more trouble does not lower it again
	o.expect("REFUND_AMOUNT_MISMATCH open")
	st.Equal(t, "severity", o.tickets()[0].Severity, kinds.High)
}

// refundInPortal gives the finding that the next bill brings.
func (o office) refundInPortal(c sandbox.Capture, amount int64) reconcile.Finding {
	o.T.Helper()
	st.Equal(o.T, "portal", o.Sandbox.RefundInPortal(c.Account, c.TransactionID, "PORTAL1", amount), nil)
	o.Sandbox.TakeNotices()
	return reconcile.Finding{
		Kind: reconcile.RefundUnknown, Key: "line/" + c.OrderID + "/PORTAL1", Day: firstDay, Account: c.Account, OrderID: c.OrderID,
		TransactionID: c.TransactionID, RefundID: "PORTAL1", Amount: amount, Currency: "CNY",
	}
}

func TestAPaymentThatWentBackInThePortalShipsNothing(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		olga, _ := o.twoPeople()
		o.Place("ORDER1", account)
		unknown := o.refundInPortal(st.Must(o.Sandbox.Pay(account, "ORDER1"))(t), st.Price)
		o.settle()
		o.expect("PAYMENT_REFUNDED open")
		o.expectEvents("payment.held")

		o.file(result(firstDay, unknown))
		st.Equal(t, "record", olga.resolve(2, kinds.Record), "")
		o.settle()
		o.expect("PAYMENT_REFUNDED closed settled", "REFUND_UNKNOWN closed record")
		st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, fsm.PaymentReturned)
	})
}

func TestNeitherARepairNorAPersonAppliesARefundedPaymentUnawares(t *testing.T) {
	inBothOrders(t, "repair", "person", func(t *testing.T, personFirst bool) {
		o := newOffice(t)
		olga, _ := o.twoPeople()
		o.Place("ORDER1")
		c, _ := o.capture("wechat", "ORDER1", st.Price)
		o.file(result(firstDay, unkept(reconcile.CallbackLost, c), o.refundInPortal(c, 990)))
		if personFirst {
			st.Equal(t, "apply", olga.resolve(1, kinds.Apply), "ticket_changed")
		}
		o.settle()
		o.expect("PAYMENT_REFUNDED open", "REFUND_UNKNOWN open")
		st.Equal(t, "record, and return the rest", olga.resolve(2, kinds.Record)+olga.resolve(1, kinds.Refund), "")
		o.settle()
		st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, fsm.PaymentReturned)
		st.Equal(t, "the rest", o.Sandbox.Books().Refunds[1].Amount, st.Price-990)
	})
}

func TestAPortalRefundOfAPaidOrderIsRecorded(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		olga, _ := o.twoPeople()
		unknown := o.refundInPortal(o.Sell("ORDER1", account), 990)
		invented := unknown
		invented.Key, invented.RefundID = "line/ORDER1/INVENTED", "INVENTED"
		o.file(result(firstDay, unknown, invented))
		st.Equal(t, "one that the channel does not know", olga.resolve(2, kinds.Record), "refund_unconfirmed")
		st.Equal(t, "record", olga.resolve(1, kinds.Record), "")
		o.settle()
		st.Equal(t, "refunded", o.Order("ORDER1").Refunded, 990)
		st.Equal(t, "too much", st.Code(o.Refund("ORDER1", "REFUND1", 1001)), "refund_exceeds_payment")
	})
}

func TestARefundThatHadFailedIsRecordedOnceTheChannelPaysIt(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	o.stick("alipay", sandbox.FaultRefundAbnormal) // Alipay declines it, and shows nothing
	st.Equal(t, "abandon", olga.resolve(1, kinds.Abandon)+anna.approve(1), "")
	st.Equal(t, "finish", o.Sandbox.FinishRefund("alipay", "REFUND1", true), nil)
	refund := o.Sandbox.Books().Refunds[0]
	o.notify(sandbox.Notice{Capture: o.Sandbox.Books().Captures[0], Refund: refund})
	o.expect("REFUND_UNKNOWN open")
	st.Equal(t, "record", olga.resolve(1, kinds.Record), "")
	o.settle()
	st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Refunded)
}

func TestARefusalForMoneyThatHasGoneBackSaysSo(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		_, notice := o.payLate(account, "ORDER1")
		o.refundInPortal(notice.Capture, st.Price)
		o.notify(notice)
		o.settle()
		o.expect("PAYMENT_REFUNDED open")
		evidence := o.tickets()[0].Evidence
		if strings.Contains(evidence, "owed") || account == "wechat" && !strings.Contains(evidence, "订单已全额退款") {
			t.Fatal(evidence)
		}
	})
}

func TestTheShopHearsOfARefundOnlyOnceTheBrakeLetsItGo(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	_, anna := o.twoPeople()
	st.Equal(t, "set", anna.brake("set", "wechat"), "")
	_, notice := o.payLate("wechat", "ORDER1")
	o.notify(notice)
	o.settle()
	o.expectEvents("order.cancelled")
	st.Equal(t, "release", anna.brake("release", "wechat"), "")
	o.settle()
	o.expectEvents("order.cancelled", "payment.returned", "refund.succeeded")
}

func TestRefundsOfOneOrderKeepTheChannelsGap(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		o.Sandbox.EnforcePace()
		o.Sell("ORDER1", account)
		for i := range 3 {
			st.Equal(t, "refund", o.Refund("ORDER1", fmt.Sprint("REFUND", i), 100), nil)
		}
		for range 8 {
			o.Work()
			o.Skip(30 * time.Second)
		}
		st.Equal(t, "refunded", o.Order("ORDER1").Refunded, 300)
		st.Equal(t, "calls that came too fast", o.Sandbox.TooFast(), 0)
	})
}

func TestFailingRefundCallsArePacedOverAllServers(t *testing.T) {
	t.Parallel()
	const orders = 12
	o := newOffice(t)
	o.Sandbox.EnforcePace()
	servers := []*st.Server{o.Server, o.AddServer()}
	for i := range orders {
		id := fmt.Sprint("ORDER", i)
		o.Sell(id, "wechat")
		st.Equal(t, "refund", o.Refund(id, "R"+id, 100), nil)
	}
	var sendings atomic.Int64
	o.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation == sandbox.OpRefund {
			sendings.Add(1)
		}
		return sandbox.FaultLowBalance
	})
	var all sync.WaitGroup
	for i := range orders {
		all.Go(func() {
			id := fmt.Sprint("ORDER", i)
			if err := servers[i%2].Cashier.SendRefund(t.Context(), id, "R"+id); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	st.Equal(t, "sendings in the first second, each followed by a query", sendings.Load(), 3)
	for range 12 {
		o.Pass(1200 * time.Millisecond)
	}
	st.Equal(t, "refunds that were never tried", o.count("refunds WHERE sent_at IS NULL"), 0)
	o.failRefunds(sandbox.FaultNone)
	for range 4 {
		o.Pass(time.Minute)
	}
	st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), orders)
	st.Equal(t, "calls that came too fast", o.Sandbox.TooFast(), 0)
}

func TestARateLimitIsNoTrouble(t *testing.T) {
	onEachChannel(t, func(t *testing.T, o office, account string) {
		o.Sell("ORDER1", account)
		o.failRefunds(sandbox.FaultRateLimit)
		st.Equal(t, "refund", o.Refund("ORDER1", "REFUND1", st.Price), nil)
		for range 5 {
			o.Pass(time.Minute)
		}
		o.expect()
		o.failRefunds(sandbox.FaultNone)
		o.Pass(time.Minute)
		o.settle()
		st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Refunded)
	})
}
