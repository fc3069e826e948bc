//go:build unix

package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const holderVariable = "LOCALPG_TEST_HOLD"

// TestMain lets a test run this binary as another process that has a folder open.
func TestMain(m *testing.M) {
	dir, isHolder := os.LookupEnv(holderVariable)
	if !isHolder {
		os.Exit(m.Run())
	}
	open := func() (*Server, error) { return Open(context.Background(), dir, Options{NoSync: true}) }
	if dir == "" {
		open = func() (*Server, error) { return OpenTemporary(context.Background(), Options{NoSync: true}) }
	}
	server, err := open()
	if err != nil {
		panic(err)
	}
	fmt.Println(server.DataDir())
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = server.Close()
}

// killHolder opens dir, or a temporary folder if dir is empty, in a process that it then kills. It returns the folder.
func killHolder(t *testing.T, dir string) string {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), holderVariable+"="+dir)
	cmd.Stderr = os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	return strings.TrimSpace(line)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func open(t *testing.T, dir string, options Options) *Server {
	t.Helper()
	server, err := Open(t.Context(), dir, options)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// query runs statements and returns the first value of the last one.
func query(t *testing.T, server *Server, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.URL())
	must(t, err)
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	must(t, errors.Join(err, conn.Close(t.Context())))
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func wantValue(t *testing.T, server *Server, statement, want string) {
	t.Helper()
	if got := query(t, server, statement); got != want {
		t.Errorf("%s: got %q, want %q", statement, got, want)
	}
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm()&0o077 != 0 {
		t.Errorf("%s is open to others: %v", path, info.Mode())
	}
}

func wantRunning(t *testing.T, c cluster, want bool) {
	t.Helper()
	running, err := c.running()
	must(t, err)
	if running != want {
		t.Fatalf("running: got %v, want %v", running, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until", what)
		}
	}
}

// The steps share one cluster, since making one is the slow part. Its path is awkward in every way at once: too long for a
// socket, below a folder that only its owner can enter, and with characters that mean something in a URL or a list.
func TestLifeOfADataFolder(t *testing.T) {
	t.Parallel()
	closed := t.TempDir()
	must(t, os.Chmod(closed, 0o700))
	dir := filepath.Join(closed, strings.Repeat("对账 a,b&'c", 10), "data")
	c := newCluster(dir, clusterFolder, false)
	const sum = "SELECT sum(amount) FROM payments"

	t.Run("is not made unless asked", func(t *testing.T) {
		if _, err := Open(t.Context(), dir, Options{}); !errors.Is(err, ErrNoDatabase) {
			t.Fatalf("got %v", err)
		}
	})
	t.Run("is made once by those who race, and stopped by the last to leave", func(t *testing.T) {
		must(t, os.MkdirAll(filepath.Join(dir, "postgres.new", "interrupted"), 0o700))
		var servers [3]*Server
		var group errgroup.Group
		for i := range servers {
			group.Go(func() (err error) {
				servers[i], err = Open(t.Context(), dir, Options{Create: true, NoSync: true})
				return err
			})
		}
		must(t, group.Wait())
		query(t, servers[0], "CREATE TABLE payments (amount bigint); INSERT INTO payments VALUES (100)")
		for _, server := range servers {
			wantValue(t, server, sum, "100")
			must(t, server.Close())
			if _, err := os.Lstat(server.socket.dir); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("the link to the socket is left: %v", err)
			}
		}
		wantRunning(t, c, false)
	})
	t.Run("is private and durable, and keeps a commit through a crash", func(t *testing.T) {
		server := open(t, dir, Options{})
		for setting, want := range map[string]string{
			"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on", "data_checksums": "on",
			"listen_addresses": "", "server_encoding": "UTF8", "max_connections": "200",
		} {
			wantValue(t, server, "SHOW "+setting, want)
		}
		wantValue(t, server, "SELECT 'B' < 'a'", "t")
		for _, path := range []string{dir, c.dir, filepath.Join(c.dir, socketFile), c.logPath()} {
			wantPrivate(t, path)
		}
		query(t, server, "INSERT INTO payments VALUES (20)")
		must(t, server.Crash(t.Context()))
		wantRunning(t, c, false)
		must(t, server.Restart(t.Context()))
		wantValue(t, server, sum, "120")
	})
	t.Run("is restarted when PostgreSQL is killed", func(t *testing.T) {
		server := open(t, dir, Options{NoSync: true})
		pid, ours := c.postmaster()
		if !ours {
			t.Fatal("no pid file names the server") // a kill of pid 0 would take the whole process group
		}
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "a new postmaster answers", func() bool {
			current, _ := c.postmaster()
			return current != pid && ping(t.Context(), server.URL()) == nil
		})
		wantValue(t, server, sum, "120")
	})
	t.Run("is adopted from a killed server", func(t *testing.T) {
		link := filepath.Join(closed, "link")
		must(t, os.Symlink(dir, link))
		killHolder(t, link)
		orphan, _ := c.postmaster()
		server := open(t, dir, Options{})
		if pid, _ := c.postmaster(); pid != orphan {
			t.Errorf("postmaster %d replaced %d", pid, orphan)
		}
		must(t, server.Close())
		wantRunning(t, c, false)
	})
	t.Run("starts when the old pid belongs to another process", func(t *testing.T) {
		folder, err := os.Open(c.dir)
		must(t, err)
		defer release(folder)
		bystander := ownerCommand(t.Context(), folder, "sleep", "600")
		must(t, bystander.Start())
		t.Cleanup(func() { _ = bystander.Wait() })
		stale := strconv.Itoa(bystander.Process.Pid) + "\n/old\n1\n5432\n.\n"
		must(t, os.WriteFile(filepath.Join(c.dir, pidFile), []byte(stale), 0o644))
		wantValue(t, open(t, dir, Options{NoSync: true}), sum, "120")
	})
	t.Run("is backed up and restored, and keeps what a restore replaces", func(t *testing.T) {
		backup, accept := filepath.Join(closed, "backup"), func(string) error { return nil }
		server := open(t, dir, Options{NoSync: true})
		must(t, server.Backup(t.Context(), backup))
		wantError(t, server.Backup(t.Context(), backup), "exists")
		wantPrivate(t, backup)
		query(t, server, "INSERT INTO payments VALUES (3)")
		if _, err := Restore(t.Context(), dir, backup, time.Now(), accept); !errors.Is(err, ErrInUse) {
			t.Fatalf("with a server running: got %v", err)
		}
		must(t, server.Close())

		whole, err := os.ReadFile(backup)
		must(t, err)
		must(t, os.WriteFile(backup+".cut", whole[:len(whole)-20], 0o600))
		_, err = Restore(t.Context(), dir, backup+".cut", time.Now(), accept)
		wantError(t, err, "nothing has changed")

		kept, err := Restore(t.Context(), dir, backup, time.Now(), accept)
		must(t, err)
		wantValue(t, open(t, dir, Options{NoSync: true}), sum, "120")
		elsewhere := t.TempDir()
		must(t, os.Rename(kept, filepath.Join(elsewhere, clusterFolder)))
		wantValue(t, open(t, elsewhere, Options{NoSync: true}), sum, "123")
	})
	t.Run("says why it cannot start", func(t *testing.T) {
		must(t, os.WriteFile(filepath.Join(c.dir, "postgresql.auto.conf"), []byte("shared_buffers = lots\n"), 0o600))
		_, err := Open(t.Context(), dir, Options{})
		wantError(t, err, `"shared_buffers": "lots"`)
		must(t, os.WriteFile(filepath.Join(c.dir, versionFile), []byte("7\n"), 0o600))
		_, err = Open(t.Context(), dir, Options{})
		wantError(t, err, "needs PostgreSQL 7")
	})
}

func TestInterruptedRestoreIsNotReplacedByAnEmptyDatabase(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, restoringFolder), 0o700))
	_, err := Open(t.Context(), dir, Options{Create: true})
	wantError(t, err, "a restore was interrupted")
}

func TestTemporaryServerEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	dir := killHolder(t, "")
	eventually(t, "the folder is removed", func() bool {
		_, err := os.Stat(dir)
		return errors.Is(err, os.ErrNotExist)
	})
}
