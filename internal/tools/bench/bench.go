// Package bench puts a load on a server and measures it. What it writes is real and stays in the books.
package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
)

// The most that one run may ask for.
const (
	maxConnections = 10_000
	maxRequests    = 10_000_000
	maxDuration    = 10 * time.Minute
	// maxNotices are signed well within the five minutes for which the first stays fresh.
	maxNotices = 100_000
)

// Options say what to load, and how hard.
type Options struct {
	Servers     []string // the connections are spread over them
	Token       string   // the shop's
	Connections int
	Requests    int           // the load's own default if zero
	Duration    time.Duration // the load's own default if zero

	Units int           // on sale in a sale, whose buyers are Requests
	Keys  *sandbox.Keys // for notices: those of the sandbox that the server's account "wechat" points at
}

// Result is one load's measure.
type Result struct {
	Load        string  `json:"load"`
	Connections int     `json:"connections"`
	Requests    int     `json:"requests"` // that got their final answer
	Seconds     float64 `json:"seconds"`
	Rate        float64 `json:"rate"`
	Latency     Latency `json:"latency_ms"`
	// Outcomes counts answers by status and problem code, such as "409 sold_out".
	Outcomes map[string]int `json:"outcomes"`
	// Ordered is the units that a sale's orders hold in the end.
	Ordered int64 `json:"ordered,omitempty"`
}

// Latency is in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

type load struct {
	run      func(*bench, context.Context) (Result, error)
	requests int
	duration time.Duration
}

var loads = map[string]load{
	"orders":      {(*bench).orders, 1_000_000, 8 * time.Second},
	"refusals":    {(*bench).refusals, 1_000_000, 8 * time.Second},
	"notices":     {(*bench).notices, 20_000, time.Minute},
	"wallet":      {(*bench).wallet, 1_000_000, 8 * time.Second},
	"sale":        {func(b *bench, ctx context.Context) (Result, error) { return b.sale(ctx, false) }, 100_000, 5 * time.Minute},
	"queued-sale": {func(b *bench, ctx context.Context) (Result, error) { return b.sale(ctx, true) }, 100_000, 5 * time.Minute},
}

type bench struct {
	Options
	addresses []string
	shop      api.Client
	headers   string
	prefix    string // of every id in this run
}

func newBench(o Options) (*bench, error) {
	b := &bench{
		Options: o, shop: api.Client{Server: o.Servers[0], Token: o.Token}, prefix: "BENCH_" + rand.Text()[:8] + "_",
		headers: "Content-Type: application/json\r\nAuthorization: Bearer " + o.Token + "\r\n",
	}
	for _, server := range o.Servers {
		address, err := addressOf(server)
		if err != nil {
			return nil, err
		}
		b.addresses = append(b.addresses, address)
	}
	return b, nil
}

// CheckDatabase makes sure that a database is the server's, by finding in it a SKU that it makes through the server.
func CheckDatabase(ctx context.Context, o Options, pool *pgxpool.Pool) error {
	b, err := newBench(o)
	if err != nil {
		return err
	}
	if err := b.restock(ctx, 0, 1); err != nil {
		return err
	}
	if _, err = fsm.New(pool, fsm.Options{}).Stock(ctx, b.id(0)); errors.Is(err, fsm.ErrSKUNotFound) {
		return errors.New("the database to be verified is not the server's; give the server's --config or --database-url, or add --no-verify")
	}
	return err
}

// Check refuses a load or options that Run would refuse, so that several loads can be checked before any starts.
func Check(name string, o Options) error {
	_, known := loads[name]
	switch {
	case !known:
		return fmt.Errorf("there is no load %q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(loads)), ", "))
	case o.Connections < 1 || o.Connections > maxConnections:
		return fmt.Errorf("--connections must be from 1 to %d", maxConnections)
	case o.Requests < 0 || o.Requests > maxRequests:
		return fmt.Errorf("--requests must be from 1 to %d", maxRequests)
	case o.Duration < 0 || o.Duration > maxDuration:
		return fmt.Errorf("--duration must be at most %s", maxDuration)
	case strings.ContainsFunc(o.Token, unicode.IsControl):
		return errors.New("the token holds a control character")
	case o.Units < 1 || o.Units > maxRequests:
		return fmt.Errorf("--units must be from 1 to %d", maxRequests)
	case name == "notices" && o.Requests > maxNotices:
		return fmt.Errorf("--requests must be at most %d for notices, which are signed beforehand", maxNotices)
	case name == "notices" && o.Keys == nil:
		return errors.New("notices are signed with the sandbox's keys: name its folder with --sandbox-dir")
	}
	return nil
}

// Run sets a load up, on SKUs and users of its own, and measures it.
func Run(ctx context.Context, name string, o Options) (Result, error) {
	if err := Check(name, o); err != nil {
		return Result{}, err
	}
	o.Requests, o.Duration = cmp.Or(o.Requests, loads[name].requests), cmp.Or(o.Duration, loads[name].duration)
	b, err := newBench(o)
	if err != nil {
		return Result{}, err
	}
	result, err := loads[name].run(b, ctx)
	if result.Load = name; err != nil {
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// Print writes a result for a person.
func (r Result) Print(w io.Writer) {
	fmt.Fprintf(w, "%s: %.0f a second (%d in %.2f s, %d connections)\n", r.Load, r.Rate, r.Requests, r.Seconds, r.Connections)
	fmt.Fprintf(w, "  latency: p50 %.1f ms, p90 %.1f ms, p99 %.1f ms, max %.1f ms\n", r.Latency.P50, r.Latency.P90, r.Latency.P99, r.Latency.Max)
	for _, outcome := range slices.Sorted(maps.Keys(r.Outcomes)) {
		fmt.Fprintf(w, "  %s: %d\n", outcome, r.Outcomes[outcome])
	}
	if r.Ordered > 0 {
		fmt.Fprintf(w, "  ordered in the end: %d\n", r.Ordered)
	}
}
