package table

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// MaxTitleRows is how many rows from the top a header is looked for in.
const MaxTitleRows = 100

// Line is a row that is kept as text.
type Line struct {
	Number int
	Cells  []string // cleaned as by Rows.Cell
}

// Text joins the cells with commas, leaving out the empty ones that a spreadsheet adds at the end.
func (l Line) Text() string { return strings.TrimRight(strings.Join(l.Cells, ","), ",") }

// Key reduces a name to its letters and digits in one case and width, so that "Order ID" is "order_id".
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// Header is a row that is taken as the names of columns.
type Header struct {
	Line
	Keys []string // each cell's Key
}

// NewHeader takes a line as a header.
func NewHeader(line Line) Header {
	keys := make([]string, len(line.Cells))
	for i, name := range line.Cells {
		keys[i] = Key(name)
	}
	return Header{line, keys}
}

// Index gives the position of the first of the names that the header has, or -1.
func (h Header) Index(names ...string) int {
	for _, name := range names {
		if i := slices.Index(h.Keys, Key(name)); i >= 0 {
			return i
		}
	}
	return -1
}

// Count tells how many of the names the header has.
func (h Header) Count(names ...string) int {
	count := 0
	for _, name := range names {
		if h.Index(name) >= 0 {
			count++
		}
	}
	return count
}

// Table is an entry whose header has been found. Its fields may be changed before it is scanned.
type Table struct {
	*Entry
	Header Header
	Above  []Line // the rows above the header that are not blank
	// Zone is that of times without an offset. It starts as the options' zone.
	Zone *time.Location
	// Unquoted says that the file's writer leaves quotes in text as they are. A line that has all its cells
	// is then a whole row, even if a quote is open at its end.
	Unquoted bool

	separator byte
	offset    int    // of the first row in the text
	firstLine int    // its number
	sample    []Line // the first rows
	width     int    // the most cells that a row may have
}

// Table finds the header: of the first rows, split at commas, tabs, semicolons or bars, the earliest
// that scores highest. It returns nil if none scores above zero.
func (e *Entry) Table(score func(Header) int) (*Table, error) {
	head, err := e.Head()
	if err != nil {
		return nil, err
	}
	if len(head) == headSize {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	head = append(slices.Clip(head), '\n')
	var best *Table
	bestScore := 0
	for _, separator := range []byte(",\t;|") {
		if separator != ',' && (e.typed || bytes.IndexByte(head, separator) < 0) {
			continue
		}
		rows := &Rows{table: &Table{Entry: e, separator: separator}}
		rows.load(chunk{text: head, line: 1, quoted: true})
		var lines []Line
		var found *Table
		for len(lines) < 2*MaxTitleRows && rows.Next() {
			if rows.Blank() {
				continue
			}
			line := rows.Keep()
			if len(lines) < MaxTitleRows {
				header := NewHeader(line)
				if points := score(header); points > bestScore {
					found = &Table{Entry: e, Header: header, Above: slices.Clip(lines), Zone: e.file.options.Zone,
						separator: separator, offset: rows.offset(), firstLine: rows.nextLine}
					best, bestScore = found, points
				}
			}
			lines = append(lines, line)
		}
		if found != nil {
			found.sample = lines[len(found.Above)+1:]
			found.width = found.usualWidth()
		}
	}
	return best, nil
}

// usualWidth allows for the exports that end most of their rows with a separator, but not their header.
func (t *Table) usualWidth() int {
	padded := 0
	for _, line := range t.sample {
		if len(line.Cells) == len(t.Header.Cells)+1 && line.Cells[len(line.Cells)-1] == "" {
			padded++
		}
	}
	if 2*padded > len(t.sample) {
		return len(t.Header.Cells) + 1
	}
	return len(t.Header.Cells)
}

// Sample gives the first rows below the header that are not blank.
func (t *Table) Sample() []Line { return t.sample }

// NoHeader makes the error for an entry in which no header was found, naming the cause if its text shows one.
func (e *Entry) NoHeader(problem, advice string) *Error {
	switch {
	case e.refusal != nil:
		return e.refusal
	case bytes.IndexByte(e.head, 0) >= 0:
		return e.Fail("is binary, or is UTF-16 text without a byte-order mark", "save it as CSV or .xlsx, or pass --encoding utf-16le")
	case len(bytes.TrimSpace(e.head)) == 0:
		return e.Fail("is empty", "export or download it again")
	case len(e.head) == headSize && bytes.IndexByte(e.head, '\n') < 0:
		return e.Fail("has a first line of more than 64 KiB", "check that it is a table")
	case e.encoding != nil && bytes.ContainsRune(e.head, unicode.ReplacementChar):
		advice = "its text is garbled, so save it as UTF-8 or name its encoding with --encoding; or " + advice
	}
	return e.Fail(problem, advice)
}

// Column is a column of a table, and what its cells have shown about how they are written.
type Column struct {
	Name   string   // as the header has it
	Index  int      // -1 if the table has no such column; its cells then read as empty
	Layout string   // of its times, if they are not to be recognised: see ParseLayout
	None   []string // further words for an empty cell, where one is allowed

	mark  settled[decimalMark]
	order settled[dateOrder]
}

// Found reports whether the table has the column.
func (c *Column) Found() bool { return c.Index >= 0 }

// Column finds the first of the names that the header has. Otherwise the column is not Found.
func (t *Table) Column(names ...string) *Column {
	if i := t.Header.Index(names...); i >= 0 {
		return t.ColumnAt(i)
	}
	return &Column{Name: names[0], Index: -1}
}

// ColumnAt gives the column at a position in the header.
func (t *Table) ColumnAt(index int) *Column {
	return &Column{Name: t.Header.Cells[index], Index: index}
}

// Require fails for each of the columns that the table lacks.
func (t *Table) Require(advice string, columns ...*Column) error {
	var faults []*Error
	for _, c := range columns {
		if !c.Found() {
			faults = append(faults, &Error{File: t.Name, Line: t.Header.Number, Column: c.Name, Problem: "is missing from the header", Advice: advice})
		}
	}
	return Join(faults)
}
