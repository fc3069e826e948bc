package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/statements"
)

// listed is a file that was named, or that lies in a folder that was.
type listed struct {
	path  string
	below string // its path below that folder, with slashes
	size  int64
	info  fs.FileInfo // nil if it is remote
}

func (f listed) inFolder() bool { return f.below != "" }

func (f listed) opening() opening { return opening{path: f.path, size: f.size, below: f.below} }

func (f listed) isSame(other listed) bool {
	return f.path == other.path || f.info != nil && other.info != nil && os.SameFile(f.info, other.info)
}

// lister turns the paths given for one kind of input into files, and refuses a file that it has met before.
type lister struct {
	cluster Cluster
	seen    []listed
}

const emptyFolderAdvice = "put the files there, or name them"

func (l *lister) list(ctx context.Context, paths ...string) (files []listed, _ error) {
	var errs []error
	for _, given := range paths {
		var found []listed
		var err error
		if isRemote(given) {
			found, err = l.listRemote(ctx, given)
		} else if given != "" {
			found, err = listLocal(given)
		}
		errs = append(errs, err)
		for _, f := range found {
			if slices.ContainsFunc(l.seen, f.isSame) {
				errs = append(errs, fmt.Errorf("%s: the file is given twice; give it once", f.path))
			} else {
				l.seen, files = append(l.seen, f), append(files, f)
			}
		}
	}
	return files, errors.Join(errs...)
}

func listLocal(given string) (files []listed, _ error) {
	paths, err := statements.List(given)
	if empty, ok := errors.AsType[*statements.Error](err); ok {
		empty.Advice = emptyFolderAdvice
	}
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, path := range paths {
		info, err := os.Stat(path)
		if errs = append(errs, err); err != nil {
			continue
		}
		f := listed{path: path, size: info.Size(), info: info}
		if below, _ := filepath.Rel(given, path); path != given {
			f.below = filepath.ToSlash(below)
		}
		files = append(files, f)
	}
	return files, errors.Join(errs...)
}

// splitAccount reads [ACCOUNT=]PATH. A path that exists is taken whole, even with an = in it.
func splitAccount(given string) (account, path string) {
	account, path, named := strings.Cut(given, "=")
	if _, err := os.Stat(given); err == nil || !named || isRemote(given) {
		return "", given
	}
	return account, path
}
