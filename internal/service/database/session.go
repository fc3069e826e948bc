package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrSharedSessions refuses a pooler that passes one session from client to client.
var ErrSharedSessions = errors.New("the URL leads to a pooler, such as PgBouncer, in transaction or statement mode; reconctl keeps settings, " +
	"prepared statements and a listener in its sessions, so set pool_mode = session or connect to PostgreSQL itself")

// freeWhatIsAbandoned bounds how long a server that has vanished keeps its locks. One that is frozen still has its sockets,
// so only the first setting finds it. The rest find a lost machine in about 30 seconds, where the system's default is two hours.
// A transaction that works for longer than this between two statements sets its own limit.
const freeWhatIsAbandoned = `
	SET idle_in_transaction_session_timeout = '20s';
	SET tcp_keepalives_idle = '15s'; SET tcp_keepalives_interval = '5s'; SET tcp_keepalives_count = 3; SET tcp_user_timeout = '30s';`

// setUpSession overrides what the server, the database, the user or the URL may have set. It uses statements and not
// start-up parameters, because PgBouncer refuses those.
func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	// Any value but off makes a commit durable here. A stronger one, which waits for a replica, is kept.
	_, err := conn.Exec(ctx, freeWhatIsAbandoned+`
		SELECT set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false)`)
	return err
}

// refuseSharedSessions leaves nothing behind in the sessions that it looks at.
func refuseSharedSessions(ctx context.Context, settings *pgx.ConnConfig) error {
	settings = settings.Copy()
	settings.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	var clients [2]*pgx.Conn
	clientOf, sessionOf := map[uint32]int{}, map[int]uint32{}
	// A pooler gives the next query the session that was freed last, or each session in turn. This order shows both.
	for _, client := range []int{0, 0, 1, 1, 0, 1, 0, 0} {
		if clients[client] == nil {
			conn, err := pgx.ConnectConfig(ctx, settings)
			if err != nil {
				return err
			}
			defer conn.Close(ctx) //nolint:errcheck // nothing was written
			clients[client] = conn
		}
		asking, cancel := context.WithTimeout(ctx, settings.ConnectTimeout)
		var session uint32
		err := clients[client].QueryRow(asking, `SELECT pg_backend_pid()`).Scan(&session)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("it takes connections and answers no query, as a pooler does when its pool is full: %w", err)
		}
		if err != nil || session == clients[client].PgConn().PID() { // a pooler makes up the id that it announces
			return err
		}
		if other, seen := clientOf[session]; seen && other != client || sessionOf[client] != 0 && sessionOf[client] != session {
			return ErrSharedSessions
		}
		clientOf[session], sessionOf[client] = client, session
	}
	return nil
}
