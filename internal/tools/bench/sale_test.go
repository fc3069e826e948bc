package bench_test

import (
	"context"
	"sync"
	"testing"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/tools/bench"
)

type way struct {
	name, load    string
	redis, killed bool
	seen          string // an outcome that shows that the way was taken
}

var ways = []way{
	{name: "without Redis", load: "sale", seen: "201"},
	{name: "with Redis", load: "sale", redis: true, seen: "201"},
	{name: "queued", load: "queued-sale", redis: true, seen: "202"},
	{name: "with Redis killed", load: "sale", redis: true, killed: true, seen: "503 sale_unavailable"},
}

func TestACrowdGetsExactlyTheStockOverTwoServers(t *testing.T) {
	t.Parallel()
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) { w.sell(t, pgtest.URL(t), 1500, 200) })
	}
}

// BenchmarkSale is the same at full size, with fsync on. Run it with -benchtime 1x.
func BenchmarkSale(b *testing.B) {
	for _, w := range ways {
		b.Run(w.name, func(b *testing.B) {
			result := w.sell(b, pgtest.Server(b).URL(), 100_000, 1000)
			b.ReportMetric(result.Rate, "requests/s")
			b.ReportMetric(result.Latency.P99, "p99-ms")
			b.Log(result.Outcomes)
		})
	}
}

func (w way) sell(t testing.TB, databaseURL string, buyers, units int) bench.Result {
	var redis *localredis.Server
	if w.redis {
		redis = st.Must(localredis.Start(t.Context()))(t)
		t.Cleanup(func() { _ = redis.Close() })
	}
	var killing sync.Mutex
	c := startCluster(t, databaseURL, 2, func(settings *config.Config) {
		if w.redis {
			settings.RedisURL = config.NewSecret(redis.URL())
		}
	}, func(order int) {
		// Once with stock left and orders in flight, and once halfway through the crowd.
		if w.killed && (order == units/2 || order == buyers/2) {
			killing.Lock()
			defer killing.Unlock()
			if err := redis.Restart(context.Background()); err != nil {
				t.Error(err)
			}
		}
	})
	c.Requests, c.Units = buyers, units
	result := st.Must(bench.Run(t.Context(), w.load, c.Options))(t)
	if result.Outcomes[w.seen] == 0 {
		t.Errorf("no %s among %v", w.seen, result.Outcomes)
	}
	st.Equal(t, "buyers answered", result.Requests, buyers+buyers/10)
	st.Equal(t, "orders", c.count(t, `SELECT count(*) FROM orders`), units)
	st.Equal(t, "users with an order", c.count(t, `SELECT count(DISTINCT user_id) FROM orders`), units)
	st.Equal(t, "buyers told yes", result.Outcomes["201"]+result.Outcomes["202"], units)
	c.verify(t)
	return result
}
