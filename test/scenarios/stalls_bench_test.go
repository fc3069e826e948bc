package scenarios_test

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/wechat"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

var silentOrders = flag.Int("silent-orders", 40_000, "how many orders expire on the silent account")

// BenchmarkSilentAccount lets a crowd of orders expire at once on a WeChat Pay that takes calls and never answers. Until
// their stock is released, it times one Alipay refund and one Alipay expiry after another.
func BenchmarkSilentAccount(b *testing.B) {
	for b.Loop() {
		var ahead atomic.Int64
		now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		w := st.On(b, pgtest.Server(b).URL())
		w.Sandbox = st.Must(sandbox.New(sandbox.Config{Keys: st.Keys(b), Now: now}))(b)
		w.Sandbox.SetFaults(func(ctx context.Context, call sandbox.Call) sandbox.Fault {
			if call.Account != "wechat" {
				return sandbox.FaultNone
			}
			<-ctx.Done()
			return sandbox.FaultRequestLost
		})
		rebuild(w, func(o *wiring.Options) {
			withBreaker := w.Sandbox.WeChatConfig("wechat")
			withBreaker.NoBreaker = false
			o.Now, o.Gateways["wechat"] = now, st.Must(wechat.New(withBreaker))(b)
		})
		w.Restock("CROWD", int64(*silentOrders))
		w.Restock(st.SKU, 1_000_000)
		placeMany(b, w.Machine, "CROWD", "CROWD", *silentOrders, attemptOn("wechat"))
		ahead.Store(int64(15 * time.Minute))

		ctx, stop := context.WithCancel(b.Context())
		stopped, began := make(chan error), time.Now()
		go func() { stopped <- w.Jobs.Run(ctx) }()
		var refund, expiry time.Duration
		for n := 0; w.Stock("CROWD").Locked > 0; n++ {
			refund, expiry = max(refund, timeRefund(w, fmt.Sprintf("PAID%06d", n))), max(expiry, timeExpiry(w, fmt.Sprintf("LATE%06d", n)))
		}
		b.ReportMetric(time.Since(began).Seconds(), "s-to-release")
		b.ReportMetric(refund.Seconds(), "s-slowest-refund")
		b.ReportMetric(expiry.Seconds(), "s-slowest-expiry")
		stop()
		st.Equal(b, "stopping", <-stopped, nil)
	}
}

func timeRefund(w *st.World, id string) time.Duration {
	w.Sell(id, "alipay")
	began := time.Now()
	st.Equal(w.T, "refund", w.Refund(id, "R"+id, st.Price), nil)
	awaitStatus(w, id, fsm.Refunded)
	return time.Since(began)
}

func timeExpiry(w *st.World, id string) time.Duration {
	order := st.NewOrder(id).Request()
	order.ExpiresIn = 2 * time.Second
	due := time.Now().Add(order.ExpiresIn)
	st.Must(w.Machine.Place(w.T.Context(), order))(w.T)
	st.Must(w.Machine.Apply(w.T.Context(), fsm.StartAttempt{OrderID: id, Account: "alipay"}))(w.T)
	awaitStatus(w, id, fsm.Cancelled)
	return time.Since(due)
}

func awaitStatus(w *st.World, id string, status fsm.Status) {
	for w.Order(id).Status != status {
		time.Sleep(50 * time.Millisecond)
	}
}
