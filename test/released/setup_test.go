package released_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	root    = "../.."
	release = "testdata/release"
)

var binaryFolder string

func TestMain(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "reconctl-released"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryFolder) //nolint:errcheck // a temporary folder
	m.Run()
}

// buildBinary builds this tree's reconctl or, while a release is being taken, that release's.
var buildBinary = sync.OnceValue(func() error {
	build := goCommand(context.Background(), "build", "-buildvcs=false", "-ldflags=-s", "-o", binaryFolder, "./cmd/reconctl")
	if build.Dir = root; *takeFrom != "" {
		build.Dir = *takeFrom
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// goCommand builds as this test was built, and so finds its packages in the cache.
func goCommand(ctx context.Context, verb string, arguments ...string) *exec.Cmd {
	watchSources()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		arguments = append([]string{"-race"}, arguments...)
	}
	return exec.CommandContext(ctx, "go", append([]string{verb}, arguments...)...)
}

// watchSources lists the project's folders. Go reuses a test's result until a file or folder that the test opened changes, and
// it does not see what another process reads.
var watchSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
})

// shell prepares a command line as a user would type it, with reconctl on the PATH and none of its variables set.
func shell(t *testing.T, folder, line string) *exec.Cmd {
	t.Helper()
	check(t, buildBinary())
	command := exec.CommandContext(t.Context(), "sh", "-ec", line)
	command.Dir = folder
	command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "RECONCTL_") }),
		"PATH="+binaryFolder+string(os.PathListSeparator)+os.Getenv("PATH"), "LC_ALL=C", "GORACE=atexit_sleep_ms=0")
	return command
}

// output runs a command line that must succeed.
func output(t *testing.T, folder, line string) string {
	t.Helper()
	var complaints strings.Builder
	command := shell(t, folder, line)
	command.Stderr = &complaints
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, &complaints)
	}
	return string(printed)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

// taken reads one of the release's lists.
func taken(t *testing.T, name string) []string {
	t.Helper()
	list := lines(read(t, filepath.Join(release, name)))
	if len(list) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return list
}

// lines returns those that are not blank.
func lines(text string) (list []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			list = append(list, line)
		}
	}
	return list
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
