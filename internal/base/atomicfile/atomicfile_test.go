package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestAFailedBatchReplacesNothingAndLeavesNoLitter(t *testing.T) {
	folder := t.TempDir()
	report := filepath.Join(folder, "report")
	must(t, Write(report, text("old")))

	var batch Batch
	must(t, batch.Add(report, text("new")))
	full := errors.New("disk full")
	if err := batch.Add(filepath.Join(folder, "carry"), func(io.Writer) error { return full }); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	batch.Discard()

	wantContent(t, report, "old")
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestReplacingKeepsLinksAndPermissions(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, Write(link, text("new")))

	wantContent(t, target, "new")
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestErrorsNameTheTargetAlone(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{filepath.Join(folder, "absent", "report"), folder} {
		err := Write(path, text("new"))
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestNoFileIsLeftForEveryUserToRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report")
	for _, step := range []struct{ before, after os.FileMode }{{0, 0o600}, {0o644, 0o600}, {0o640, 0o640}} {
		if step.before != 0 {
			must(t, os.Chmod(path, step.before))
		}
		must(t, Write(path, text("new")))
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != step.after {
			t.Errorf("after mode %o: got %v, %v", step.before, info.Mode(), err)
		}
	}
}
