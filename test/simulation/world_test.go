package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/model"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

const (
	day         = 24 * time.Hour
	tradingDays = 2
	// workEvery makes the server a slow one, so that notices and requests get in between a job and its cause.
	workEvery = 15 * time.Second
)

var (
	firstMidnight = time.Date(2026, 3, 14, 0, 0, 0, 0, time.FixedZone("Beijing", 8*60*60))
	// By the reckoning one more day has been reconciled after the last of trade, so nothing is left waiting.
	// Then the staff work the tickets, and the night after that must find nothing new.
	reckoning = on(tradingDays+1, 18)
	theEnd    = on(tradingDays+2, 11)

	// Short keys sign several times faster.
	keys = sync.OnceValues(func() (*sandbox.Keys, error) { return sandbox.NewKeys(1024) })
)

// world is one seed's database, channels, shop and server. Only one thing happens in it at a time.
type world struct {
	t        *testing.T
	seed     uint64
	settings *config.Config
	db       *pgxpool.Pool // the onlooker's, which never fails
	box      *sandbox.Sandbox
	server   server
	record   *model.Record
	night    night
	// The percentages of commits, channel calls and notices that go wrong. Some seeds are calm in each.
	commitFaults, callFaults, noticeFaults float64
	slowAccount                            string   // its calls take seconds; none if empty
	stuck                                  sync.Map // by refund id, the sandbox.Fault that each of its calls meets
	clerk, manager                         string   // their tokens

	elapsed atomic.Int64
	mu      sync.Mutex // the service works on goroutines of its own
	agenda  []appointment
	rolled  map[string]dice
	journal []string
	counts  map[string]int
}

type appointment struct {
	at time.Time
	do func()
}

func simulate(t *testing.T, seed uint64) *world {
	w := &world{t: t, seed: seed, record: model.New(), rolled: map[string]dice{}, counts: map[string]int{}}
	defer w.explain()
	weather := w.dice("weather")
	w.commitFaults, w.callFaults, w.noticeFaults = oneOf(weather, 0, 2, 5, 12.), oneOf(weather, 0, 10, 35.), oneOf(weather, 0, 25, 70.)

	url := pgtest.URL(t)
	w.db = pgtest.Connect(t, url)
	w.box = st.Must(sandbox.New(sandbox.Config{Keys: st.Must(keys())(t), Now: w.now, MerchantURL: "http://shop.test"}))(t)
	w.box.SetFaults(w.answerCall)
	w.box.EnforcePace()
	w.slowAccount = oneOf(w.dice("slow"), "", "", "wechat", "alipay")
	fee := &config.Percent{Rate: st.Must(reconcile.ParseRate("0.6%"))(t)}
	w.settings = config.Default()
	w.settings.APIToken = config.NewSecret(st.ShopToken)
	w.settings.Nightly.PartitionOrders = oneOf(weather, 12, 1000, 1000)
	w.settings.Tickets.ApprovalAbove = 30_00
	w.settings.Refunds.ApprovalAbove = oneOf(w.dice("approval"), nil, new(int64(10_00)), new(int64(30_00)))
	w.settings.Accounts = map[string]config.Account{
		"wechat": {Kind: config.KindWeChat, FeeRate: fee}, "alipay": {Kind: config.KindAlipay, FeeRate: fee}, wallet: {Kind: config.KindWallet},
	}
	if weather.chance(50) {
		w.takeWebhooks()
	}
	w.connect(url)
	w.boot()

	w.openShop()
	w.planNights()
	w.hireStaff()
	w.planStuckRefunds()
	// The server asks for a missing bill every few minutes. Waking it for each would take most of a seed's time.
	for days := 1; days <= tradingDays+2; days++ {
		for _, hour := range []int{2, 9, 11, 14, 16} {
			if at := on(days, hour); !at.After(theEnd) {
				w.at(at, w.work)
			}
		}
	}
	w.run()
	w.judge()
	return w
}

func (w *world) now() time.Time { return firstMidnight.Add(time.Duration(w.elapsed.Load())) }

// on gives an hour of a day, counting days from zero.
func on(days, hour int) time.Time {
	return firstMidnight.Add(time.Duration(days)*day + time.Duration(hour)*time.Hour)
}

// stormy is false for some hours before each judgement, in which all work must come to its end.
func (w *world) stormy() bool {
	left := reckoning.Sub(w.now())
	return left > 5*time.Hour || left < 0 && left > -time.Hour
}

func (w *world) at(at time.Time, do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	place := slices.IndexFunc(w.agenda, func(a appointment) bool { return a.at.After(at) })
	if place < 0 {
		place = len(w.agenda)
	}
	w.agenda = slices.Insert(w.agenda, place, appointment{at, do})
}

func (w *world) after(d time.Duration, do func()) { w.at(w.now().Add(d), do) }

// run moves the clock straight to whichever is first: an appointment, or a row that is due.
func (w *world) run() {
	var worked time.Time
	for len(w.agenda) > 0 && !w.t.Failed() {
		next := w.agenda[0]
		due := w.nextDue()
		if rested := worked.Add(workEvery); due.Before(rested) {
			due = rested
		}
		if !w.server.down.Load() && !due.After(next.at) {
			next = appointment{due, func() { worked = w.now(); w.work() }}
		} else {
			w.agenda = w.agenda[1:]
		}
		if next.at.After(w.now()) {
			w.elapsed.Store(int64(next.at.Sub(firstMidnight)))
		}
		next.do()
		w.postNotices()
	}
}

func (w *world) nextDue() (due time.Time) {
	err := w.db.QueryRow(w.t.Context(), `
		SELECT least($1, (SELECT min(due_at) FROM attempts), (SELECT min(due_at) FROM refunds), (SELECT min(due_at) FROM events WHERE $2),
		             (SELECT min(due_at) FROM run_tasks WHERE (day, stage) = (SELECT day, stage FROM run_tasks WHERE stage > 0 ORDER BY 1, 2 LIMIT 1)),
		             (SELECT min(repair_due_at) FROM tickets WHERE brake NOT IN (SELECT account FROM brakes WHERE engaged)),
		             (SELECT min(expires_at) FROM orders WHERE status = 'INIT' AND id NOT IN (SELECT order_id FROM attempts WHERE status = 'OPEN')),
		             (SELECT $3::timestamptz FROM river_job WHERE state = 'available' LIMIT 1))`,
		theEnd.Add(day), w.settings.Events.URL.Given(), w.now()).Scan(&due)
	if err != nil {
		w.t.Fatal(err)
	}
	return due
}

func (w *world) work() {
	if w.server.down.Load() {
		return
	}
	before := w.server.mishaps.Load()
	// A timeout is the machine's doing, and the work comes due again.
	if _, err := w.server.Jobs.Step(w.t.Context()); err != nil && w.server.mishaps.Load() == before && !errors.Is(err, context.DeadlineExceeded) {
		w.t.Errorf("a job failed, though nothing was done to it: %v", err)
	}
}

// tally counts something whose place among other things is not the seed's to decide.
func (w *world) tally(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

// happened counts something and writes it in the journal.
func (w *world) happened(what string, details ...string) {
	w.tally(what)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.journal = append(w.journal, fmt.Sprintf("%s  %s  %s", w.now().Format("01-02 15:04:05"), what, strings.Join(details, " ")))
}

// mustHold fails unless there are such committed rows.
func (w *world) mustHold(claim, rows, id string) {
	if len(w.list(`SELECT '' `+rows, id)) == 0 {
		w.t.Errorf("%s %s was acknowledged, and is not committed", claim, id)
	}
}

func (w *world) judge() {
	if w.t.Failed() {
		return
	}
	w.readFeed()
	for _, objection := range st.Must(w.record.Judge(w.t.Context(), w.db, w.box.Books()))(w.t) {
		w.t.Error("model:", objection)
	}
	for _, check := range st.Must(verify.Run(w.t.Context(), w.db, w.now()))(w.t).Checks {
		if check.Faults > 0 {
			w.t.Errorf("verify: %s: %v", check.Name, check.Examples)
		}
	}
	w.judgeNights()
	// A lost answer or commit can hide when a call was made.
	if tooFast := w.box.TooFast(); tooFast > 0 && w.commitFaults == 0 && w.callFaults == 0 && w.slowAccount == "" {
		w.t.Errorf("%d refund calls came too fast for their channel", tooFast)
	}
	w.counts["findings"] = len(w.night.expected)
}

func (w *world) explain() {
	if *oneSeed != 0 {
		w.t.Log("\n" + strings.Join(w.journal, "\n"))
	} else if w.t.Failed() {
		w.t.Logf("replay with: go test ./test/simulation -run TestSeeds -seed %d", w.seed)
	}
}
