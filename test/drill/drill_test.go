package drill

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	"github.com/reconctl/reconctl/internal/testkit/model"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/tools/sandboxserver"
)

var (
	orderCount   = flag.Int("orders", 1500, "how many orders to make")
	killCount    = flag.Int("kills", 5, "how often to kill a server at random")
	freezeCount  = flag.Int("freezes", 1, "how often to freeze a server inside a transaction")
	restartCount = flag.Int("restarts", 2, "how often to stop PostgreSQL without warning")
	showLogs     = flag.Bool("logs", false, "print the servers' logs")
)

const (
	shopURL = "http://shop.test" // the fleet takes each request to a server on this machine
	// longestWindDown is how long the work may take to end once nothing more goes wrong.
	longestWindDown = 3 * time.Minute
)

const configuration = `
listen = "127.0.0.1:0"
public_url = %q
api_token = %q
database_url = %q
redis_url = %q

[nightly]
partition_orders = %d

[accounts.wallet]
kind = "wallet"
%s`

type drill struct {
	t        *testing.T
	ctx      context.Context
	postgres *local.Server
	db       *pgxpool.Pool
	box      *sandbox.Sandbox
	fleet    *fleet
	shop     api.Client
	record   *model.Record
	cursor   string // in the feed of events

	behind       atomic.Int64 // how far the clock of the sandbox is set back
	stormy       atomic.Bool
	refundNumber atomic.Int64
	background   sync.WaitGroup
	mu           sync.Mutex
	counts       map[string]int
}

func TestDrill(t *testing.T) {
	d := newDrill(t)
	d.tradeAnEarlierDay()

	started := time.Now()
	d.stormy.Store(true)
	var feed sync.WaitGroup
	feed.Go(func() {
		for d.stormy.Load() && d.sleep(300*time.Millisecond) {
			d.readFeed()
		}
	})
	d.trade("ORDER", *orderCount, d.plan())
	d.stormy.Store(false)
	feed.Wait()
	t.Logf("traded for %v", time.Since(started).Round(time.Second))

	started = time.Now()
	d.awaitEnd(d.unfinishedTrade, d.unfinishedNight)
	t.Logf("all work ended %v later", time.Since(started).Round(time.Second))
	d.judge()
}

func newDrill(t *testing.T) *drill {
	d := &drill{t: t, postgres: pgtest.Server(t), record: model.New(), counts: map[string]int{}}
	d.db = pgtest.Connect(t, d.postgres.URL())
	redis := st.Must(localredis.Start(t.Context()))(t)
	t.Cleanup(func() { _ = redis.Close() })
	dir := t.TempDir()
	d.fleet = &fleet{t: t, binary: build(t), config: filepath.Join(dir, "reconctl.toml"), transport: &http.Transport{MaxIdleConnsPerHost: 4 * buyers}}
	d.shop = api.Client{Server: shopURL, Token: st.ShopToken, HTTP: &http.Client{Transport: d.fleet}}

	// A test that timed out would leave its servers running, so the drill gives up before that.
	deadline, limited := t.Deadline()
	if !limited {
		deadline = time.Now().Add(24 * time.Hour)
	}
	ctx, cancel := context.WithDeadline(t.Context(), deadline.Add(-20*time.Second))
	d.ctx = ctx
	t.Cleanup(func() {
		cancel()
		d.background.Wait()
	})

	if err := sandboxserver.SaveKeys(dir, d.openChannels()); err != nil {
		t.Fatal(err)
	}
	settings := fmt.Sprintf(configuration, shopURL, st.ShopToken, d.postgres.URL(), redis.URL(), partitionOrders(), sandboxserver.AccountsTOML(d.box, dir))
	if err := os.WriteFile(d.fleet.config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *drill) now() time.Time { return time.Now().Add(-time.Duration(d.behind.Load())) }

// sleep reports whether the drill goes on.
func (d *drill) sleep(duration time.Duration) bool {
	if duration > 0 {
		select {
		case <-time.After(duration):
		case <-d.ctx.Done():
		}
	}
	return d.ctx.Err() == nil && !d.t.Failed()
}

func (d *drill) count(what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts[what]++
}

// plan gives the blows in the order in which they fall.
func (d *drill) plan() []func() {
	blows := slices.Concat(slices.Repeat([]func(){d.killAtRandom}, *killCount), slices.Repeat([]func(){d.crashDatabase}, *restartCount),
		slices.Repeat([]func(){d.freezeInATransaction}, *freezeCount))
	rand.Shuffle(len(blows), func(i, j int) { blows[i], blows[j] = blows[j], blows[i] })
	return append([]func(){d.killTheNight}, blows...)
}

func (d *drill) killAtRandom() {
	if d.count("kills"); chance(20) {
		d.count("kills of both servers")
		d.fleet.kill(0, 1)
	} else {
		d.fleet.kill(rand.N(2))
	}
}

func (d *drill) crashDatabase() {
	d.count("database restarts")
	err := d.postgres.Crash(d.ctx)
	if err == nil {
		d.sleep(rand.N(500 * time.Millisecond))
		err = d.postgres.Restart(d.ctx)
	}
	if err != nil {
		d.t.Error(err)
	}
	d.db.Reset()
}

// trade makes orders, and lets each blow fall somewhere in its own share of them, so that all fall under load.
func (d *drill) trade(prefix string, orders int, blows []func()) {
	ids := make(chan string)
	var buying, striking sync.WaitGroup
	for range buyers {
		buying.Go(func() {
			for id := range ids {
				d.buy(id)
			}
		})
	}
	share, next := max(1, orders/max(1, len(blows))), 0
	for n := 0; n < orders && d.sleep(0); n++ {
		if n == next && len(blows) > 0 {
			striking.Wait()
			striking.Go(blows[0])
			blows, next = blows[1:], (n/share+1)*share+rand.N(share/2+1)
		}
		ids <- fmt.Sprintf("%s_%06d", prefix, n)
	}
	close(ids)
	buying.Wait()
	striking.Wait()
	if !d.sleep(0) || len(blows) > 0 {
		d.t.Fatalf("the drill stopped with %d blows to go (%v)", len(blows), d.ctx.Err())
	}
}

// awaitEnd returns when none of the questions names anything unfinished.
func (d *drill) awaitEnd(questions ...func() string) {
	giveUp := time.Now().Add(longestWindDown)
	for _, question := range questions {
		pause := 10 * time.Millisecond
		for unfinished := question(); unfinished != ""; unfinished = question() {
			pause = min(pause+time.Millisecond, time.Second)
			if !d.sleep(pause) || time.Now().After(giveUp) {
				d.t.Errorf("work does not end: %s", unfinished)
				return
			}
		}
	}
}

func (d *drill) unfinishedTrade() string {
	var captured int
	for _, capture := range d.box.Books().Captures {
		if !isPlanted(capture.OrderID) {
			captured++
		}
	}
	return d.ask(`
		SELECT concat((SELECT 'order ' || min(id) FROM orders WHERE status = 'INIT'), (SELECT ' refund ' || min(id) FROM refunds WHERE status = 'PENDING'),
		              (SELECT ' payments: ' || $1 - count(*) FROM payments WHERE channel <> 'wallet' HAVING count(*) < $1))`, captured)
}

func (d *drill) ask(query string, arguments ...any) (answer string) {
	if err := d.db.QueryRow(d.ctx, query, arguments...).Scan(&answer); err != nil {
		return err.Error()
	}
	return answer
}

func (d *drill) judge() {
	for unread := true; unread; {
		unread = !d.readFeed() && d.sleep(0)
	}
	books := d.box.Books()
	objections := st.Must(d.record.Judge(d.ctx, d.db, books))(d.t)
	for _, objection := range objections[:min(len(objections), 30)] {
		d.t.Errorf("model (%d in all): %s", len(objections), objection)
	}
	d.judgeNight()
	verdict, err := d.fleet.command("verify").CombinedOutput()
	if d.t.Logf("reconctl verify\n%s", verdict); err != nil {
		d.t.Error(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts["payments at the channels"], d.counts["refunds at the channels"] = len(books.Captures), len(books.Refunds)
	for _, what := range slices.Sorted(maps.Keys(d.counts)) {
		d.t.Logf("%7d  %s", d.counts[what], what)
	}
}
