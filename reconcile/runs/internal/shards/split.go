package shards

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/reconcile"
)

// BatchRows is enough to compress well and to make a round trip cheap.
const BatchRows = 5000

// Boundaries split order ids into ranges, which keeps a partition's index reads together.
// Each is the first id of a partition after the first.
type Boundaries []string

// Split makes partitions of equal size, and of at most so many of the sorted ids.
func Split(ids []string, most int) Boundaries {
	boundaries, parts := Boundaries{}, (len(ids)+most-1)/most
	for part := 1; part < parts; part++ {
		boundaries = append(boundaries, ids[part*len(ids)/parts])
	}
	return boundaries
}

// Parts counts the partitions.
func (b Boundaries) Parts() int { return len(b) + 1 }

// Of gives an order's partition.
func (b Boundaries) Of(orderID string) int {
	part, isFirst := slices.BinarySearch(b, orderID)
	if isFirst {
		part++
	}
	return part
}

// Batches cuts sorted ids into short runs, each within one partition.
func (b Boundaries) Batches(ids []string) (batches [][]string) {
	for _, boundary := range b {
		end, _ := slices.BinarySearch(ids, boundary)
		batches, ids = slices.AppendSeq(batches, slices.Chunk(ids[:end], BatchRows)), ids[end:]
	}
	return slices.AppendSeq(batches, slices.Chunk(ids, BatchRows))
}

// Lines deals one account's statement lines out to the partitions. It is safe for concurrent use.
type Lines struct {
	Store      Store
	Boundaries Boundaries
	Account    string
	Seen       func(orderID string) // called for one line at a time; it must not keep the text

	mu      sync.Mutex
	batches map[pile]*reconcile.LineBatch
}

type pile struct {
	part   int
	source string
}

// Add takes a record of lines.
func (l *Lines) Add(ctx context.Context, record arrow.Record) error {
	return l.store(ctx, l.deal(record))
}

// deal gives the batches that the record filled.
func (l *Lines) deal(record arrow.Record) map[pile]*reconcile.LineBatch {
	source, _ := record.Schema().Metadata().GetValue(reconcile.SourceKey)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.batches == nil {
		l.batches = map[pile]*reconcile.LineBatch{}
	}
	for line := range reconcile.Rows[reconcile.Line](record) {
		l.Seen(line.OrderID)
		to := pile{l.Boundaries.Of(line.OrderID), source}
		batch := l.batches[to]
		if batch == nil {
			batch = &reconcile.LineBatch{}
			l.batches[to] = batch
		}
		batch.Append(line)
	}
	full := map[pile]*reconcile.LineBatch{}
	for to, batch := range l.batches {
		if batch.Len() >= BatchRows {
			full[to] = batch
			delete(l.batches, to)
		}
	}
	return full
}

// Flush must follow the last Add.
func (l *Lines) Flush(ctx context.Context) error { return l.store(ctx, l.batches) }

func (l *Lines) store(ctx context.Context, batches map[pile]*reconcile.LineBatch) error {
	for to, batch := range batches {
		if err := l.Store.Put(ctx, Label{to.part, reconcile.RoleStatement, l.Account}, batch.Record(to.source)); err != nil {
			return err
		}
	}
	return nil
}
