// Package spark runs a job from files on Apache Spark.
//
// A small PySpark job (job.py) ships this program to the executors, pipes blocks through it as Arrow batches, and shuffles them.
// This process stays the driver of the run, and tells that job what to do next.
package spark

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/reconctl/reconctl/internal/base/tempdir"
	"github.com/reconctl/reconctl/reconcile/files"
)

//go:embed job.py
var job []byte

var errNoSpark = errors.New("--spark needs spark-submit, on the PATH or in $SPARK_HOME/bin; use your cluster's, or install one with " +
	"`conda create -n spark -c conda-forge pyspark pyarrow pandas openjdk=17` and `conda activate spark`")

// stopWait is how long Spark has to remove its files, before it is killed.
const stopWait = 30 * time.Second

// Session is a running job, and a [files.Cluster].
type Session struct {
	folder   string // for what passes between the two programs
	sockets  string
	log      *os.File
	listener net.Listener
	stop     context.CancelFunc
	exited   chan struct{}

	mu      sync.Mutex
	conn    net.Conn
	replies *json.Decoder
	failed  bool // for a reason that only the log may show
	unsent  map[string]*blockFile
}

// Start submits the job, and does not wait for it. Work is a folder, or an address, that every executor can write to.
func Start(ctx context.Context, master, work string) (_ *Session, err error) {
	submit, err := exec.LookPath("spark-submit")
	if home := os.Getenv("SPARK_HOME"); err != nil && home != "" {
		submit, err = exec.LookPath(filepath.Join(home, "bin", "spark-submit"))
	}
	if err != nil {
		return nil, errNoSpark
	}
	program, err := os.Executable()
	if err == nil && !strings.Contains(work, ":/") {
		work, err = filepath.Abs(work)
		work = "file:" + work // a bare path would be one in the cluster's default file system
	}
	if err != nil {
		return nil, err
	}
	s := &Session{unsent: map[string]*blockFile{}}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	ctx, s.stop = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, submit, "--master", master, "--deploy-mode", "client", s.path("job.py"), s.listener.Addr().String(), program, strings.TrimRight(work, "/"))
	// An environment's own Python and Java lie beside its spark-submit, even if it was not activated.
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(submit)+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.log, s.log, stopWait
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.exited = make(chan struct{})
	go func() {
		defer close(s.exited)
		_, _ = cmd.Wait(), s.listener.Close() // the next call finds it gone
	}()
	return s, nil
}

func (s *Session) prepare() (err error) {
	if s.folder, err = os.MkdirTemp("", "reconctl-spark-"); err != nil {
		return err
	}
	if s.sockets, err = os.MkdirTemp(tempdir.Root, "reconctl-spark-"); err != nil {
		return err
	}
	if s.log, err = os.CreateTemp("", "reconctl-spark-*.log"); err != nil {
		return err
	}
	if s.listener, err = net.Listen("unix", filepath.Join(s.sockets, "job")); err != nil {
		return err
	}
	return os.WriteFile(s.path("job.py"), job, 0o600)
}

func (s *Session) path(name string) string { return filepath.Join(s.folder, name) }

// Close ends the job, which removes its files from the work folder. Spark's log is kept only if an error has pointed to it.
func (s *Session) Close() (err error) {
	if s.conn != nil {
		_ = s.conn.Close() // it is the job's sign to end
		select {
		case <-s.exited:
		case <-time.After(stopWait):
		}
	}
	if s.exited != nil {
		s.stop()
		<-s.exited
	}
	for _, file := range s.unsent {
		err = errors.Join(err, file.Close())
	}
	if s.log != nil {
		if err = errors.Join(err, s.log.Close()); !s.failed {
			err = errors.Join(err, os.Remove(s.log.Name()))
		}
	}
	return errors.Join(err, os.RemoveAll(s.folder), os.RemoveAll(s.sockets))
}

// request and reply are those of job.py.
type request struct {
	Action    string   `json:"action"`
	Stream    string   `json:"stream"`
	Plan      string   `json:"plan"`
	Path      string   `json:"path"`
	Count     int      `json:"count"`
	Offset    int64    `json:"offset"`
	Addresses []string `json:"addresses"`
}

type reply struct {
	Failure string         `json:"failure"`
	Slots   int            `json:"slots"`
	Files   []files.Remote `json:"files"`
}

// ownFailure starts the words of a failure that is Spark's, and no task's.
const ownFailure = "Spark: "

// call needs the lock.
func (s *Session) call(ctx context.Context, next request) (answer reply, err error) {
	if s.conn == nil {
		if s.conn, err = s.listener.Accept(); err == nil {
			s.replies = json.NewDecoder(s.conn)
		}
	}
	if err == nil {
		conn := s.conn
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if err = json.NewEncoder(conn).Encode(next); err == nil {
			err = s.replies.Decode(&answer)
		}
	}
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err != nil:
		answer.Failure = ownFailure + s.lastWords()
	case answer.Failure == "":
		return answer, nil
	}
	if !strings.HasPrefix(answer.Failure, ownFailure) {
		return answer, errors.New(answer.Failure)
	}
	s.failed = true
	return answer, fmt.Errorf("%s (its log is %s)", answer.Failure, s.log.Name())
}

// lastWords gives the last line of the log that tells of an error, once Spark has ended by itself.
func (s *Session) lastWords() string {
	select {
	case <-s.exited:
	case <-time.After(stopWait):
	}
	log, _ := os.ReadFile(s.log.Name())
	words := "spark-submit ended early"
	for line := range bytes.Lines(log) {
		if line[0] != '\t' && !bytes.Contains(line, []byte(" INFO ")) && !bytes.Contains(line, []byte(" WARN ")) && len(bytes.TrimSpace(line)) > 0 {
			words = string(bytes.TrimSpace(line))
		}
	}
	return words
}
