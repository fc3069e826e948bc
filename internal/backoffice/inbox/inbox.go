// Package inbox takes the exports and statements that are dropped into a folder.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	// Quiet is how long nothing in the folder must have changed. Files that are dropped together are so taken together.
	Quiet = 30 * time.Second

	author        = "inbox"
	takenFolder   = "taken"
	refusedFolder = "refused"
)

// Inbox watches one folder. Servers that share the folder may each have one, since a repeated import changes nothing.
type Inbox struct {
	Folder string
	Runs   *runs.Runner
	Zone   *time.Location
	Now    func() time.Time
	Logger *slog.Logger
	// Refused tells a person of files that could not be used.
	Refused func(ctx context.Context, names []string, why error) error

	seen    map[string]state
	changed time.Time
}

// state is what changes while a file is being written.
type state struct{ size, modified int64 }

// Look takes the files once they have stopped growing. Call it every few seconds, from one goroutine.
func (b *Inbox) Look(ctx context.Context) error {
	present, err := b.list()
	if err != nil {
		return err
	}
	if !maps.Equal(present, b.seen) {
		b.seen, b.changed = present, b.Now()
	}
	if len(present) == 0 || b.Now().Sub(b.changed) < Quiet {
		return nil
	}
	exports := map[days][]export{}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		switch role, err := b.roleOf(ctx, name); {
		case err != nil:
			return err
		case role == "":
			if err := b.fileAway(ctx, b.takeStatement(ctx, name), name); err != nil {
				return err
			}
		default:
			of := daysOf(name, b.writtenOn(present[name]))
			exports[of] = append(exports[of], export{role, name})
		}
	}
	for _, of := range slices.SortedFunc(maps.Keys(exports), func(a, b days) int { return int(a.to - b.to) }) {
		var names []string
		for _, e := range exports[of] {
			names = append(names, e.name)
		}
		if err := b.fileAway(ctx, b.takeBooks(ctx, of, exports[of]), names...); err != nil {
			return err
		}
	}
	return nil
}

// list leaves out folders, and what a browser, an editor or a copy has yet to finish.
func (b *Inbox) list() (map[string]state, error) {
	if err := os.MkdirAll(b.Folder, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(b.Folder)
	present := map[string]state{}
	for _, entry := range entries {
		name := entry.Name()
		unfinished := slices.Contains([]string{".part", ".partial", ".filepart", ".tmp", ".crdownload", ".download"}, strings.ToLower(filepath.Ext(name)))
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !unfinished && !strings.HasPrefix(name, ".") && !table.IsJunk(name) {
			present[name] = state{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return present, err
}

func (b *Inbox) takeStatement(ctx context.Context, name string) error {
	file, err := b.open(name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	_, err = b.Runs.Import(ctx, runs.Import{Name: name, Content: file, Author: author})
	return err
}

type export struct{ role, name string }

func (b *Inbox) takeBooks(ctx context.Context, of days, exports []export) error {
	delivery := &runs.Delivery{From: of.from, To: of.to, Author: author, Dropped: true}
	for _, e := range exports {
		file, err := b.open(e.name)
		if err != nil {
			return err
		}
		if err := errors.Join(delivery.Add(e.role, e.name, file), file.Close()); err != nil {
			return err
		}
	}
	_, err := b.Runs.ImportBooks(ctx, delivery)
	return err
}

// open refuses a file that this user may not read, so that it does not hold up the others.
func (b *Inbox) open(name string) (*os.File, error) {
	file, err := os.Open(filepath.Join(b.Folder, name))
	if errors.Is(err, fs.ErrPermission) {
		return nil, refusal.ErrInvalidField.With("%v", err)
	}
	return file, err
}

// fileAway moves files out of the way once they are taken or refused. After any other failure they stay, to be tried again.
func (b *Inbox) fileAway(ctx context.Context, outcome error, names ...string) error {
	folder := filepath.Join(b.Folder, takenFolder)
	if refusal.Is(outcome) {
		folder = filepath.Join(b.Folder, refusedFolder)
		if err := b.Refused(ctx, names, outcome); err != nil {
			return err
		}
	} else if outcome != nil {
		return outcome
	}
	folder = filepath.Join(folder, b.Now().In(b.Zone).Format("2006-01-02T150405"))
	err := os.MkdirAll(folder, 0o700)
	for _, name := range names {
		if err == nil && outcome != nil {
			err = os.WriteFile(filepath.Join(folder, name+".why.txt"), fmt.Appendln(nil, outcome), 0o600)
		}
		if err == nil {
			err = os.Rename(filepath.Join(b.Folder, name), filepath.Join(folder, name))
		}
	}
	b.Logger.Info("inbox", "files", names, "moved_to", folder)
	return err
}
