//go:build spark

// Package spark_test runs the built command on a real Spark. Run it with make test-spark.
package spark_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fixtures"
)

var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "reconctl-test-")
	binary = filepath.Join(folder, "reconctl")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../cmd/reconctl")
	build.Stderr = os.Stderr
	// Runs of a few seconds never earn back the work of Java's better compiler.
	if err := errors.Join(err, build.Run(), os.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1"), os.Setenv("SPARK_LOCAL_IP", "127.0.0.1")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(folder)
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// generate gives the folder that holds the days.
func generate(t *testing.T, options fixtures.Options) string {
	root := t.TempDir()
	must(fixtures.Generate(t.Context(), root, options))
	return root
}

// books gives the flags for every table of a day's folder, and for its statements.
func books(root, day string) []string {
	flags := []string{"--date", day, "--statement", day + "/statements"}
	for _, table := range []string{"orders", "top-ups", "items", "refunds", "stock"} {
		for _, path := range must(filepath.Glob(filepath.Join(root, day, table+".*"))) {
			flags = append(flags, "--"+table, filepath.Join(day, filepath.Base(path)))
		}
	}
	return flags
}

// ran is all that a run printed and wrote.
type ran struct {
	failed  bool
	outputs map[string]string
}

var outputFlags = []string{"findings", "carry-out", "matched", "report", "vouchers"}

// reconcile runs in a folder, and takes the outputs away.
func reconcile(t *testing.T, root string, flags ...string) ran {
	flags = slices.Concat([]string{"reconcile", "--json"}, flags)
	for _, flag := range outputFlags {
		flags = append(flags, "--"+flag, flag+".out")
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), binary, flags...)
	command.Dir, command.Stdout, command.Stderr = root, &stdout, &stderr
	r := ran{failed: command.Run() != nil}
	r.outputs = map[string]string{"stdout": stdout.String(), "stderr": stderr.String()}
	for _, flag := range outputFlags {
		if content, err := os.ReadFile(filepath.Join(root, flag+".out")); err == nil {
			r.outputs[flag] = string(content)
			must(0, os.Remove(filepath.Join(root, flag+".out")))
		}
	}
	if report, written := r.outputs["report"]; written { // its members come in any order
		delete(r.outputs, "report")
		for _, member := range must(zip.NewReader(strings.NewReader(report), int64(len(report)))).File {
			r.outputs[member.Name] = string(must(io.ReadAll(must(member.Open()))))
		}
		delete(r.outputs, "[Content_Types].xml") // and so do the kinds of image that this one lists
	}
	return r
}

func (r ran) mustEqual(t *testing.T, alone ran) {
	t.Helper()
	if r.failed != alone.failed || len(r.outputs) != len(alone.outputs) {
		t.Fatalf("Spark said %q, and one machine %q", r.outputs["stderr"], alone.outputs["stderr"])
	}
	for name, want := range alone.outputs {
		got, at := r.outputs[name], 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		if got != want {
			t.Errorf("%s differs: Spark has\n%.400q\nand one machine\n%.400q", name, got[max(0, at-200):], want[max(0, at-200):])
		}
	}
}

// daemon is a master or a worker, with the executors that it starts.
type daemon struct{ *exec.Cmd }

func start(t *testing.T, class string, arguments ...string) daemon {
	d := daemon{exec.Command("spark-class", append([]string{"org.apache.spark.deploy." + class, "--host", "127.0.0.1", "--webui-port", "0"}, arguments...)...)}
	d.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	d.Env = append(os.Environ(), "SPARK_SCALA_VERSION=2.13", "SPARK_LOCAL_DIRS="+t.TempDir())
	must(0, d.Start())
	t.Cleanup(func() {
		d.kill()
		_ = d.Wait() // it was killed
	})
	return d
}

func (d daemon) kill() { _ = syscall.Kill(-d.Process.Pid, syscall.SIGKILL) }

// startMaster gives its address once it listens.
func startMaster(t *testing.T) string {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	must(0, free.Close())
	start(t, "master.Master", "--port", strings.TrimPrefix(address, "127.0.0.1:"))
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			must(0, conn.Close())
			return "spark://" + address
		}
	}
	t.Fatal("the master did not start")
	return ""
}
