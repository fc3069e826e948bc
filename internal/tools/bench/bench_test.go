package bench_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/tools/bench"
)

var keys = sync.OnceValues(func() (*sandbox.Keys, error) { return sandbox.NewKeys(1024) })

// cluster is servers on real sockets and the real clock, with their jobs running.
type cluster struct {
	bench.Options
	pool *pgxpool.Pool
}

// startCluster calls onOrder, if it is given, with the number of each order that arrives at any server.
func startCluster(t testing.TB, databaseURL string, servers int, adjust func(*config.Config), onOrder func(int)) cluster {
	c := cluster{bench.Options{Token: st.ShopToken, Connections: 64, Units: 1, Keys: st.Must(keys())(t)}, pgtest.Connect(t, databaseURL)}
	settings := config.Default()
	settings.APIToken = config.NewSecret(st.ShopToken)
	settings.Accounts = map[string]config.Account{"wechat": {Kind: config.KindWeChat}, "alipay": {Kind: config.KindAlipay}, "purse": {Kind: config.KindWallet}}
	adjust(settings)
	box := st.Must(sandbox.New(sandbox.Config{Keys: c.Keys}))(t)
	var orders atomic.Int64
	for range servers {
		s := st.Must(wiring.New(wiring.Options{
			Settings: settings, Pool: pgtest.Connect(t, databaseURL), Gateways: st.Must(box.Gateways())(t), Now: time.Now,
			Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		}))(t)
		handler := s.Handler
		s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if onOrder != nil && r.URL.Path == "/v1/orders" {
				onOrder(int(orders.Add(1)))
			}
			handler.ServeHTTP(w, r)
		})
		listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		c.Servers = append(c.Servers, "http://"+listener.Addr().String())
		ctx, stop := context.WithCancel(context.Background())
		var running sync.WaitGroup
		running.Go(func() {
			if err := s.Run(ctx, listener); err != nil {
				t.Error(err)
			}
		})
		t.Cleanup(func() {
			stop()
			running.Wait()
			_ = s.Close()
		})
	}
	return c
}

func (c cluster) count(t testing.TB, query string) (n int) {
	t.Helper()
	if err := c.pool.QueryRow(t.Context(), query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func (c cluster) verify(t testing.TB) {
	t.Helper()
	if report := st.Must(verify.Run(t.Context(), c.pool, time.Now()))(t); !report.OK {
		t.Fatal(report.Summary())
	}
}

func TestLoadsReportWhatTheServerDid(t *testing.T) {
	t.Parallel()
	c := startCluster(t, pgtest.URL(t), 1, func(*config.Config) {}, nil)
	c.Requests = 150
	for load, outcome := range map[string]string{"orders": "201", "refusals": "409 sold_out", "notices": "204", "wallet": "201"} {
		result := st.Must(bench.Run(t.Context(), load, c.Options))(t)
		st.Equal(t, load, result.Outcomes, map[string]int{outcome: 150})
		if l := result.Latency; result.Requests != 150 || result.Rate <= 0 || l.P50 <= 0 || l.P50 > l.P90 || l.P90 > l.P99 || l.P99 > l.Max {
			t.Errorf("%s: %+v", load, result)
		}
	}
	st.Equal(t, "paid orders", c.count(t, `SELECT count(*) FROM orders WHERE status = 'PAID'`), 150)
	st.Equal(t, "unpaid orders", c.count(t, `SELECT count(*) FROM orders WHERE status = 'INIT'`), 151)
	c.verify(t)

	st.Equal(t, "its own database", st.Code(bench.CheckDatabase(t.Context(), c.Options, c.pool)), "")
	if err := bench.CheckDatabase(t.Context(), c.Options, pgtest.Pool(t)); !strings.Contains(st.Code(err), "not the server's") {
		t.Errorf("another database: %v", err)
	}
	c.Token = "wrong"
	_, err := bench.Run(t.Context(), "orders", c.Options)
	st.Equal(t, "a wrong token", st.Code(err), "unauthorized")
}
