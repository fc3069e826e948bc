package audit_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/wallet"
)

// untilNight takes a world from its start to the default schedule's 02:00.
const untilNight = 16 * time.Hour

const (
	editWallet = `SET LOCAL reconctl.ledger = on; UPDATE wallet_balances SET amount = amount + %d WHERE holder = 'user:buyer' AND segment = 0`
	editStock  = `UPDATE stock SET available = available + %d WHERE segment = 0`
)

type world struct {
	*st.World
	orders atomic.Int64
}

// setup has traded once and been audited.
func setup(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{World: st.New(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })}
	w.Restock(st.SKU, 10_000)
	st.Must(w.Ledger.Move(t.Context(), wallet.Movement{
		Kind: wallet.TopUp, Cause: "opening", From: wallet.Funding, To: wallet.User("buyer"), Amount: 10_000 * st.Price, Currency: "CNY",
	}))(t)
	w.trade()
	w.audit(0)
	return w
}

// trade moves stock in every way, and may be called from any goroutine.
func (w *world) trade() {
	ctx, n := w.T.Context(), w.orders.Add(1)
	paid, cancelled := fmt.Sprint("PAID__", n), fmt.Sprint("CANCELLED", n)
	check := func(_ fsm.Result, err error) {
		if err != nil {
			w.T.Error(err)
		}
	}
	order := st.NewOrder(paid).Request()
	order.ExpiresIn = 48 * time.Hour // the clock may jump meanwhile
	check(w.Machine.Place(ctx, order))
	check(w.Machine.Place(ctx, st.NewOrder(cancelled).Request()))
	check(w.Machine.Apply(ctx, fsm.Cancel{OrderID: cancelled}))
	check(w.Machine.Apply(ctx, fsm.PayFromWallet{OrderID: paid, Account: "wallet"}))
	check(w.Machine.Apply(ctx, fsm.RequestRefund{OrderID: paid, RefundID: "R" + paid, Amount: 990, Items: st.NewOrder("").Items}))
}

func (w *world) audit(after time.Duration) {
	w.T.Helper()
	w.Skip(after)
	st.Equal(w.T, "audit", w.Auditor.RunDue(w.T.Context()), nil)
}

func (w *world) exec(format string, amount int64) {
	w.T.Helper()
	st.Must(w.Pool.Exec(w.T.Context(), fmt.Sprintf(format, amount)))(w.T)
}

func (w *world) expect(what, query string, want ...string) {
	w.T.Helper()
	rows, _ := w.Pool.Query(w.T.Context(), query)
	st.Equal(w.T, what, strings.Join(st.Must(pgx.CollectRows(rows, pgx.RowTo[string]))(w.T), "; "), strings.Join(want, "; "))
}

func (w *world) expectTickets(want ...string) {
	w.T.Helper()
	w.expect("tickets", `SELECT concat_ws(' ', kind, severity, state) FROM tickets ORDER BY id`, want...)
}

func (w *world) expectAlerts(want ...string) {
	w.T.Helper()
	w.expect("alerts", `SELECT args->'message'->>'Title' FROM river_job WHERE kind = 'raise_alert' ORDER BY id`, want...)
}

func (w *world) expectBrakes(want ...string) {
	w.T.Helper()
	w.expect("brakes", `SELECT account || ' ' || engaged FROM brake_history ORDER BY id`, want...)
}

const walletAlert = "A wallet differs from its flow"

func TestAuditsAmidTradeFindNothing(t *testing.T) {
	w := setup(t)
	var traders sync.WaitGroup
	var stop atomic.Bool
	for range 6 {
		traders.Go(func() {
			for !stop.Load() {
				w.trade()
			}
		})
	}
	defer traders.Wait()
	defer stop.Store(true)
	for range 30 {
		w.audit(time.Hour)
	}
	w.expectTickets()
}

func TestARowThatCommitsLateIsStillCounted(t *testing.T) {
	w := setup(t)
	w.Place("ORDER1")
	tx := st.Must(w.Pool.Begin(t.Context()))(t)
	defer func() { _ = tx.Rollback(t.Context()) }()
	st.Must(w.Machine.ApplyTx(t.Context(), tx, fsm.Cancel{OrderID: "ORDER1"}))(t)
	w.Restock("PLATE", 5) // a later row, committed first
	w.audit(time.Hour)
	st.Equal(t, "commit", tx.Commit(t.Context()), nil)
	w.trade()
	w.audit(time.Hour)
	w.expectTickets()
}

func TestAnEditedWalletIsTicketedAndBrakedOnceAmongServers(t *testing.T) {
	w := setup(t)
	w.exec(editWallet, 500)
	w.trade()
	w.audit(59 * time.Minute)
	w.expectTickets()

	w.Skip(time.Minute)
	var servers sync.WaitGroup
	for _, server := range []*st.Server{w.Server, w.AddServer(), w.AddServer()} {
		servers.Go(func() {
			if err := server.Auditor.RunDue(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	servers.Wait()
	w.expect("evidence", `SELECT concat_ws(' ', amount, currency, evidence) FROM tickets`,
		"500 CNY user:buyer, CNY: opening 198990.00 and flow -10.00 make 198980.00, but the balance is 198985.00.")
	w.expectAlerts(walletAlert)
	w.expectBrakes("user:buyer true")

	st.Must(w.Machine.Place(t.Context(), st.NewOrder("FROZEN1").Request()))(t)
	_, err := w.Machine.Apply(t.Context(), fsm.PayFromWallet{OrderID: "FROZEN1", Account: "wallet"})
	st.Equal(t, "a payment is refused", errors.Is(err, fsm.ErrWalletFrozen), true)
	move := func(id string, kind wallet.Kind, from, to wallet.Holder) error {
		_, err := w.Ledger.Move(t.Context(), wallet.Movement{Kind: kind, Cause: id, From: from, To: to, Amount: 1, Currency: "CNY"})
		return err
	}
	buyer, friend := wallet.User("buyer"), wallet.User("friend")
	st.Equal(t, "a transfer out is refused", errors.Is(move("OUT", wallet.Transfer, buyer, friend), wallet.ErrFrozen), true)
	st.Equal(t, "another's top-up", move("TOP", wallet.TopUp, wallet.Funding, friend), nil)
	st.Equal(t, "a transfer in", move("IN", wallet.Transfer, friend, buyer), nil)

	st.Equal(t, "release", pgx.BeginFunc(t.Context(), w.Pool, func(tx pgx.Tx) error {
		_, err := brake.Apply(t.Context(), tx, brake.Change{Account: "user:buyer", At: w.Now(), Author: "li", Reason: "known"})
		return err
	}), nil)
	w.audit(time.Hour)
	w.expectTickets("WALLET_BALANCE_MISMATCH high open")
	w.expectAlerts(walletAlert)
	w.expectBrakes("user:buyer true", "user:buyer false")

	w.exec(editWallet, -500)
	w.audit(time.Hour)
	w.expectTickets("WALLET_BALANCE_MISMATCH high closed")
}

func TestEditedStockIsTicketedAndBrakesNothing(t *testing.T) {
	w := setup(t)
	w.exec(editStock, 3)
	w.Place("ORDER1")
	w.audit(time.Hour)
	w.expect("evidence", `SELECT sku || ': ' || evidence FROM tickets`, "CUP: CUP, available: opening 10000 and flow -1 make 9999, but the balance is 10002.")
	w.expectAlerts("Stock differs from its flow")
	w.expectBrakes()
}

func TestTheNightChecksWhatHasNotMoved(t *testing.T) {
	w := setup(t)
	w.exec(editStock, 3)
	w.exec(editWallet, 9e18)
	w.audit(untilNight - time.Minute)
	w.expectTickets()
	w.audit(time.Minute)
	w.expectTickets("STOCK_BALANCE_MISMATCH high open", "WALLET_BALANCE_MISMATCH high open")
}

func TestTheNightFindsAChangeToOldFlow(t *testing.T) {
	w := setup(t)
	w.exec(`SET LOCAL session_replication_role = replica; DELETE FROM wallet_entries WHERE amount = %d`, 990)
	w.audit(untilNight)
	w.expectTickets("WALLET_BALANCE_MISMATCH high open")
}

func TestTheHourlyAuditScansNoTable(t *testing.T) {
	w := setup(t)
	w.trade()
	scans := func() (count int64) {
		// A connection reports its counts by the time it is idle again, if asked to.
		for _, conn := range w.Pool.AcquireAllIdle(t.Context()) {
			st.Must(conn.Exec(t.Context(), `SELECT pg_stat_force_next_flush()`))(t)
			conn.Release()
		}
		st.Equal(t, "statistics", w.Pool.QueryRow(t.Context(), `
			SELECT sum(seq_scan) FROM pg_stat_user_tables
			WHERE relname IN ('stock', 'stock_flow', 'wallet_balances', 'wallet_entries', 'audit_checkpoints')`).Scan(&count), nil)
		return count
	}
	before := scans()
	w.audit(time.Hour)
	st.Equal(t, "scans by the hour's audit", scans(), before)
	w.audit(untilNight)
	st.Equal(t, "the night's audit scans", scans() > before, true)
}

func TestTheScheduleRunsAuditsAndEveryServerShowsThem(t *testing.T) {
	w := setup(t)
	w.Pass(time.Hour)
	other := w.AddServer()
	st.Must(other.Jobs.Step(t.Context()))(t)
	for _, client := range []api.Client{w.Shop, other.Shop} {
		body := st.Must(client.Open(t.Context(), http.MethodGet, "/metrics", "", nil))(t)
		metrics := string(st.Must(io.ReadAll(body))(t))
		for scope, at := range map[string]time.Time{"changed": w.Now(), "all": st.Start} {
			line := fmt.Sprintf(`reconctl_audit_last_finished_timestamp_seconds{scope=%q,subject="wallets"} %g`, scope, float64(at.Unix()))
			st.Equal(t, line, strings.Contains(metrics, line), true)
		}
	}
}
