package books

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// maxListed is how many skipped rows are named one by one.
const maxListed = 10

// tally is what some rows came to.
type tally struct {
	rows, sum  int64
	skips      int
	skipped    []skippedRow // the first and the last few
	lastRow    int          // the line of the last row of data
	neighbours bool         // two rows in a row are of one order; it is looked for only if the part has unknown columns
	signs      signs

	totals, subtotals, bare stated
}

type skippedRow struct {
	table.Line
	role rowRole
}

// rowRole is what a row that is no data is instead.
type rowRole string

const (
	repeatedHeader  rowRole = "a repeated header"
	totalsRow       rowRole = "a totals row"
	unlabelledTotal rowRole = "a row of sums"
	remark          rowRole = "a remark"
)

func (t *tally) merge(other tally) {
	t.rows, t.sum, t.skips = t.rows+other.rows, t.sum+other.sum, t.skips+other.skips
	t.keep(other.skipped...)
	t.lastRow = max(t.lastRow, other.lastRow)
	t.neighbours = t.neighbours || other.neighbours
	t.signs.merge(other.signs)
	t.totals.merge(other.totals)
	t.subtotals.merge(other.subtotals)
	t.bare.merge(other.bare)
}

func (t *tally) keep(rows ...skippedRow) {
	t.skipped = append(t.skipped, rows...)
	slices.SortFunc(t.skipped, func(a, b skippedRow) int { return cmp.Compare(a.Number, b.Number) })
	if extra := len(t.skipped) - maxListed; extra > 0 {
		t.skipped = slices.Delete(t.skipped, maxListed/2, maxListed/2+extra)
	}
}

// skipUnlessData excuses a row that failed to parse if it is plainly no data.
func (p *part) skipUnlessData(rows *table.Rows, found *tally) {
	if rows.Blank() {
		rows.Excuse()
		return
	}
	line := rows.Keep()
	role := p.roleOf(line)
	// A row of bare sums must be the only one, or it could be data that has lost its ids.
	if role == "" || role == unlabelledTotal && slices.ContainsFunc(found.skipped, func(s skippedRow) bool { return s.role == role }) {
		return
	}
	rows.Excuse()
	found.skips++
	found.keep(skippedRow{line, role})
	if role == totalsRow || role == unlabelledTotal {
		p.noteTotal(skippedRow{line, role}, found)
	}
}

var (
	totalsLabel = regexp.MustCompile(`(?i)^#?\s*(((grand|sub)[ -]?)?totals?\b|sum\b|(本页|本日|当日|金额)?(合\s*计|总\s*计|小\s*计|汇总|合計|總計)|共\s*计?\s*\d)`)
	// Beside an id, only a label by itself marks a totals row: "Total Gym" may be a product.
	bareTotalsLabel = regexp.MustCompile(totalsLabel.String() + `[^\pL\d]*$`)
	subtotalLabel   = regexp.MustCompile(`(?i)^#?\s*(sub[ -]?total|本页|(本日|当日|金额)?小\s*计)`)
	prose           = regexp.MustCompile(`^[^\d]*(\pL[\s:：]|\p{Han}{2})|^\(\d+ rows?|^[-=*_]{3}`)
)

func (p *part) roleOf(line table.Line) rowRole {
	if slices.Equal(table.NewHeader(line).Keys, p.table.Header.Keys) {
		return repeatedHeader
	}
	filled := slices.DeleteFunc(slices.Clone(line.Cells), p.section.isNone)
	if len(filled) == 0 {
		return remark
	}
	// What tells a row of data: a status or kind that is known, or an item's two ids.
	field, _, _, _ := p.section.codeWords(p.kind)
	id := p.cell(line, orderID)
	if p.meaning(p.cell(line, field)) != "" || p.kind == Items && id != "" && p.cell(line, sku) != "" && len(filled) > 2 && !totalsLabel.MatchString(id) {
		return ""
	}
	switch {
	case totalsLabel.MatchString(id), slices.ContainsFunc(filled, totalsLabel.MatchString) && (id == "" || field != "" && p.cell(line, field) == "" && bareTotalsLabel.MatchString(filled[0])):
		return totalsRow
	case id == "" && p.cell(line, sku) == "" && isNumber(p.cell(line, p.summed())) && !slices.ContainsFunc(filled, func(cell string) bool { return !isNumber(cell) }):
		return unlabelledTotal
	case len(filled) <= 2 && prose.MatchString(filled[0]) && !isNumber(p.cell(line, p.summed())) && !p.namesGoods(line) && !holdsCells(filled[0]):
		return remark
	}
	return ""
}

// namesGoods spots a further row of an order, unless all that it has is a remark in the first column.
func (p *part) namesGoods(line table.Line) bool {
	return slices.ContainsFunc(p.telling, func(c *table.Column) bool {
		return c.Index > 0 && c.Index < len(line.Cells) && line.Cells[c.Index] != ""
	})
}

// holdsCells spots a row of data that was written with another separator.
func holdsCells(text string) bool {
	return strings.Count(text, ",") > 1 || strings.Count(text, ";") > 1 || strings.Count(text, "\t") > 1 || strings.Count(text, "|") > 1
}

func isNumber(cell string) bool {
	_, err := table.ParseNumber(cell, table.Unit{Places: 4})
	return err == nil
}

func (p *part) summed() Field {
	if p.kind == Items || p.kind == Stock {
		return quantity
	}
	return amount
}

func (p *part) cell(line table.Line, field Field) string {
	if c := p.columns[field]; c != nil && c.Found() && c.Index < len(line.Cells) && !p.section.isNone(line.Cells[c.Index]) {
		return line.Cells[c.Index]
	}
	return ""
}

// explainSkipped words a note for each skipped row.
func (p *part) explainSkipped(found tally) []string {
	var notes []string
	for _, row := range found.skipped {
		notes = append(notes, fmt.Sprintf("%s:%d was skipped as %s: %.60q", p.table.Name, row.Number, row.role, row.Text()))
	}
	if more := found.skips - len(found.skipped); more > 0 {
		notes = append(notes, fmt.Sprintf("%s: %d more rows were skipped as totals, headers or remarks", p.table.Name, more))
	}
	return notes
}
