// Package arrowstream gathers the rows that a reader parses into Arrow records for the engine.
package arrowstream

import (
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/reconcile"
)

// rowsPerRecord keeps a record in the cache of the core that filled it.
const rowsPerRecord = 2000

// Deliver takes a record, from any goroutine, and must not keep it.
type Deliver = func(arrow.Record) error

// Stream fills records for one goroutine.
type Stream[Row any] struct {
	batch   reconcile.Batch[Row]
	source  string
	deliver Deliver
	held    int
}

// NewStream starts a stream of rows from the named file. With a nil deliver, rows are discarded.
func NewStream[Row any](batch reconcile.Batch[Row], source string, deliver Deliver) *Stream[Row] {
	return &Stream[Row]{batch: batch, source: source, deliver: deliver}
}

// Append copies a row, and delivers the record if that fills it.
func (s *Stream[Row]) Append(row *Row) error {
	s.batch.Append(row)
	if s.held++; s.held < rowsPerRecord {
		return nil
	}
	return s.Flush()
}

// Flush delivers the rows that are held. It must follow the last Append.
func (s *Stream[Row]) Flush() (err error) {
	if s.held > 0 && s.deliver != nil {
		err = s.deliver(s.batch.Record(s.source))
	}
	s.batch.Reset()
	s.held = 0
	return err
}

// View gives a cell as a string without copying it, for a row that is appended before the cell changes.
func View(cell []byte) string { return unsafe.String(unsafe.SliceData(cell), len(cell)) }
