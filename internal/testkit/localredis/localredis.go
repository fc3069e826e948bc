// Package localredis runs a real, throwaway Redis on a private Unix socket, for tests and the demo.
package localredis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/reconctl/reconctl/internal/base/tempdir"
)

const (
	pidFile      = "redis.pid"
	startTimeout = time.Minute
	pollInterval = 5 * time.Millisecond
)

// Server keeps nothing on disk, and ends with this process at the latest. Its methods must not be called at the same time.
type Server struct {
	program string
	folder  *tempdir.Folder
	process *os.Process // nil after Kill
	exited  chan struct{}
}

// Start returns once Redis takes connections.
func Start(ctx context.Context) (*Server, error) {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		if program, err = exec.LookPath("valkey-server"); err != nil {
			return nil, errors.New("redis-server is not on PATH: install it (apt install redis-server, dnf install redis, brew install redis)")
		}
	}
	folder, err := tempdir.New("reconctl-redis", pidFile, "TERM")
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, folder: folder}
	if err := s.Restart(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// URL is for redis.ParseURL and for redis_url. It stays the same across restarts.
func (s *Server) URL() string { return "unix://" + s.socket() }

func (s *Server) socket() string { return filepath.Join(s.folder.Path, "redis.sock") }

// Kill ends Redis without warning. All of its data is lost.
func (s *Server) Kill() error {
	if s.process == nil {
		return nil
	}
	if err := s.process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-s.exited
	s.process = nil
	return os.RemoveAll(filepath.Join(s.folder.Path, pidFile)) // the pid may be reused
}

// Restart kills Redis if it runs, and starts it again, empty.
func (s *Server) Restart(ctx context.Context) error {
	if err := s.Kill(); err != nil {
		return err
	}
	cmd := exec.Command(s.program, "--port", "0", "--unixsocket", s.socket(), "--unixsocketperm", "700", "--save", "",
		"--dir", s.folder.Path, "--pidfile", filepath.Join(s.folder.Path, pidFile), "--loglevel", "warning")
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // Kill is the usual cause, and the output tells of any other
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if conn, err := net.Dial("unix", s.socket()); err == nil {
			return conn.Close()
		}
		select {
		case <-exited:
			return fmt.Errorf("%s ended with %s:\n%s", s.program, cmd.ProcessState, bytes.TrimSpace(output.Bytes()))
		case <-ctx.Done():
			return fmt.Errorf("start %s: %w", s.program, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// Close ends Redis and removes its folder.
func (s *Server) Close() error {
	return errors.Join(s.Kill(), s.folder.Remove())
}
