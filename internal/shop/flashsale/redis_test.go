package flashsale_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestRefusalsDoNotTouchTheDatabase(t *testing.T) {
	s := openSale(t, 1)
	s.buy("ORDER1", "ann", "201")
	before := s.Pool.Stat().AcquireCount()
	s.buy("ORDER2", "ann", "user_limit_exceeded")
	s.buy("ORDER3", "bo", "sold_out")
	s.Skip(10 * time.Minute)
	s.buy("ORDER4", "cy", "sale_ended")
	st.Equal(t, "connections taken", s.Pool.Stat().AcquireCount(), before)
}

func TestASaleWaitsForRedisAndNothingElseDoes(t *testing.T) {
	s := openSale(t, 2)
	s.Restock("PLATE", 1)
	s.Place("ORDER1", "wechat")
	first := s.buy("ORDER1", "buyer", "201")

	s.must(s.redis.Kill())
	before := s.Pool.Stat().AcquireCount()
	st.Equal(t, "Retry-After", s.send(order("ORDER2", "bo"), "", "sale_unavailable").Header().Get("Retry-After"), "1")
	st.Equal(t, "connections taken", s.Pool.Stat().AcquireCount(), before)
	s.Work()
	st.Equal(t, "up", s.metric("reconctl_redis_up"), "0")
	s.send(order("PLATE1", "bo", fsm.Item{SKU: "PLATE", Quantity: 1}), "", "201")
	st.Must(s.Sandbox.Pay("wechat", "ORDER1"))(t)
	s.DeliverNotices()
	st.Equal(t, "status", s.Order("ORDER1").Status, fsm.Paid)

	s.must(s.redis.Restart(t.Context()))
	s.Work()
	st.Equal(t, "alerts", s.alerts(), "1")
	s.buy("ORDER2", "buyer", "user_limit_exceeded")
	s.buy("ORDER2", "bo", "201")

	s.must(s.client.FlushAll(t.Context()).Err())
	s.buy("ORDER3", "cy", "sale_unavailable")
	s.Work()
	s.buy("ORDER3", "cy", "sold_out")
	st.Equal(t, "a repeat", s.buy("ORDER1", "buyer", "201"), first)
}

func TestAnOperatorCanSellWithoutRedis(t *testing.T) {
	s := openSale(t, 1)
	s.must(s.redis.Kill())
	st.Must(s.Limiter.Flip(t.Context(), "redis_admission", false, "ann", ""))(t)
	s.buy("ORDER1", "ann", "201")
	s.buy("ORDER2", "bo", "sold_out")
}

func TestAnUnknownOutcomeHoldsItsUnitUntilTheDatabaseIsAsked(t *testing.T) {
	s := openSale(t, 3)
	mend := s.failInserts("orders")
	s.buy("FAILED", "ann", "unavailable")
	s.buy("RETRIED", "bo", "unavailable")
	s.buy("COMMITTED", "cy", "unavailable")
	mend()
	st.Must(s.Machine.Place(t.Context(), order("COMMITTED", "cy").Request()))(t) // as if only the answer was lost
	s.buy("RETRIED", "bo", "201")
	s.Pass(9 * time.Second)
	s.buy("ORDER1", "di", "sold_out")
	s.Pass(time.Second)
	s.buy("ORDER1", "di", "201")
	st.Equal(t, "claimed", s.client.HGet(t.Context(), keys+"state", "claimed").Val(), "3")
	s.buy("COMMITTED", "cy", "201")
	s.Pass(time.Minute)
	st.Equal(t, "corrections", s.metric("reconctl_sale_corrections_total"), "0")
}

func TestRedisIsCorrectedEachMinute(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a wrong total":     `redis.call('HSET', KEYS[1]..'state', 'claimed', 2)`,
		"a wrong allowance": `redis.call('HSET', KEYS[1]..'taken', 'bo', 1)`,
		"a claim with no order": `redis.call('HSET', KEYS[1]..'claims', 'PHANTOM', '1 bo')
			redis.call('HSET', KEYS[1]..'state', 'claimed', 2)`,
		"a lost claim": `redis.call('DEL', KEYS[1]..'claims') redis.call('HSET', KEYS[1]..'state', 'claimed', 2)`,
	} {
		t.Run(name, func(t *testing.T) {
			s := openSale(t, 2)
			s.buy("ORDER1", "ann", "201")
			s.must(s.client.Eval(t.Context(), script+" return 1", []string{keys}).Err())
			s.Pass(59 * time.Second)
			s.buy("ORDER2", "bo", "409")
			s.Pass(time.Second)
			s.buy("ORDER2", "bo", "201")
			s.buy("ORDER1", "ann", "201")
			st.Equal(t, "claimed", s.client.HGet(t.Context(), keys+"state", "claimed").Val(), "2")
			s.Pass(time.Minute)
			st.Equal(t, "alerts", s.alerts(), "1")
			if got := s.metric("reconctl_sale_corrections_total"); got == "0" || got == "" {
				t.Errorf("corrections: %q", got)
			}
		})
	}
}

func TestARefusalByTheDatabaseCorrectsRedisAtOnce(t *testing.T) {
	s := openSale(t, 1)
	st.Must(s.Machine.Place(t.Context(), order("UNSEEN", "ann").Request()))(t)
	s.buy("ORDER1", "bo", "sold_out")
	s.Work()
	st.Equal(t, "claims", s.client.HGetAll(t.Context(), keys+"claims").Val(), map[string]string{"UNSEEN": "1 ann"})
}

func TestEveryKeyOfASaleExpires(t *testing.T) {
	s := openSale(t, 2)
	s.buy("ORDER1", "ann", "201")
	s.must(s.Cancel("ORDER1"))
	s.queue("ORDER2", "bo")
	s.Work()
	s.Work()
	found := slices.DeleteFunc(s.client.Keys(t.Context(), "*").Val(), func(key string) bool { return key == "reconctl:probe" })
	for _, key := range found {
		if !strings.HasPrefix(key, keys) || s.client.TTL(t.Context(), key).Val() <= 0 {
			t.Errorf("%s is in another slot, or never expires", key)
		}
	}
	st.Equal(t, "keys", len(found), 6)
}
