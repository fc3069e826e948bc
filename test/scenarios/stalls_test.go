package scenarios_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/wiring"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// rebuild gives the world a first server with changed options.
func rebuild(w *st.World, change func(*wiring.Options)) {
	options := wiring.Options{Settings: w.Settings, Pool: w.Pool, Gateways: st.Must(w.Sandbox.Gateways())(w.T), Now: w.Now, Logger: slog.New(slog.DiscardHandler)}
	change(&options)
	w.Service = st.Must(wiring.New(options))(w.T)
	w.Shop = w.Client(st.ShopToken)
}

// metric sums the series of a counter or gauge that have all the label values.
func metric(w *st.World, name string, values ...string) (sum float64) {
	for _, family := range st.Must(w.Registry.Gather())(w.T) {
		for _, series := range family.GetMetric() {
			found := 0
			for _, label := range series.GetLabel() {
				if slices.Contains(values, label.GetValue()) {
					found++
				}
			}
			if family.GetName() == name && found == len(values) {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return sum
}

// placeMany makes orders together, and applies the events for each.
func placeMany(t testing.TB, machine *fsm.Machine, prefix, sku string, count int, events func(id string) []fsm.Event) {
	t.Helper()
	var buyers errgroup.Group
	buyers.SetLimit(256)
	for i := range count {
		buyers.Go(func() error {
			id := fmt.Sprintf("%s%06d", prefix, i)
			_, err := machine.Place(t.Context(), fsm.NewOrder{ID: id, UserID: "buyer", Amount: st.Price, Currency: "CNY", Items: []fsm.Item{{SKU: sku, Quantity: 1}}})
			for _, event := range events(id) {
				if err == nil {
					_, err = machine.Apply(t.Context(), event)
				}
			}
			return err
		})
	}
	st.Equal(t, "placing", buyers.Wait(), nil)
}

func attemptOn(account string) func(string) []fsm.Event {
	return func(id string) []fsm.Event { return []fsm.Event{fsm.StartAttempt{OrderID: id, Account: account}} }
}

// hangingRefunds keeps each refund call until it is released, or its caller gives up.
type hangingRefunds struct {
	channels.Gateway
	release chan struct{}
	ended   *atomic.Int64
}

func (h hangingRefunds) Refund(ctx context.Context, _ channels.RefundRequest) (channels.RefundResult, error) {
	defer h.ended.Add(1)
	select {
	case <-h.release:
	case <-ctx.Done():
	}
	return channels.RefundResult{}, context.DeadlineExceeded
}

func TestOneAccountsBacklogTakesNoOthersWorkers(t *testing.T) {
	t.Parallel()
	w, hanging := st.New(t), hangingRefunds{release: make(chan struct{}), ended: &atomic.Int64{}}
	defer close(hanging.release)
	rebuild(w, func(o *wiring.Options) {
		hanging.Gateway = o.Gateways["wechat"]
		o.Gateways["wechat"] = hanging
	})
	w.Restock(st.SKU, 200)
	placeMany(t, w.Machine, "SLOW", st.SKU, 110, func(id string) []fsm.Event {
		return []fsm.Event{
			fsm.Pay{Capture: fsm.Capture{OrderID: id, Channel: "wechat", Account: "wechat", TransactionID: id, Amount: st.Price, Currency: "CNY"}},
			fsm.RequestRefund{OrderID: id, RefundID: "R" + id, Amount: 1},
		}
	})
	w.Sell(order, "alipay")
	st.Equal(t, "refund", w.Refund(order, "REFUND1", 2), nil)
	st.Equal(t, "pending refunds", metric(w, "reconctl_pending_refunds", "wechat"), 110)
	start(t, w.Server)
	eventually(t, "the other account's refund", func() bool { return paidBack(w) == 2 })
	st.Equal(t, "slow calls that it waited for", hanging.ended.Load(), 0)
}

func TestWorkThatWaitsLongerThanItsLeaseIsNotQueuedTwice(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	w.Sell(order, "alipay")
	st.Equal(t, "refund", w.Refund(order, "REFUND1", 2), nil)
	w.Pass(time.Minute)
	st.Equal(t, "paid back", paidBack(w), 2)
	st.Equal(t, "jobs", metric(w, "reconctl_jobs_total", "send_refund"), 1)
}

// openBreaker turns every query away.
type openBreaker struct{ channels.Gateway }

func (openBreaker) QueryTrade(context.Context, string) (channels.Trade, error) {
	return channels.Trade{}, channels.ErrUnavailable
}

func TestOrdersOnAnAccountThatIsDownAreCancelledInBatchesAfterTheUsualWait(t *testing.T) {
	t.Parallel()
	const orders = 600
	w := st.New(t)
	rebuild(w, func(o *wiring.Options) { o.Gateways["wechat"] = openBreaker{o.Gateways["wechat"]} })
	w.Restock(st.SKU, 1000)
	placeMany(t, w.Machine, "FIRST", st.SKU, 1, attemptOn("wechat"))
	w.Skip(time.Second)
	placeMany(t, w.Machine, "CROWD", st.SKU, orders, attemptOn("wechat"))
	st.Must(w.Pool.Exec(t.Context(), `UPDATE attempts SET due_at = started_at + interval '15 minutes'`))(t) // as after their last query
	w.Pass(15*time.Minute - time.Second)
	for _, wait := range []time.Duration{time.Second, 5 * time.Second, 5 * time.Second} {
		w.Pass(wait)
	}
	st.Equal(t, "locked after ten seconds", w.Stock(st.SKU).Locked, orders+1)
	w.Pass(5 * time.Second)
	st.Equal(t, "stock after fifteen", w.Stock(st.SKU), fsm.Levels{Available: 1000})
	st.Equal(t, "the attempt is still followed", w.Order("CROWD000599").Attempts[0].Status, fsm.AttemptOpen)
	if jobs := metric(w, "reconctl_jobs_total", "close_order"); jobs > 20 {
		t.Errorf("%v jobs asked a channel that was down", jobs)
	}
}

// deadlines notes when each call about a trade would have been given up.
type deadlines struct {
	channels.Gateway
	query, close *time.Time
}

func (d deadlines) QueryTrade(ctx context.Context, id string) (channels.Trade, error) {
	*d.query, _ = ctx.Deadline()
	return d.Gateway.QueryTrade(ctx, id)
}

func (d deadlines) CloseTrade(ctx context.Context, id string) (channels.Trade, error) {
	*d.close, _ = ctx.Deadline()
	return d.Gateway.CloseTrade(ctx, id)
}

func TestACloseDoesNotPayForTheTimeThatItsQueryTook(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	var query, closing time.Time
	rebuild(w, func(o *wiring.Options) { o.Gateways["wechat"] = deadlines{o.Gateways["wechat"], &query, &closing} })
	w.Restock(st.SKU, 10)
	w.Place(order, "wechat")
	w.Pass(15 * time.Minute)
	st.Equal(t, "the close has a later deadline", closing.After(query), true)
}

// queueBreaker closes the connection on which River starts the queue "alerts", for as long as it is on.
type queueBreaker struct{ on *atomic.Bool }

func (q queueBreaker) TraceQueryStart(ctx context.Context, conn *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if q.on.Load() && strings.Contains(query.SQL, "QueueCreateOrSetUpdatedAt") && slices.ContainsFunc(query.Args, func(arg any) bool { return arg == "alerts" }) {
		_ = conn.Close(ctx)
	}
	return ctx
}

func (queueBreaker) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestAQueueThatDiesAsItStartsIsRestartedAndTheServerIsNotReadyMeanwhile(t *testing.T) {
	t.Parallel()
	w, breaker := st.New(t), queueBreaker{&atomic.Bool{}}
	breaker.on.Store(true)
	settings := w.Pool.Config()
	settings.ConnConfig.Tracer = breaker
	pool := st.Must(pgxpool.NewWithConfig(context.Background(), settings))(t)
	t.Cleanup(pool.Close)
	rebuild(w, func(o *wiring.Options) { o.Pool = pool })
	execute(t, w, `INSERT INTO river_job (kind, queue, args, max_attempts) VALUES ('raise_alert', 'alerts', '{}', 1)`)
	start(t, w.Server)
	isReady := func() bool {
		_, err := api.Get[api.None](t.Context(), w.Shop, "/readyz")
		return err == nil
	}
	eventually(t, "the queue is missed", func() bool { return w.Jobs.Ready() != nil })
	st.Equal(t, "why", w.Jobs.Ready().Error(), "job queues are not being worked: alerts")
	st.Equal(t, "ready", isReady(), false)
	breaker.on.Store(false)
	eventually(t, "ready again, and working", func() bool { return isReady() && metric(w, "reconctl_jobs_total", "raise_alert") == 1 })
}
