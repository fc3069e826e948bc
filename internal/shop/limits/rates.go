package limits

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/shop/redislink"
)

const (
	// maxBuckets bounds a server's memory to some tens of megabytes.
	maxBuckets = 100_000
	// longestRefill keeps an absurd rate or burst from overflowing.
	longestRefill = 10 * 365 * 24 * time.Hour
)

// AllowOrder takes a token from the buckets of an order's address and user, or says how long to wait for one.
func (l *Limiter) AllowOrder(ctx context.Context, request *http.Request, userID string) (wait time.Duration, err error) {
	if l.off.Load() == nil { // a server that has just started must not take orders that are switched off
		if err := l.Refresh(ctx); err != nil {
			return 0, err
		}
	}
	if !l.On(Orders) {
		return 0, ErrSwitchedOff
	}
	if l.addresses != nil && l.On(AddressRate) {
		if wait := l.addresses.take(ctx, clientAddress(request, l.Settings.TrustedProxies), l.Now()); wait > 0 {
			return wait, ErrRateLimited.With("too many orders from this address")
		}
	}
	if l.users != nil && l.On(UserRate) {
		if err := refusal.CheckName("user_id", userID); err != nil {
			return 0, err
		}
		if wait := l.users.take(ctx, userID, l.Now()); wait > 0 {
			return wait, ErrRateLimited.With("too many orders from this user")
		}
	}
	return 0, nil
}

// clientAddress believes X-Forwarded-For from its end for as long as trusted proxies wrote it. One subscriber
// has a whole IPv6 /64, so that counts as one address.
func clientAddress(request *http.Request, proxies []netip.Prefix) string {
	address, _ := parseAddress(request.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(request.Header.Values("X-Forwarded-For"), ","), ",")) {
		earlier, err := parseAddress(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(proxies, func(proxy netip.Prefix) bool { return proxy.Contains(address) }) {
			break
		}
		address = earlier
	}
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func parseAddress(text string) (netip.Addr, error) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap(), nil
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err
}

// buckets keeps each token bucket as one time: when it will be full again.
type buckets struct {
	prefix   string
	perToken time.Duration
	refill   time.Duration // from empty to full
	redis    *redislink.Link

	mu           sync.Mutex
	newer, older map[string]time.Time
}

func newBuckets(name Switch, rate float64, burst int, link *redislink.Link) *buckets {
	if rate == 0 {
		return nil
	}
	perToken := max(time.Duration(min(float64(time.Second)/rate, float64(longestRefill))).Truncate(time.Microsecond), time.Microsecond)
	tokens := min(int64(max(burst, 1)), int64(longestRefill/perToken))
	return &buckets{
		prefix: "reconctl:" + string(name) + ":", redis: link, newer: map[string]time.Time{},
		perToken: perToken, refill: perToken * time.Duration(tokens),
	}
}

// takeShared is takeLocal, in microseconds.
var takeShared = redis.NewScript(`
	local now, per_token, refill = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
	local full_at = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + per_token
	local wait = full_at - now - refill
	if wait <= 0 then redis.call('SET', KEYS[1], string.format('%d', full_at), 'PX', math.ceil((full_at - now) / 1000) + 1000) end
	return {string.format('%dus', wait)}`)

// take gives the wait for a token, which is above zero only if none was taken. Without Redis it goes on alone.
func (b *buckets) take(ctx context.Context, key string, now time.Time) time.Duration {
	if b.redis != nil {
		answer, err := b.redis.Run(ctx, takeShared, []string{b.prefix + key},
			strconv.FormatInt(now.UnixMicro(), 10), strconv.FormatInt(b.perToken.Microseconds(), 10), strconv.FormatInt(b.refill.Microseconds(), 10))
		if err == nil {
			wait, _ := time.ParseDuration(answer[0]) // the script wrote it
			return wait
		}
	}
	return b.takeLocal(key, now)
}

// takeLocal forgets the buckets that were used longest ago, once there are too many.
func (b *buckets) takeLocal(key string, now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	fullAt, ok := b.newer[key]
	if !ok {
		if fullAt = b.older[key]; len(b.newer) >= maxBuckets {
			b.newer, b.older = map[string]time.Time{}, b.newer
		}
	}
	if fullAt.Before(now) {
		fullAt = now
	}
	wait := fullAt.Sub(now) + b.perToken - b.refill
	if wait <= 0 {
		fullAt = fullAt.Add(b.perToken)
	}
	b.newer[key] = fullAt
	return wait
}
