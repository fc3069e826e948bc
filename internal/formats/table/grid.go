package table

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// MaxOldWorkbook bounds a file named .xls, in any of its guises, since it is held in memory.
const MaxOldWorkbook = 256 << 20

// A sheet has no more rows or columns than a spreadsheet's.
const (
	maxSheetRows    = 1 << 20
	maxSheetColumns = 1 << 14
)

var errOffSheet = fmt.Errorf("a cell lies beyond row %d or column %d", maxSheetRows, maxSheetColumns)

// grid is a sheet that is held in memory. Only its filled cells take room.
type grid struct {
	name   string
	cells  []gridCell
	merges []merge
}

type gridCell struct {
	row, column int32 // from 0
	text        string
}

func (g *grid) set(row, column int, text string) error {
	if row < 0 || row >= maxSheetRows || column < 0 || column >= maxSheetColumns {
		return errOffSheet
	}
	if strings.TrimSpace(text) != "" {
		g.cells = append(g.cells, gridCell{int32(row), int32(column), text})
	}
	return nil
}

// span records a cell that reaches down over several rows.
func (g *grid) span(row, column, rows int) {
	if rows > 1 && column < maxSheetColumns {
		g.merges = append(g.merges, merge{int32(column), int32(row + 1), int32(row + min(rows, maxSheetRows))})
	}
}

// addGrids adds the sheets that have anything in them.
func (f *File) addGrids(e *Entry, grids []*grid, epoch int64) error {
	if f.members += len(grids); f.members > MaxEntries {
		return e.Fail(fmt.Sprintf("holds more than %d sheets", MaxEntries), "save the sheet that is needed as CSV")
	}
	for _, g := range grids {
		if len(g.cells) == 0 {
			continue
		}
		slices.SortStableFunc(g.cells, func(a, b gridCell) int { return cmp.Compare(a.row, b.row) })
		g.merges = sortedMerges(g.merges)
		sheet := &Entry{Name: e.Name, file: f, typed: true, epoch: epoch}
		if g.name != "" {
			sheet.Name += "/" + g.name
		}
		sheet.open = func() (io.ReadCloser, error) { return g.open(sheet), nil }
		f.Entries = append(f.Entries, sheet)
	}
	return nil
}

func (g *grid) open(sheet *Entry) io.ReadCloser {
	rest, filler, row := g.cells, sheet.filler.over(g.merges), int32(-1)
	return sheet.asText(nil, func(text []byte) ([]byte, error) {
		if row++; len(rest) == 0 {
			return text, io.EOF
		}
		var cells []string
		for ; len(rest) > 0 && rest[0].row == row; rest = rest[1:] {
			cells = append(cells, make([]string, max(0, int(rest[0].column)+1-len(cells)))...)
			cells[rest[0].column] = rest[0].text
		}
		return appendRow(text, filler.fill(cells)), nil
	}, func() error { return nil })
}

func (e *Entry) tooLargeToHold() *Error {
	return e.Fail(fmt.Sprintf("is an .xls of more than %d MiB", MaxOldWorkbook>>20), "export it as CSV")
}

// shownNumber gives a number to the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
// A longer one keeps its exponent, by which a rounded id is known.
func shownNumber(value float64) string {
	shown := strconv.FormatFloat(value, 'G', keptDigits, 64)
	if strings.Contains(shown, "E-") {
		return strconv.FormatFloat(value, 'f', keptDigits-6, 64)
	}
	return shown
}
