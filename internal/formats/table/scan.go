package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// MaxLine is the most bytes that one row may have.
const MaxLine = 1 << 20

// chunkSize keeps a chunk and its index in the cache of the core that read it.
const chunkSize = 64 << 10

// Scan calls read once, with the rows below the header in their order. It returns read's error, or else
// the faults that were noted on the rows, as *ListError.
func (t *Table) Scan(ctx context.Context, read func(*Rows) error) error { return t.scan(ctx, 1, read) }

// ScanParallel is Scan with a call of read on every core. Each call gets a share of the rows.
// The faults that are reported do not depend on how the rows were shared.
func (t *Table) ScanParallel(ctx context.Context, read func(*Rows) error) error {
	workers := t.file.options.Workers
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	if len(t.head) < headSize {
		workers = 1
	}
	return t.scan(ctx, workers, read)
}

func (t *Table) scan(ctx context.Context, workers int, read func(*Rows) error) error {
	text, err := t.Text()
	if err != nil {
		return err
	}
	defer text.Close() //nolint:errcheck // only read
	if _, err := io.CopyN(io.Discard, text, int64(t.offset)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	source := &cutter{ctx: groupCtx, table: t, text: text, line: t.firstLine}
	shares := make([]*Rows, workers)
	for i := range shares {
		shares[i] = &Rows{table: t, source: source}
		group.Go(func() error { return read(shares[i]) })
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	var faults []*Error
	for _, rows := range shares {
		faults = append(faults, rows.faults...)
	}
	if source.failure != nil && len(faults) <= MaxErrors {
		faults = append(faults, source.failure)
	}
	return Join(faults)
}

// chunk is a run of whole rows. Its text ends in a line feed.
type chunk struct {
	text    []byte
	line    int // the number of its first line
	lines   int
	quoted  bool // some cell is in quotes
	unended bool // the last line feed is not the file's own
}

// cutter hands out a table's chunks in order.
type cutter struct {
	ctx    context.Context
	table  *Table
	faults atomic.Int64

	mu      sync.Mutex
	text    io.Reader
	rest    []byte // the start of a row that the last chunk could not hold whole
	line    int
	ended   bool
	failure *Error
}

// cut reads the next chunk into the buffer, or into a larger one. At the end its text is empty.
func (c *cutter) cut(buffer []byte) chunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended || c.faults.Load() > MaxErrors || c.ctx.Err() != nil {
		return chunk{}
	}
	next := chunk{text: append(buffer[:0], c.rest...), line: c.line}
	for {
		held := len(next.text)
		size := min(held+chunkSize, MaxLine)
		next.text = slices.Grow(next.text, size+blockSize-held)
		n, err := io.ReadFull(c.text, next.text[held:size])
		next.text = next.text[:held+n]
		if c.ended = err != nil; c.ended {
			if located, failed := errors.AsType[*Error](err); failed {
				c.failure = located
				return chunk{}
			}
			if next.unended = len(next.text) > 0 && next.text[len(next.text)-1] != '\n'; next.unended {
				next.text = append(next.text, '\n')
			}
		}
		end, quoted := c.table.wholeRows(next.text, c.ended)
		if end > 0 || c.ended {
			c.rest = append(c.rest[:0], next.text[end:]...)
			next.text, next.quoted = next.text[:end], quoted
			next.lines = bytes.Count(next.text, []byte{'\n'})
			c.line += next.lines
			return next
		}
		if size == MaxLine {
			c.ended = true
			c.failure = &Error{File: c.table.Name, Line: c.line, Problem: fmt.Sprintf("the row is longer than %d MiB", MaxLine>>20),
				Advice: "look for a quote that is never closed"}
			return chunk{}
		}
	}
}

// wholeRows gives the length of the complete rows at the start of text, and whether any has a quoted cell.
func (t *Table) wholeRows(text []byte, final bool) (end int, quoted bool) {
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	at := 0    // everything before it has been looked at
	plain := 0 // no quoted cell lies between it and at
	for {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return len(text), quoted
		}
		open := at + i
		at = open + 1
		if !t.opensCell(text, open) {
			continue
		}
		quoted = true
		if i := bytes.LastIndexByte(text[plain:open], '\n'); i >= 0 {
			end = plain + i + 1
		}
		switch _, after, state := t.closeQuote(text, open); {
		case state == closed:
			at = after
		case state == unclosed && !final:
			return end, quoted
		}
		plain = at
	}
}
