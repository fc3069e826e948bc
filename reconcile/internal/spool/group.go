package spool

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/reconcile/internal/prefetch"
)

// Visit takes one key and its values, in no set order. They are views of memory that is reused once it returns.
type Visit func(key string, values [][]byte)

// Each gives every key to one of the visitors, which run at once. No writer may be in use. It can be called again.
func (s *Spool) Each(ctx context.Context, visitors []Visit) error {
	if err := s.failure(); err != nil || s.Held() == 0 {
		return cmp.Or(err, ctx.Err())
	}
	largest := int64(1)
	for p := range partitions {
		largest = max(largest, s.spilled(p))
	}
	// Each visitor holds a partition that it read back. Together they get a quarter of the limit.
	visitors = visitors[:min(int64(len(visitors)), max(1, s.Limit/4/largest))]

	var taken atomic.Int32
	workers, ctx := errgroup.WithContext(ctx)
	for _, visit := range visitors {
		workers.Go(func() error {
			var g grouper
			for p := taken.Add(1) - 1; p < partitions && ctx.Err() == nil; p = taken.Add(1) - 1 {
				rows, err := g.load(s, int(p))
				if err != nil {
					return err
				}
				if g.index(rows); len(g.links)-1 != rows {
					return errors.New("rows were lost between reading and matching")
				}
				g.visit(visit)
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

func (s *Spool) failure() (err error) {
	for _, w := range s.writers {
		err = cmp.Or(err, w.err)
	}
	return err
}

// grouper is one worker's scratch, reused for each partition.
type grouper struct {
	blocks [][]byte
	disk   []byte
	slots  []slot   // open addressing, by hash
	used   []uint32 // the slots in use
	links  []link   // the first is unused, so that zero ends a chain
	rows   [][]byte // of one hash
	values [][]byte
}

type slot struct{ hash, last uint32 }

// link chains the rows of one hash.
type link struct{ block, offset, previous uint32 }

func (g *grouper) load(s *Spool, p int) (rows int, err error) {
	g.blocks = g.blocks[:0]
	if onDisk := s.spilled(p); onDisk > int64(len(g.disk)) {
		g.disk = make([]byte, onDisk+onDisk/8)
	}
	free := g.disk
	for _, w := range s.writers {
		if w.open[p].rows == 0 {
			continue
		}
		rows += w.open[p].rows
		g.blocks = append(append(g.blocks, w.full[p]...), w.open[p].bytes)
		for _, part := range w.spill.of(p) {
			if _, err := w.spill.file.ReadAt(free[:part.size], part.offset); err != nil {
				return 0, disklist.Failure(err)
			}
			g.blocks, free = append(g.blocks, free[:part.size]), free[part.size:]
		}
	}
	return rows, nil
}

// index chains the rows by hash alone. Comparing keys here would wait for memory that visit has to fetch anyway.
func (g *grouper) index(rows int) {
	size := 1 << bits.Len(uint(rows+rows/8))
	g.slots = slices.Grow(g.slots[:0], size)[:size]
	clear(g.slots)
	slots, mask := g.slots, uint32(size-1)
	used, links := g.used[:0], g.links[:0]
	links = append(links, link{})
	for number, block := range g.blocks {
		following := g.blocks[min(number+1, len(g.blocks)-1)]
		for offset := 0; offset < len(block); {
			row := block[offset:]
			if offset < len(following) {
				prefetch.Lines(unsafe.Pointer(&following[offset]), sizeOf(row))
			}
			hash := binary.LittleEndian.Uint32(row) & hashMask
			at := hash & mask
			for slots[at].last != 0 && slots[at].hash != hash {
				at = (at + 1) & mask
			}
			if slots[at].last == 0 {
				used = append(used, at)
			}
			links = append(links, link{uint32(number), uint32(offset), slots[at].last})
			slots[at] = slot{hash, uint32(len(links) - 1)}
			offset += sizeOf(row)
		}
	}
	g.used, g.links = used, links
}

func (g *grouper) visit(visit Visit) {
	const ahead = 3 // keys, whose rows are fetched meanwhile
	rows, values := g.rows, g.values
	for n, at := range g.used {
		for i := g.slots[g.used[min(n+ahead, len(g.used)-1)]].last; i != 0; i = g.links[i].previous {
			prefetch.Lines(unsafe.Pointer(&g.row(g.links[i])[0]), typicalRow)
		}
		for i := g.slots[at].last; i != 0; i = g.links[i].previous {
			rows = append(rows, g.row(g.links[i]))
		}
		for len(rows) > 0 { // more than once only if keys share a hash
			key, others := keyOf(rows[0]), rows[:0]
			values = values[:0]
			for _, row := range rows {
				if keyOf(row) == key {
					values = append(values, valueOf(row))
				} else {
					others = append(others, row)
				}
			}
			visit(key, values)
			rows = others
		}
	}
	g.rows, g.values = rows, values
}

func (g *grouper) row(l link) []byte { return g.blocks[l.block][l.offset:] }
