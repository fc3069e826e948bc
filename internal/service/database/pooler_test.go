//go:build unix

package database

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/tempdir"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/sql"
)

// throughPgBouncer starts the real one on a socket of its own, and gives the URL that reaches a database through it.
func throughPgBouncer(t *testing.T, url, options string) string {
	t.Helper()
	program, _ := exec.LookPath("pgbouncer")
	target := st.Must(pgconn.ParseConfig(url))(t)
	folder := st.Must(tempdir.New("reconctl-pgbouncer", "pid", "QUIT"))(t)
	t.Cleanup(func() { must(t, folder.Remove()) })
	host := target.Host
	if os.Geteuid() == 0 { // PostgreSQL's socket is then below a folder that only root can enter
		socket := fmt.Sprint(".s.PGSQL.", target.Port)
		must(t, os.Link(filepath.Join(target.Host, socket), filepath.Join(folder.Path, socket)))
		host = folder.Path
	}
	file := filepath.Join(folder.Path, "pgbouncer.ini")
	must(t, os.WriteFile(file, fmt.Appendf(nil, "[databases]\nshop = host=%s port=%d dbname=%s user=%s\n"+
		"[pgbouncer]\nlisten_port = 6432\nunix_socket_dir = %[5]s\npidfile = %[5]s/pid\nauth_type = any\ndefault_pool_size = 50\n%s\n",
		host, target.Port, target.Database, target.User, folder.Path, options), 0o600))
	cmd := exec.Command(cmp.Or(program, "/usr/sbin/pgbouncer"), "-q", file)
	if os.Geteuid() == 0 { // it refuses to run as root, and must reach PostgreSQL's socket
		owner := st.Must(os.Stat(target.Host))(t).Sys().(*syscall.Stat_t)
		must(t, errors.Join(os.Chown(folder.Path, int(owner.Uid), -1), os.Chown(file, int(owner.Uid), -1)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; scripts/install-missing pgbouncer installs it", err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
		must(t, os.RemoveAll(filepath.Join(folder.Path, "pid"))) // the id may be reused
	})
	for {
		if conn, err := net.Dial("unix", filepath.Join(folder.Path, ".s.PGSQL.6432")); err == nil {
			must(t, conn.Close())
			return "postgres://shop@/shop?port=6432&host=" + folder.Path
		}
		select {
		case <-exited:
			t.Fatalf("pgbouncer ended: %v", cmd.ProcessState)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func TestPgBouncerInSessionModeWorks(t *testing.T) {
	t.Parallel()
	url := throughPgBouncer(t, pgtest.EmptyURL(t), "pool_mode = session")
	for range 2 {
		c := settings(t, url)
		db := st.Must(Open(t.Context(), c, false, nil))(t)
		must(t, errors.Join(Prepare(t.Context(), db.Pool, c, st.Start, slog.New(slog.DiscardHandler)), db.Close()))
	}
	w := st.On(t, url)
	w.Restock(st.SKU, 1)
	w.Sell("ORDER1", "alipay")
	must(t, w.Refund("ORDER1", "REFUND1", st.Price))
	w.Work()
	st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)
}

func TestPgBouncerInOtherModesStopsTheStartAndLeaksNothing(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"pool_mode = statement", "pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1"} {
		direct := pgtest.EmptyURL(t)
		url := throughPgBouncer(t, direct, options)
		// A program that embeds the packages migrates on a pool of its own. That may fail, but must leave no lock.
		_ = sql.Migrate(t.Context(), pgtest.Connect(t, url))
		if _, err := Open(t.Context(), settings(t, url), false, nil); !errors.Is(err, ErrSharedSessions) {
			t.Errorf("%s: got %v", options, err)
		}
		var locks int
		must(t, pgtest.Connect(t, direct).QueryRow(t.Context(), `
			SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()`).Scan(&locks))
		st.Equal(t, options+": locks", locks, 0)
	}
}
