// Package redislink runs Lua scripts on Redis. Calls that arrive together share a round trip, and while Redis
// is down they fail at once, so that nothing queues behind it.
package redislink

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/reconctl/reconctl/internal/pg/batch"
)

const (
	// timeout leaves a request time to go on without Redis.
	timeout   = 2 * time.Second
	pipelines = 2
)

// ErrDown means that Redis did not answer, or takes no writes. The call may have taken effect.
var ErrDown = errors.New("no answer from Redis")

// cannotWork matches the answers of a Redis that takes no writes for now. Some versions put them inside a script's error.
var cannotWork = regexp.MustCompile(`(^| -)(READONLY|OOM|MISCONF|LOADING|BUSY|MASTERDOWN|NOREPLICAS) `)

// The client's own log is global, is not JSON, and names the address.
var silenceClient = sync.OnceFunc(logging.Disable)

// Link is a server's connections to Redis.
type Link struct {
	client *redis.Client
	calls  *batch.Queue[call, *redis.Cmd]
	logger *slog.Logger
	down   atomic.Bool
}

type call struct {
	script *redis.Script
	keys   []string
	args   []any // as the client takes them
}

// Open makes a link, and connects only when it is used.
func Open(url string, logger *slog.Logger, registry prometheus.Registerer) (*Link, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("redis_url is not a Redis URL") // the cause would quote the password
	}
	silenceClient()
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = timeout, timeout, timeout
	options.MaxRetries, options.DialerRetries = -1, 1
	l := &Link{client: redis.NewClient(options), logger: logger}
	l.calls = batch.NewQueue(pipelines, l.send)
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "reconctl_redis_up", Help: "Whether Redis answers and takes writes."}, func() float64 {
		if l.down.Load() {
			return 0
		}
		return 1
	})
	return l, nil
}

// Close closes the connections.
func (l *Link) Close() error { return l.client.Close() }

// Run runs a script that answers with a list of strings.
func (l *Link) Run(ctx context.Context, script *redis.Script, keys []string, args ...string) ([]string, error) {
	if l.down.Load() {
		return nil, ErrDown
	}
	c := call{script, keys, make([]any, len(args))}
	for i, arg := range args {
		c.args[i] = arg
	}
	answer, err := l.calls.Do(ctx, c)
	if err != nil {
		return nil, err
	}
	return answer.StringSlice()
}

func (l *Link) send(ctx context.Context, calls []call, _ bool) ([]batch.Answer[*redis.Cmd], error) {
	if l.down.Load() {
		return nil, ErrDown
	}
	pipeline, answers := l.client.Pipeline(), make([]batch.Answer[*redis.Cmd], len(calls))
	for i, c := range calls {
		answers[i].Value = c.script.EvalSha(ctx, pipeline, c.keys, c.args...)
	}
	if _, err := pipeline.Exec(ctx); l.notice(err) {
		return nil, ErrDown
	}
	for i, c := range calls {
		if redis.HasErrorPrefix(answers[i].Value.Err(), "NOSCRIPT") {
			answers[i].Value = c.script.Run(ctx, l.client, c.keys, c.args...)
		}
		if l.notice(answers[i].Value.Err()) {
			answers[i].Err = ErrDown
		}
	}
	return answers, nil
}

// notice reports whether an error means that Redis is down, and if so marks it.
func (l *Link) notice(err error) bool {
	if _, answered := errors.AsType[redis.Error](err); err == nil || answered && !cannotWork.MatchString(err.Error()) {
		return false
	}
	if withAddress, ok := errors.AsType[*net.OpError](err); ok {
		err = withAddress.Err
	}
	if !l.down.Swap(true) {
		l.logger.Warn("Redis is down: orders in a sale get 503, and each server keeps its own rate limits", "error", err)
	}
	return true
}

// Probe finds out whether Redis is up, which means that it takes a write. Only this ends an outage.
func (l *Link) Probe(ctx context.Context) {
	if err := l.client.Set(ctx, "reconctl:probe", 1, time.Minute).Err(); ctx.Err() == nil && !l.notice(err) && l.down.Swap(false) {
		l.logger.Info("Redis is back")
	}
}
