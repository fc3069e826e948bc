package table

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// sheetTextHeld keeps a small sheet off the disk.
const sheetTextHeld = 256 << 10

// sheet is a sheet of an .xlsx. It is turned into CSV once, and the text is kept: its merged cells are listed only
// after its rows, and many tables are scanned more than once.
type sheet struct {
	book  *workbook
	entry *Entry
	part  string

	once   sync.Once
	text   spill
	merges []merge
	err    error
}

func (s *sheet) open() (io.ReadCloser, error) {
	if s.once.Do(s.convert); s.err != nil {
		return nil, s.entry.workbookFault(s.err)
	}
	filler := s.entry.filler.over(s.merges)
	if len(filler.ahead) == 0 {
		return io.NopCloser(s.text.reader()), nil
	}
	lines := bufio.NewReaderSize(s.text.reader(), headSize)
	var cells []string
	return s.entry.asText(nil, func(text []byte) ([]byte, error) {
		line, err := lines.ReadString('\n')
		if err != nil {
			return text, err
		}
		cells = splitAsWritten(cells[:0], line[:len(line)-1])
		return append(append(text, strings.Join(filler.fill(cells), ",")...), '\n'), nil
	}, func() error { return nil }), nil
}

// splitAsWritten splits a line of CSV, and leaves its cells in their quotes.
func splitAsWritten(cells []string, line string) []string {
	start, quoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if line[i] == ',' && !quoted {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	if line == "" {
		return cells
	}
	return append(cells, line[start:])
}

func (s *sheet) convert() {
	s.book.mu.Lock()
	defer s.book.mu.Unlock()
	if s.err = s.book.shared.readAll(); s.err != nil {
		return
	}
	var text io.ReadCloser
	if text, s.err = s.stream(); s.err == nil {
		_, s.err = io.Copy(&s.text, text)
		_ = text.Close() // only read
	}
}

// stream turns the sheet into CSV as it is read. At its end it sets the merges.
func (s *sheet) stream() (io.ReadCloser, error) {
	x, part, err := s.book.openPart(s.part)
	if err != nil {
		return nil, err
	}
	r := &sheetReader{book: s.book, xml: x}
	return s.entry.asText(nil, func(text []byte) ([]byte, error) {
		if text, more := r.appendRow(text); more && x.err == nil {
			return text, nil
		}
		if err := x.finish(); err != nil {
			return text, err
		}
		if s.merges = sortedMerges(r.merges); r.row > 0 {
			text = append(text, '\n')
		}
		return text, io.EOF
	}, part.Close), nil
}

// The depths of a sheet's elements.
const (
	inSheet = iota + 1
	inList  // of rows, or of merged cells
	inRow
	inCell
)

// sheetReader writes a sheet's rows as lines of CSV, so that a line's number is its row's.
type sheetReader struct {
	book   *workbook
	xml    *xmlReader
	merges []merge

	row     int // from 1; its line is not yet ended
	filled  int // the last column that its line has, from 1
	length  int // of its line
	scratch []byte
}

type cellKind uint8

const (
	cellNumber cellKind = iota
	cellShared
	cellInline
	cellText // a formula's text, a truth, an error or an ISO date
)

func kindOfCell(written []byte) cellKind {
	switch string(written) {
	case "", "n":
		return cellNumber
	case "s":
		return cellShared
	case "inlineStr":
		return cellInline
	}
	return cellText
}

type sheetCell struct {
	column, style int
	kind          cellKind
	formula       bool
	value         []byte // of a formula, what it last gave
}

// appendRow appends the next row, after the ends of the lines before it.
func (r *sheetReader) appendRow(text []byte) (_ []byte, more bool) {
	if !r.findRow() {
		return text, false
	}
	x, row := r.xml, r.row+1
	for name, value := range x.attributes() {
		if string(name) == "r" {
			if stated := r.number(value); stated > maxSheetRows {
				x.fail(errOffSheet)
			} else if stated > 0 {
				row = stated
			}
			break
		}
	}
	if row < r.row {
		x.fail(fmt.Errorf("row %d comes after row %d", row, r.row))
	}
	for ; r.row < row; r.row++ {
		if r.filled, r.length = 0, 0; r.row > 0 {
			text = append(text, '\n')
		}
	}
	for c := (sheetCell{}); r.nextCell(&c); {
		before := len(text)
		text = r.appendCell(text, &c)
		if r.length += len(text) - before; r.length > MaxLine {
			x.fail(errTooLong)
		}
	}
	return text, true
}

// findRow opens the next row, and notes the merged cells that it passes.
func (r *sheetReader) findRow() bool {
	for x := r.xml; x.err == nil && x.depth() > 0; {
		switch {
		case x.depth() == inSheet:
			if x.child(inSheet) && !x.is("sheetData") && !x.is("mergeCells") {
				x.leave(inList)
			}
		case !x.child(inList):
		case x.is("row"):
			return true
		case x.is("mergeCell"):
			if m, tall := parseMerge(x.attribute("ref")); tall && len(r.merges) == maxMerges {
				x.fail(errManyMerges)
			} else if tall {
				r.merges = append(r.merges, m)
			}
		}
	}
	return false
}

// nextCell reads the cell that follows c in its row.
func (r *sheetReader) nextCell(c *sheetCell) bool {
	x, previous := r.xml, c.column
	if x.err == nil && !x.selfClosed {
		if rest, plain := cutPlainCell(x.unread, c); plain {
			x.unread = rest
			return true
		}
	}
	for x.child(inRow) {
		if x.is("c") {
			*c = sheetCell{column: previous + 1}
			r.readCell(c)
			return x.err == nil
		}
	}
	return false
}

func (r *sheetReader) readCell(c *sheetCell) {
	x := r.xml
	for name, value := range x.attributes() {
		switch string(name) {
		case "r":
			if column, _, valid := parseCellName(value); valid {
				c.column = column
			} else if len(value) > 0 {
				x.fail(fmt.Errorf("%.20q is not the name of a cell", value))
			}
		case "s":
			c.style, _ = cutNumber(value)
		case "t":
			c.kind = kindOfCell(value)
		}
	}
	for x.child(inCell) {
		switch {
		case x.is("f"):
			c.formula = true
		case x.is("v") && (c.kind != cellInline || len(c.value) == 0):
			r.scratch = x.appendText(r.scratch[:0])
			c.value = r.scratch
		case x.is("is") && (c.kind == cellInline || len(c.value) == 0):
			r.scratch = appendRichText(r.scratch[:0], x)
			c.kind, c.value = cellInline, r.scratch
		}
	}
}

func (r *sheetReader) appendCell(text []byte, c *sheetCell) []byte {
	if len(c.value) == 0 && !c.formula {
		return text
	}
	switch {
	case c.column > maxSheetColumns:
		r.xml.fail(errOffSheet)
	case c.column <= r.filled:
		r.xml.fail(fmt.Errorf("the cells of row %d are out of order", r.row))
	}
	before := len(text)
	for range c.column - max(r.filled, 1) {
		text = append(text, ',')
	}
	start := len(text)
	switch {
	case len(c.value) == 0:
	case c.kind == cellShared:
		var err error
		text, err = r.book.shared.appendCell(text, r.number(c.value))
		r.xml.fail(err)
	case c.kind == cellNumber:
		text = asCell(r.appendNumber(text, c), start)
	default:
		text = asCell(append(text, c.value...), start)
	}
	if len(text) == start && !c.formula {
		return text[:before]
	}
	r.filled = c.column
	return text
}

// appendNumber keeps the digits as they are stored, so that a long id is whole if its writer left it so.
func (r *sheetReader) appendNumber(text []byte, c *sheetCell) []byte {
	start := len(text)
	text = appendWhole(text, c.value)
	if c.style < len(r.book.pads) {
		if lacking := int(r.book.pads[c.style]) - len(text[start:]); lacking > 0 && allDigits(text[start:]) {
			text = slices.Insert(text, start, bytes.Repeat([]byte("0"), lacking)...)
		}
	}
	return text
}

// appendWhole writes out the likes of 1001.0 and 2.0260314E7, as Java's libraries store whole numbers.
// One of more than 15 digits keeps its exponent, by which a rounded id is known.
func appendWhole(text, number []byte) []byte {
	if n := len(number); n > 2 && (string(number[n-2:]) == ".0" || hasBareExponent(number)) {
		if value, err := strconv.ParseFloat(string(number), 64); err == nil && value == math.Trunc(value) && math.Abs(value) < 1e15 {
			return strconv.AppendInt(text, int64(value), 10)
		}
	}
	return append(text, number...)
}

// hasBareExponent leaves out the likes of 2.02603E+13, which is how a spreadsheet shows an id that it has rounded.
func hasBareExponent(number []byte) bool {
	n := len(number)
	return (number[n-2] == 'E' || number[n-3] == 'E' && isDigit(number[n-2])) && isDigit(number[n-1])
}

func (r *sheetReader) number(written []byte) int {
	number, rest := cutNumber(written)
	if len(rest) > 0 {
		trimmed := bytes.TrimSpace(written)
		if number, rest = cutNumber(trimmed); len(rest) > 0 || len(trimmed) == 0 {
			r.xml.fail(fmt.Errorf("%.20q is not the number of a row or of a text", written))
			return 0
		}
	}
	return number
}

// parseCellName reads B7 or $B$7. Both count from 1.
func parseCellName(name []byte) (column, row int, valid bool) {
	column, rest := cutColumn(bytes.TrimPrefix(name, []byte("$")))
	row, rest = cutNumber(bytes.TrimPrefix(rest, []byte("$")))
	return column, row, column > 0 && len(rest) == 0
}
