package runs_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func TestStockIsCheckedAtOnceAndEachAccountWhenItsBillComes(t *testing.T) {
	s := newShop(t, proposeOnly)
	s.Sell("ORDER1", "wechat")
	s.Sell("ORDER2", "alipay")
	s.capture("STRAY1", "wechat")
	st.Must(s.Pool.Exec(t.Context(), `INSERT INTO stock_flow (order_id, sku, kind, quantity, at) VALUES ('GHOST1', $1, 'RESERVE', 1, $2)`, st.SKU, s.Now()))(t)

	s.at(first+1, "01:59")
	_, err := api.Get[api.Run](t.Context(), s.operator, "/v1/runs/"+first.String())
	st.Equal(t, "before the schedule", st.Code(err), "run_not_found")

	s.at(first+1, "02:00")
	s.expect(first, "waiting v1 [] [STOCK_ORPHAN GHOST1]")
	st.Equal(t, "complete", s.run(first).Result.Complete(), false)

	s.holdBills("alipay")
	s.at(first+1, "09:01")
	s.expect(first, "waiting v1 [wechat] [ORDER_MISSING STRAY1 STOCK_ORPHAN GHOST1]")
	s.expectAlerts("high: The books fail their nightly check")
	st.Equal(t, "tickets of the check", s.count("tickets WHERE kind = 'VERIFY_FAILED' AND severity = 'high'"), 1)

	s.holdBills()
	s.at(first+1, "11:30")
	s.expect(first, "finished v1 [alipay wechat] [ORDER_MISSING STRAY1 STOCK_ORPHAN GHOST1]")
	s.at(first+1, "12:30")
	s.expectAlerts("high: Reconciliation of 2026-03-14: 2 new findings")
	st.Equal(t, "tasks left", s.count("run_tasks"), 0)
}

func TestABillThatNeverComesRaisesOneAlertAndHoldsUpNoLaterDay(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.spoil("wechat", first, sandbox.BillFault{Truncate: true})
	s.night(first)
	s.at(first+1, "11:59")
	s.expectAlerts()
	s.at(first+1, "12:00")
	s.Sell("ORDER2", "wechat")
	s.at(first+1, "18:00")
	s.expectAlerts("high: Reconciliation of 2026-03-14 has missed its deadline")

	s.night(first + 1)
	s.expect(first, "waiting v1 [alipay] []")
	s.expect(first+1, "finished v1 [alipay wechat] []")
	st.Equal(t, "the later day's warning", s.run(first + 1).Result.Warnings[0].Account, "wechat")
	s.expectAlerts("info: Reconciliation of 2026-03-15: no new findings")

	s.spoil("wechat", first, sandbox.BillFault{})
	s.Pass(time.Hour)
	s.expect(first, "finished v1 [alipay wechat] []")
	st.Equal(t, "warnings once it has come", len(s.run(first+1).Result.Warnings), 0)
	s.expectAlerts("info: Reconciliation of 2026-03-14: no new findings")
}

func TestMissedDaysAreCaughtUpInOrderFromTheFirstOrder(t *testing.T) {
	s := newShop(t)
	s.at(first+2, "10:00")
	st.Equal(t, "days before any order", s.count("run_days"), 0)

	s.Place("ORDER1", "wechat")
	s.Place("ORDER2", "alipay")
	s.jump(first+2, "10:05")
	st.Must(s.Sandbox.Pay("wechat", "ORDER1"))(t)
	s.DeliverNotices()
	s.Work()
	s.jump(first+3, "15:00")
	s.capture("STRAY1", "alipay")

	s.at(first+6, "13:00")
	s.expect(first+2, "finished v1 [alipay wechat] []")
	s.expect(first+3, "finished v1 [alipay wechat] [ORDER_MISSING STRAY1]")
	s.expect(first+5, "finished v1 [alipay wechat] []")
	st.Equal(t, "the age that the carry gave it", s.run(first + 5).Result.Open[0].Age, 2)
	st.Equal(t, "passes", s.count("runs"), 4)
	s.expectAlerts(
		"info: Reconciliation of 2026-03-16: no new findings", "high: Reconciliation of 2026-03-17: 1 new finding",
		"info: Reconciliation of 2026-03-18: no new findings", "info: Reconciliation of 2026-03-19: no new findings")

	page := st.Must(api.Get[api.RunPage](t.Context(), s.operator, "/v1/runs?limit=3"))(t)
	rest := st.Must(api.Get[api.RunPage](t.Context(), s.operator, "/v1/runs?cursor="+page.NextCursor))(t)
	st.Equal(t, "pages", fmt.Sprint(len(page.Days), page.Days[0].Day, len(rest.Days), rest.Days[0].Day), "3 2026-03-19 1 2026-03-16")

	metrics := string(s.get("/metrics"))
	for _, line := range []string{
		fmt.Sprintf(`reconctl_run_last_finished_timestamp_seconds{account="wechat"} %g`, float64(s.Now().Unix())),
		fmt.Sprintf(`reconctl_run_last_day_end_timestamp_seconds{account="alipay"} %g`, float64((first + 6).Start(beijing).Unix())),
	} {
		st.Equal(t, line, strings.Contains(metrics, line), true)
	}
}

func smallPartitions(c *config.Config) { c.Nightly.PartitionOrders = 3 }

func (s *shop) sellTwelve() {
	for i := range 12 {
		s.Sell(fmt.Sprintf("ORDER%02d", i), st.Channels[i%2])
	}
	s.spoil("wechat", first, without("ORDER04"))
	s.capture("STRAY1", "alipay")
}

const twelveFound = "finished v1 [alipay wechat] [PAYMENT_MISSING ORDER04 ORDER_MISSING STRAY1 FUNDS_UNKNOWN ORDER04]"

func TestSeveralServersRunADayOnce(t *testing.T) {
	s := newShop(t, smallPartitions)
	s.sellTwelve()
	s.jump(first+1, "10:05")

	ctx, stop := context.WithCancel(t.Context())
	var servers sync.WaitGroup
	for _, server := range []*st.Server{s.Server, s.AddServer(), s.AddServer()} {
		servers.Go(func() {
			if err := server.Jobs.Run(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	for patience := time.Now().Add(time.Minute); time.Now().Before(patience); time.Sleep(20 * time.Millisecond) {
		if s.count("river_job WHERE kind = 'send_alert' AND state = 'completed'") > 0 {
			break
		}
	}
	stop()
	servers.Wait()
	s.Work()

	s.expect(first, twelveFound)
	st.Equal(t, "passes", s.count("runs"), 1)
	st.Equal(t, "bills", s.count("bills"), 4)
	st.Equal(t, "partitions, and the settlement", s.count("river_job WHERE args->>'step' = 'match'"), 5)
	s.expectTickets("PAYMENT_MISSING ORDER04 open", "ORDER_MISSING STRAY1 open", "FUNDS_UNKNOWN ORDER04 open")
	s.expectAlerts("high: Reconciliation of 2026-03-14: 3 new findings")
}

// takeTasks plays a server that takes the run's queued jobs.
func (s *shop) takeTasks() []runs.Task {
	must(s.T, s.Runs.Sweep(s.T.Context()))
	rows, _ := s.Pool.Query(s.T.Context(), `
		WITH taken AS (DELETE FROM river_job WHERE kind = 'run_task' RETURNING id, args)
		SELECT args FROM taken WHERE (args->>'claim')::bigint IN (SELECT claim FROM run_tasks) ORDER BY id`)
	return st.Must(pgx.CollectRows(rows, pgx.RowTo[runs.Task]))(s.T)
}

func TestAServerThatDiesAtAnyStepCostsOnlyItsTask(t *testing.T) {
	s := newShop(t, smallPartitions)
	s.sellTwelve()
	s.jump(first+1, "10:05")

	// Of each batch of tasks the first is lost once. Its server wakes later, to find it taken.
	lost, done := map[string]runs.Task{}, map[string]int{}
	for range 20 {
		for i, task := range s.takeTasks() {
			name := fmt.Sprint(task.Step, task.Part)
			if zombie, again := lost[name]; again {
				must(t, s.Runs.Do(t.Context(), zombie))
			} else if i == 0 {
				lost[name] = task
				continue
			}
			must(t, s.Runs.Do(t.Context(), task))
			done[name]++
		}
		s.Skip(45 * time.Second)
	}
	s.Work()
	st.Equal(t, "tasks done", done, map[string]int{
		"fetch0": 1, "read0": 1, "match-1": 1, "match0": 1, "match1": 1, "match2": 1, "match3": 1, "finish0": 1, "verify0": 1,
	})
	st.Equal(t, "tasks lost", len(lost), 4)
	s.expect(first, twelveFound)
	s.expectAlerts("high: Reconciliation of 2026-03-14: 3 new findings")
}

func TestATaskThatIsCutOffPartWayLeavesNothingBehind(t *testing.T) {
	s := newShop(t, smallPartitions)
	s.sellTwelve()
	s.jump(first+1, "10:05")

	cut := 0
	for patience := time.Millisecond / 2; s.count("runs WHERE finished_at IS NOT NULL") == 0; s.Skip(5 * time.Minute) {
		for _, task := range s.takeTasks() {
			ctx, kill := context.WithTimeout(t.Context(), patience)
			if s.Runs.Do(ctx, task) != nil {
				cut, patience = cut+1, patience*3/2
			} else if task.Step != "verify" {
				patience = time.Millisecond / 2
			}
			kill()
		}
	}
	s.Pass(5 * time.Minute)
	st.Equal(t, "some were cut off", cut > 0, true)
	s.expect(first, twelveFound)
	st.Equal(t, "passes, bills, parts", []int{s.count("runs"), s.count("bills"), s.count("run_parts")}, []int{1, 4, 0})
	// A step that was cut off many times in a row has had a ticket meanwhile.
	st.Equal(t, "tickets", []int{s.count("tickets WHERE state = 'open'"), s.count("tickets WHERE kind <> 'JOB_FAILING'")}, []int{3, 3})
}

func TestTodayCanBeRunAndIsRunAgainWhenItIsOver(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.start(first)
	s.expect(first, "waiting v1 [] []")
	_, err := api.Post[runs.Status](t.Context(), s.operator, "/v1/runs", api.NewRun{Date: (first + 1).String()})
	st.Equal(t, "tomorrow", st.Code(err), "future_day")

	st.Must(s.upload("no_trades=true&account=alipay&date="+first.String(), nil))(t)
	s.Work()
	s.expect(first, "waiting v1 [alipay] []")
	s.Sell("ORDER2", "alipay")
	s.night(first)
	s.expect(first, "finished v2 [alipay wechat] []")
}
