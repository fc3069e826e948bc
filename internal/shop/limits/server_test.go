package limits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// post gives an order's status, problem code and Retry-After.
func post(s *st.Server, address string, body io.Reader) string {
	request, answer := httptest.NewRequest(http.MethodPost, "/v1/orders", body), httptest.NewRecorder() //nolint:noctx // it goes through no socket
	request.RemoteAddr = address + ":1234"
	request.Header.Set("Authorization", "Bearer "+st.ShopToken)
	s.Handler.ServeHTTP(answer, request)
	var problem api.Problem
	if answer.Code < 400 || json.Unmarshal(answer.Body.Bytes(), &problem) != nil {
		return fmt.Sprint(answer.Code)
	}
	return fmt.Sprint(answer.Code, " ", problem.Code, " ", answer.Header().Get("Retry-After"))
}

var orders atomic.Int64

func newOrder(user string) []byte {
	order := st.NewOrder(fmt.Sprint("ORDER_", orders.Add(1)))
	order.UserID = user
	body, _ := json.Marshal(order)
	return body
}

func buy(s *st.Server, user, address string) string {
	return post(s, address, bytes.NewReader(newOrder(user)))
}

func operator(w *st.World) api.Client {
	return w.Client(st.Must(staff.Add(w.T.Context(), w.Pool, staff.Person{Name: "ann", Role: staff.Operate}, "test", w.Now()))(w.T))
}

func flip(w *st.World, client api.Client, name string, on bool) string {
	_, err := api.Post[api.Switch](w.T.Context(), client, "/v1/switches/"+name, api.Flip{On: &on, Reason: "the sale"})
	return st.Code(err)
}

func report(w *st.World) string {
	_, err := api.Get[api.None](w.T.Context(), w.Shop, "/v1/wallets/ann/flow")
	return st.Code(err)
}

func TestEachUserAndAddressHasABucket(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("redis=", shared), func(t *testing.T) {
			var redis *localredis.Server
			w := st.New(t, func(settings *config.Config) {
				settings.Limits.UserRate, settings.Limits.UserBurst = 0.2, 2
				settings.Limits.AddressRate, settings.Limits.AddressBurst = 0.5, 4
				if shared {
					redis = st.Must(localredis.Start(t.Context()))(t)
					t.Cleanup(func() { _ = redis.Close() })
					settings.RedisURL = config.NewSecret(redis.URL())
				}
			})
			w.Restock(st.SKU, 100)
			const home, office = "192.0.2.1", "192.0.2.2"
			want := func(s *st.Server, user, address, answer string) {
				t.Helper()
				st.Equal(t, user+" at "+address, buy(s, user, address), answer)
			}
			want(w.Server, "ann", home, "201")
			want(w.Server, "ann", home, "201")
			want(w.Server, "ann", office, "429 rate_limited 5")
			want(w.AddServer(), "ann", office, map[bool]string{false: "201", true: "429 rate_limited 5"}[shared])
			want(w.Server, "bo", home, "201")
			want(w.Server, "bo", home, "201")
			want(w.Server, "cy", home, "429 rate_limited 2")
			w.Skip(5 * time.Second)
			want(w.Server, "ann", home, "201")
			want(w.Server, "ann", home, "429 rate_limited 5")

			if shared {
				st.Equal(t, "killing Redis", redis.Kill(), nil)
				want(w.Server, "ann", office, "201")
				want(w.Server, "ann", office, "201")
				want(w.Server, "ann", office, "429 rate_limited 5")
			}
			client := operator(w)
			st.Equal(t, "flips", flip(w, client, "user_rate", false)+flip(w, client, "address_rate", false), "")
			want(w.Server, "ann", home, "201")
		})
	}
}

func TestASwitchReachesEveryServer(t *testing.T) {
	t.Parallel()
	var delivered atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { delivered.Add(1) }))
	defer hook.Close()
	w := st.New(t, func(settings *config.Config) {
		settings.Events.URL, settings.Events.Secret = config.NewSecret(hook.URL), config.NewSecret("whsec_c2VjcmV0LWZvci10ZXN0cy1vbmx5LTEyMw==")
	})
	w.Restock(st.SKU, 10)
	w.Place("ORDER1")
	other, client := w.AddServer(), operator(w)
	st.Equal(t, "before", buy(other, "ann", "192.0.2.1"), "201")
	st.Equal(t, "the shop", flip(w, w.Shop, "orders", false), "forbidden")
	st.Equal(t, "no such switch", flip(w, client, "order", false), "switch_not_found")
	_, err := api.Post[api.Switch](t.Context(), client, "/v1/switches/orders", api.None{})
	st.Equal(t, "neither on nor off", st.Code(err), "invalid_field")

	for _, name := range []string{"reports", "events", "orders"} {
		st.Equal(t, name, flip(w, client, name, false), "")
	}
	st.Must(other.Jobs.Step(t.Context()))(t)
	for _, s := range []*st.Server{w.Server, other, w.AddServer()} {
		st.Equal(t, "an order", buy(s, "ann", "192.0.2.1"), "503 switched_off 1")
	}
	st.Equal(t, "a report", report(w), "switched_off")
	st.Equal(t, "cancelling", w.Cancel("ORDER1"), nil)
	w.Work()
	st.Equal(t, "delivered", delivered.Load(), 0)
	st.Equal(t, "listed", st.Must(api.Get[api.Switches](t.Context(), w.Shop, "/v1/switches"))(t).Switches[0],
		api.Switch{Name: "reports", Meaning: "serve reports, tickets and the event feed", At: st.Start, Author: "ann", Reason: "the sale"})

	for _, name := range []string{"events", "orders"} {
		st.Equal(t, name, flip(w, client, name, true), "")
	}
	w.Work()
	st.Equal(t, "delivered", delivered.Load(), 1)
	st.Equal(t, "after", buy(w.Server, "ann", "192.0.2.1"), "201")
}

func TestCallbacksAndRefundsGetThroughTenTimesTheLoad(t *testing.T) {
	t.Parallel()
	w := st.New(t, func(settings *config.Config) { settings.Limits.Concurrency, settings.Limits.Queue = 8, 0 })
	w.Restock(st.SKU, 100)
	w.Place("ORDER1", "wechat")
	client := operator(w)

	// An order whose body has not all come stays at work.
	var slow sync.WaitGroup
	var bodies []*io.PipeWriter
	for range 7 {
		body, writer := io.Pipe()
		slow.Go(func() {
			if got := post(w.Server, "192.0.2.1", body); got != "201" {
				t.Errorf("a slow order got %s", got)
			}
		})
		st.Must(writer.Write(newOrder("bo")))(t)
		bodies = append(bodies, writer)
	}
	var crowd sync.WaitGroup
	for range 73 {
		crowd.Go(func() {
			if got := buy(w.Server, "cy", "192.0.2.1"); got != "503 overloaded 1" {
				t.Errorf("an order got %s", got)
			}
		})
	}
	st.Equal(t, "a report", report(w), "overloaded")
	st.Equal(t, "event delivery", w.Limiter.MayDeliverEvents(), false)
	st.Must(w.Sandbox.Pay("wechat", "ORDER1"))(t)
	w.DeliverNotices()
	st.Equal(t, "a refund", w.Refund("ORDER1", "REFUND1", 1), nil)
	crowd.Wait()
	st.Equal(t, "a switch", flip(w, client, "shedding", false), "")
	st.Equal(t, "with no shedding", w.Order("ORDER1").Status, fsm.Paid)

	for _, writer := range bodies {
		_ = writer.Close()
	}
	slow.Wait()
}
