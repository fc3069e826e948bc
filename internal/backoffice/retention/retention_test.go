package retention_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/retention"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

const day = 24 * time.Hour

func scalar[T any](w *st.World, query string, arguments ...any) T {
	w.T.Helper()
	rows, _ := w.Pool.Query(w.T.Context(), query, arguments...)
	return st.Must(pgx.CollectOneRow(rows, pgx.RowTo[T]))(w.T)
}

// addEvents adds events that are a year old, each with its position as its order's id.
func addEvents(w *st.World, count int, delivered time.Time) {
	w.T.Helper()
	st.Must(w.Pool.Exec(w.T.Context(), `
		INSERT INTO events (type, at, delivered_at, order_id, user_id, amount, currency)
		SELECT 'order.paid', $1, $2, n + (SELECT count(*) FROM events), '', 1, 'CNY' FROM generate_series(1, $3) n ORDER BY n`,
		w.Now().AddDate(-1, 0, 0), delivered, count))(w.T)
}

func feed(w *st.World, cursor string) (orders, next, refused string) {
	page, err := api.Get[events.Page](w.T.Context(), w.Shop, "/v1/events?cursor="+cursor)
	for _, event := range page.Events {
		orders += event.Data.OrderID
	}
	return orders, page.NextCursor, st.Code(err)
}

func pruner(w *st.World) retention.Pruner {
	return retention.Pruner{DeliveredEventDays: 30, SupersededRunDays: 30, Pool: w.Pool, Runs: w.Runs, Now: w.Now, Logger: w.Logger}
}

func TestTheFeedHasAStartButNoHoles(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	cutoff := w.Now().Add(-30 * day)
	addEvents(w, 4, cutoff.Add(-time.Minute))
	addEvents(w, 1, cutoff.Add(time.Minute))
	st.Must(w.Pool.Exec(t.Context(), `UPDATE events SET delivered_at = NULL, due_at = at WHERE position = 3`))(t)
	check := func(cursor, want string) {
		t.Helper()
		orders, next, refused := feed(w, cursor)
		st.Equal(t, "after "+cursor, strings.TrimSpace(orders+" "+next+" "+refused), want)
	}

	w.Work()
	check("", "345 5")
	check("2", "345 5")
	check("1", "cursor_pruned")
	check("0", "cursor_pruned")

	st.Must(w.Pool.Exec(t.Context(), `UPDATE events SET delivered_at = at, due_at = NULL WHERE position = 3`))(t)
	st.Must(pruner(w).Pass(t.Context()))(t)
	check("", "5 5")
	check("3", "cursor_pruned")

	w.Pass(time.Hour)
	check("", "5")
	check("5", "5")
	check("4", "cursor_pruned")
}

func TestEachKeyDecidesWhichEventsGo(t *testing.T) {
	t.Parallel()
	for want, set := range map[string]func(*config.Config){
		"23":  func(*config.Config) {},
		"123": func(c *config.Config) { c.Events.KeepDays = 41 },
		"3":   func(c *config.Config) { c.Retention.DeliveredEventDays, c.Retention.PolledEventDays = 9, 366 },
		"":    func(c *config.Config) { c.Retention.DeliveredEventDays, c.Retention.PolledEventDays = 9, 364 },
	} {
		w := st.New(t, set)
		addEvents(w, 1, w.Now().Add(-40*day))
		addEvents(w, 2, w.Now().Add(-10*day))
		st.Must(w.Pool.Exec(t.Context(), `UPDATE events SET delivered_at = NULL, due_at = at WHERE position = 3`))(t)
		w.Work()
		orders, _, _ := feed(w, "")
		st.Equal(t, "what is left", orders, want)
	}
}

func TestAReaderBesideTwoPrunersSkipsNothing(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	addEvents(w, 6000, w.Now().Add(-40*day))
	st.Equal(t, "a pass is bounded", st.Must(pruner(w).Pass(t.Context()))(t), true)
	st.Equal(t, "left", scalar[int](w, `SELECT count(*) FROM events`), 1000)

	var pruners sync.WaitGroup
	defer pruners.Wait()
	for range 2 {
		pruners.Go(func() {
			for count := int64(1); count > 0; {
				var err error
				if count, err = events.Prune(t.Context(), w.Pool, events.Expiry{DeliveredBefore: w.Now()}, 20); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for cursor, last, more := "5000", 5000, true; more; {
		page, err := events.Read(t.Context(), w.Pool, cursor, 25)
		if errors.Is(err, events.ErrCursorPruned) {
			break
		}
		for _, event := range st.Must(page, err)(t).Events {
			last++
			st.Equal(t, "the next event", event.Data.OrderID, fmt.Sprint(last))
		}
		if cursor, more = page.NextCursor, page.HasMore; !more {
			st.Equal(t, "the last event", last, 6000)
		}
	}
	pruners.Wait()
	st.Equal(t, "left", scalar[int](w, `SELECT count(*) FROM events`), 0)
}

func TestPruningLeavesTheBooksAndEachDaysLastRun(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	ctx, first := t.Context(), reconcile.DayOf(st.Start)
	w.Restock(st.SKU, 10)
	w.Sell("ORDER1", "wechat")
	st.Equal(t, "a run of the day so far", w.Runs.Start(ctx, first), nil)
	w.Work()
	w.Sell("ORDER2", "alipay")
	st.Equal(t, "refund", st.Code(w.Refund("ORDER1", "REFUND1", 500)), "")
	w.Work()
	w.Pass(16 * time.Hour)
	w.Pass(9 * time.Hour)
	carries := func() int { return scalar[int](w, `SELECT count(*) FROM runs WHERE length(carry) > 0`) }
	if carries() < 2 {
		t.Fatal("no run is superseded")
	}
	kept := func() (all []string) {
		for _, table := range []string{
			"orders", "order_history", "payments", "refunds", "stock_flow", "tickets", "ticket_history", "bills", "run_batches",
			"(SELECT id, result, carry_hash FROM runs)", "(SELECT * FROM runs ORDER BY id DESC LIMIT 1)",
		} {
			all = append(all, scalar[string](w, `SELECT coalesce(md5(string_agg(t::text, '' ORDER BY t::text)), '') FROM `+table+` t`))
		}
		return all
	}
	before, passes := kept(), carries()
	prune := func(after time.Duration) {
		p := pruner(w)
		p.PolledEventDays, p.Now = 30, func() time.Time { return w.Now().Add(after) }
		st.Must(p.Pass(ctx))(t)
	}
	prune(29 * day)
	st.Equal(t, "carries a day early", carries(), passes)
	prune(30*day + time.Minute)
	st.Equal(t, "carries", carries(), 1)
	st.Equal(t, "events", w.EventTypes(), nil)
	st.Equal(t, "what is kept", kept(), before)

	for _, change := range []string{`UPDATE runs SET carry = ''`, `UPDATE runs SET result = '' WHERE carry = ''`, `DELETE FROM runs WHERE carry = ''`} {
		if _, err := w.Pool.Exec(ctx, change); err == nil || !strings.Contains(err.Error(), "finished_run_is_kept") {
			t.Errorf("%s: %v", change, err)
		}
	}
	w.Sell("ORDER3", "wechat")
	w.Pass(day)
	st.Equal(t, "the next night", st.Must(w.Runs.Result(ctx, first, first+1))(t).Complete(), true)
	st.Equal(t, "verify", st.Must(verify.Run(ctx, w.Pool, w.Now()))(t).OK, true)
	st.Equal(t, "tickets, the audits' too", scalar[int](w, `SELECT count(*) FROM tickets`), 0)
}

func TestTheQueuePrunesItsJobsByTheSettings(t *testing.T) {
	t.Parallel()
	w := st.New(t, func(c *config.Config) { c.Retention.JobHours, c.Retention.FailedJobDays = 5, 2 })
	st.Must(w.Pool.Exec(t.Context(), `
		INSERT INTO river_job (kind, state, finalized_at, args, max_attempts)
		SELECT 'aged ' || hours, state::river_job_state, now() - hours * interval '1 hour', '{}', 1
		FROM (VALUES ('completed', 4), ('completed', 6), ('discarded', 47), ('discarded', 49)) jobs (state, hours)`))(t)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = w.Jobs.Run(ctx) })
	left := func() []string {
		return scalar[[]string](w, `SELECT ARRAY(SELECT kind FROM river_job WHERE kind LIKE 'aged %' ORDER BY finalized_at DESC)`)
	}
	for deadline := time.Now().Add(2 * time.Minute); len(left()) == 4 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	st.Equal(t, "jobs", left(), []string{"aged 4", "aged 47"})
}

// BenchmarkStorage gives the bytes, with indexes, that a paid order of one item adds, and that its night adds.
func BenchmarkStorage(b *testing.B) {
	const orders = 5000
	for b.Loop() {
		w := st.New(b)
		size := func(tables string) float64 {
			st.Must(w.Pool.Exec(b.Context(), `VACUUM`))(b)
			return scalar[float64](w, `SELECT sum(pg_total_relation_size(name::regclass))::float8 FROM unnest($1::text[]) name`, strings.Fields(tables))
		}
		groups := map[string]string{
			"order": "orders order_history attempts payments stock_flow", "event": "events",
		}
		before := map[string]float64{}
		for name, tables := range groups {
			before[name] = size(tables)
		}
		w.Restock(st.SKU, orders)
		for i := range orders {
			w.Sell(fmt.Sprintf("SO20260314%010d", i), st.Channels[i%2])
			if w.Skip(5 * time.Second); i%500 == 0 {
				size("orders") // as autovacuum would
			}
		}
		w.Pass(10 * time.Hour)
		w.Pass(9 * time.Hour)
		first := reconcile.DayOf(st.Start)
		st.Equal(b, "the night", st.Must(w.Runs.Result(b.Context(), first, first))(b).Complete(), true)
		for name := range groups {
			b.ReportMetric((size(groups[name])-before[name])/orders, name+"-B/order")
		}
		b.ReportMetric(scalar[float64](w, `SELECT sum(length(content))::float8 FROM bills`)/orders, "bills-B/order")
		b.ReportMetric(scalar[float64](w, `SELECT sum(length(content))::float8 FROM run_batches`)/orders, "copy-B/order")
		b.ReportMetric(scalar[float64](w, `SELECT pg_column_size(runs.*)::float8 FROM runs ORDER BY id DESC LIMIT 1`), "result-B/night")
	}
}
