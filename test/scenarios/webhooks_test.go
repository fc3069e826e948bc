package scenarios_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

const (
	newSecret = "whsec_dGhlLW5ldy1zZWNyZXQtZm9yLXRlc3RzLW9ubHk="
	oldSecret = "whsec_dGhlLW9sZC1zZWNyZXQtZm9yLXRlc3RzLW9ubHk="
)

// receiver is a shop in the middle of changing its secret: it wants both signatures.
type receiver struct {
	*st.World
	mu     sync.Mutex
	got    []string
	answer func(http.ResponseWriter) // nil for a success
}

func newReceiver(t *testing.T) *receiver {
	t.Parallel()
	r := &receiver{}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		for _, secret := range []string{newSecret, oldSecret} {
			verifier, _ := webhooks.NewWebhook(secret)
			if err := verifier.VerifyIgnoringTimestamp(body, request.Header); err != nil {
				t.Error(err)
			}
		}
		var event events.Event
		_ = json.Unmarshal(body, &event)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.got = append(r.got, event.Type+" "+event.Data.OrderID); r.answer != nil {
			r.answer(w)
		}
	}))
	t.Cleanup(shop.Close)
	r.World = st.New(t, func(c *config.Config) {
		c.Events.URL, c.Events.Secret, c.Events.PreviousSecret = config.NewSecret(shop.URL), config.NewSecret(newSecret), config.NewSecret(oldSecret)
		c.Events.Concurrency = 1
	})
	r.Restock(st.SKU, 2000)
	return r
}

func (r *receiver) answerWith(answer func(http.ResponseWriter)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *receiver) taken() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func (r *receiver) resend(chosen events.Selection) int64 {
	resent := st.Must(api.Post[api.Resent](r.T.Context(), r.Shop, "/v1/events/resend", chosen))(r.T)
	r.Work()
	return resent.Events
}

func TestAPaymentIsNotToldBehindACrowdOfCancellations(t *testing.T) {
	r := newReceiver(t)
	r.answerWith(func(http.ResponseWriter) { time.Sleep(50 * time.Millisecond) })
	placeMany(t, r.Machine, "CROWD", st.SKU, 1600, func(id string) []fsm.Event { return []fsm.Event{fsm.Cancel{OrderID: id}} })
	start(t, r.Server)
	eventually(t, "deliveries begin", func() bool { return len(r.taken()) > 0 })
	r.Sell(order, "wechat")
	eventually(t, "the payment is told", func() bool { return slices.Contains(r.taken(), "order.paid "+order) })
	if ahead := slices.Index(r.taken(), "order.paid "+order); ahead > 400 {
		t.Errorf("%d cancellations went first", ahead)
	}
}

func TestAFailedDeliveryIsCountedAndWaitsAsTheShopAsks(t *testing.T) {
	r := newReceiver(t)
	r.answerWith(func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "40")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.Sell("ORDER1", "wechat")
	r.Sell("ORDER2", "wechat")
	r.Work()
	st.Equal(t, "failures", metric(r.World, "reconctl_jobs_total", "deliver_event", "error"), 1)
	r.answerWith(nil)
	r.Pass(39 * time.Second)
	st.Equal(t, "tries while asked to wait", r.taken(), []string{"order.paid ORDER1"})
	st.Equal(t, "the oldest event's age", metric(r.World, "reconctl_oldest_undelivered_event_seconds"), 39)
	r.Pass(time.Second)
	st.Equal(t, "tries afterwards", len(r.taken()), 3)
	st.Equal(t, "the age with none waiting", metric(r.World, "reconctl_oldest_undelivered_event_seconds"), 0)
}

func TestEventsCanBeSentAgain(t *testing.T) {
	r := newReceiver(t)
	r.Sell("ORDER1", "wechat")
	r.Pass(time.Minute)
	r.Sell("ORDER2", "wechat")
	r.Work()
	r.answerWith(func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) })
	r.Sell("ORDER3", "wechat")
	r.Work()
	r.answerWith(nil)

	st.Equal(t, "undelivered", r.resend(events.Selection{}), 1)
	st.Equal(t, "of an order", r.resend(events.Selection{OrderID: "ORDER1"}), 1)
	st.Equal(t, "since a time", r.resend(events.Selection{Since: r.Now()}), 2)
	st.Equal(t, "sent again", r.taken()[3:], []string{"order.paid ORDER3", "order.paid ORDER1", "order.paid ORDER2", "order.paid ORDER3"})
}
