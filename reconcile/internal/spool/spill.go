package spool

import (
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

const spillBlocks = 64 // in one record batch

var spillSchema = arrow.NewSchema([]arrow.Field{{Name: "block", Type: &arrow.FixedSizeBinaryType{ByteWidth: blockSize}}}, nil)

// spillFile is an Arrow IPC stream of one writer's blocks. A batch's body is its blocks end to end,
// so each is read back from its place in the file, with no decoding.
type spillFile struct {
	file    *os.File
	stream  *ipc.Writer
	batch   []byte
	batched []spilled // the blocks in batch, which have no offset yet
	blocks  [partitions][]spilled
}

type spilled struct {
	offset    int64
	size      int32
	partition uint16
}

func (s *Spool) newSpillFile() (_ *spillFile, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder == "" {
		if s.folder, err = os.MkdirTemp(s.tempDir, "reconctl-spill-"); err != nil {
			return nil, spillError(err)
		}
	}
	file, err := os.CreateTemp(s.folder, "*.arrows")
	if err != nil {
		return nil, spillError(err)
	}
	stream := ipc.NewWriter(file, ipc.WithSchema(spillSchema))
	return &spillFile{file: file, stream: stream, batch: make([]byte, 0, spillBlocks*blockSize)}, nil
}

func (f *spillFile) add(partition uint16, block []byte) error {
	f.batch = append(f.batch, block[:blockSize]...)
	f.batched = append(f.batched, spilled{size: int32(len(block)), partition: partition})
	if len(f.batched) < spillBlocks {
		return nil
	}
	return f.flush()
}

func (f *spillFile) flush() error {
	count := len(f.batched)
	if count == 0 {
		return nil
	}
	data := array.NewData(spillSchema.Field(0).Type, count, []*memory.Buffer{nil, memory.NewBufferBytes(f.batch)}, nil, 0, 0)
	if err := f.stream.Write(array.NewRecord(spillSchema, []arrow.Array{array.MakeFromData(data)}, int64(count))); err != nil {
		return spillError(err)
	}
	end, err := f.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return spillError(err)
	}
	for i, block := range f.batched {
		block.offset = end - int64(count-i)*blockSize
		f.blocks[block.partition] = append(f.blocks[block.partition], block)
	}
	f.batch, f.batched = f.batch[:0], f.batched[:0]
	return nil
}

func spillError(err error) error {
	return fmt.Errorf("keep rows on disk: %w; free some space, choose another temporary folder or allow more memory", err)
}
