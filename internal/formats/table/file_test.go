package table_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/reconctl/reconctl/internal/formats/table"
)

func zipWith(header zip.FileHeader) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	_, _ = w.CreateRaw(&header)
	_ = w.Close()
	return packed.Bytes()
}

func TestContainers(t *testing.T) {
	text := []byte("a,b\n1,2\n")
	long := gzipped([]byte("a,b\n" + strings.Repeat("1,2\n", 400_000)))
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"gzip":                {gzipped(text), "2:1|2"},
		"zip":                 {zipped(text, "__MACOSX/._t.csv", "t.csv"), "2:1|2"},
		"gzip in a zip":       {zipped(gzipped(text), "t.csv.gz"), "2:1|2"},
		"zip in a zip":        {zipped(zipped(text, "t.csv"), "inner.zip"), "2:1|2"},
		"too deep":            {gzipped(gzipped(gzipped(gzipped(text)))), "!more than 3 archives deep"},
		"too many members":    {zipped(nil, strings.Fields(strings.Repeat("t ", table.MaxEntries+1))...), "!more than 1000 files"},
		"declared too large":  {zipWith(zip.FileHeader{Name: "t", UncompressedSize64: 1 << 40}), "!unpacks to more than"},
		"unpacks too large":   {gzipped(bytes.Repeat(gzipped([]byte("a,b"+strings.Repeat(" ", 60_000)+"\n")), 1200)), "!unpacks to more than"},
		"a password":          {zipWith(zip.FileHeader{Name: "t", Flags: 1}), "!protected by a password"},
		"gzip cut short":      {long[:len(long)-9], "!t: is damaged or cut short"},
		"zip cut short":       {zipped(text, "t.csv")[:60], "!t: is damaged or cut short"},
		"an empty zip":        {zipped(nil), "!holds no file"},
		"nothing":             {nil, "!t: is empty"},
		"xls":                 {[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "!is damaged or cut short"},
		"PDF":                 {[]byte("%PDF-1.7"), "!t: is a PDF"},
		"PDF in a zip":        {zipped([]byte("%PDF-1.7"), "x.pdf"), "!t/x.pdf: is a PDF"},
		"a web page as xls":   {[]byte("<html><table><tr><td>a"), "!a table never ends"},
		"XML too deep":        {zipped([]byte(strings.Repeat("<a>", 300)), "xl/workbook.xml"), "!nests more than 200 deep"},
		"ods":                 {zipped(text, "content.xml"), "!save it as .xlsx"},
		"Parquet that is not": {[]byte("PAR1 and no more"), "!is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scan(c.content, table.Options{}, showCells)
			expect(t, got, err, c.want)
		})
	}
}

func TestProgressAndHashCoverTheFileOnce(t *testing.T) {
	content := []byte("a,b\n" + strings.Repeat("1,2\n", 500_000))
	var read int64
	options := table.Options{Progress: func(n int64) { read += n }}
	if _, err := scan(content, options, func(*table.Rows, *table.Column) string { return "" }); err != nil || read != int64(len(content)) {
		t.Errorf("told of %d bytes of %d, %v", read, len(content), err)
	}
	f, _ := table.FromBytes("t", content, table.Options{})
	hash, err := f.SHA256()
	expect(t, hash, err, fmt.Sprintf("%x", sha256.Sum256(content)))
}

// parquetOf has the value and then a null, in a column of the given type.
func parquetOf(tb testing.TB, logical schema.LogicalType, value int64) []byte {
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("a", parquet.Repetitions.Optional, logical, parquet.Types.Int64, -1, -1))
	var saved bytes.Buffer
	w := file.NewParquetWriter(&saved, schema.MustGroup(schema.NewGroupNode("rows", parquet.Repetitions.Required, schema.FieldList{node}, -1)))
	group := w.AppendRowGroup()
	values, _ := group.NextColumn()
	if _, err := values.(*file.Int64ColumnChunkWriter).WriteBatch([]int64{value}, []int16{1, 0}, nil); err != nil {
		tb.Fatal(err)
	}
	_, _, _ = values.Close(), group.Close(), w.Close()
	return saved.Bytes()
}

func TestParquetTypes(t *testing.T) {
	nine := time.Date(2026, 3, 14, 9, 5, 1, 0, time.UTC).UnixMicro()
	got, err := scan(parquetOf(t, schema.NewTimestampLogicalType(false, schema.TimeUnitMicros), nine), table.Options{}, showTime)
	expect(t, got, err, "260314T090501")
	got, err = scan(parquetOf(t, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros), nine), table.Options{}, showTime)
	expect(t, got, err, "260314T170501")
	got, err = scan(parquetOf(t, schema.NewDecimalLogicalType(12, 3), -1500), table.Options{}, showYuan)
	expect(t, got, err, "-150")
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetOf(f, schema.NewDecimalLogicalType(12, 2), 1990))
	f.Add(parquetOf(f, schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), 1773450301000))
	f.Fuzz(readAnything)
}
