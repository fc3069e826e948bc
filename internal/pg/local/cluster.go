package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	pidFile     = "postmaster.pid"
	versionFile = "PG_VERSION"
	socketDir   = "." // the cluster's own folder, however long its path

	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT

	// startTimeout allows for replaying all of max_wal_size on a slow disk.
	startTimeout = 10 * time.Minute
	// stopTimeout allows for the last checkpoint to write all of shared_buffers.
	stopTimeout = 2 * time.Minute
)

// tuning is written to postgresql.conf once, so an operator may change it.
const tuning = `
# Settings for reconctl, a service of many small writes.
max_connections = 200
shared_buffers = 512MB        # memory is taken only as pages are used
work_mem = 16MB
maintenance_work_mem = 128MB
max_wal_size = 4GB            # fewer checkpoints, so fewer full-page writes
wal_buffers = 16MB
random_page_cost = 1.1        # SSD
jit = off                     # compiling costs more than these queries do
autovacuum_naptime = 15s      # the job queue and stock rows churn
autovacuum_vacuum_cost_limit = 2000
log_checkpoints = off
default_statistics_target = 20 # a rush of orders sets off ANALYZE, so keep its sample small
timezone = 'UTC'
log_timezone = 'UTC'
`

// cluster is PostgreSQL's own folder. Its methods expect the control lock to be held.
type cluster struct {
	dataDir string
	dir     string
	noSync  bool
}

func newCluster(dataDir, folder string, noSync bool) cluster {
	return cluster{dataDir: dataDir, dir: filepath.Join(dataDir, folder), noSync: noSync}
}

func (c cluster) logPath() string { return filepath.Join(c.dataDir, logFile) }

// exists is also true of a folder that cannot be read, so that the real cause is reported and nothing is made over it.
func (c cluster) exists() bool {
	_, err := os.Lstat(c.dir)
	return !errors.Is(err, os.ErrNotExist)
}

// running rests on a lock on the folder that every PostgreSQL process inherits. Unlike a pid, it cannot be stale or reused.
func (c cluster) running() (bool, error) { return isLockedAgainst(c.dir, shared) }

// create builds the cluster beside its place and renames it, so that an interrupted first start leaves no half of one.
func (c cluster) create(ctx context.Context) error {
	draft := c.dir + ".new"
	// The initdb of a killed server may still be writing there.
	if err := (cluster{dir: draft}).discard(); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := c.initdb(ctx, draft); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return renameDurably(draft, c.dir)
}

func (c cluster) initdb(ctx context.Context, dir string) error {
	if err := handOver(dir); err != nil {
		return err
	}
	folder, err := tryLock(dir, exclusive)
	if err != nil {
		return err
	}
	defer release(folder)
	programs, err := findPrograms(ctx, folder, "")
	if err != nil {
		return err
	}
	// Trust is safe: the only way in is a socket inside a folder of mode 0700.
	args := []string{"--pgdata", pathForOwner(folder), "--username", superuser, "--auth-local=trust", "--auth-host=reject",
		"--encoding=UTF8", "--locale=C", "--data-checksums"}
	if c.noSync {
		args = append(args, "--no-sync")
	}
	if output, err := ownerCommand(ctx, folder, filepath.Join(programs, "initdb"), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, bytes.TrimSpace(output))
	}
	settings, err := os.OpenFile(filepath.Join(dir, "postgresql.conf"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = settings.WriteString(tuning)
	return errors.Join(err, settings.Sync(), settings.Close())
}

// ensureRunning returns once url takes queries. It adopts a PostgreSQL that is up or recovering, waits out the processes
// of one that is dying, and starts one if there is none.
func (c cluster) ensureRunning(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var exited <-chan error
	for {
		refusal := ping(ctx, url)
		if refusal == nil || isLasting(refusal) {
			return refusal
		}
		if exited == nil {
			var err error
			if exited, err = c.start(ctx); err != nil && !errors.Is(err, errLocked) {
				return err
			}
		}
		select {
		case err := <-exited:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for it to start (see %s): %w", ctx.Err(), c.logPath(), refusal)
		case <-time.After(2 * pollInterval):
		}
	}
}

func ping(ctx context.Context, url string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// isLasting reports whether a running PostgreSQL refused for a reason other than starting or stopping (class 57).
func isLasting(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && !strings.HasPrefix(refusal.Code, "57")
}

// start launches PostgreSQL, or returns errLocked if a process of an earlier one lives. The channel tells of its end.
func (c cluster) start(ctx context.Context) (<-chan error, error) {
	folder, err := tryLock(c.dir, exclusive)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // not unlocked: PostgreSQL's copy keeps the lock
	programs, err := c.programs(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.removeStalePidFiles(); err != nil {
		return nil, err
	}
	log, err := openOrCreate(c.logPath(), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // only PostgreSQL writes to it
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	// On the command line, privacy and durability outrank any configuration file.
	durable := strconv.FormatBool(!c.noSync)
	cmd := ownerCommand(context.WithoutCancel(ctx), folder, filepath.Join(programs, "postgres"), "-D", pathForOwner(folder),
		"--listen_addresses=", "--port="+port, "--unix_socket_directories="+socketDir, "--unix_socket_permissions=0700",
		"--fsync="+durable, "--full_page_writes="+durable, "--synchronous_commit=on")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() {
		_ = cmd.Wait() // the state is reported below
		exited <- fmt.Errorf("postgres ended with %s; %s says:\n%s", cmd.ProcessState, c.logPath(), c.logSince(logStart))
	}()
	return exited, nil
}

// programs finds the folder of the PostgreSQL programs that can read this cluster.
func (c cluster) programs(ctx context.Context) (string, error) {
	version, err := os.ReadFile(filepath.Join(c.dir, versionFile))
	if err != nil {
		return "", err
	}
	folder, err := os.Open(c.dir)
	if err != nil {
		return "", err
	}
	defer release(folder)
	return findPrograms(ctx, folder, string(bytes.TrimSpace(version)))
}

func (c cluster) logSince(offset int64) []byte {
	const most = 2048
	log, err := os.Open(c.logPath())
	if err != nil {
		return []byte(err.Error())
	}
	defer release(log)
	text, _ := io.ReadAll(io.NewSectionReader(log, offset, most)) // any part of it helps
	return bytes.TrimSpace(text)
}

// postmaster reads the pid file. ours is false if there is none, or if someone started PostgreSQL by hand.
func (c cluster) postmaster() (pid int, ours bool) {
	const pidLine, socketLine = 0, 4
	text, err := os.ReadFile(filepath.Join(c.dir, pidFile))
	if err != nil {
		return 0, false
	}
	lines := strings.Split(string(text), "\n")
	pid, err = strconv.Atoi(lines[pidLine])
	return pid, err == nil && pid > 0 && len(lines) > socketLine && lines[socketLine] == socketDir
}

// removeStalePidFiles is called when the folder's lock has shown that no process of ours lives. PostgreSQL would refuse to
// start if the old pid now belonged to another process or to a zombie, as is usual in a container.
func (c cluster) removeStalePidFiles() error {
	if _, ours := c.postmaster(); !ours {
		return nil
	}
	return errors.Join(ignoreMissing(os.Remove(filepath.Join(c.dir, socketFile+".lock"))), os.Remove(filepath.Join(c.dir, pidFile)))
}

// stop returns once every PostgreSQL process has ended. It takes no context, as it is what follows a cancelled one.
func (c cluster) stop(how syscall.Signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	for signalled := false; ; {
		if running, err := c.running(); !running {
			return err
		}
		if pid, ours := c.postmaster(); ours && !signalled {
			if err := sendSignal(pid, how); err != nil {
				return fmt.Errorf("stop PostgreSQL: %w", err)
			}
			signalled = true
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return fmt.Errorf("stop PostgreSQL: %w", err)
		}
	}
}

// discard deletes an unfinished cluster, once nothing runs in it.
func (c cluster) discard() error {
	if err := c.stop(immediateShutdown); err != nil {
		return err
	}
	return os.RemoveAll(c.dir)
}

func renameDurably(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	parent, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
