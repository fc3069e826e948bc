// Package disklist keeps lists of any length in bounded memory, and gives them back in order.
//
// A list holds its items as bytes. Once they fill its memory, they are sorted and go to a temporary file as one run.
// Reading merges the runs.
package disklist

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/internal/base/tempfile"
)

// Store makes lists, and closes them together.
type Store struct {
	Memory  int    // the bytes that each list may hold
	TempDir string // empty means the system's

	mu    sync.Mutex
	lists []*records
}

// Close removes the files of every list.
func (s *Store) Close() (err error) {
	for _, l := range s.lists {
		err = errors.Join(err, l.Close())
	}
	s.lists = nil
	return err
}

// List holds copies of items. It takes them from one goroutine at a time.
type List[T any] struct {
	*records
	order Order[T]
}

// New makes a list. Items with the same key are in an order that depends only on their content. With no order, they stay as they were added.
func New[T any](s *Store, order Order[T]) *List[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &records{store: s, sorted: order != nil}
	s.lists = append(s.lists, l)
	return &List[T]{l, order}
}

// Add copies an item. A failure to write shows when the list is read.
func (l *List[T]) Add(item *T) {
	start := len(l.buffer)
	l.buffer = append(l.buffer, make([]byte, headSize)...)
	if l.order != nil {
		l.buffer = l.order(l.buffer, item)
	}
	binary.LittleEndian.PutUint32(l.buffer[start+4:], uint32(len(l.buffer)-start))
	l.buffer = flat.Append(l.buffer, item)
	binary.LittleEndian.PutUint32(l.buffer[start:], uint32(len(l.buffer)-start))
	l.starts, l.count = append(l.starts, uint32(start)), l.count+1
	if len(l.buffer) > l.store.Memory {
		l.spill()
	}
}

// Each gives the items in order, until visit fails. Each is the caller's to keep. It can be called again, but not by two goroutines at once.
func (l *List[T]) Each(ctx context.Context, visit func(*T) error) error {
	return l.each(ctx, func(r record) error { return visit(flat.Read[T](r.value())) })
}

// Slice gives all the items.
func (l *List[T]) Slice(ctx context.Context) ([]T, error) {
	all := make([]T, 0, l.count)
	err := l.Each(ctx, func(item *T) error {
		all = append(all, *item)
		return nil
	})
	return all, err
}

// Cursor reads a list beside another.
type Cursor[T any] struct {
	Item  *T // nil at the end, and after a failure
	merge *merge
}

// Start gives a cursor on the first item.
func (l *List[T]) Start() *Cursor[T] {
	c := &Cursor[T]{merge: l.merge()}
	c.Next()
	return c
}

// Next moves to the next item.
func (c *Cursor[T]) Next() {
	c.Item = nil
	if r := c.merge.next(); r != nil {
		c.Item = flat.Read[T](r.value())
	}
}

// Err says why the cursor stopped early, if it did.
func (c *Cursor[T]) Err() error { return c.merge.err }

// A record is its own size, where its value starts, its key and its value.
type record []byte

const headSize = 8

func recordAt(bytes []byte) record { return bytes[:binary.LittleEndian.Uint32(bytes)] }
func (r record) key() []byte       { return r[headSize:binary.LittleEndian.Uint32(r[4:])] }
func (r record) value() []byte     { return r[binary.LittleEndian.Uint32(r[4:]):] }

func (r record) compare(other record) int { return bytes.Compare(r[headSize:], other[headSize:]) }

// records is the part of a list that is the same for every type.
type records struct {
	store  *Store
	sorted bool
	count  int64

	buffer []byte
	starts []uint32

	file *tempfile.File
	size int64
	runs []run
	err  error
}

// Len counts the items.
func (l *records) Len() int64 { return l.count }

// Close empties the list, and removes its file.
func (l *records) Close() error {
	file := l.file
	*l = records{store: l.store, sorted: l.sorted}
	return file.Close()
}

func (l *records) sort() {
	if l.sorted {
		slices.SortFunc(l.starts, func(a, b uint32) int { return recordAt(l.buffer[a:]).compare(recordAt(l.buffer[b:])) })
	}
}

func (l *records) each(ctx context.Context, visit func(record) error) error {
	const betweenChecks = 1024
	m := l.merge()
	for n := 0; ; n++ {
		if n%betweenChecks == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r := m.next()
		if r == nil {
			return m.err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
}

// Failure words an error of a temporary file that holds what memory could not.
func Failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keep rows on disk: %w; free some space, choose another temporary folder or allow more memory", err)
}
