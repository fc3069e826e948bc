package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/reconctl/reconctl/internal/formats/table"
)

func TestAParquetNumberIsExactOrRefused(t *testing.T) {
	got, err := scan(parquetOf(t, schema.NewDecimalLogicalType(12, 3), 1230), table.Options{Decimal: "comma"}, showYuan)
	expect(t, got, err, "123")
	for value, want := range map[int64]string{1234: `"1.234" has`, 1 << 62: `"4611686018427387.904"`} {
		_, err := scan(parquetOf(t, schema.NewDecimalLogicalType(18, 3), value), table.Options{}, showYuan)
		if !strings.Contains(fmt.Sprint(err), `t:2: column "a": `+want) {
			t.Errorf("%d gives the error %v", value, err)
		}
	}
}

func TestAPartitionsFoldersAreColumns(t *testing.T) {
	f, err := table.FromBytes("t", parquetOf(t, schema.NewDecimalLogicalType(12, 2), 5), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f.SetPartition("a=ignored/channel=we%2Fchat/plain/status=__HIVE_DEFAULT_PARTITION__/x=y.parquet")
	found, err := f.Entries[0].Table(func(h table.Header) int { return h.Count("a", "channel") })
	if err != nil {
		t.Fatal(err)
	}
	got := found.Header.Text()
	err = found.Scan(t.Context(), func(rows *table.Rows) error {
		for rows.Next() {
			got += " " + strings.Join(rows.Keep().Cells, "|")
		}
		return nil
	})
	expect(t, got, err, "a,channel,status 0.05|we/chat| |we/chat|")
}

func TestRowGroupsAreReadOnEveryCoreAndInPieces(t *testing.T) {
	const groups, rowsInGroup = 5, 9000
	node := schema.NewInt64Node("a", parquet.Repetitions.Required, -1)
	var saved bytes.Buffer
	w, want := file.NewParquetWriter(&saved, schema.MustGroup(schema.NewGroupNode("rows", parquet.Repetitions.Required, schema.FieldList{node}, -1))), map[int]string{}
	for range groups {
		var numbers []int64
		for range rowsInGroup {
			numbers = append(numbers, int64(len(want))*0x60)
			want[len(want)+2] = fmt.Sprint(numbers[len(numbers)-1])
		}
		group := w.AppendRowGroup()
		values, _ := group.NextColumn()
		if _, err := values.(*file.Int64ColumnChunkWriter).WriteBatch(numbers, nil, nil); errors.Join(err, values.Close(), group.Close()) != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for size, wantPieces := range map[int64]int{0: 1, 1: groups} {
		if got, pieces, faults := readInPieces(t, saved.Bytes(), size); !maps.Equal(got, want) || pieces != wantPieces || faults != "<nil>" {
			t.Errorf("%d pieces have %d rows of %d: %s", pieces, len(got), len(want), faults)
		}
	}
}
