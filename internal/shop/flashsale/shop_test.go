package flashsale_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

const keys = "reconctl:{sale:spring}:"

// spring opens when the world begins.
var spring = fsm.Sale{ID: "spring", SKU: st.SKU, StartsAt: st.Start, EndsAt: st.Start.Add(10 * time.Minute), UserLimit: 1}

// shop is a world with stock, and perhaps a Redis.
type shop struct {
	*st.World
	redis  *localredis.Server
	client *redis.Client
}

func newShop(t *testing.T, withRedis bool, units int64) *shop {
	t.Parallel()
	s := &shop{}
	s.World = st.New(t, func(settings *config.Config) {
		if withRedis {
			s.redis = st.Must(localredis.Start(t.Context()))(t)
			s.client = redis.NewClient(st.Must(redis.ParseURL(s.redis.URL()))(t))
			t.Cleanup(func() { _, _ = s.client.Close(), s.redis.Close() })
			settings.RedisURL = config.NewSecret(s.redis.URL())
		}
	})
	s.Restock(st.SKU, units)
	return s
}

// openSale is a shop with Redis whose sale has begun.
func openSale(t *testing.T, units int64) *shop {
	s := newShop(t, true, units)
	s.must(s.declare(spring))
	return s
}

// eachWay runs a test with and without Redis, whose answers must be the same.
func eachWay(t *testing.T, units int64, test func(*testing.T, *shop)) {
	t.Parallel()
	for _, withRedis := range []bool{false, true} {
		t.Run(fmt.Sprint("redis=", withRedis), func(t *testing.T) { test(t, newShop(t, withRedis, units)) })
	}
}

func (s *shop) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s *shop) declare(sale fsm.Sale) error {
	_, err := api.Post[fsm.Sale](s.T.Context(), s.Shop, "/v1/sales", sale)
	return err
}

func (s *shop) exec(statement string) {
	s.T.Helper()
	st.Must(s.Pool.Exec(s.T.Context(), statement))(s.T)
}

func order(id, user string, items ...fsm.Item) api.NewOrder {
	o := st.NewOrder(id)
	if o.UserID = user; items != nil {
		o.Items = items
	}
	return o
}

func (s *shop) request(method, path string, body []byte, prefer string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequestWithContext(s.T.Context(), method, path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header = http.Header{"Authorization": {"Bearer " + st.ShopToken}, "Prefer": {prefer}}
	s.Handler.ServeHTTP(answer, request)
	return answer
}

// send fails the test unless an order's answer has this status, or this problem code.
func (s *shop) send(o api.NewOrder, prefer, want string) *httptest.ResponseRecorder {
	s.T.Helper()
	answer := s.request(http.MethodPost, "/v1/orders", st.Must(json.Marshal(o))(s.T), prefer)
	if fmt.Sprint(answer.Code) != want && !strings.Contains(answer.Body.String(), `"code":"`+want+`"`) {
		s.T.Fatalf("%s: got %d %s, want %s", o.OrderID, answer.Code, answer.Body, want)
	}
	return answer
}

func (s *shop) buy(id, user, want string) string {
	s.T.Helper()
	return s.send(order(id, user), "", want).Body.String()
}

// queue gives the place to poll.
func (s *shop) queue(id, user string) string {
	s.T.Helper()
	return s.send(order(id, user), "wait=5, Respond-Async", "202").Header().Get("Location")
}

func (s *shop) poll(location string, want flashsale.QueueStatus) api.QueuedOrder {
	s.T.Helper()
	answer := st.Must(api.Get[api.QueuedOrder](s.T.Context(), s.Shop, location))(s.T)
	st.Equal(s.T, location, answer.Status, want)
	return answer
}

// failInserts makes the database fail each insert into a table, until the returned function is called.
func (s *shop) failInserts(table string) (mend func()) {
	s.exec(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE io_error; END $$;
		CREATE TRIGGER fail BEFORE INSERT ON ` + table + ` EXECUTE FUNCTION fail()`)
	return func() { s.exec(`DROP FUNCTION fail CASCADE`) }
}

func (s *shop) metric(name string) string {
	_, rest, _ := strings.Cut(s.request(http.MethodGet, "/metrics", nil, "").Body.String(), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (s *shop) alerts() string {
	return s.metric(`reconctl_jobs_total{kind="raise_alert",result="ok"}`)
}
