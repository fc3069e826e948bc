package scenarios_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// An outage begins and gives the function that ends it.
type outage func(t *testing.T, w *st.World) (end func())

func execute(t *testing.T, w *st.World, statement string) {
	t.Helper()
	st.Must(w.Pool.Exec(t.Context(), statement))(t)
}

func TestAnOutageIsNeverAcknowledgedAndTheServerRecoversByItself(t *testing.T) {
	t.Parallel()
	t.Run("database down", func(t *testing.T) {
		t.Parallel()
		database := pgtest.Server(t)
		rideOut(t, st.On(t, database.URL()), func(t *testing.T, w *st.World) func() {
			st.Equal(t, "crash", database.Crash(t.Context()), nil)
			_, err := api.Get[api.None](t.Context(), w.Shop, "/readyz")
			st.Equal(t, "readiness", st.Code(err), "unavailable")
			st.Must(api.Get[api.None](t.Context(), w.Shop, "/healthz"))(t)
			return func() { st.Equal(t, "restart", database.Restart(t.Context()), nil) }
		})
	})
	t.Run("failed over to a read-only database", func(t *testing.T) {
		t.Parallel()
		rideOut(t, st.New(t), func(t *testing.T, w *st.World) func() {
			admin := st.Must(pgtest.Connect(t, w.URL).Acquire(t.Context()))(t)
			t.Cleanup(admin.Release)
			alter := "ALTER DATABASE " + w.Pool.Config().ConnConfig.Database
			st.Must(admin.Exec(t.Context(), alter+" SET default_transaction_read_only = on"))(t)
			w.Pool.Reset()
			// The connections made meanwhile stay read-only, as those to a demoted primary do.
			return func() {
				st.Must(admin.Exec(t.Context(), alter+" RESET default_transaction_read_only"))(t)
				_, _ = w.Jobs.Step(t.Context()) // fails on those connections, and so replaces them
			}
		})
	})
	t.Run("disk full", func(t *testing.T) {
		t.Parallel()
		rideOut(t, st.New(t), func(t *testing.T, w *st.World) func() {
			execute(t, w, `
				CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
				CREATE TRIGGER no_space AFTER INSERT ON stock_flow EXECUTE FUNCTION no_space()`)
			return func() { execute(t, w, `DROP FUNCTION no_space CASCADE`) }
		})
	})
	t.Run("pool exhausted", func(t *testing.T) {
		t.Parallel()
		rideOut(t, st.New(t), func(t *testing.T, w *st.World) func() {
			var releases []func()
			for range w.Pool.Config().MaxConns {
				releases = append(releases, st.Must(w.Pool.Acquire(t.Context()))(t).Release)
			}
			end := func() {
				for _, release := range releases {
					release()
				}
			}
			t.Cleanup(end)
			return end
		})
	})
}

func rideOut(t *testing.T, w *st.World, begin outage) {
	t.Helper()
	w.Restock(st.SKU, 10)
	w.Place(order, "wechat")
	notice := sandbox.Notice{Capture: st.Must(w.Sandbox.Pay("wechat", order))(t)}
	place := func() error {
		_, err := api.Post[api.OrderSummary](t.Context(), w.Shop, "/v1/orders", st.NewOrder("ORDER2"))
		return err
	}
	end := begin(t, w)
	st.Equal(t, "an order during the outage", st.Code(place()), "unavailable")
	st.Equal(t, "a notice is acknowledged", w.Notify(notice) == nil, false)
	end()
	st.Equal(t, "the order again", persist(place), nil)
	eventually(t, "the notice is taken", func() bool { return w.Notify(notice) == nil })
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 8, Locked: 1, Sold: 1})
}

// logWatch notes whether a text has been logged.
type logWatch struct {
	text string
	seen atomic.Bool
}

func (l *logWatch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), l.text) {
		l.seen.Store(true)
	}
	return len(line), nil
}

func TestAServerThatLosesItsDatabaseAsItStartsWaitsForIt(t *testing.T) {
	t.Parallel()
	database := pgtest.Server(t)
	w := st.On(t, database.URL())
	w.Restock(st.SKU, 10)
	w.Sell(order, "alipay")
	st.Equal(t, "refund", w.Refund(order, "REFUND1", 2), nil)
	complaint := &logWatch{text: "the job queue cannot start"}
	server := st.Must(wiring.New(wiring.Options{
		Settings: w.Settings, Pool: pgtest.Connect(t, w.URL), Gateways: st.Must(w.Sandbox.Gateways())(t), Now: w.Now,
		Logger: slog.New(slog.NewTextHandler(complaint, nil)),
	}))(t)
	st.Equal(t, "crash", database.Crash(t.Context()), nil)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	st.Equal(t, "a stop during the wait", w.Jobs.Run(stopped), nil)

	start(t, &st.Server{Service: server})
	eventually(t, "the server says why it waits", complaint.seen.Load)
	st.Equal(t, "restart", database.Restart(t.Context()), nil)
	eventually(t, "the refund is sent", func() bool { return paidBack(w) == 2 })
}

func TestAJobThatAlwaysFailsEndsAsATicketAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	execute(t, w, `CREATE TRIGGER poison AFTER UPDATE ON refunds FOR EACH ROW WHEN (NEW.id = 'POISON') EXECUTE FUNCTION refuse()`)
	w.Sell(order, "alipay")
	st.Equal(t, "first refund", w.Refund(order, "POISON", 1), nil)
	st.Equal(t, "second refund", w.Refund(order, "HEALTHY", 2), nil)
	start(t, w.Server)
	eventually(t, "a ticket, and the other refund", func() bool {
		execute(t, w, `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE state IN ('retryable', 'available')`) // skips the back-off
		return len(openTickets(w)) > 0 && paidBack(w) == 2
	})
	st.Equal(t, "tickets", openTickets(w), []string{"JOB_FAILING high"})
}
