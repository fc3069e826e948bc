package spool

import (
	"bufio"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/internal/base/tempfile"
)

const (
	leastSpill  = 64 // blocks
	spillBuffer = 256 << 10
)

// spillFile holds one writer's runs. Each is in order of partition, so that a partition comes back in one read for each run.
type spillFile struct {
	file     *tempfile.File
	out      *bufio.Writer
	size     int64
	portions [][]portion // by partition
}

type portion struct{ offset, size int64 }

// spillFull writes every full block, and keeps their memory for further rows.
func (w *Writer) spillFull() {
	f := &w.spill
	if w.err == nil && f.file == nil {
		var err error
		f.file, err = tempfile.New(w.spool.tempDir)
		f.out, f.portions, w.err = bufio.NewWriterSize(f.file, spillBuffer), make([][]portion, partitions), disklist.Failure(err)
	}
	for p, blocks := range w.full {
		start := f.size
		for _, block := range blocks {
			if f.size += int64(len(block)); w.err == nil {
				_, _ = f.out.Write(block) // Flush gives the first error
			}
			if cap(block) == blockSize {
				w.free = append(w.free, block[:0])
			} else {
				w.count(-cap(block))
			}
		}
		if clear(blocks); f.size > start {
			w.full[p], f.portions[p] = blocks[:0], append(f.portions[p], portion{start, f.size - start})
		}
	}
	if w.fulls = 0; w.err == nil {
		w.err = disklist.Failure(f.out.Flush())
	}
}

func (f *spillFile) of(partition int) []portion {
	if f.portions == nil {
		return nil
	}
	return f.portions[partition]
}

// spilled gives the bytes of a partition that are on disk.
func (s *Spool) spilled(partition int) (size int64) {
	for _, w := range s.writers {
		for _, part := range w.spill.of(partition) {
			size += part.size
		}
	}
	return size
}
