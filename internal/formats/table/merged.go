package table

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"
)

// merge is a cell that spans several rows of a sheet. Rows count from 1, and columns from 0.
type merge struct{ column, first, last int }

// parseMerge reads a tag such as mergeCell ref="A2:A3". The workbook library would load the whole sheet to list them.
func parseMerge(tag []byte) (merge, bool) {
	if len(tag) < len(`mergeCell ref="A1:A2"`) || tag[1] == ' ' || !bytes.Contains(tag, []byte("mergeCell ")) {
		return merge{}, false
	}
	_, ref, _ := strings.Cut(string(tag), "ref=")
	from, to, _ := strings.Cut(strings.Trim(ref, "\"'/ \r\n\t"), ":")
	column, first, fromErr := excelize.CellNameToCoordinates(from)
	_, last, toErr := excelize.CellNameToCoordinates(to)
	return merge{column - 1, first, last}, fromErr == nil && toErr == nil && last > first
}

// mergesBySheet turns the names of a workbook's parts into those of its sheets.
func mergesBySheet(book *excelize.File, archive *zip.Reader, byPart map[string][]merge) (map[string][]merge, error) {
	index := slices.IndexFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(part.Name, "workbook.xml.rels") })
	if len(byPart) == 0 || index < 0 {
		return nil, nil
	}
	stream, err := archive.File[index].Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close() //nolint:errcheck // only read
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := xml.NewDecoder(stream).Decode(&links); err != nil {
		return nil, err
	}
	byLink := map[string][]merge{}
	for _, link := range links.Relationship {
		byLink[link.ID] = byPart[path.Base(link.Target)]
	}
	bySheet := map[string][]merge{}
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		bySheet[sheet.Name] = byLink[sheet.ID]
		slices.SortFunc(bySheet[sheet.Name], func(a, b merge) int { return cmp.Compare(a.first, b.first) })
	}
	return bySheet, nil
}

// RepeatMerged has a sheet's merged cells read on every row that they span, from the next scan on.
// In the columns given as once, they are read on their first row, and the others are empty.
func (t *Table) RepeatMerged(once ...*Column) {
	below, _ := slices.BinarySearchFunc(t.merges, t.Header.Number+1, func(m merge, row int) int { return cmp.Compare(m.first, row) })
	t.filler = mergeFiller{ahead: t.merges[below:]}
	for _, c := range once {
		t.filler.once = append(t.filler.once, c.Index)
	}
}

// mergeFiller follows the merged cells down a sheet.
type mergeFiller struct {
	once  []int
	ahead []merge
	open  []openMerge
	row   int
}

type openMerge struct {
	merge
	value string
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
		if m.column < len(cells) && !slices.Contains(f.once, m.column) {
			m.value = cells[m.column]
		}
		f.open = append(slices.DeleteFunc(f.open, func(other openMerge) bool { return other.column == m.column }), m)
	}
	return cells
}

func (f *mergeFiller) repeat(cells []string) []string {
	for _, m := range f.open {
		if m.column < len(cells) {
			cells[m.column] = ""
		}
	}
	// With nothing of its own, it is only the lower half of a tall row.
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return nil
	}
	for _, m := range f.open {
		cells = append(cells, make([]string, max(0, m.column+1-len(cells)))...)
		cells[m.column] = m.value
	}
	return cells
}
