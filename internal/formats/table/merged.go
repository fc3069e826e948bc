package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxMerges is enough for 16 merged columns on every pair of rows of a full sheet.
const maxMerges = 16 * maxSheetRows / 2

var errManyMerges = fmt.Errorf("has more than %d merged cells", maxMerges)

// merge is a cell that spans several rows of a sheet. Rows count from 1, and columns from 0.
type merge struct{ column, first, last int32 }

// parseMerge reads a range such as A2:A3, and reports whether it spans several rows.
func parseMerge(cells string) (m merge, tall bool) {
	from, to, _ := strings.Cut(cells, ":")
	column, first, validFrom := parseCellName([]byte(from))
	_, last, validTo := parseCellName([]byte(to))
	return merge{int32(column - 1), int32(first), int32(last)}, validFrom && validTo && last > first
}

func sortedMerges(merges []merge) []merge {
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last)) })
	return merges
}

// RepeatMerged has a sheet's merged cells read on every row that they span, from the next scan on.
// In the columns given as once, they are read on their first row, and the others are empty.
func (t *Table) RepeatMerged(once ...*Column) {
	t.filler = mergeFiller{from: int32(t.Header.Number + 1)}
	for _, c := range once {
		t.filler.once = append(t.filler.once, c.Index)
	}
}

// mergeFiller follows the merged cells down a sheet.
type mergeFiller struct {
	from  int32 // the first row on which a merged cell may start; zero if none is repeated
	once  []int
	ahead []merge
	open  []openMerge
	row   int32
}

type openMerge struct {
	merge
	value string
}

// over gives the filler for one reading of a sheet, whose merges are sorted.
func (f *mergeFiller) over(merges []merge) *mergeFiller {
	if f.from == 0 {
		return &mergeFiller{}
	}
	below, _ := slices.BinarySearchFunc(merges, f.from, func(m merge, row int32) int { return cmp.Compare(m.first, row) })
	return &mergeFiller{once: f.once, ahead: merges[below:]}
}

// fill takes each row in turn. Some writers leave values in the cells that a merged one hides, so those are cleared.
func (f *mergeFiller) fill(cells []string) []string {
	f.row++
	if len(cells) > 0 && len(f.open) > 0 {
		f.open = slices.DeleteFunc(f.open, func(m openMerge) bool { return m.last < f.row })
		cells = f.repeat(cells)
	}
	for ; len(f.ahead) > 0 && f.ahead[0].first <= f.row; f.ahead = f.ahead[1:] {
		m := openMerge{merge: f.ahead[0]}
		if int(m.column) < len(cells) && !slices.Contains(f.once, int(m.column)) {
			m.value = cells[m.column]
		}
		f.open = append(slices.DeleteFunc(f.open, func(other openMerge) bool { return other.column == m.column }), m)
	}
	return cells
}

func (f *mergeFiller) repeat(cells []string) []string {
	for _, m := range f.open {
		if int(m.column) < len(cells) {
			cells[m.column] = ""
		}
	}
	// With nothing of its own, it is only the lower half of a tall row.
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return nil
	}
	for _, m := range f.open {
		cells = append(cells, make([]string, max(0, int(m.column)+1-len(cells)))...)
		cells[m.column] = m.value
	}
	return cells
}
