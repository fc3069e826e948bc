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
func (t *Table) Scan(ctx context.Context, read func(*Rows) error) error {
	faults, err := t.scan(ctx, nil, 1, func(_ int, rows *Rows) error { return read(rows) })
	return cmp.Or(err, Join(faults))
}

func (t *Table) workers() int {
	if len(t.head) < headSize {
		return 1
	}
	return cmp.Or(max(0, t.file.options.Workers), runtime.GOMAXPROCS(0))
}

// scan reads a piece or, with none, the whole table.
func (t *Table) scan(ctx context.Context, piece *Piece, workers int, read func(worker int, rows *Rows) error) (faults []*Error, _ error) {
	group, groupCtx := errgroup.WithContext(ctx)
	source := &cutter{ctx: groupCtx, table: t, line: t.firstLine + cmp.Or(piece, &Piece{}).Lines}
	if t.isColumnar() {
		source.groups = *cmp.Or(piece, &Piece{To: t.parquet.groups()})
	} else {
		text, err := t.rowsText(piece)
		if err != nil {
			return nil, err
		}
		defer text.Close() //nolint:errcheck // only read
		source.text = text
	}
	shares := make([]*Rows, workers)
	for i := range shares {
		shares[i] = &Rows{table: t, source: source}
		group.Go(func() error { return read(i, shares[i]) })
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	for _, rows := range shares {
		faults = append(faults, rows.faults...)
	}
	if source.failure != nil && len(faults) <= MaxErrors {
		faults = append(faults, source.failure)
	}
	return faults, nil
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
	goesOn bool // the text is a piece, whose end may lie within a quoted cell

	mu      sync.Mutex
	groups  Piece // of a Parquet file, in place of its text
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
		end, quoted := c.table.wholeRows(next.text, c.ended && !c.goesOn)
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
