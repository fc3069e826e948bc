package table_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// workbook has a header in row 3 of its second sheet, and below it the values in the given format.
func workbook(tb testing.TB, in1904 bool, format string, values ...any) []byte {
	book := excelize.NewFile()
	_, _ = book.NewSheet("订单")
	_ = book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &in1904})
	_ = book.SetSheetRow("订单", "A3", &[]string{"a", "b"})
	_ = book.SetSheetCol("订单", "A4", &values)
	style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
	_ = book.SetCellStyle("订单", "A4", "A4", style)
	saved, err := book.WriteToBuffer()
	if err != nil {
		tb.Fatal(err)
	}
	return saved.Bytes()
}

func TestWorkbooks(t *testing.T) {
	at := time.Date(2026, 3, 14, 23, 59, 59, 0, time.UTC)
	showID := func(rows *table.Rows, c *table.Column) string { return string(rows.ID(c)) }
	for name, c := range map[string]struct {
		content []byte
		show    func(*table.Rows, *table.Column) string
		want    string
	}{
		"rows keep their numbers":   {workbook(t, false, "@", "x,\"y\"\nz", nil, 7), showCells, `4:x,"y" z 6:7`},
		"a format hides the clock":  {workbook(t, false, "yyyy-mm-dd", at), showTime, "260314T235959"},
		"dates from 1904":           {workbook(t, true, "yyyy-mm-dd", at), showTime, "260314T235959"},
		"a format rounds an amount": {workbook(t, false, "#,##0", 1234.56, 59.699999999999996, "1,000"), showYuan, "123456 5970 100000"},
		"amounts as text":           {workbook(t, false, "@", "1.280", "19,9"), showYuan, "128000 1990"},
		"a format pads an id":       {workbook(t, false, "000000", 12, "4200002718202603145182736401", "0012"), showID, "000012 4200002718202603145182736401 0012"},
		"padding spares the clock":  {workbook(t, false, "000000", nil, at), showTime, "260314T235959"},
		"gzipped":                   {gzipped(workbook(t, false, "@", "x")), showCells, "4:x"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scan(c.content, table.Options{}, c.show)
			expect(t, got, err, c.want)
		})
	}
}

// parts are the members of a workbook, by name.
type parts map[string]string

const (
	sheetPart = "xl/worksheets/sheet1.xml"
	textsPart = "xl/sharedStrings.xml"
)

// withRows is a workbook of one sheet, whose style 1 is 000000 and whose texts are "a" and "b,c".
func withRows(rows string) parts {
	return parts{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="s" r:id="r1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="r1" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/styles.xml":              `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000000"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		textsPart:                    `<sst><si><t>a</t></si><si><t>b,c</t></si></sst>`,
		sheetPart:                    `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
	}
}

func (p parts) with(name, content string) parts {
	p[name] = content
	return p
}

func (p parts) saved() []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = io.WriteString(member, p[name])
	}
	_ = w.Close()
	return packed.Bytes()
}

var tagStart = regexp.MustCompile(`<(/?)([A-Za-z]+[ />])`)

// prefixed also keeps the reader off its short cuts, which know only names with no prefix.
func (p parts) prefixed() parts {
	changed := parts{}
	for name, content := range p {
		changed[name] = tagStart.ReplaceAllString(content, "<${1}x:$2")
	}
	return changed
}

func cellsOf(cells string) parts { return withRows(`<row r="1">` + cells + `</row>`) }

func TestWhatASheetMayHold(t *testing.T) {
	const first = `<c r="A1" t="s"><v>0</v></c>`
	inline := func(text string) parts { return cellsOf(`<c r="A1" t="inlineStr"><is>` + text + `</is></c>`) }
	for name, c := range map[string]struct {
		book parts
		want string
	}{
		"sparse rows":           {withRows(`<row r="2"><c r="C2"><v>1</v></c></row><row r="3"/><row r="5"><c r="A5" s="1"/><c r="B5" t="s"><v>1</v></c></row>`), "\n,,1\n\n\n,\"b,c\"\n"},
		"no positions":          {withRows(`<row><c/><c><v>1</v></c></row><row><c r="B2"/><c><v>2</v></c></row>`), ",1\n,,2\n"},
		"a row in two pieces":   {withRows(`<row r="1">` + first + `</row><row r="1"><c r="B1"><v>2</v></c></row>`), "a,2\n"},
		"laid out for the eye":  {withRows("\n <row spans='1:2' r = '2' >\n <!-- <c> -->\n <c x='>' t='s' r='b2'>\n <v> 1 </v >\n </c>\n </row>\n"), "\n,\"b,c\"\n"},
		"formulas":              {cellsOf(`<c r="A1"><f>1&lt;2</f><v>5</v></c><c r="B1" t="str"><f t="shared" si="0"/><v>x,y</v></c><c r="C1"><f>A1</f></c>`), "5,\"x,y\",\n"},
		"errors, truths, dates": {cellsOf(`<c r="A1" t="e"><v>#N/A</v></c><c r="B1" t="b"><v>1</v></c><c r="C1" t="d"><v>2026-03-14T09:05:01</v></c>`), "#N/A,1,2026-03-14T09:05:01\n"},
		"long numbers":          {cellsOf(`<c r="A1"><v>4200002718202603145182736401</v></c><c r="B1"><v>4.2000027182026E+27</v></c><c r="C1"><v>1.0E15</v></c><c r="D1"><v>2.02603E+13</v></c>`), "4200002718202603145182736401,4.2000027182026E+27,1.0E15,2.02603E+13\n"},
		"numbers from Java":     {cellsOf(`<c r="A1" t="n"><v>1001.0</v></c><c r="B1"><v>2.0260314001E10</v></c><c r="C1"><v>7.0E-2</v></c><c r="D1" t="str"><v>1.0</v></c>`), "1001,20260314001,7.0E-2,1.0\n"},
		"padding":               {cellsOf(`<c r="A1" s="1"><v>12.0</v></c><c r="B1" s="1"><v>1.5</v></c><c r="C1" s="1"><v>1234567</v></c><c r="D1" s="9"><v>1</v></c>`), "000012,1.5,1234567,1\n"},
		"runs and readings":     {inline(`<r><rPr><b/></rPr><t>S</t></r><r><t xml:space="preserve">O </t></r><rPh><t>no</t></rPh>`), "SO \n"},
		"escapes":               {inline(`<t>&lt;&#x676f;&#65;<![CDATA[<&>]]>_x0042__x005F_x0043__xD83D__xDE00_a_b</t>`), "<杯A<&>B_x0043_😀a_b\n"},
		"line ends":             {inline("<t>a\r\nb_x000D_c</t>"), "\"a b c\"\n"},
		"empty texts":           {cellsOf(`<c r="A1" t="s"><v>2</v></c><c r="B1" t="s"><v>0</v></c>`).with(textsPart, `<sst><si/><si><t/></si><si><t>z</t></si><extLst/></sst>`), "z\n"},
		"in GBK":                {cellsOf(first).with(textsPart, "<?xml version='1.0' encoding='GBK'?><sst><si><t>\xd3\xe0\xb6\xee</t></si></sst>"), "余额\n"},
		"a byte-order mark":     {cellsOf(first).with(textsPart, "\ufeff<sst><si><t>z</t></si></sst>"), "z\n"},
		"parts elsewhere": {cellsOf(first).with("xl/Texts.xml", `<sst><si><t>z</t></si></sst>`).with("xl/_rels/workbook.xml.rels",
			`<Relationships><Relationship Id="r1" Target="/xl/worksheets/Sheet1.xml"/><Relationship Id="r2" Type="x/sharedStrings" Target="./texts.xml"/></Relationships>`), "z\n"},
		"a drawing's rows": {withRows("").with(sheetPart, `<worksheet><sheetData><row>`+first+`</row></sheetData><controls><row>4</row></controls></worksheet>`), "a\n"},

		"rows out of order":  {withRows(`<row r="2">` + first + `</row><row r="1"/>`), "!row 1 comes after row 2"},
		"cells out of order": {cellsOf(`<c r="B1"><v>1</v></c>` + first), "!cells of row 1 are out of order"},
		"below the sheet":    {withRows(`<row r="1048577"/>`), "!a cell lies beyond"},
		"beside the sheet":   {cellsOf(`<c r="XFE1"><v>1</v></c>`), "!a cell lies beyond"},
		"no such text":       {cellsOf(`<c r="A1" t="s"><v>2</v></c>`), "!names a text that the workbook lacks"},
		"a garbled text":     {cellsOf(`<c r="A1" t="s"><v>x</v></c>`), "!is not the number"},
		"no such sheet":      {cellsOf(first).with("xl/_rels/workbook.xml.rels", `<Relationships/>`), `!lacks its sheet "s"`},
		"cut short":          {withRows("").with(sheetPart, `<worksheet><sheetData><row>`+first+`</row>`), "!t/s: is damaged or cut short"},
		"a tag left open":    {withRows(`<row><c><v>1</c></row>`), "!closes no element"},
		"a declared entity":  {cellsOf(first).with(textsPart, `<!DOCTYPE sst [<!ENTITY e "x">]><sst><si><t>&e;</t></si></sst>`), "!is no character of XML"},
		"too deep":           {withRows(strings.Repeat("<a>", 300)), "!nests more than 200 deep"},
		"too long a row": {cellsOf(strings.Repeat(`<c t="s"><v>0</v></c>`, 200)).with(textsPart, `<sst><si><t>`+strings.Repeat("x", 9000)+`</t></si></sst>`),
			"!a row or a text longer than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, book := range []parts{c.book, c.book.prefixed()} {
				got, err := sheetText(book.saved())
				expect(t, got, err, c.want)
			}
		})
	}
}

func TestAWorkbookSavedByLibreOffice(t *testing.T) {
	content := testFile(t, "saved-by-libreoffice.xlsx")
	file, err := table.FromBytes("t", content, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // held in memory
	var names []string
	for _, e := range file.Entries {
		names = append(names, e.Name)
	}
	expect(t, strings.Join(names, "|"), nil, "t/订单 & 退款|t/hidden")

	found, _ := file.Entries[0].Table(func(h table.Header) int { return h.Count("a") })
	found.RepeatMerged()
	var shown []string
	err = found.Scan(t.Context(), func(rows *table.Rows) error {
		for a := found.Column("a"); rows.Next(); {
			if len(rows.Cell(a)) > 0 { // in the 1904 system
				shown = append(shown, showTime(rows, a))
			}
			shown = append(shown, strings.Join(rows.Keep().Cells[1:], "|"))
		}
		return nil
	})
	expect(t, strings.Join(shown, ";"), err, `260314T235959;000012|SO1, <杯> "x" _x0041_;260314T235959;59.7|SO2;;;#DIV/0!|4.2000027182026E+027|||202603140000012`)
}

// The rows are many times the reader's window, so that it cuts cells at every kind of place.
func TestASheetIsReadAsExcelizeReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"SO", "0012", "杯", " ", ",", `"`, "<", "&", "_", "x", "\n", "'", "]]>", "😀"}
	book := excelize.NewFile()
	_, _ = book.NewSheet("inline")
	inline, _ := book.NewStreamWriter("inline")
	for row := 1; row < 2000; row += 1 + random.IntN(9)/7 {
		values := make([]any, 1+random.IntN(30))
		for i := range values {
			text := ""
			for range 1 + random.IntN(4) {
				text += pieces[random.IntN(len(pieces))]
			}
			values[i] = []any{
				nil, nil, text, text, random.Int64(), float64(random.IntN(1e6)) / 100, true, time.Unix(17e8+random.Int64N(1e8), 0).UTC(),
			}[random.IntN(8)]
		}
		_, _ = book.SetSheetRow("Sheet1", fmt.Sprint("A", row), &values), inline.SetRow(fmt.Sprint("A", row), values)
	}
	_ = inline.Flush()
	saved, _ := book.WriteToBuffer()
	book, _ = excelize.OpenReader(bytes.NewReader(saved.Bytes()))
	file, err := table.FromBytes("t", saved.Bytes(), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // only read
	for i, name := range book.GetSheetList() {
		want, _ := book.GetRows(name, excelize.Options{RawCellValue: true})
		stream, err := file.Entries[i].Text()
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(stream)
		lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
		if len(lines) != len(want) || len(want) < 1900 {
			t.Fatalf("%s has %d rows, not %d", name, len(lines), len(want))
		}
		for row, line := range lines {
			got, _ := csv.NewReader(strings.NewReader(line)).Read()
			expect(t, strings.Join(got, "|"), nil, strings.ReplaceAll(strings.Join(want[row], "|"), "\n", " "))
		}
	}
}

// manyTexts has 12 MB of shared texts, which its rows name in a scattered order.
func manyTexts() (book parts, want string) {
	const count = 12_000
	var texts, rows, lines strings.Builder
	textOf := func(i int) string { return strings.Repeat(fmt.Sprint(i, "-"), 190+i%20) }
	for i := range count {
		fmt.Fprintf(&texts, "<si><t>%s</t></si>", textOf(i))
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i*7919%count)
		lines.WriteString(textOf(i*7919%count) + "\n")
	}
	return withRows(rows.String()).with(textsPart, "<sst>"+texts.String()+"</sst>"), lines.String()
}

func TestTextsPastWhatIsHeldGoThroughATemporaryFile(t *testing.T) {
	book, want := manyTexts()
	saved, folder := book.saved(), t.TempDir()
	t.Setenv("TMPDIR", folder)
	got, err := sheetText(saved)
	expect(t, got, err, want)
	if left, _ := filepath.Glob(folder + "/*"); len(left) > 0 {
		t.Errorf("%q is left behind", left)
	}

	t.Setenv("TMPDIR", filepath.Join(folder, "absent"))
	got, err = sheetText(saved)
	expect(t, got, err, "!needs a temporary file")
	got, err = sheetText(cellsOf(`<c t="s"><v>0</v></c>`).saved())
	expect(t, got, err, "a\n")
}

func TestAChangedByteFailsTheChecksumOfItsPart(t *testing.T) {
	rows := strings.Repeat(`<row><c t="s"><v>0</v></c><c><v>1990</v></c></row>`, 20_000) + `<row><c><v>7777</v></c></row>`
	saved := withRows(rows).with(textsPart, "<sst><si><t>8888</t></si>"+strings.Repeat("<si/>", 20_000)+"</sst>").saved()
	for _, value := range []string{">7777<", ">8888<"} {
		got, err := sheetText(bytes.Replace(saved, []byte(value), []byte(">1234<"), 1))
		expect(t, got, err, "!checksum error")
	}
}

// FuzzWorkbook varies the XML, since changes to the zip itself would only break its checksums.
// A comment before each cell and text keeps the reader off its short cuts, and must change nothing.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="3"><c r="A3" s="1"><v>46095.0</v></c><c r="B3"/><c r="C3" t="inlineStr"><is><t>x_</t></is></c></row>`,
		`<si><t>a</t></si><si><r><t xml:space="preserve">&amp;_x000D_</t></r></si>`)
	f.Add(`<row><c r="A1" t="s"><v>0</v></c></row></sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells><sheetData>`, `<si><t>a</t></si>`)
	slowed := strings.NewReplacer("<c ", "<!----><c ", "<si>", "<!----><si>")
	f.Fuzz(func(t *testing.T, rows, texts string) {
		texts = "<sst>" + texts + "</sst>"
		saved := withRows(rows).with(textsPart, texts).saved()
		readAnything(t, saved)
		got, err := sheetText(saved)
		want, slowErr := sheetText(withRows(slowed.Replace(rows)).with(textsPart, slowed.Replace(texts)).saved())
		if err == nil && slowErr == nil && got != want && !strings.Contains(rows+texts, "<!") {
			t.Fatalf("read %q at a glance, and %q in full", got, want)
		}
	})
}
