package files

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

const carrySuffix = ".carry"

// carryFolder holds a carry file for each day that ended a run, and an index of how they follow from each other.
type carryFolder struct {
	path    string
	runs    map[reconcile.Day]keptRun // by last day; one for each carry file
	earlier map[string]surveyed       // what the index knew of statements, by path
	current map[string]surveyed       // those of them that this run met, and the new ones
}

type folderIndex struct {
	Runs       map[reconcile.Day]keptRun `json:"runs"`
	Statements map[string]surveyed       `json:"statements"`
}

// keptRun is the run that wrote a carry file.
type keptRun struct {
	From  reconcile.Day `json:"from"`
	First bool          `json:"first,omitempty"` // it had no carry to follow
	Stale bool          `json:"stale,omitempty"` // an earlier day has been corrected since
}

// surveyed gives a statement's days, so that an old one is read only once.
type surveyed struct {
	period
	Bytes    int64 `json:"bytes"`
	Modified int64 `json:"modified"`
}

func openCarryFolder(path string) (*carryFolder, error) {
	if err := os.MkdirAll(path, 0o750); err != nil {
		return nil, fmt.Errorf("--carry-dir: %w", err)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("--carry-dir: %w", err)
	}
	f := &carryFolder{path: path, runs: map[reconcile.Day]keptRun{}, current: map[string]surveyed{}}
	var index folderIndex
	switch content, err := os.ReadFile(f.indexPath()); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(content, &index) != nil:
		return nil, fmt.Errorf("%s is damaged; delete it, and run again every day that follows one that you corrected", f.indexPath())
	}
	f.earlier = index.Statements
	for _, entry := range entries {
		name, isCarry := strings.CutSuffix(entry.Name(), carrySuffix)
		if day, err := reconcile.ParseDay(name); isCarry && err == nil {
			kept := index.Runs[day]
			if kept.From == 0 || kept.From > day { // the file was copied in
				kept.From = day
			}
			f.runs[day] = kept
		}
	}
	if len(f.runs) == 0 && len(index.Runs) > 0 {
		return nil, fmt.Errorf("%s has lost its carry files; put them back or, to start afresh, delete %s", path, f.indexPath())
	}
	return f, nil
}

func (f *carryFolder) carryPath(day reconcile.Day) string {
	return filepath.Join(f.path, day.String()+carrySuffix)
}

func (f *carryFolder) indexPath() string { return filepath.Join(f.path, "index.json") }

func (f *carryFolder) days() []reconcile.Day { return slices.Sorted(maps.Keys(f.runs)) }

// before gives the carry file that a run from the day follows, or nothing if the day is the first.
func (f *carryFolder) before(day reconcile.Day) (string, error) {
	if _, ok := f.runs[day-1]; ok {
		return f.carryPath(day - 1), nil
	}
	days := f.days()
	const afresh = "To start afresh, and give up what waits and what is open, name a new folder"
	for _, last := range days {
		if from := f.runs[last].From; from < day && day <= last {
			return "", fmt.Errorf("%s has no carry of %s, because %s was run as one range; run that range again. %s", f.path, day-1, span(from, last), afresh)
		}
	}
	switch earlier, _ := slices.BinarySearch(days, day); {
	case earlier > 0:
		return "", fmt.Errorf("%s has no carry of %s: the last before it is of %s; run %s first. %s",
			f.path, day-1, days[earlier-1], span(days[earlier-1]+1, day-1), afresh)
	case len(days) > 0 && !f.runs[days[0]].First:
		return "", fmt.Errorf("%s no longer has the carry of %s, or any earlier one; put it back. %s", f.path, day-1, afresh)
	}
	return "", nil
}

// record enters a run in the index, and adds to its warnings the days that must be run again.
func (f *carryFolder) record(result *reconcile.Result) error {
	changed := true // also if the old one cannot be read
	if replaced, err := hashFile(f.carryPath(result.To)); err == nil {
		carry := sha256.New()
		if err := result.Carry.Write(carry); err != nil {
			return err
		}
		changed = replaced != hex.EncodeToString(carry.Sum(nil))
	}
	for last, kept := range f.runs {
		kept.Stale = kept.Stale || changed && last >= result.From
		f.runs[last] = kept
	}
	followed, hasFollowed := f.runs[result.From-1]
	f.runs[result.To] = keptRun{From: result.From, First: !hasFollowed, Stale: followed.Stale}

	// The runs that lead to the latest day are the ones that tomorrow will follow.
	latest := slices.Max(f.days())
	if followed.Stale {
		from := f.staleFrom(result.To)
		result.Warnings = append(result.Warnings, reconcile.Warning{
			Code: reconcile.WarnStaleCarry, Day: from, LastDay: latest, Incomplete: true,
			Text: fmt.Sprintf("The carry of the day before is out of date, because an earlier day was corrected. Run %s again, in order.", span(from, latest)),
		})
	} else if f.runs[latest].Stale {
		result.Warnings = append(result.Warnings, reconcile.Warning{
			Code: reconcile.WarnRunAgain, Day: result.To + 1, LastDay: latest,
			Text: fmt.Sprintf("Later days were run before this one was corrected. Run %s again, in order.", span(result.To+1, latest)),
		})
	}
	return nil
}

// staleFrom gives the first day of the stale runs that lead to a day.
func (f *carryFolder) staleFrom(last reconcile.Day) reconcile.Day {
	for f.runs[last].Stale {
		last = f.runs[last].From - 1
	}
	return last + 1
}

func (f *carryFolder) writeIndex(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(folderIndex{f.runs, f.current})
}

// recall gives a statement's days, if an earlier run found them and the file has not changed. The folder may be nil.
func (f *carryFolder) recall(file listed) period {
	if f == nil || file.info == nil {
		return period{}
	}
	known := f.earlier[file.path]
	if known.Bytes != file.info.Size() || known.Modified != file.info.ModTime().UnixNano() {
		return period{}
	}
	f.current[file.path] = known
	return known.period
}

func (f *carryFolder) remember(file listed, days period) {
	if f != nil && file.info != nil {
		f.current[file.path] = surveyed{days, file.info.Size(), file.info.ModTime().UnixNano()}
	}
}
