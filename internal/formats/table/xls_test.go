package table_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/formats/table"
)

func testFile(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func binaryWorkbook(tb testing.TB) []byte {
	tb.Helper()
	stream, err := gzip.NewReader(bytes.NewReader(testFile(tb, "saved-by-libreoffice.xls.gz")))
	if err != nil {
		tb.Fatal(err)
	}
	content, err := io.ReadAll(stream)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func sheetText(content []byte) (string, error) {
	file, err := table.FromBytes("t", content, table.Options{})
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // held in memory
	stream, err := file.Entries[0].Text()
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(stream)
	return string(text), err
}

// Its texts, narrow and wide, run over several records, and its last row is of formulas.
func TestABinaryWorkbookIsReadToItsEnd(t *testing.T) {
	content := binaryWorkbook(t)
	text, err := sheetText(content)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(text, "\n")
	for line, want := range map[int]string{
		1:   "46095.375,19.9,,1019.9,Mara Linde 0,货款SO7000 陶瓷杯一批，含运费,C0",
		3:   "",
		401: "46095.3796180556,,0.01,81561839.49,Mara Linde 399,货款SO7399 陶瓷杯一批，含运费,C399",
		402: "合计,81563218.66,2379.17,,0",
	} {
		expect(t, lines[line], nil, want)
	}
	if count := strings.Count(text, " 陶瓷杯一批，含运费,C"); count != 400 {
		t.Errorf("%d rows have their texts", count)
	}
	text, err = sheetText(content[:len(content)/2])
	expect(t, text, err, "!is damaged or cut short")
}

const (
	webPage = `<html><head><meta charset="gb2312"><style>td{}</style></head><body><table><tr><td colspan=2>title</table>
<table><tr><th>a<th>b<th>c<tr><td rowspan=2>1&nbsp;<td>x<br>y<script>z</script><td>A&amp;B<tr><td colspan=2><b>2</b>,5</table>`
	xmlSheet = `<?xml version="1.0"?><Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="s"><Table>
<Row><Cell ss:MergeAcross="1"><Data>a</Data></Cell><Cell><Data>A&B</Data><Comment><Data>no</Data></Comment></Cell></Row>
<Row ss:Index="3"><Cell ss:Index="2"><Data ss:Type="Number">19.899999999999999</Data></Cell><Cell><Data ss:Type="DateTime">2026-03-14T09:05:01.000</Data></Cell></Row>
</Table></Worksheet></Workbook>`
)

func TestWebPagesAndXMLNamedXLS(t *testing.T) {
	wide := []byte("\xff\xfe")
	for _, c := range []byte(webPage) {
		wide = append(wide, c, 0)
	}
	const page = "title\na,b,c\n1,x y,A&B\n,\"2,5\"\n"
	for name, c := range map[string]struct{ content, want string }{
		"a web page":    {webPage, page},
		"in UTF-16":     {string(wide), page},
		"in GBK":        {"<table><tr><td>\xd3\xe0\xb6\xee</table>", "余额\n"},
		"a login page":  {"<html><body>Log in</body></html>", "!no table in it"},
		"too deep":      {strings.Repeat("<table>", 300), "!nests more than 200 deep"},
		"too wide":      {"<table><tr><td colspan=99999><td>a</table>", "!a cell lies beyond"},
		"XML":           {xmlSheet, "a,,A&B\n\n,19.9,2026-03-14T09:05:01\n"},
		"XML cut short": {xmlSheet[:len(xmlSheet)-40], "!damaged or cut short"},
		"XML too deep":  {"<Workbook>" + strings.Repeat("<a>", 300), "!nests more than 200 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := sheetText([]byte(c.content))
			expect(t, got, err, c.want)
		})
	}
}

// The files were written by Arrow's Python library.
func TestParquetInEveryCodec(t *testing.T) {
	for _, codec := range []string{"lz4", "brotli", "gzip", "zstd"} {
		got, err := scan(testFile(t, codec+".parquet"), table.Options{}, showCells)
		expect(t, got, err, "2:SO1|1990 3:SO1|1990 4:SO2|5")
	}
}

func FuzzXLS(f *testing.F) {
	small, err := os.ReadFile("../../../fixtures/bank/table-binary.xls")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{small, []byte(webPage), []byte(xmlSheet)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := sheetText(content); err != nil {
			if _, located := errors.AsType[*table.Error](err); !located {
				t.Fatalf("refused with %#v", err)
			}
		}
	})
}
