package runs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

// settle lets refunds finish.
func (s *shop) settle() {
	s.T.Helper()
	s.Work()
	s.DeliverNotices()
	s.Pass(11 * time.Second)
	s.DeliverNotices()
}

func (s *shop) force(id, account string, amount int64) sandbox.Capture {
	s.T.Helper()
	capture := st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: id, Amount: amount}))(s.T)
	s.DeliverNotices()
	return capture
}

func TestOrdinaryTradeGivesNoFinding(t *testing.T) {
	for i, account := range st.Channels {
		t.Run(account, func(t *testing.T) {
			s, other := newShop(t, smallPartitions), st.Channels[1-i]
			s.Sell("PLAIN1", account)
			s.Sell("REFUNDED", account)
			s.Sell("PARTLY", account)
			s.Sell("TOMORROW", account)
			s.Sell("HANGING", account)
			s.Sell("LASTREFUND", account)
			must(t, s.Refund("REFUNDED", "REFUND1", st.Price, fsm.Item{SKU: st.SKU, Quantity: 1}))
			must(t, s.Refund("PARTLY", "REFUND2", 500))
			s.Place("EXPIRES", account)
			s.Place("LOSTRACE", account)
			must(t, s.Cancel("LOSTRACE"))
			s.force("LOSTRACE", account, st.Price)
			s.Sell("TWICE1", account)
			s.force("TWICE1", other, st.Price)
			s.Place("UNHEARD", account) // its notice is lost, and a query finds it
			st.Must(s.Sandbox.Pay(account, "UNHEARD"))(t)
			s.Sandbox.TakeNotices()
			s.settle()
			s.Pass(20 * time.Minute)

			s.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
				if call.OrderID == "HANGING" {
					return sandbox.FaultRefundHangs
				}
				return sandbox.FaultNone
			})
			must(t, s.Refund("HANGING", "REFUND3", st.Price))
			s.settle()

			s.at(first, "23:59:50")
			s.Place("ACROSS", account)
			s.Place("NEXTDAY", account)
			s.Place("LATERACE", account)
			must(t, s.Cancel("LATERACE"))
			must(t, s.Refund("LASTREFUND", "REFUND4", st.Price))
			s.Work()
			st.Must(s.Sandbox.Pay(account, "ACROSS"))(t)
			st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "LATERACE", Amount: st.Price}))(t)
			s.jump(first+1, "00:00:05")
			s.DeliverNotices()
			st.Must(s.Sandbox.Pay(account, "NEXTDAY"))(t)
			s.settle()

			s.night(first)
			st.Equal(t, "something waits", len(s.run(first).Result.Waiting) > 0, true)
			must(t, s.Refund("TOMORROW", "REFUND5", st.Price))
			s.settle()
			s.night(first + 1)
			must(t, s.Sandbox.FinishRefund(account, "REFUND3", true))
			s.Pass(time.Hour)
			s.settle()
			s.night(first + 2)

			var matched reconcile.Counts
			for day := first; day <= first+2; day++ {
				s.expect(day, "finished v1 [alipay wechat] []")
				counts := s.run(day).Result.Counts
				matched.MatchedPayments += counts.MatchedPayments
				matched.MatchedRefunds += counts.MatchedRefunds
			}
			st.Equal(t, "matched", matched, reconcile.Counts{MatchedPayments: 10, MatchedRefunds: 8})
			st.Equal(t, "waiting at the end", len(s.run(first+2).Result.Waiting), 0)
			st.Equal(t, "tickets of findings", s.count("ticket_findings"), 0)
			st.Equal(t, "open tickets", s.count("tickets WHERE state <> 'closed'"), 0)
		})
	}
}

func TestAPaymentThatWasNotKeptHasOneTicket(t *testing.T) {
	s := newShop(t)
	decide := func(capture sandbox.Capture, to fsm.PaymentStatus) {
		st.Must(s.Machine.Apply(t.Context(), fsm.Decide{
			OrderID: capture.OrderID, Account: capture.Account, TransactionID: capture.TransactionID, To: to, Origin: fsm.Origin{Cause: "ticket", Author: "mei"},
		}))(t)
	}
	for _, id := range []string{"A_HELD", "B_APPLIED", "C_RETURNED"} {
		s.Place(id)
	}
	s.force("A_HELD", "wechat", st.Price+1)
	decide(s.force("B_APPLIED", "wechat", st.Price+1), fsm.PaymentKept)
	decide(s.force("C_RETURNED", "alipay", st.Price+1), fsm.PaymentReturning)
	decide(s.force("D_NO_ORDER", "alipay", st.Price), fsm.PaymentReturning)
	decide(s.force("E_WRITTEN_OFF", "alipay", st.Price), fsm.PaymentWrittenOff)
	s.settle()
	s.Pass(time.Hour)
	before := s.count("tickets")

	s.night(first)
	s.night(first + 1)
	s.expect(first, "finished v1 [alipay wechat] [ORDER_MISSING E_WRITTEN_OFF PAID_AFTER_CANCEL A_HELD AMOUNT_MISMATCH B_APPLIED]")
	s.expect(first+1, "finished v1 [alipay wechat] []")
	st.Equal(t, "tickets", []int{before, s.count("tickets")}, []int{5, 5})
}

func TestARepairedFindingStaysOnRecordAndIsClearedNextDay(t *testing.T) {
	s := newShop(t)
	s.loseCallback("ORDER1", "wechat")
	s.holdBills("alipay")
	s.at(first+1, "09:30")
	s.expect(first, "waiting v1 [wechat] [CALLBACK_LOST ORDER1]")
	st.Equal(t, "the order", s.Order("ORDER1").Status, fsm.Paid)

	s.holdBills()
	s.at(first+1, "10:30")
	st.Equal(t, "cleared", named(s.run(first).Result.Cleared), []string{"CALLBACK_LOST ORDER1"})
	s.night(first + 1)
	s.expect(first+1, "finished v1 [alipay wechat] []")
	st.Equal(t, "matched", s.run(first+1).Result.Counts.MatchedPayments, 1)
	s.expectTickets("CALLBACK_LOST ORDER1 closed")
}

func TestAccountsHaveTheirOwnFeesAndScopes(t *testing.T) {
	s := newShop(t, func(c *config.Config) {
		c.Accounts["wechat"] = config.Account{Kind: config.KindWeChat, IgnorePrefixes: []string{"POS"}}
		c.Accounts["alipay"] = config.Account{Kind: config.KindAlipay, OnlyPrefixes: []string{"ORDER"}, FeeRate: &config.Percent{Rate: 3800}}
	})
	for i, account := range st.Channels {
		s.Sell(fmt.Sprint("ORDER", i), account)
		s.capture(fmt.Sprint("POS000", i), account)
		s.capture(fmt.Sprint("STRAY", i), account)
	}
	s.night(first)
	s.expect(first, "finished v1 [alipay wechat] [ORDER_MISSING STRAY0 FEE_MISMATCH ORDER1]")
}

func TestADayReadsOnlyItsOwnOrdersHoweverManyLieBetween(t *testing.T) {
	s := newShop(t)
	for i := range 6 {
		s.Sell(fmt.Sprint("ORDER", i), "wechat")
	}
	s.night(first)
	for i, last := range []string{"ORDER2", "ORDER5"} {
		day := first + 1 + reconcile.Day(i)
		must(t, s.Refund("ORDER0", fmt.Sprint("FIRST", i), 100))
		must(t, s.Refund(last, fmt.Sprint("SECOND", i), 100))
		s.settle()
		s.night(day)
		s.expect(day, "finished v1 [alipay wechat] []")
		counts := s.run(day).Result.Counts
		st.Equal(t, "orders and matched refunds", []int64{counts.Orders, counts.MatchedRefunds}, []int64{2, 2})
	}
}
