// Package shards keeps a pass's input in the database as Arrow batches, by partition, so that any server can match any part.
package shards

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zstd"

	"github.com/reconctl/reconctl/reconcile"
)

// Neither fails with these options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(4))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

type buffers struct {
	plain  bytes.Buffer
	packed []byte
}

var spare = sync.Pool{New: func() any { return new(buffers) }}

// Store holds one pass's batches.
type Store struct {
	Pool  *pgxpool.Pool
	RunID int64
}

// Label says what a batch holds.
type Label struct {
	Part    int
	Role    string // one of reconcile's roles
	Account string // of a statement's lines
}

// Put stores a record. It may be called from several goroutines.
func (s Store) Put(ctx context.Context, label Label, record arrow.Record) error {
	b := spare.Get().(*buffers)
	defer spare.Put(b)
	b.plain.Reset()
	stream := ipc.NewWriter(&b.plain, ipc.WithSchema(record.Schema()))
	if err := stream.Write(record); err != nil {
		return err
	}
	if err := stream.Close(); err != nil {
		return err
	}
	b.packed = encoder().EncodeAll(b.plain.Bytes(), b.packed[:0])
	// The commit that hands out the partitions flushes these too, so each need not wait for the disk.
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO run_batches (run_id, part, role, account, content)
		SELECT $1, $2, $3, $4, $5 FROM set_config('synchronous_commit', 'off', true)`,
		s.RunID, label.Part, label.Role, label.Account, b.packed)
	return err
}

// Part gives each record of one partition.
func (s Store) Part(ctx context.Context, part int, each func(Label, arrow.Record) error) error {
	rows, _ := s.Pool.Query(ctx, `SELECT id FROM run_batches WHERE run_id = $1 AND part = $2 ORDER BY id`, s.RunID, part)
	return s.each(ctx, rows, each)
}

// Role gives each record of one role.
func (s Store) Role(ctx context.Context, role string, each func(Label, arrow.Record) error) error {
	rows, _ := s.Pool.Query(ctx, `SELECT id FROM run_batches WHERE run_id = $1 AND role = $2 ORDER BY part, id`, s.RunID, role)
	return s.each(ctx, rows, each)
}

// each holds no connection while its caller works, since that may be a slow download.
func (s Store) each(ctx context.Context, listed pgx.Rows, each func(Label, arrow.Record) error) error {
	ids, err := pgx.CollectRows(listed, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	var plain []byte
	for _, id := range ids {
		var label Label
		var packed []byte
		err := s.Pool.QueryRow(ctx, `SELECT part, role, account, content FROM run_batches WHERE id = $1`, id).Scan(&label.Part, &label.Role, &label.Account, &packed)
		if err == nil {
			plain, err = decoder().DecodeAll(packed, plain[:0])
		}
		if err != nil {
			return fmt.Errorf("batch %d: %w", id, err)
		}
		if err := unpack(plain, func(record arrow.Record) error { return each(label, record) }); err != nil {
			return err
		}
	}
	return nil
}

func unpack(plain []byte, deliver func(arrow.Record) error) error {
	stream, err := ipc.NewReader(bytes.NewReader(plain))
	if err != nil {
		return err
	}
	defer stream.Release()
	record, err := stream.Read()
	if err != nil {
		return err
	}
	return deliver(record)
}

// Current gives a book's record in today's columns. One that an earlier release stored has fewer.
func Current(role string, record arrow.Record) arrow.Record {
	return map[string]func(arrow.Record) arrow.Record{
		reconcile.RoleOrders: rebuild[reconcile.Order], reconcile.RoleTopUps: rebuild[reconcile.Order], reconcile.RoleItems: rebuild[reconcile.Item],
		reconcile.RoleRefunds: rebuild[reconcile.Refund], reconcile.RoleStock: rebuild[reconcile.Flow],
	}[role](record)
}

func rebuild[Row reconcile.TableRow](record arrow.Record) arrow.Record {
	var batch reconcile.Builder[Row]
	for row := range reconcile.Rows[Row](record) {
		batch.Append(row)
	}
	source, _ := record.Schema().Metadata().GetValue(reconcile.SourceKey)
	return batch.Record(source)
}
