package spark

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/klauspost/compress/s2"

	"github.com/reconctl/reconctl/reconcile"
)

// Blocks pass between this program and the job as Arrow streams. Their payloads are compressed here, once,
// since Python and Java copy each several times.
var blockSchema = arrow.NewSchema([]arrow.Field{
	{Name: "stream", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "bucket", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	{Name: "payload", Type: arrow.BinaryTypes.Binary, Nullable: true},
}, nil)

const batchBytes = 2 << 20

type blockWriter struct {
	out     *bufio.Writer
	stream  *ipc.Writer
	batch   *array.RecordBuilder
	scratch []byte
}

func newBlockWriter(w io.Writer) *blockWriter {
	out := bufio.NewWriter(w)
	return &blockWriter{out: out, stream: ipc.NewWriter(out, ipc.WithSchema(blockSchema)), batch: array.NewRecordBuilder(memory.DefaultAllocator, blockSchema)}
}

func (w *blockWriter) write(block reconcile.Block) error {
	payloads := w.batch.Field(2).(*array.BinaryBuilder)
	if payloads.Len() == 0 {
		payloads.ReserveData(batchBytes + batchBytes/4)
	}
	w.scratch = s2.Encode(w.scratch[:cap(w.scratch)], block.Payload)
	w.batch.Field(0).(*array.StringBuilder).Append(block.Stream)
	w.batch.Field(1).(*array.Int32Builder).Append(int32(block.Bucket))
	if payloads.Append(w.scratch); payloads.DataLen() < batchBytes {
		return nil
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	if w.batch.Field(0).Len() == 0 {
		return nil
	}
	record := w.batch.NewRecord()
	defer record.Release()
	return w.stream.Write(record)
}

func (w *blockWriter) close() error { return errors.Join(w.flush(), w.stream.Close(), w.out.Flush()) }

// readBlocks gives them as they came, compressed or not. Each is the caller's to keep.
func readBlocks(r io.Reader) iter.Seq2[reconcile.Block, error] {
	return func(yield func(reconcile.Block, error) bool) {
		in, err := ipc.NewReader(bufio.NewReader(r), ipc.WithSchema(blockSchema))
		if err != nil {
			yield(reconcile.Block{}, err)
			return
		}
		defer in.Release()
		for in.Next() {
			record := in.Record()
			streams, buckets, payloads := record.Column(0).(*array.String), record.Column(1).(*array.Int32), record.Column(2).(*array.Binary)
			for i := range streams.Len() {
				if !yield(reconcile.Block{Stream: strings.Clone(streams.Value(i)), Bucket: int(buckets.Value(i)), Payload: bytes.Clone(payloads.Value(i))}, nil) {
					return
				}
			}
		}
		if in.Err() != nil {
			yield(reconcile.Block{}, in.Err())
		}
	}
}

func unpack(block *reconcile.Block) (err error) {
	block.Payload, err = s2.Decode(nil, block.Payload)
	return err
}
