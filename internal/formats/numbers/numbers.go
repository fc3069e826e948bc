// Package numbers leads from the numbers by which channels know payments to the ids of their orders.
package numbers

import (
	"context"
	"encoding/csv"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// Role names a table of numbers among a run's inputs.
const Role = "numbers"

// Orders holds the order id of each number.
type Orders map[string]string

// In gives the order numbers of a record of statement lines or movements.
func In(record arrow.Record) *array.String { return record.Column(columnOf(record)).(*array.String) }

func columnOf(record arrow.Record) int { return record.Schema().FieldIndices("order_id")[0] }

// Apply gives the record with each number that it knows replaced by its order's id.
func (o Orders) Apply(record arrow.Record) arrow.Record {
	if len(o) == 0 {
		return record
	}
	given, ids := In(record), array.NewStringBuilder(memory.DefaultAllocator)
	for row := range given.Len() {
		id, known := o[given.Value(row)]
		if !known {
			id = given.Value(row)
		}
		ids.Append(id)
	}
	columns := slices.Clone(record.Columns())
	columns[columnOf(record)] = ids.NewArray()
	return array.NewRecord(record.Schema(), columns, record.NumRows())
}

// Write writes the table as CSV.
func (o Orders) Write(w io.Writer) error {
	rows := [][]string{{"number", "order_id"}}
	for _, number := range slices.Sorted(maps.Keys(o)) {
		rows = append(rows, []string{number, o[number]})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

const advice = "give a table with the columns number and order_id"

// Read adds the numbers of a file, and counts its rows.
func (o Orders) Read(ctx context.Context, file *table.File) (count int64, _ error) {
	for _, entry := range file.Entries {
		t, err := entry.Table(func(h table.Header) int { return h.Count("number", "order_id") })
		if err != nil {
			return 0, err
		} else if t == nil {
			return 0, entry.NoHeader("holds no numbers", advice)
		}
		number, order := t.Column("number"), t.Column("order_id")
		if err := t.Require(advice, number, order); err != nil {
			return 0, err
		}
		err = t.Scan(ctx, func(rows *table.Rows) error {
			for rows.Next() {
				if rows.Blank() {
					continue
				}
				rows.CheckShape()
				from, to := string(rows.ID(number)), string(rows.ID(order))
				if known, seen := o[from]; seen && known != to {
					rows.Fail(number, "is the number of order "+known+" as well", "a number belongs to one order")
				}
				o[from] = to
				count++
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}
