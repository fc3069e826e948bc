package runs_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func (s *shop) exec(sql string) {
	s.T.Helper()
	st.Must(s.Pool.Exec(s.T.Context(), sql))(s.T)
}

// doTasks works the runs alone, and lets their steps fail. It calls before ahead of each.
func (s *shop) doTasks(before func(runs.Task)) {
	for tasks := s.takeTasks(); len(tasks) > 0; tasks = s.takeTasks() {
		for _, task := range tasks {
			before(task)
			_ = s.Runs.Do(s.T.Context(), task) // the day's status shows it
		}
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q lacks %q", text, part)
	}
}

func TestALostBatchFailsTheNightAndIsReadAgain(t *testing.T) {
	// The last case loses both sides of a partition, so that nothing is left to disagree.
	for _, lost := range []string{"role = 'stock'", "role = 'statement'", "true"} {
		t.Run(lost, func(t *testing.T) {
			s := newShop(t, smallPartitions)
			s.sellTwelve()
			s.jump(first+1, "10:05")
			s.doTasks(func(runs.Task) { s.exec("DELETE FROM run_batches WHERE part = 0 AND " + lost) })
			s.expect(first, "running")
			contains(t, s.run(first).Day.Problem, "rows were lost")
			s.expectTickets()

			s.Pass(time.Minute)
			s.expect(first, twelveFound)
		})
	}
}

func TestAnEmptyBillCannotHideTradesAndAnImportCanBeWithdrawn(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.capture("STRAY1", "wechat")
	s.night(first)
	const found = "[alipay wechat] [ORDER_MISSING STRAY1]"
	for query, content := range map[string][]byte{"no_trades=true&": nil, "": wechatBill("")} {
		_, err := s.upload(query+"account=wechat&date="+first.String(), content)
		st.Equal(t, query, st.Code(err), "bill_has_trades")
	}
	s.Work()
	s.expect(first, "finished v1 "+found)

	wrong := st.Must(s.upload("account=wechat", wechatBill("1900000001", st.Start)))(t).Bill
	s.Work()
	st.Equal(t, "the wrong bill is in use", slices.Contains(named(s.run(first).Result.Findings), "PAYMENT_MISSING ORDER1"), true)
	withdraw := func(id int64) string {
		_, err := api.Post[runs.Receipt](t.Context(), s.operator, fmt.Sprint("/v1/statements/", id, "/withdraw"), api.Grounds{Reason: "another shop's"})
		return st.Code(err)
	}
	st.Equal(t, "withdrawals", []string{withdraw(wrong.ID), withdraw(wrong.ID), withdraw(1), withdraw(99)},
		[]string{"", "not_withdrawable", "not_withdrawable", "statement_not_found"})
	s.Work()
	s.expect(first, "finished v3 "+found)
	st.Equal(t, "open tickets", s.count("tickets WHERE state <> 'closed' AND order_id = 'STRAY1'"), s.count("tickets WHERE state <> 'closed'"))
}

func TestADeclaredEmptyDayGivesWayToABillWithTrades(t *testing.T) {
	s := newShop(t)
	s.Place("ORDER1")
	s.capture("STRAY1", "wechat")
	s.at(first+1, "02:00")
	st.Must(s.upload("no_trades=true&account=wechat&date="+first.String(), nil))(t)
	s.Work()
	s.at(first+1, "10:05")
	st.Equal(t, "findings", named(s.run(first).Result.Findings), []string{"ORDER_MISSING STRAY1"})
}

// rebuild gives the shop a server whose WeChat Pay gives bills as fetch says.
func (s *shop) rebuild(fetch func(own channels.Gateway, request channels.BillRequest, w *bytes.Buffer) error) {
	gateways := st.Must(s.Sandbox.Gateways())(s.T)
	gateways["wechat"] = billsFrom{gateways["wechat"], fetch}
	s.Server = s.AddServerWith(gateways)
	s.operator = s.as(staff.Approve)
}

func TestNoBillIsNotBelievedWhileTheBooksHaveTrades(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	asked, denies := 0, true
	s.rebuild(func(own channels.Gateway, request channels.BillRequest, w *bytes.Buffer) error {
		if !denies {
			return own.FetchBill(context.Background(), request, w)
		} else if request.Kind == channels.BillTrade {
			asked++
		}
		return channels.ErrNoTrades
	})
	s.at(first+1, "10:05")
	s.expect(first, "waiting v1 [alipay] []")
	contains(t, s.run(first).Day.Unfetched[0].Problem, "the books have trades")
	s.Pass(29 * time.Minute)
	st.Equal(t, "asked within half an hour", asked, 1)
	denies = false
	s.Pass(time.Minute)
	s.expect(first, "finished v1 [alipay wechat] []")
	s.expectTickets()
}

func TestADayIsNotCleanOnAPresumedEmptyBill(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.holdBills("alipay")
	s.night(first)
	run := s.run(first)
	st.Equal(t, "complete", []bool{run.Result.Complete(), !run.Day.Runs[0].Incomplete}, []bool{false, false})
	s.expectAlerts("warning: Reconciliation of 2026-03-14: no new findings, but incomplete")

	st.Must(s.upload("no_trades=true&account=alipay&date="+first.String(), nil))(t)
	s.Work()
	st.Equal(t, "once a person has confirmed it", s.run(first).Result.Complete(), true)
}

func TestWhatABillLeavesUnreadMakesTheDayIncomplete(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	must(t, s.Refund("ORDER1", "REFUND1", 500))
	s.settle()
	s.night(first)
	st.Equal(t, "before", s.run(first).Result.Complete(), true)
	st.Must(s.upload("", bytes.Replace(s.download(first), []byte("`ORIGINAL,`SUCCESS"), []byte("`ORIGINAL,`CHANGE"), 1)))(t)
	s.Work()
	result := s.run(first).Result
	st.Equal(t, "after", result.Complete(), false)
	st.Equal(t, "warning", result.Warnings[0].Code, reconcile.WarnUnread)
}

func TestWhatHappensAfterTodaysBillWasMadeWaits(t *testing.T) {
	for _, origin := range []string{"fetched", "imported"} {
		t.Run(origin, func(t *testing.T) {
			s := newShop(t)
			s.Sell("UNBILLED", "wechat")
			s.spoil("wechat", first, without("UNBILLED"))
			s.Skip(time.Hour)
			s.Sell("EARLY1", "wechat")
			made := s.Now()
			s.Skip(25 * time.Hour) // the sandbox has no bill of today, so this is one as it stood then
			bill := s.download(first)
			s.Skip(made.Sub(s.Now()))

			tradeOn := func() {
				s.Skip(time.Hour)
				s.Sell("LATER1", "wechat")
				must(t, s.Refund("EARLY1", "REFUND1", 500))
				s.settle()
				s.Skip(time.Hour)
			}
			if origin == "imported" {
				tradeOn()
				st.Must(s.upload("", bill))(t)
			} else {
				s.rebuild(func(_ channels.Gateway, request channels.BillRequest, w *bytes.Buffer) error {
					if request.Kind == channels.BillFunds {
						return channels.ErrBillNotReady
					}
					_, err := w.Write(bill)
					return err
				})
				s.start(first)
				tradeOn()
			}
			s.start(first)
			result := s.run(first).Result
			st.Equal(t, "findings", named(result.Findings), []string{"PAYMENT_MISSING UNBILLED"})
			st.Equal(t, "waiting", len(result.Waiting), 2)
		})
	}
}

func TestADayThatKeepsFailingGetsATicketAndCanBeSkipped(t *testing.T) {
	s := newShop(t)
	approver := s.as(staff.Approve)
	skip := func(client api.Client, day reconcile.Day) string {
		_, err := api.Post[runs.Status](t.Context(), client, "/v1/runs/"+day.String()+"/skip", api.Grounds{Reason: "too large"})
		return st.Code(err)
	}
	s.Sell("ORDER0", "wechat")
	s.capture("STRAY0", "wechat")
	s.night(first)
	s.Sell("ORDER1", "wechat")
	s.capture("STRAY1", "wechat")
	s.exec(`ALTER TABLE runs ADD CONSTRAINT the_second_day_fails CHECK (day <> '2026-03-15' OR bills = '{}')`)
	s.jump(first+3, "10:05")
	for range 8 {
		s.doTasks(func(runs.Task) {})
		s.Skip(5 * time.Minute)
	}
	s.expect(first+2, "running")
	s.expectTickets("ORDER_MISSING STRAY0 open", "JOB_FAILING  open")
	st.Equal(t, "refusals", []string{skip(s.operator, first+1), skip(approver, first+2)}, []string{"forbidden", "run_not_failing"})

	st.Equal(t, "skipping", skip(approver, first+1), "")
	s.Work()
	s.expect(first+1, "skipped v1 [] []")
	s.expect(first+2, "finished v1 [alipay wechat] []")
	s.expectTickets("ORDER_MISSING STRAY0 open", "JOB_FAILING  closed")
	st.Equal(t, "what was open is carried on", named(s.run(first+2).Result.Open), []string{"ORDER_MISSING STRAY0"})
	st.Equal(t, "the later day's warning", s.run(first + 2).Result.Warnings[0].Code, reconcile.WarnEarlierDayNotChecked)
	st.Equal(t, "the three days together", st.Must(s.Runs.Result(t.Context(), first, first+2))(t).Complete(), false)

	s.exec(`ALTER TABLE runs DROP CONSTRAINT the_second_day_fails`)
	s.start(first + 1)
	s.expect(first+1, "finished v1 [alipay wechat] [ORDER_MISSING STRAY1]")
	st.Equal(t, "warnings once it has been run", len(s.run(first+2).Result.Warnings), 0)
}

func (s *shop) failRefunds(fault sandbox.Fault) {
	s.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation == sandbox.OpRefund {
			return fault
		}
		return sandbox.FaultNone
	})
}

func TestAStartDoesNotWaitForARunThatIsFinishing(t *testing.T) {
	s := newShop(t)
	must(t, s.Runs.CheckDatabase(t.Context()))
	finishing := st.Must(s.Pool.Begin(t.Context()))(t)
	defer func() { _ = finishing.Rollback(t.Context()) }()
	must(t, s.Runs.RunAgainSince(t.Context(), finishing, s.Now())) // it takes the runs' lock
	patience, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	must(t, s.Runs.CheckDatabase(patience))
}
