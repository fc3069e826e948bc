// Package limits bounds the load that a server takes: so many requests at once, so many orders a second from
// each user and address, and switches with which an operator sheds more.
package limits

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/shop/redislink"
)

// shedPause slows clients that retry at once, whose refusals would otherwise take the CPU from the work in hand.
const shedPause = 250 * time.Millisecond

// The refusals of a limiter.
var (
	ErrOverloaded  = refusal.New(refusal.Unavailable, "overloaded", "the server is too busy, and did nothing; send the same request again")
	ErrSwitchedOff = refusal.New(refusal.Unavailable, "switched_off", "an operator has switched this off for now")
	ErrRateLimited = refusal.New(refusal.TooMany, "rate_limited", "too many orders; wait as Retry-After says")
)

// Settings are the limits. A rate is in requests a second, and zero turns it off.
type Settings struct {
	UserRate, AddressRate   float64
	UserBurst, AddressBurst int
	TrustedProxies          []netip.Prefix
	Concurrency, Queue      int
}

// Config is what a limiter works with.
type Config struct {
	Settings Settings
	Pool     *pgxpool.Pool
	Redis    *redislink.Link // nil if each server keeps its own buckets
	Now      func() time.Time
	Registry prometheus.Registerer
}

// Limiter admits or sheds requests.
type Limiter struct {
	Config
	slots            *slots
	users, addresses *buckets // nil if there is no such limit
	refreshing       sync.Mutex
	off              atomic.Pointer[[]Switch] // nil until the switches have been read
}

// New makes a limiter, and registers its metrics.
func New(c Config) *Limiter {
	l := &Limiter{
		Config: c, slots: newSlots(c.Settings.Concurrency, c.Settings.Queue),
		users:     newBuckets(UserRate, c.Settings.UserRate, c.Settings.UserBurst, c.Redis),
		addresses: newBuckets(AddressRate, c.Settings.AddressRate, c.Settings.AddressBurst, c.Redis),
	}
	metrics := promauto.With(c.Registry)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "reconctl_requests_working", Help: "Requests that count against limits.concurrency."},
		func() float64 { working, _ := l.slots.load(); return float64(working) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "reconctl_requests_waiting", Help: "Requests that count against limits.queue."},
		func() float64 { _, waiting := l.slots.load(); return float64(waiting) })
	return l
}

// Admit lets a request start, at once or after a short wait, or sheds it. The caller calls done when it is over.
func (l *Limiter) Admit(ctx context.Context, urgency Urgency) (done func(), err error) {
	switch {
	case urgency == Background && !l.On(Reports):
		return nil, ErrSwitchedOff
	case !l.On(Shedding):
		return func() {}, nil
	case !l.slots.enter(ctx, urgency):
		if urgency == Trade {
			time.Sleep(shedPause)
		}
		return nil, ErrOverloaded
	}
	return l.slots.leave, nil
}

// MayDeliverEvents reports whether event delivery may go on. It yields when reports do.
func (l *Limiter) MayDeliverEvents() bool {
	working, _ := l.slots.load()
	return l.On(Events) && (working < l.slots.ceilings[Background] || !l.On(Shedding))
}
