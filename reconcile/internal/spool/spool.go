// Package spool brings together the rows that share a key, in bounded memory.
//
// Writers scatter rows by the hash of their key into blocks of plain bytes, which the garbage collector need not scan.
// Once the memory is used up, full blocks go to disk. Each partition is then grouped alone, and is small enough to stay in cache.
package spool

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/reconcile/internal/prefetch"
)

// MaxKey is the length of the longest key, in bytes.
const MaxKey = 255

const (
	partitionBits = 10
	partitions    = 1 << partitionBits // at a million orders, each fits in a core's own cache
	blockSize     = 8 << 10
	smallSlab     = 512 << 10
	largeSlab     = 16 << 20 // several huge pages

	// A row is its hash (3 bytes), its key's length (1), its whole size (4), its key and its value.
	headerSize = 8
	hashMask   = 1<<24 - 1
	typicalRow = 128
)

// WriterBytes is the memory that each [Writer] may hold beyond the spool's limit.
const WriterBytes = (partitions+leastSpill)*blockSize + spillBuffer + smallSlab

// Spool holds rows until they are grouped.
type Spool struct {
	// Limit is the bytes to keep in memory. It may change while no writer is in use.
	Limit int64

	seed    uint64
	tempDir string
	held    atomic.Int64

	mu      sync.Mutex
	writers []*Writer
}

// New makes a spool that keeps limit bytes in memory, and the rest in tempDir. A key has the same partition in every process.
func New(limit int64, tempDir string) *Spool { return &Spool{Limit: limit, tempDir: tempDir} }

// Held gives the bytes of memory that the rows take.
func (s *Spool) Held() int64 { return s.held.Load() }

// Close lets go of the rows, and removes what was spilled. The writers can then be used again.
func (s *Spool) Close() (err error) {
	for _, w := range s.writers {
		if w.held > 0 {
			err = errors.Join(err, w.spill.file.Close())
			*w = Writer{spool: s, seed: s.seed}
		}
	}
	s.held.Store(0)
	return err
}

// Writer adds rows from one goroutine at a time.
type Writer struct {
	open  [partitions]openBlock
	full  [partitions][][]byte
	seed  uint64
	fulls int      // bytes
	free  [][]byte // blocks whose rows have been spilled
	slab  []byte
	held  int
	spool *Spool
	spill spillFile
	err   error
}

// openBlock is all that adding a row touches, in half a cache line.
type openBlock struct {
	bytes []byte
	rows  int // of the whole partition
}

// NewWriter makes a writer.
func (s *Spool) NewWriter() *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Writer{spool: s, seed: s.seed}
	s.writers = append(s.writers, w)
	return w
}

// Add makes room for a value, which the caller fills before it adds another.
func (w *Writer) Add(key string, size int) []byte {
	hash := xxh3.HashStringSeed(key, w.seed)
	p := hash >> (64 - partitionBits)
	block := &w.open[p]
	size += headerSize + len(key)
	if cap(block.bytes)-len(block.bytes) < size {
		w.turn(int(p), size)
	}
	start := len(block.bytes)
	block.bytes = block.bytes[:start+size]
	block.rows++
	row := block.bytes[start:]
	prefetch.Lines(unsafe.Pointer(&row[size-1]), typicalRow+1) // for the partition's next row
	binary.LittleEndian.PutUint64(row, hash&hashMask|uint64(len(key))<<24|uint64(size)<<32)
	copy(row[headerSize:], key)
	return row[headerSize+len(key):]
}

// Err reports a failure to spill. The rows added since are lost.
func (w *Writer) Err() error { return w.err }

// turn gives a partition an empty block with room for a row.
func (w *Writer) turn(p, size int) {
	room := w.spool.Limit - w.spool.held.Load()
	if old := w.open[p].bytes; old != nil {
		w.full[p], w.fulls = append(w.full[p], old), w.fulls+cap(old)
	}
	if hasBlock := len(w.free)+len(w.slab) > 0 && size <= blockSize; room <= 0 && !hasBlock && w.fulls >= leastSpill*blockSize {
		w.spillFull()
	}
	switch last := len(w.free) - 1; {
	case size > blockSize:
		w.open[p].bytes = w.allocate(size)[:0]
	case last >= 0:
		w.open[p].bytes, w.free = w.free[last], w.free[:last]
	default:
		if len(w.slab) == 0 {
			most := int(min(max(room/16, smallSlab), largeSlab))
			w.slab = w.allocate(min(max(w.held, blockSize), most) &^ (blockSize - 1)) // a small run takes little
		}
		w.open[p].bytes, w.slab = w.slab[:0:blockSize], w.slab[blockSize:]
	}
}

func (w *Writer) allocate(size int) []byte {
	w.count(size)
	bytes := make([]byte, size)
	if size > smallSlab {
		preferHugePages(bytes)
	}
	return bytes
}

func (w *Writer) count(bytes int) {
	w.held += bytes
	w.spool.held.Add(int64(bytes))
}

func sizeOf(row []byte) int { return int(binary.LittleEndian.Uint32(row[4:])) }

func keyOf(row []byte) string { return unsafe.String(&row[headerSize], row[3]) }

func valueOf(row []byte) []byte { return row[headerSize+int(row[3]) : sizeOf(row)] }
