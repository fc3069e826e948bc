// Package local runs a private PostgreSQL in a data folder, on a Unix socket that only the folder's owner can reach.
//
// Any number of processes may open one folder. The first starts PostgreSQL, each restarts it if it dies, and the last to
// close stops it. They agree through file locks, which the kernel drops when a process dies, so no crash leaves a stale one.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/reconctl/reconctl/internal/base/tempdir"
)

// What a data folder holds.
const (
	clusterFolder = "postgres"
	logFile       = "postgres.log"
	controlLock   = "postgres-control.lock" // held while PostgreSQL is created, started or stopped
	usersLock     = "postgres-users.lock"   // shared by every process that has the folder open
)

const (
	superuser       = "reconctl"
	defaultDatabase = "postgres"
	watchInterval   = time.Second
)

// ErrNoDatabase is returned by Open for a folder that holds no database, unless Options.Create is set.
var ErrNoDatabase = errors.New("holds no database")

// ErrUnsupported is returned on Windows, before anything is written.
var ErrUnsupported = errors.New("reconctl runs its own PostgreSQL only on Linux and macOS")

// Options say how to open a data folder.
type Options struct {
	Create bool         // make the database if the folder has none
	NoSync bool         // turn fsync off: only for data that is thrown away
	Logger *slog.Logger // told when PostgreSQL dies and is restarted; may be nil
}

// Server is one process's hold on the private PostgreSQL.
type Server struct {
	cluster     cluster
	logger      *slog.Logger
	socket      socketPath
	users       *os.File
	crashed     *os.File // the control lock, from Crash until Restart
	temporary   *tempdir.Folder
	stopWatcher func()
}

// Open starts the PostgreSQL of a data folder, or joins it if it runs, and returns once it takes queries.
func Open(ctx context.Context, dataDir string, options Options) (*Server, error) {
	if !supported {
		return nil, ErrUnsupported
	}
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: newCluster(dataDir, clusterFolder, options.NoSync), logger: options.Logger}
	if s.logger == nil {
		s.logger = slog.New(slog.DiscardHandler)
	}
	if !options.Create && !s.cluster.exists() {
		return nil, fmt.Errorf("%s %w", dataDir, ErrNoDatabase)
	}
	if err := s.join(ctx); err != nil {
		return nil, fmt.Errorf("private PostgreSQL in %s: %w", dataDir, err)
	}
	s.startWatcher()
	return s, nil
}

// OpenTemporary starts a new PostgreSQL that is stopped and deleted by Close, or when this process ends in any other way.
func OpenTemporary(ctx context.Context, options Options) (*Server, error) {
	if !supported {
		return nil, ErrUnsupported
	}
	folder, err := tempdir.New("reconctl-postgres", filepath.Join(clusterFolder, pidFile), "QUIT")
	if err != nil {
		return nil, err
	}
	options.Create = true
	s, err := Open(ctx, folder.Path, options)
	if err != nil {
		return nil, errors.Join(err, folder.Remove())
	}
	s.temporary = folder
	return s, nil
}

func (s *Server) join(ctx context.Context) error {
	control, err := takeControl(ctx, s.DataDir())
	if err != nil {
		return err
	}
	defer release(control)
	if s.users, err = waitForLock(ctx, filepath.Join(s.DataDir(), usersLock), shared); err != nil {
		return err
	}
	if s.socket, err = newSocketPath(s.cluster.dir); err == nil && !s.cluster.exists() {
		err = s.createFirst(ctx)
	}
	if err == nil {
		err = s.cluster.ensureRunning(ctx, s.URL())
	}
	if err != nil {
		return errors.Join(err, s.leave())
	}
	return nil
}

// createFirst refuses to put an empty database where a restore was cut short: it would pass for the real one.
func (s *Server) createFirst(ctx context.Context) error {
	if newCluster(s.DataDir(), restoringFolder, false).exists() {
		return errors.New("a restore was interrupted: run `reconctl restore` again")
	}
	return s.cluster.create(ctx)
}

// leave gives up this process's hold, and stops PostgreSQL if it was the last. The caller holds the control lock.
func (s *Server) leave() error {
	release(s.users)
	used, err := isLockedAgainst(filepath.Join(s.DataDir(), usersLock), exclusive)
	if err == nil && !used {
		err = s.cluster.stop(fastShutdown)
	}
	return errors.Join(err, s.socket.remove())
}

// DataDir is the absolute path of the data folder.
func (s *Server) DataDir() string { return s.cluster.dataDir }

// URL reaches the service's database, from pgx or psql, until Close. It stays the same across restarts.
func (s *Server) URL() string { return s.DatabaseURL(defaultDatabase) }

// DatabaseURL reaches another database of the same server.
func (s *Server) DatabaseURL(name string) string { return s.socket.url(name) }

// Close stops PostgreSQL cleanly, unless another process still has the folder open. Close every connection first.
func (s *Server) Close() error {
	if s.users == nil {
		return nil
	}
	defer func() { s.users = nil }()
	s.stopWatcher()
	control := s.crashed
	if control == nil {
		var err error
		if control, err = waitForLock(context.Background(), filepath.Join(s.DataDir(), controlLock), exclusive); err != nil {
			return err
		}
	}
	err := s.leave()
	release(control)
	if s.temporary != nil {
		err = errors.Join(err, s.temporary.Remove())
	}
	return err
}

// Crash stops PostgreSQL without warning or checkpoint, for a drill. No process starts it again until Restart.
// Crash, Restart and Close must not be called at the same time.
func (s *Server) Crash(ctx context.Context) error {
	if s.crashed == nil {
		control, err := takeControl(ctx, s.DataDir())
		if err != nil {
			return err
		}
		s.crashed = control
	}
	return s.cluster.stop(immediateShutdown)
}

// Restart follows Crash, and returns once PostgreSQL has recovered.
func (s *Server) Restart(ctx context.Context) error {
	if s.crashed != nil {
		release(s.crashed)
		s.crashed = nil
	}
	return s.revive(ctx)
}

func (s *Server) revive(ctx context.Context) error {
	control, err := waitForLock(ctx, filepath.Join(s.DataDir(), controlLock), exclusive)
	if err != nil {
		return err
	}
	defer release(control)
	return s.cluster.ensureRunning(ctx, s.URL())
}

func (s *Server) startWatcher() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.stopWatcher = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for sleep(ctx, watchInterval) == nil {
			if running, err := s.cluster.running(); running || err != nil {
				continue
			}
			s.logger.Warn("the private PostgreSQL has stopped; starting it again", "log", s.cluster.logPath())
			if err := s.revive(ctx); err != nil && ctx.Err() == nil {
				s.logger.Error("the private PostgreSQL did not start", "error", err)
			}
		}
	}()
}

// takeControl makes the data folder if need be, and waits for the right to create, start or stop its PostgreSQL.
func takeControl(ctx context.Context, dataDir string) (*os.File, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, err
	}
	return waitForLock(ctx, filepath.Join(dataDir, controlLock), exclusive)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
