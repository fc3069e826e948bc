package simulation

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/wiring"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// server is the service, which can crash. Its code runs on after a crash, but nothing that it does has any
// effect: its statements are not sent, its channel calls are dropped, and its answers are never seen.
type server struct {
	*wiring.Service
	pool    *pgxpool.Pool
	down    atomic.Bool
	mishaps atomic.Int64 // each gives the server a reason to fail
}

var errDown = errors.New("the server is down")

func (w *world) connect(url string) {
	settings := st.Must(pgxpool.ParseConfig(url))(w.t)
	settings.MaxConns, settings.ConnConfig.Tracer = 8, saboteur{w}
	settings.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	w.server.pool = st.Must(pgxpool.NewWithConfig(context.Background(), settings))(w.t)
	w.t.Cleanup(func() {
		_ = w.server.Close()
		w.server.pool.Close()
	})
}

// boot makes a service that remembers nothing. It takes over the connections, which is cheaper than new ones.
func (w *world) boot() {
	if w.server.Service != nil {
		_ = w.server.Close()
	}
	gateways := st.Must(w.box.Gateways())(w.t)
	for name, gateway := range gateways {
		gateways[name] = unpunctual{gateway, w, name}
	}
	w.server.Service = st.Must(wiring.New(wiring.Options{
		Settings: w.settings, Pool: w.server.pool, Gateways: gateways, Now: w.now, Logger: slog.New(slog.DiscardHandler),
	}))(w.t)
	w.server.down.Store(false)
}

func (w *world) crash(when string) {
	d := w.dice("downtime")
	w.stopFor(d.upTo(oneOf(d, 5*time.Second, 20*time.Second, 2*time.Minute)), "crash "+when)
}

func (w *world) stopFor(downtime time.Duration, why string) {
	w.server.mishaps.Add(1)
	if !w.server.down.Swap(true) {
		w.happened(why, "for", downtime.String())
		w.after(downtime, w.boot)
	}
}

// RoundTrip takes a request to the server.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.down.Load() {
		return nil, errDown
	}
	response, err := sandbox.Transport(s.Handler).RoundTrip(request)
	if s.down.Load() {
		return nil, errDown
	}
	return response, err
}

// saboteur sees each statement before it is sent, and stops it by giving it a cancelled context.
type saboteur struct{ *world }

// isWrite leaves out Step's own look for a job, which mostly finds none.
func isWrite(statement string) bool {
	return (strings.Contains(statement, "INSERT INTO") || strings.Contains(statement, "UPDATE")) && !strings.Contains(statement, "DELETE FROM river_job")
}

func hasWritten(ctx context.Context, conn *pgx.Conn) bool {
	results, err := conn.PgConn().Exec(ctx, `SELECT pg_current_xact_id_if_assigned()`).ReadAll()
	return err == nil && results[0].Rows[0][0] != nil
}

func (s saboteur) TraceQueryStart(ctx context.Context, conn *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if query.SQL == "rollback" {
		return ctx // PostgreSQL does as much for a client that has gone
	}
	return s.interfere(ctx, conn, query.SQL == "commit", query.SQL)
}

func (s saboteur) TraceBatchStart(ctx context.Context, conn *pgx.Conn, batch pgx.TraceBatchStartData) context.Context {
	var statements []string
	for _, query := range batch.Batch.QueuedQueries {
		statements = append(statements, query.SQL)
	}
	return s.interfere(ctx, conn, false, statements...)
}

func (saboteur) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (saboteur) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (saboteur) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

func (s saboteur) interfere(ctx context.Context, conn *pgx.Conn, isCommit bool, statements ...string) context.Context {
	stopped, stop := context.WithCancel(ctx)
	stop()
	end := func(how string) context.Context {
		if isCommit {
			_ = conn.PgConn().Exec(ctx, how).Close() // the caller is told of a failure either way
		}
		return stopped
	}
	if s.server.down.Load() {
		return end("rollback")
	}
	standsAlone := conn.PgConn().TxStatus() == 'I' && slices.ContainsFunc(statements, isWrite)
	d := s.dice("commits")
	if !isCommit && !standsAlone || !s.stormy() || s.night.isDownloading(ctx) || !d.chance(s.commitFaults) || isCommit && !hasWritten(ctx, conn) {
		return ctx
	}
	s.server.mishaps.Add(1)
	switch d.IntN(4) {
	case 0:
		s.crash("before a commit")
		return end("rollback")
	case 1:
		s.crash("after a commit")
		return ctx
	case 2:
		s.happened("commit failed")
		return end("rollback")
	default:
		s.happened("commit's answer lost")
		return end("commit")
	}
}
