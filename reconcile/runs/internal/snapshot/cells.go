package snapshot

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
)

// cells is a row in PostgreSQL's binary format. Reading it in place takes a fraction of the time of Scan.
// A null reads as empty or zero, and text is valid only until the next row.
type cells [][]byte

func (r *Reader) each(ctx context.Context, query string, args []any, take func(cells)) error {
	rows, _ := r.Tx.Query(ctx, query, append([]any{pgx.QueryExecModeCacheStatement, pgx.QueryResultFormats{pgx.BinaryFormatCode}}, args...)...)
	defer rows.Close()
	for rows.Next() {
		take(rows.RawValues())
	}
	return rows.Err()
}

func (c cells) text(i int) string { return arrowstream.View(c[i]) }

func (c cells) bigint(i int) int64 { return int64(binary.BigEndian.Uint64(c[i])) }

func (c cells) boolean(i int) bool { return c[i][0] != 0 }

// unix reads a timestamp, which counts microseconds from the year 2000.
func (c cells) unix(i int) int64 {
	const year2000 = 946_684_800
	if c[i] == nil {
		return 0
	}
	return year2000 + c.bigint(i)/1e6
}

// pairs gives the elements of two arrays of one length, side by side.
func (c cells) pairs(left, right int) iter.Seq[cells] {
	return func(yield func(cells) bool) {
		const header = 20 // of an array of one dimension; an empty one is shorter
		var pair [2][]byte
		rest := [2][]byte{c[left][min(header, len(c[left])):], c[right][min(header, len(c[right])):]}
		for len(rest[0]) > 0 && len(rest[1]) > 0 {
			for i, array := range rest {
				end := 4 + max(0, int32(binary.BigEndian.Uint32(array)))
				pair[i], rest[i] = array[4:end], array[end:]
			}
			if !yield(pair[:]) {
				return
			}
		}
	}
}

func (c cells) hash() (sum uint64) {
	for _, cell := range c {
		sum = sum*0x9E3779B97F4A7C15 + xxh3.Hash(cell)
	}
	return sum ^ sum>>29*0xBF58476D1CE4E5B9 // so that two rows cannot swap a cell unnoticed
}
