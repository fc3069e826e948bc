package flashsale_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestAQueuedOrderIsPlacedAndAnnouncedOnce(t *testing.T) {
	s := openSale(t, 1)
	location := s.queue("ORDER1", "ann")
	st.Equal(t, "a repeat", s.queue("ORDER1", "ann"), location)
	s.send(order("ORDER1", "bo"), "respond-async", "id_reused")
	s.send(order("ORDER2", "bo"), "respond-async", "sold_out")
	s.poll(location, flashsale.Queued)
	s.Pass(time.Minute) // longer than a hold, which the queue keeps alive
	st.Equal(t, "order", *s.poll(location, flashsale.Placed).Order, s.Order("ORDER1").OrderSummary)
	s.send(order("ORDER1", "ann"), "respond-async", "201")
	s.Work()
	st.Equal(t, "events", s.EventTypes(), []string{"order.placed"})
	st.Equal(t, "stream", s.client.XLen(t.Context(), keys+"stream").Val(), 0)
	st.Equal(t, "corrections", s.metric("reconctl_sale_corrections_total"), "0")
}

func TestAQueuedOrderThatTheDatabaseRefusesSaysWhy(t *testing.T) {
	s := openSale(t, 1)
	location := s.send(order("ORDER1", "ann", fsm.Item{SKU: st.SKU, Quantity: 1}, fsm.Item{SKU: "SAUCER", Quantity: 1}), "respond-async", "202").Header().Get("Location")
	mend := s.failInserts("events")
	if _, err := s.Sales.Consume(t.Context()); err == nil {
		t.Fatal("the event was written")
	}
	mend()
	s.Restock("SAUCER", 1) // too late: the refusal might have been announced
	s.Work()
	st.Equal(t, "code", s.poll(location, flashsale.Refused).Code, "unknown_sku")
	feed := st.Must(api.Get[events.Page](t.Context(), s.Shop, "/v1/events"))(t).Events
	st.Equal(t, "events", s.EventTypes(), []string{"order.refused"})
	st.Equal(t, "event", feed[0].Data, events.Data{OrderID: "ORDER1", UserID: "ann", Amount: st.Price, Currency: "CNY", Reason: "unknown_sku"})

	s.queue("ORDER1", "ann")
	s.Work()
	s.poll(location, flashsale.Placed)
}

func TestADeadConsumersEntriesAreTakenOver(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"orders", "events"} {
		t.Run("before it writes "+table, func(t *testing.T) {
			s := openSale(t, 1)
			location := s.queue("ORDER1", "ann")
			mend := s.failInserts(table)
			if _, err := s.AddServer().Sales.Consume(t.Context()); err == nil {
				t.Fatal("the first consumer finished")
			}
			mend()
			s.Pass(9 * time.Second)
			s.poll(location, flashsale.Queued)
			s.Pass(time.Second)
			s.poll(location, flashsale.Placed)
			s.Work()
			st.Equal(t, "events", s.EventTypes(), []string{"order.placed"})
			st.Equal(t, "stock", s.Stock(st.SKU), fsm.Levels{Locked: 1})
			st.Equal(t, "claimed", s.client.HGet(t.Context(), keys+"state", "claimed").Val(), "1")
		})
	}
}

func TestPollingSaysWhenRedisLostTheRequest(t *testing.T) {
	s := openSale(t, 2)
	placed := s.queue("ORDER1", "ann")
	s.Work()
	lost := s.queue("ORDER2", "bo")
	s.must(s.redis.Kill())
	s.poll(placed, flashsale.Placed)
	st.Equal(t, "while Redis is down", s.request(http.MethodGet, lost, nil, "").Code, http.StatusServiceUnavailable)
	s.must(s.redis.Restart(t.Context()))
	s.Work()
	s.poll(lost, flashsale.Lost)
	s.queue("ORDER2", "bo")
	s.Work()
	s.poll(lost, flashsale.Placed)
	st.Equal(t, "another sale", s.request(http.MethodGet, "/v1/sales/autumn/requests/ORDER3", nil, "").Code, http.StatusNotFound)
}

func TestALostStreamGivesItsUnitsBack(t *testing.T) {
	s := openSale(t, 1)
	location := s.queue("ORDER1", "ann")
	s.must(s.client.Del(t.Context(), keys+"stream").Err())
	s.Pass(10 * time.Second)
	s.poll(location, flashsale.Lost)
	s.buy("ORDER2", "bo", "201")
}

func TestARemovedSalesQueueIsStillWorked(t *testing.T) {
	s := openSale(t, 1)
	location := s.queue("ORDER1", "ann")
	s.must(s.Sales.Remove(t.Context(), spring.ID))
	s.Work()
	s.poll(location, flashsale.Placed)
}

func TestQueueingIsOnlyAPreference(t *testing.T) {
	eachWay(t, 2, func(t *testing.T, s *shop) {
		s.send(order("ORDER1", "ann"), "respond-async", "201")
		s.must(s.declare(spring))
		st.Must(s.Limiter.Flip(t.Context(), "queued_orders", s.redis == nil, "ann", ""))(t)
		s.send(order("ORDER2", "bo"), "respond-async", "201")
	})
}
