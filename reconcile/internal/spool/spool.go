// Package spool brings together the rows that share a key, in bounded memory.
//
// Writers scatter rows by the hash of their key into blocks of plain bytes, which the garbage collector need not scan.
// Once the memory is used up, full blocks go to disk. Each partition is then grouped alone, and is small enough to stay in cache.
package spool

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/reconctl/reconctl/reconcile/internal/prefetch"
)

// MaxKey is the length of the longest key, in bytes.
const MaxKey = 255

const (
	partitionBits = 10
	partitions    = 1 << partitionBits // at a million orders, each fits in a core's own cache
	blockBits     = 13
	blockSize     = 1 << blockBits
	smallSlab     = 512 << 10
	largeSlab     = 16 << 20 // several huge pages

	// A row is its hash (4 bytes), its whole size (2), its key's length (1), its key and its value.
	headerSize = 7
	typicalRow = 128
)

// WriterBytes is the memory that each [Writer] may hold beyond the spool's limit.
const WriterBytes = partitions*blockSize + spillBlocks*blockSize + smallSlab

// Spool holds rows until they are grouped.
type Spool struct {
	seed    maphash.Seed
	tempDir string
	limit   int64
	held    atomic.Int64

	mu      sync.Mutex
	folder  string
	writers []*Writer
}

// New makes a spool that keeps limit bytes in memory, and the rest in a new folder under tempDir.
func New(limit int64, tempDir string) *Spool {
	return &Spool{seed: maphash.MakeSeed(), limit: limit, tempDir: tempDir}
}

// Held gives the bytes of memory that the rows take.
func (s *Spool) Held() int64 { return s.held.Load() }

// Close lets go of the rows, and removes what was spilled. It can be called again.
func (s *Spool) Close() error {
	var err error
	for _, w := range s.writers {
		if w.spill != nil {
			err = errors.Join(err, w.spill.file.Close())
		}
		*w = Writer{}
	}
	if s.folder != "" {
		err = errors.Join(err, os.RemoveAll(s.folder))
	}
	s.writers, s.folder = nil, ""
	return err
}

// Writer adds rows from one goroutine at a time.
type Writer struct {
	open  [partitions][]byte
	rows  [partitions]int
	full  [partitions][][]byte
	slab  []byte
	held  int
	spool *Spool
	spill *spillFile
	err   error
}

// NewWriter makes a writer.
func (s *Spool) NewWriter() *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Writer{spool: s}
	s.writers = append(s.writers, w)
	return w
}

// Add makes room for a value of a few hundred bytes at most, which the caller fills before it adds another.
func (w *Writer) Add(key string, size int) []byte {
	hash := maphash.String(w.spool.seed, key)
	p := uint16(hash >> (64 - partitionBits))
	size += headerSize + len(key)
	if cap(w.open[p])-len(w.open[p]) < size {
		w.turn(p)
	}
	start := len(w.open[p])
	w.open[p] = w.open[p][:start+size]
	w.rows[p]++
	row := w.open[p][start:]
	prefetch.Lines(unsafe.Pointer(&row[size-1]), typicalRow+1) // for the partition's next row
	binary.LittleEndian.PutUint64(row, uint64(uint32(hash))|uint64(size)<<32|uint64(len(key))<<48)
	copy(row[headerSize:], key)
	return row[headerSize+len(key):]
}

// Err reports a failure to spill. The rows added since are lost.
func (w *Writer) Err() error { return w.err }

// turn gives a partition an empty block.
func (w *Writer) turn(p uint16) {
	old := w.open[p]
	if fresh := w.block(old == nil); fresh != nil {
		if old != nil {
			w.full[p] = append(w.full[p], old)
		}
		w.open[p] = fresh
		return
	}
	if w.err == nil && w.spill == nil {
		w.spill, w.err = w.spool.newSpillFile()
	}
	if w.err == nil {
		w.err = w.spill.add(p, old)
	}
	w.open[p] = old[:0]
}

// block gives an empty block, or nil if the memory is used up and the caller can do without.
func (w *Writer) block(needed bool) []byte {
	if len(w.slab) == 0 {
		room := w.spool.limit - w.spool.held.Load()
		most := int(min(max(room/16, smallSlab), largeSlab)) &^ (blockSize - 1)
		size := min(max(w.held, blockSize), most) // a small run takes little
		if room <= 0 {
			if size = blockSize; !needed {
				return nil
			}
		}
		w.slab, w.held = make([]byte, size), w.held+size
		w.spool.held.Add(int64(size))
		if size > smallSlab {
			preferHugePages(w.slab)
		}
	}
	block := w.slab[:0:blockSize]
	w.slab = w.slab[blockSize:]
	return block
}
