package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/reconctl/reconctl/channels"
)

const (
	defaultTimeout  = 5 * time.Second
	downloadTimeout = 15 * time.Minute // the largest bill, compressed, at about 1 MB/s
	maxAnswerBytes  = 1 << 20

	// The breaker spares workers from waiting out timeouts. Its pause is short because an expired order is to be
	// closed within seconds of the channel coming back.
	breakerFailures = 5
	breakerPause    = 2 * time.Second
)

// Caller makes one account's HTTP calls.
type Caller struct {
	transport http.RoundTripper
	timeout   time.Duration
	// Buyers have a breaker of their own, so that failing background work never refuses them. Both are nil when turned off.
	forBuyers, forJobs *gobreaker.CircuitBreaker[struct{}]
}

// NewCaller fills in the default transport and timeout.
func NewCaller(transport http.RoundTripper, timeout time.Duration, withBreaker bool) *Caller {
	if transport == nil {
		transport = NewTransport()
	}
	caller := &Caller{transport: transport, timeout: cmp.Or(timeout, defaultTimeout)}
	if withBreaker {
		caller.forBuyers, caller.forJobs = newBreaker(), newBreaker()
	}
	return caller
}

func newBreaker() *gobreaker.CircuitBreaker[struct{}] {
	return gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     breakerPause,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= breakerFailures },
		IsExcluded: func(err error) bool {
			return errors.Is(err, context.Canceled) || errors.Is(err, channels.ErrCredentials)
		},
	})
}

type buyerKey struct{}

// ForBuyer marks a call as one that a buyer is waiting for.
func ForBuyer(ctx context.Context) context.Context { return context.WithValue(ctx, buyerKey{}, true) }

// NewTransport keeps enough idle connections for many concurrent calls to one host.
func NewTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second}
}

// Guard runs one exchange under the timeout and the breaker. Any error from it counts against the channel,
// so an exchange returns none for a refusal.
func (c *Caller) Guard(ctx context.Context, exchange func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	breaker := c.forJobs
	if ctx.Value(buyerKey{}) != nil {
		breaker = c.forBuyers
	}
	if breaker == nil {
		return exchange(ctx)
	}
	_, err := breaker.Execute(func() (struct{}, error) { return struct{}{}, exchange(ctx) })
	if errors.Is(err, gobreaker.ErrOpenState) || errors.Is(err, gobreaker.ErrTooManyRequests) {
		return channels.ErrUnavailable
	}
	return err
}

// Answer is a whole HTTP response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes a request and reads the answer. It follows no redirect.
func (c *Caller) Send(request *http.Request) (Answer, error) {
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Answer{}, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return Answer{}, fmt.Errorf("read the answer: %w", err)
	}
	if len(body) > maxAnswerBytes {
		return Answer{}, fmt.Errorf("the answer is larger than %d bytes", maxAnswerBytes)
	}
	return Answer{response.StatusCode, response.Header, body}, nil
}

// Download opens a short-lived link and hands its content to read. prepare may add headers.
func (c *Caller) Download(ctx context.Context, link string, prepare func(*http.Request), read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return errors.New("download the bill: the link is not a URL")
	}
	prepare(request)
	response, err := (&http.Client{Transport: c.transport}).Do(request)
	if err != nil && strings.Contains(err.Error(), "Location header") { // the one error that quotes a link
		return errors.New("download the bill: it was redirected to something that is not a URL")
	}
	if err != nil {
		return fmt.Errorf("download the bill: %w", withoutURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("download the bill: HTTP %d", response.StatusCode)
	}
	return read(response.Body)
}

// withoutURL drops the address from an error, because a link may be all that it takes to read a bill.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return withoutURL(failed.Err)
	}
	return err
}
