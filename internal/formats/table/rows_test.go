package table_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconctl/reconctl/internal/formats/table"
)

func TestRows(t *testing.T) {
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String("a,b\n已支付,2\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a\tb\r\n已支付\t2\r\n")
	for name, c := range map[string]struct{ text, want string }{
		"plain":                 {"a,b\n1,2\n3,4\n", "2:1|2 3:3|4"},
		"no last line end":      {"a,b\n1,2", "2:1|2"},
		"only a header":         {"a,b", ""},
		"CRLF and a BOM":        {"\ufeffa,b\r\n1,2\r\n", "2:1|2"},
		"CR alone":              {"a,b\r1,2\r3,4\r", "2:1|2 3:3|4"},
		"semicolons":            {"sep=;\na;b\n1,5;2\n", "3:1,5|2"},
		"titles and blank rows": {"Orders, March\n\n A ,b\n\n,\n1,2\n", "6:1|2"},
		"GBK":                   {gbk, "2:已支付|2"},
		"a broken character":    {"a,b\n" + strings.Repeat("支付", 9) + ",\xe5\xb7\n", "2:" + strings.Repeat("支付", 9) + "|\xe5\xb7"},
		"UTF-16":                {utf16, "2:已支付|2"},
		"UTF-16 with no BOM":    {"x\x00,\x00b\x00\n\x00", "!--encoding utf-16le"},
		"quotes":                {"a,b\n\"1,\"\"x\"\"\", \"2\" \n", `2:1,"x"|2`},
		"a break in quotes":     {"a,b,c\n\"1\n1\",2,3\n4,5,6\n", "2:1\n1|2|3 4:4|5|6"},
		"quotes inside text":    {"a,b\n\"Big\" mug,12\"\n\"open,2\n3,4\n", `2:"Big" mug|12" 3:"open|2 4:3|4`},
		"quotes around rows":    {"a,b\n1,\"x\n2,y\n3,z\"\n", "!t:2: a quote opens here and closes on line 4"},
		"text marks":            {"a,b,c,d\n=\"0012\",`7,'8,\u00a09\t\n", "2:0012|7|8|9"},
		"a comma after rows":    {"a,b\n1,2,\n3,4,\n", "2:1|2| 3:3|4|"},
		"an unquoted comma":     {"a,b\n1,\n1,234.50,\n3,4\n", "!t:3: the row has 3 cells and the header 2"},
		"cut in a row":          {"a,b,c\n1,2,3\n4,5", "!t:3: the file ends after 2 of the row's 3 cells"},
		"a row too long":        {"a,b\n1,2\n" + strings.Repeat("x", table.MaxLine+1), "!t:3: the row is longer than 1 MiB"},
		"a quote never closed":  {"a,b\n1,\"2\n" + strings.Repeat("3,4\n", table.MaxLine/2), "!t:2: the row is longer than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scan([]byte(c.text), table.Options{}, showCells)
			expect(t, got, err, c.want)
		})
	}
}

func TestEncodingOption(t *testing.T) {
	got, err := scan([]byte("a,b\ncaf\xe9s,2\n"), table.Options{Encoding: "windows-1252"}, showCells)
	expect(t, got, err, "2:cafés|2")
	got, err = scan([]byte("a,b\n"), table.Options{Encoding: "klingon"}, showCells)
	expect(t, got, err, `!unknown encoding "klingon"`)
}

// The standard library writes the file, and says on which line each row starts.
func TestChunksKeepRowsAndLinesOnAnyNumberOfCores(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"x", "订单", "1,5", "q\"q", "l\nm", "0123456789abcdefghij", "y\",\"y"}
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	_ = w.Write([]string{"a", "b", "c"})
	want, line := map[int]string{}, 2
	for i := range 60_000 {
		row := []string{fmt.Sprint(i), "", "z"}
		for range random.IntN(3) * (i / 20_000 % 2) { // a third in the middle has quotes
			row[1] += pieces[random.IntN(len(pieces))]
		}
		_ = w.Write(row)
		want[line] = strings.Join(row, "|")
		line += 1 + strings.Count(row[1], "\n")
	}
	w.Flush()
	for _, workers := range []int{1, 4} {
		found, release, err := find(text.Bytes(), table.Options{Workers: workers})
		if err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		got := map[int]string{}
		_, err = table.Gather(t.Context(), found, func(rows *table.Rows, _ *int) error {
			for rows.Next() {
				mu.Lock()
				got[rows.Line] = strings.Join(rows.Keep().Cells, "|")
				mu.Unlock()
			}
			return nil
		})
		release()
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%d workers: %d rows of %d, %v", workers, len(got), len(want), err)
		}
	}
}

func TestTheFirstFaultsAreListedOnAnyNumberOfCores(t *testing.T) {
	text := []byte("a,b\n" + strings.Repeat(strings.Repeat("1,padding\n", 4999)+"x,\n", 40))
	for _, workers := range []int{1, 2, 8} {
		found, release, _ := find(text, table.Options{Workers: workers})
		c := found.Column("a")
		_, err := table.Gather(t.Context(), found, func(rows *table.Rows, _ *int) error {
			for rows.Next() {
				rows.Number(c, table.Whole)
			}
			return nil
		})
		release()
		list, _ := errors.AsType[*table.ListError](err)
		if list == nil || len(list.List) != table.MaxErrors || !list.More {
			t.Fatalf("%d workers: %v", workers, err)
		}
		for i, fault := range list.List {
			if fault.Line != 5000*(i+1)+1 || fault.Column != "a" || fault.Value != "x" {
				t.Errorf("%d workers: fault %d is %v", workers, i, fault)
			}
		}
	}
}

func TestScanStopsWhenCancelled(t *testing.T) {
	found, release, _ := find([]byte("a,b\n"+strings.Repeat("1,2\n", 200_000)), table.Options{})
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	count := 0
	err := found.Scan(ctx, func(rows *table.Rows) error {
		for ; rows.Next(); count++ {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || count == 200_000 {
		t.Errorf("read %d rows, %v", count, err)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("title\na,b\n\"1\n\"\"\",=\"2\"\r\n1.234,03/04/2026\n"))
	f.Add([]byte("a;b\r1,5;2026-03-14 09:05:01\r"))
	f.Add([]byte("\xff\xfea\x00\t\x00b\x00\n\x001\x00"))
	f.Add(gzipped([]byte("a,b\n1,2\n")))
	f.Add(zipped([]byte("a,b\n1,2\n"), "t.csv"))
	f.Fuzz(readAnything)
}

// readAnything checks that whatever the bytes, lines only go forward and every failure is located.
func readAnything(t *testing.T, content []byte) {
	last := 0
	_, err := scan(content, table.Options{}, func(rows *table.Rows, c *table.Column) string {
		if rows.Line <= last {
			t.Errorf("line %d follows %d", rows.Line, last)
		}
		last = rows.Line
		rows.ID(c)
		rows.Number(c, table.Yuan)
		rows.Time(c)
		rows.Excuse()
		return ""
	})
	if _, located := errors.AsType[*table.Error](err); err != nil && !located {
		t.Errorf("no file is named in %v", err)
	}
}
