package drill

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/gateways"
	"github.com/reconctl/reconctl/internal/service/wiring"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func earlierOrders() int   { return max(300, *orderCount/20) }
func partitionOrders() int { return earlierOrders() / 6 }

func isPlanted(orderID string) bool { return strings.HasPrefix(orderID, "PLANTED") }

// tradeAnEarlierDay gives the servers a day to reconcile. Their clock cannot be set, so a service in this process trades it.
func (d *drill) tradeAnEarlierDay() {
	settings := st.Must(config.Load(d.fleet.config))(d.t)
	year, month, day := time.Now().In(settings.Zone.Location).Date()
	d.behind.Store(int64(time.Since(time.Date(year, month, day-2, 12, 0, 0, 0, settings.Zone.Location))))
	earlier := st.Must(wiring.New(wiring.Options{
		Settings: settings, Pool: d.db, Gateways: st.Must(gateways.Open(settings, d.now))(d.t), Now: d.now, Logger: slog.New(slog.DiscardHandler),
	}))(d.t)
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(d.t)
	ctx, stop := context.WithCancel(d.ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = earlier.Run(ctx, listener) })
	d.fleet.servers[0].address.Store(new(listener.Addr().String()))
	defer func() {
		d.fleet.servers[0].address.Store(nil)
		stop()
		running.Wait()
		_ = earlier.Close()
		d.behind.Store(0)
	}()

	d.openShop()
	d.trade("EARLIER", earlierOrders(), nil)
	for n, account := range st.Channels {
		st.Must(d.box.Force(sandbox.Capture{Account: account, OrderID: fmt.Sprint("PLANTED_", n), Amount: 1_00}))(d.t)
	}
	d.awaitEnd(d.unfinishedTrade)
}

// killTheNight starts the servers, which begin the earlier day's run at once. A lock on the table of findings
// keeps that run from finishing, so the kill is certain to fall inside it.
func (d *drill) killTheNight() {
	lock, err := d.db.Begin(d.ctx)
	if err == nil {
		defer func() { _ = lock.Rollback(d.t.Context()) }()
		_, err = lock.Exec(d.ctx, `LOCK TABLE ticket_findings IN SHARE MODE`)
	}
	if err != nil {
		d.t.Error(err)
		return
	}
	d.fleet.start(0)
	d.fleet.start(1)
	moments := []string{
		`SELECT CASE WHEN count(*) > 0 THEN '' ELSE 'no partition is matched' END FROM run_parts`,
		`SELECT CASE WHEN count(*) > 0 THEN '' ELSE 'no run is filing' END FROM pg_locks WHERE relation = 'ticket_findings'::regclass AND NOT granted`,
	}
	if *killCount < 20 { // each costs a wait for the run's lease
		moments = moments[rand.N(2):][:1]
	}
	for _, moment := range moments {
		d.awaitEnd(func() string { return d.ask(moment) })
		d.count("kills of both servers in a nightly run")
		d.fleet.kill(0, 1)
	}
}

func (d *drill) unfinishedNight() string {
	return d.ask(`SELECT coalesce(min('the run of ' || day || ', step ' || step || ' ' || problem), '') FROM run_tasks WHERE stage > 0 OR step = 'verify'`)
}

// judgeNight wants the planted payments found, once each, and nothing else on anyone's desk.
func (d *drill) judgeNight() {
	const want = "ORDER_MISSING PLANTED_0, ORDER_MISSING PLANTED_1"
	got := d.ask(`
		SELECT coalesce(string_agg(kind || ' ' || order_id, ', ' ORDER BY order_id), '') FROM tickets JOIN ticket_history ON ticket_id = tickets.id
		WHERE action = 'opened' AND (state <> 'closed' OR tickets.id IN (SELECT ticket_id FROM ticket_findings))`)
	if got != want {
		d.t.Errorf("night: the tickets are %q, and should be %q", got, want)
	}
}
