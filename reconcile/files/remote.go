package files

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// A drive's letter is no scheme.
var address = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+:/`)

func isRemote(path string) bool { return address.MatchString(path) }

// listRemote leaves out what is left out of a local folder.
func (l *lister) listRemote(ctx context.Context, given string) (files []listed, _ error) {
	if l.cluster == nil {
		return nil, fmt.Errorf("%s: only Spark reads such an address, and only for books and statements; add --spark, or copy the files here", given)
	}
	found, err := l.cluster.List(ctx, given)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Remote) int { return strings.Compare(a.Address, b.Address) })
	for _, file := range found {
		if slices.ContainsFunc(strings.Split(file.Below, "/"), func(name string) bool { return strings.HasPrefix(name, ".") || table.IsJunk(name) }) {
			continue
		}
		files = append(files, listed{path: file.Address, below: file.Below, size: file.Size})
	}
	if files == nil {
		return nil, &table.Error{File: given, Problem: "is a folder with no files in it", Advice: emptyFolderAdvice}
	}
	return files, nil
}

// content gives nil for a local file.
func (r *run) content(ctx context.Context, o *opening) *io.SectionReader {
	if !isRemote(o.path) {
		return nil
	}
	return io.NewSectionReader(&remoteFile{size: o.size, fetch: func(into []byte, offset int64) error { return r.Cluster.ReadAt(ctx, o.path, into, offset) }}, 0, o.size)
}

// remoteFile lets the driver look at a file's header. It fetches a page at a time, since each fetch is slow.
type remoteFile struct {
	size  int64
	fetch func(into []byte, offset int64) error

	mu    sync.Mutex
	start int64
	page  []byte
}

func (f *remoteFile) ReadAt(into []byte, offset int64) (n int, _ error) {
	const pageSize = 128 << 10
	f.mu.Lock()
	defer f.mu.Unlock()
	for at := offset; n < len(into); at = offset + int64(n) {
		if at < f.start || at >= f.start+int64(len(f.page)) {
			page := make([]byte, min(pageSize, f.size-at))
			if err := f.fetch(page, at); err != nil {
				return n, err
			}
			f.start, f.page = at, page
		}
		n += copy(into[n:], f.page[at-f.start:])
	}
	return n, nil
}
