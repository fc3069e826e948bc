package spool

import (
	"context"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/reconcile/internal/prefetch"
)

// Visit takes one key and its values, in no set order. They are views of memory that is reused once it returns.
type Visit func(key string, values [][]byte)

// Each gives every key to one of the visitors, which run at once. No writer may be in use. It can be called again.
func (s *Spool) Each(ctx context.Context, visitors []Visit) error {
	largest := 1
	for _, w := range s.writers {
		if w.err == nil && w.spill != nil {
			w.err = w.spill.flush()
		}
		if w.err != nil {
			return w.err
		}
		if w.spill != nil {
			largest += blockSize * len(slices.MaxFunc(w.spill.blocks[:], func(a, b []spilled) int { return len(a) - len(b) }))
		}
	}
	// Each visitor holds a partition that it read back. Together they get a quarter of the limit.
	visitors = visitors[:min(len(visitors), max(1, int(s.limit/4)/largest))]

	var taken atomic.Int32
	workers, ctx := errgroup.WithContext(ctx)
	for _, visit := range visitors {
		workers.Go(func() error {
			var g grouper
			for p := taken.Add(1) - 1; p < partitions && ctx.Err() == nil; p = taken.Add(1) - 1 {
				rows, err := g.load(s.writers, int(p))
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

// link chains the rows of one hash. Its place is a block's number and an offset in it.
type link struct{ place, previous uint32 }

func (g *grouper) load(writers []*Writer, p int) (rows int, err error) {
	g.blocks = g.blocks[:0]
	onDisk := 0
	for _, w := range writers {
		rows += w.rows[p]
		g.blocks = append(append(g.blocks, w.full[p]...), w.open[p])
		if w.spill != nil {
			onDisk += len(w.spill.blocks[p]) * blockSize
		}
	}
	if onDisk > len(g.disk) {
		g.disk = make([]byte, onDisk+onDisk/8)
	}
	free := g.disk
	for _, w := range writers {
		if w.spill == nil {
			continue
		}
		for _, block := range w.spill.blocks[p] {
			if _, err := w.spill.file.ReadAt(free[:block.size], block.offset); err != nil {
				return 0, spillError(err)
			}
			g.blocks, free = append(g.blocks, free[:block.size]), free[block.size:]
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
			hash := binary.LittleEndian.Uint32(row)
			at := hash & mask
			for slots[at].last != 0 && slots[at].hash != hash {
				at = (at + 1) & mask
			}
			if slots[at].last == 0 {
				used = append(used, at)
			}
			links = append(links, link{uint32(number<<blockBits | offset), slots[at].last})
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
					values = append(values, row[headerSize+len(key):sizeOf(row)])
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

func (g *grouper) row(l link) []byte { return g.blocks[l.place>>blockBits][l.place&(blockSize-1):] }

func sizeOf(row []byte) int { return int(binary.LittleEndian.Uint16(row[4:])) }

func keyOf(row []byte) string { return unsafe.String(&row[headerSize], row[headerSize-1]) }
