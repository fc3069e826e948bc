// Package flashsale keeps a flash sale's crowd away from PostgreSQL, by admitting through Redis only as many orders
// as there are units. The database still decides each one, so nothing that goes wrong in Redis can oversell.
package flashsale

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/shop/redislink"
)

// afterglow is how long after its end a sale's latecomers are still refused in Redis, and its queue is worked.
const afterglow = time.Hour

//go:embed admission.lua
var admissionSource string

var admission = redis.NewScript(admissionSource)

// Config is what a gate works with.
type Config struct {
	Pool     *pgxpool.Pool
	Machine  *fsm.Machine
	Redis    *redislink.Link // nil to send every order straight to the machine
	Now      func() time.Time
	Registry prometheus.Registerer
}

// Gate stands before the state machine.
type Gate struct {
	Config
	consumer    string // this server's name in each sale's stream
	listing     sync.Mutex
	listed      atomic.Pointer[list]
	corrections prometheus.Counter
}

// list is the sales that Redis has a part in.
type list struct {
	bySKU map[string]*sale
	all   []*sale // with those lately removed, which may still have orders queued
}

type sale struct {
	fsm.Sale
	redis *redislink.Link
	keys  []string
}

// New makes a gate, and registers its metric.
func New(c Config) *Gate {
	return &Gate{Config: c, consumer: rand.Text(), corrections: promauto.With(c.Registry).NewCounter(prometheus.CounterOpts{
		Name: "reconctl_sale_corrections_total", Help: "Entries in Redis that differed from the database, and were corrected.",
	})}
}

func (g *Gate) newSale(terms fsm.Sale) *sale {
	s := &sale{Sale: terms, redis: g.Redis}
	for _, key := range []string{"state", "claims", "taken", "holds", "spent", "stream", "entries", "refusals", "leases"} {
		s.keys = append(s.keys, "reconctl:{sale:"+terms.ID+"}:"+key)
	}
	return s
}

// run calls one operation of admission.lua.
func (s *sale) run(ctx context.Context, args ...string) ([]string, error) {
	return s.redis.Run(ctx, admission, s.keys, args...)
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// Declare records a sale, and warms Redis for it.
func (g *Gate) Declare(ctx context.Context, terms fsm.Sale) (fsm.Outcome, error) {
	outcome, err := g.Machine.DeclareSale(ctx, terms)
	if err == nil && g.Redis != nil {
		// The sale stands even if these fail, and the schedule does both again in a moment.
		_, _ = g.relist(ctx)
		_, _ = g.compare(ctx, g.newSale(terms))
	}
	return outcome, err
}

// Remove makes a sale's SKU an ordinary one again.
func (g *Gate) Remove(ctx context.Context, id string) error {
	err := g.Machine.RemoveSale(ctx, id)
	if err == nil && g.Redis != nil {
		_, _ = g.relist(ctx) // as in Declare
	}
	return err
}

func (g *Gate) list(ctx context.Context) (*list, error) {
	if listed := g.listed.Load(); listed != nil {
		return listed, nil
	}
	return g.relist(ctx)
}

// relist takes turns, so that an older reading never replaces a newer.
func (g *Gate) relist(ctx context.Context) (*list, error) {
	g.listing.Lock()
	defer g.listing.Unlock()
	listed := &list{bySKU: map[string]*sale{}}
	var terms fsm.Sale
	var removed bool
	rows, _ := g.Pool.Query(ctx, `
		SELECT id, sku, starts_at, ends_at, user_limit, removed_at IS NOT NULL FROM sales WHERE least(ends_at, removed_at) > $1`, g.Now().Add(-afterglow))
	_, err := pgx.ForEachRow(rows, []any{&terms.ID, &terms.SKU, &terms.StartsAt, &terms.EndsAt, &terms.UserLimit, &removed}, func() error {
		s := g.newSale(terms)
		if listed.all = append(listed.all, s); !removed {
			listed.bySKU[s.SKU] = s
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	g.listed.Store(listed)
	return listed, nil
}

// unlessDown drops an outage, which the link reports once, from the errors of work that is done again anyway.
func unlessDown(err error) error {
	if errors.Is(err, redislink.ErrDown) {
		return nil
	}
	return err
}
