package disklist

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"io"
	"slices"

	"github.com/reconctl/reconctl/internal/base/tempfile"
)

const (
	// mostRuns of one length are merged into a longer one, so that a reader needs few buffers however long the list is.
	mostRuns   = 256
	bufferSize = 32 << 10
)

// run is a stretch of the file that is in order.
type run struct {
	offset, size int64
	merges       int // that its records have been through
}

func (l *records) spill() {
	l.sort()
	rest := l.starts
	l.write(0, func() (r record) {
		if len(rest) > 0 {
			r, rest = recordAt(l.buffer[rest[0]:]), rest[1:]
		}
		return r
	})
	l.buffer, l.starts = l.buffer[:0], l.starts[:0]
	for first := len(l.runs) - mostRuns; l.err == nil && first >= 0 && l.runs[first].merges == l.runs[len(l.runs)-1].merges; first = len(l.runs) - mostRuns {
		m, merges := l.mergeRuns(l.runs[first:]), l.runs[first].merges
		l.runs = l.runs[:first]
		l.write(merges+1, m.next)
		l.err = cmp.Or(l.err, m.err)
	}
}

// write adds a run.
func (l *records) write(merges int, next func() record) {
	var err error
	if l.err == nil && l.file == nil {
		l.file, err = tempfile.New(l.store.TempDir)
	}
	if l.err = cmp.Or(l.err, Failure(err)); l.err != nil {
		return
	}
	out, start := bufio.NewWriterSize(l.file, 4*bufferSize), l.size
	for r := next(); r != nil; r = next() {
		_, _ = out.Write(r) // Flush gives the first error
		l.size += int64(len(r))
	}
	if l.err = Failure(out.Flush()); l.sorted || l.runs == nil {
		l.runs = append(l.runs, run{start, l.size - start, merges})
	} else {
		l.runs[0].size = l.size
	}
}

// merge reads some runs, or else the buffer.
type merge struct {
	list    *records
	unread  []uint32
	readers readers
	begun   bool
	err     error
}

// merge lets go of the buffer of a list that has spilled, since no more is likely to be added.
func (l *records) merge() *merge {
	if l.file == nil {
		l.sort()
		return &merge{list: l, unread: l.starts, err: l.err}
	}
	if len(l.starts) > 0 {
		l.spill()
	}
	l.buffer, l.starts = nil, nil
	return l.mergeRuns(l.runs)
}

func (l *records) mergeRuns(runs []run) *merge {
	m := &merge{list: l, err: l.err}
	for _, r := range runs {
		reader := &reader{source: bufio.NewReaderSize(io.NewSectionReader(l.file, r.offset, r.size), int(min(r.size, bufferSize))), left: r.size}
		if m.advance(reader) {
			m.readers = append(m.readers, reader)
		}
	}
	heap.Init(&m.readers)
	return m
}

// next gives a record that lasts until the next call, or nil.
func (m *merge) next() (r record) {
	if m.begun && len(m.readers) > 0 {
		if m.advance(m.readers[0]) {
			heap.Fix(&m.readers, 0)
		} else {
			heap.Pop(&m.readers)
		}
	}
	switch m.begun = true; {
	case m.err != nil:
	case len(m.unread) > 0:
		r, m.unread = recordAt(m.list.buffer[m.unread[0]:]), m.unread[1:]
	case len(m.readers) > 0:
		r = m.readers[0].record
	}
	return r
}

func (m *merge) advance(r *reader) bool {
	if r.left == 0 || m.err != nil {
		return false
	}
	head, err := r.source.Peek(headSize)
	if err == nil {
		size := int(binary.LittleEndian.Uint32(head))
		r.record, r.left = slices.Grow(r.record[:0], size)[:size], r.left-int64(size)
		_, err = io.ReadFull(r.source, r.record)
	}
	m.err = Failure(err)
	return err == nil
}

type reader struct {
	source *bufio.Reader
	left   int64
	record record
}

// readers is a heap, by the record that each holds. None is pushed.
type readers []*reader

func (h readers) Len() int           { return len(h) }
func (h readers) Less(i, j int) bool { return h[i].record.compare(h[j].record) < 0 }
func (h readers) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *readers) Push(any)          {}

func (h *readers) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
