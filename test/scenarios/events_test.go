package scenarios_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestEventsAreSignedRetriedAndPrunedOnlyOnceDelivered(t *testing.T) {
	t.Parallel()
	const secret = "whsec_c2lnbmluZy1zZWNyZXQtZm9yLXRlc3RzLW9ubHk="
	var up atomic.Bool
	received := make(chan events.Event, 100)
	shop := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		var event events.Event
		verifier, _ := webhooks.NewWebhook(secret)
		if err := verifier.VerifyIgnoringTimestamp(body, request.Header); err != nil || json.Unmarshal(body, &event) != nil {
			t.Errorf("a bad webhook: %v: %s", err, body)
		}
		received <- event
		if !up.Load() {
			answer.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer shop.Close()
	w := st.New(t, func(c *config.Config) {
		c.Events = config.Events{URL: config.NewSecret(shop.URL), Secret: config.NewSecret(secret), KeepDays: 0, Concurrency: 1}
	})
	w.Restock(st.SKU, 10)
	w.Sell(order, "wechat")

	w.Work()
	w.Pass(4 * time.Second)
	st.Equal(t, "tries before the back-off is over", len(received), 1)
	for range 8 {
		w.Pass(15 * time.Minute)
	}
	st.Equal(t, "tickets while the shop is down", openTickets(w), []string{"EVENTS_UNDELIVERED high"})
	st.Equal(t, "the feed", w.EventTypes(), []string{"order.paid"})

	up.Store(true)
	w.Pass(time.Hour)
	w.Pass(time.Hour)
	st.Equal(t, "tries", len(received), 10)
	first := <-received
	st.Equal(t, "every try is the same event", <-received, first)
	st.Equal(t, "its order", first.Data.OrderID, order)
	st.Equal(t, "tickets", openTickets(w), nil)
	st.Equal(t, "the feed after pruning", w.EventTypes(), nil)
	st.Equal(t, "payments are never pruned", len(w.Order(order).Payments), 1)
}

func TestTheFeedNeverSkipsAnEventThatCommitsLate(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	slow := st.Must(w.Pool.Begin(t.Context()))(t)
	defer func() { _ = slow.Rollback(t.Context()) }()
	st.Must(slow.Exec(t.Context(), `INSERT INTO events (type, at, due_at, order_id, user_id, amount, currency) VALUES ('order.paid', now(), now(), 'SLOW', '', 1, 'CNY')`))(t)
	for i := range 3 {
		w.Sell(fmt.Sprint("ORDER", i), "wechat")
	}

	var seen []string
	cursor := ""
	poll := func() {
		for more := true; more; {
			page := st.Must(api.Get[events.Page](t.Context(), w.Shop, "/v1/events?limit=2&cursor="+cursor))(t)
			for _, event := range page.Events {
				seen = append(seen, event.Data.OrderID)
			}
			cursor, more = page.NextCursor, page.HasMore
		}
	}
	poll()
	st.Equal(t, "commit", slow.Commit(t.Context()), nil)
	poll()
	poll()
	st.Equal(t, "orders", seen, []string{"SLOW", "ORDER0", "ORDER1", "ORDER2"})
}
