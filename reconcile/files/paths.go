package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/statements"
)

// listed is a file that was named, or that lies in a folder that was.
type listed struct {
	path     string
	info     fs.FileInfo
	inFolder bool
}

// lister turns the paths given for one kind of input into files, and refuses a file that it has met before.
type lister struct{ seen []fs.FileInfo }

func (l *lister) list(paths ...string) (files []listed, _ error) {
	var errs []error
	for _, given := range paths {
		if given == "" {
			continue
		}
		found, err := statements.List(given)
		if empty, ok := errors.AsType[*statements.Error](err); ok {
			empty.Advice = "put the files there, or name them"
		}
		if errs = append(errs, err); err != nil {
			continue
		}
		for _, path := range found {
			switch info, err := os.Stat(path); {
			case err != nil:
				errs = append(errs, err)
			case slices.ContainsFunc(l.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
				errs = append(errs, fmt.Errorf("%s: the file is given twice; give it once", path))
			default:
				l.seen, files = append(l.seen, info), append(files, listed{path, info, path != given})
			}
		}
	}
	return files, errors.Join(errs...)
}

// splitAccount reads [ACCOUNT=]PATH. A path that exists is taken whole, even with an = in it.
func splitAccount(given string) (account, path string) {
	account, path, named := strings.Cut(given, "=")
	if _, err := os.Stat(given); err == nil || !named {
		return "", given
	}
	return account, path
}
