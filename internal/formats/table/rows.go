package table

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"
)

// Rows is a cursor over rows. The bytes that it gives last until the next call of Next.
//
// A cell that cannot be read notes a fault and gives a zero value, so that a reader takes all of a row's
// cells and then asks OK once.
type Rows struct {
	Line int // of the row's start, from 1

	text   []byte   // holds the row
	starts []uint32 // of each cell in text, and of one more after the last
	clean  int      // faults before this row

	table    *Table
	source   *cutter
	chunk    chunk
	index    []uint32 // of each cell in the chunk
	cursor   int      // in index, of the next row
	rowStart int      // in index, of this row
	cells    int      // of every row in the chunk, if they are all alike and without quotes; else zero
	nextLine int
	faults   []*Error
	zone     zoneSpan
	date     lastDate

	unquoted       []byte
	unquotedStarts []uint32

	columns *parquetRows
	written []byte // the text of its typed cells
}

// Next moves to the next row, blank ones included. It returns false at the end, and after too many faults.
func (r *Rows) Next() bool {
	if len(r.faults) != r.clean {
		r.source.faults.Add(int64(len(r.faults) - r.clean))
		if r.clean = len(r.faults); r.clean > MaxErrors {
			return false
		}
	}
	if r.cursor >= len(r.index)-1 && !r.refill() {
		return false
	}
	r.Line, r.rowStart = r.nextLine, r.cursor
	r.nextLine++
	if r.cells == 0 {
		r.findRow()
		return true
	}
	r.starts = r.index[r.cursor : r.cursor+r.cells+1]
	r.cursor += r.cells
	return true
}

// findRow is the search for a row's end, which a chunk of like rows does not need.
func (r *Rows) findRow() {
	starts := r.index[r.cursor:]
	line := r.chunk.text[starts[0]:]
	line = line[:bytes.IndexByte(line, '\n')+1]
	if r.chunk.quoted && bytes.IndexByte(line, '"') >= 0 {
		r.unquote()
		return
	}
	cells, end := 1, starts[0]+uint32(len(line))
	for starts[cells] != end {
		cells++
	}
	r.text, r.starts = r.chunk.text, starts[:cells+1]
	r.cursor += cells
}

func (r *Rows) refill() bool {
	if r.source == nil {
		return false
	}
	if r.source.text == nil {
		return r.refillFromColumns()
	}
	r.load(r.source.cut(r.chunk.text))
	return len(r.chunk.text) > 0
}

func (r *Rows) load(c chunk) {
	r.chunk, r.cursor, r.nextLine = c, 0, c.line
	r.index = indexCells(append(r.index[:0], 0), c.text, r.table.separator)
	r.text, r.cells = c.text, 0
	if c.quoted || c.lines == 0 || (len(r.index)-1)%c.lines != 0 {
		return
	}
	cells := (len(r.index) - 1) / c.lines
	for i := cells; i < len(r.index); i += cells {
		if c.text[r.index[i]-1] != '\n' {
			return
		}
	}
	r.cells = cells
}

// offset is where the next row starts in the chunk.
func (r *Rows) offset() int { return int(r.index[r.cursor]) }

// Len gives the number of cells in the row.
func (r *Rows) Len() int { return len(r.starts) - 1 }

// Cell gives a column's cell, as At does.
func (r *Rows) Cell(c *Column) []byte { return r.At(c.Index) }

// At gives the cell at a position, without its padding or the marks that keep it text in a spreadsheet:
// a leading backtick or apostrophe, or ="...". A cell that the row lacks is empty.
func (r *Rows) At(index int) []byte {
	cell := r.Raw(index)
	if len(cell) == 0 || mayPad[cell[0]]&padsStart|mayPad[cell[len(cell)-1]]&padsEnd == 0 {
		return cell
	}
	if value, v := r.typedAt(index); v != nil {
		start := len(r.written)
		r.written = v.appendText(r.written, value)
		return r.written[start:]
	}
	return trim(cell)
}

// Raw is At with the padding left on, and is small enough to be inlined. It serves a reader that expects
// certain bytes, and turns to At only if it finds others.
func (r *Rows) Raw(index int) []byte {
	if uint(index) >= uint(len(r.starts)-1) {
		return nil
	}
	cell := r.text[r.starts[index] : r.starts[index+1]-1]
	if len(cell) > 0 && cell[0] == '`' {
		return cell[1:]
	}
	return cell
}

const (
	padsStart = 1 << iota
	padsEnd
)

// mayPad marks the bytes with which padding can start or end. Those past ASCII belong to the no-break,
// ideographic and zero-width spaces and the byte-order mark.
var mayPad = [256]uint8{
	' ': padsStart | padsEnd, '\t': padsStart | padsEnd, '\r': padsStart | padsEnd, '\n': padsStart | padsEnd,
	'=': padsStart, '\'': padsStart, 0xc2: padsStart, 0xe2: padsStart, 0xe3: padsStart, 0xef: padsStart,
	0: padsEnd, 0x1a: padsEnd, 0xa0: padsEnd, 0x80: padsEnd, 0x8b: padsEnd, 0xaf: padsEnd, 0xbf: padsEnd,
}

func trim(cell []byte) []byte {
	// Most padding is one carriage return or tab.
	if n := len(cell) - 1; n > 0 && cell[n] <= ' ' && mayPad[cell[0]]&padsStart|mayPad[cell[n-1]]&padsEnd == 0 && mayPad[cell[n]] != 0 {
		return cell[:n]
	}
	cell = bytes.TrimFunc(cell, isPadding)
	switch n := len(cell); {
	case n >= 3 && cell[0] == '=' && cell[1] == '"' && cell[n-1] == '"':
		cell = cell[2 : n-1]
	case n >= 2 && cell[0] == '\'' && cell[n-1] == '\'':
		cell = cell[1 : n-1]
	case n >= 1 && (cell[0] == '\'' || cell[0] == '`'):
		cell = cell[1:]
	default:
		return cell
	}
	return bytes.TrimFunc(cell, isPadding)
}

// isPadding includes the NULs of fixed-width exports, and the end-of-file mark that DOS programs append.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' || r == 0 || r == 0x1a
}

// Blank reports whether every cell is empty.
func (r *Rows) Blank() bool { return r.FilledCells() == 0 }

// FilledCells counts the cells that are not empty.
func (r *Rows) FilledCells() int {
	count := 0
	for i := range r.Len() {
		if len(r.At(i)) > 0 {
			count++
		}
	}
	return count
}

// Keep copies the row.
func (r *Rows) Keep() Line {
	cells := make([]string, r.Len())
	for i := range cells {
		cells[i] = string(r.At(i))
	}
	return Line{r.Line, cells}
}

// Rejoin takes the surplus cells after the one at index as part of it, for text whose commas were not quoted.
func (r *Rows) Rejoin(index, surplus int) {
	r.starts = slices.Delete(slices.Clone(r.starts), index+1, index+1+surplus)
}

// Surplus gives how many more cells the row has than the table's rows may.
func (r *Rows) Surplus() int { return r.Len() - r.table.width }

// CheckShape notes a fault if the row's cells may not lie under their headers: it has too many, the file
// stops in the middle of it, or its quotes enclose other rows. Cells missing at the end are no fault.
func (r *Rows) CheckShape() {
	if r.Len() != r.table.width || r.nextLine != r.Line+1 {
		r.checkOddShape()
	}
}

func (r *Rows) checkOddShape() {
	want := len(r.table.Header.Cells)
	switch {
	case r.table.typed:
	case r.Surplus() > 0:
		r.FailRow(fmt.Sprintf("the row has %d cells and the header %d", r.Len(), want),
			fmt.Sprintf("put quotes around any cell that holds a %q", r.table.separator))
	case r.Len() == 1 && want > 1:
		r.FailRow(fmt.Sprintf("the row has one cell and the header %d", want), fmt.Sprintf("separate its cells with %q, or remove it", r.table.separator))
	case r.Len() < want && r.chunk.unended && r.cursor == len(r.index)-1:
		r.FailRow(fmt.Sprintf("the file ends after %d of the row's %d cells", r.Len(), want), "it is cut short: export or download it again")
	case r.nextLine > r.Line+1:
		for line := range bytes.Lines(r.chunk.text[r.index[r.rowStart]:r.offset()]) {
			if bytes.Count(line, []byte{r.table.separator}) < want-1 {
				return
			}
		}
		r.FailRow(fmt.Sprintf("a quote opens here and closes on line %d, around what look like other rows", r.nextLine-1), "remove or double the stray quotes")
	}
}

// Fail notes a fault in a column's cell. The problem is worded to follow the cell's value.
func (r *Rows) Fail(c *Column, problem, advice string) {
	r.faults = append(r.faults, &Error{File: r.table.Name, Line: r.Line, Column: c.Name, Value: string(r.Cell(c)), Problem: problem, Advice: advice})
}

// FailRow notes a fault in the row as a whole.
func (r *Rows) FailRow(problem, advice string) {
	r.faults = append(r.faults, &Error{File: r.table.Name, Line: r.Line, Problem: problem, Advice: advice})
}

// OK reports whether the row is free of faults so far.
func (r *Rows) OK() bool { return len(r.faults) == r.clean }

// Excuse forgets the row's faults, once it has turned out to be no row of data.
func (r *Rows) Excuse() { r.faults = r.faults[:r.clean] }

// Filled notes a fault if the column's cell is empty, and reports whether it is not.
func (r *Rows) Filled(c *Column) bool {
	if len(r.Cell(c)) == 0 {
		r.failEmpty(c)
		return false
	}
	return true
}

func (r *Rows) failEmpty(c *Column) { r.Fail(c, "is empty", "fill it in, or export the file again") }
