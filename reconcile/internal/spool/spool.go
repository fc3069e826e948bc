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
	maxSlab       = 16 << 20

	// A row is its hash (4 bytes), its whole size (2), its key's length (1), its key and its value.
	headerSize = 7
	typicalRow = 128
)

// WriterBytes is the memory that each [Writer] may hold beyond the spool's limit.
const WriterBytes = partitions*blockSize + spillBlocks*blockSize

// Spool holds rows until they are grouped.
type Spool struct {
	seed    maphash.Seed
	tempDir string
	limit   int64

	mu      sync.Mutex
	held    int64
	slab    []byte
	folder  string
	writers []*Writer
}

// New makes a spool that keeps limit bytes in memory, and the rest in a new folder under tempDir.
func New(limit int64, tempDir string) *Spool {
	return &Spool{seed: maphash.MakeSeed(), limit: limit, tempDir: tempDir}
}

// Close removes what was spilled.
func (s *Spool) Close() error {
	var err error
	for _, w := range s.writers {
		if w.spill != nil {
			err = errors.Join(err, w.spill.file.Close())
		}
	}
	if s.folder != "" {
		err = errors.Join(err, os.RemoveAll(s.folder))
	}
	s.writers, s.slab, s.folder = nil, nil, ""
	return err
}

// block gives an empty block, or nil if the memory is used up and the caller can do without.
func (s *Spool) block(needed bool) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held >= s.limit && !needed {
		return nil
	}
	if len(s.slab) == 0 {
		s.slab = make([]byte, min(max(s.held, blockSize), maxSlab))
		preferHugePages(s.slab)
	}
	block := s.slab[:0:blockSize]
	s.slab = s.slab[blockSize:]
	s.held += blockSize
	return block
}

// Writer adds rows from one goroutine at a time.
type Writer struct {
	open  [partitions][]byte
	rows  [partitions]int
	full  [partitions][][]byte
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
	if fresh := w.spool.block(old == nil); fresh != nil {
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
