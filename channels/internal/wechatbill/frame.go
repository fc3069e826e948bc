// Package wechatbill reads WeChat Pay's bills.
//
// Each has a header, rows whose cells start with a backtick, a second header, and one row of totals.
// A download of several days may repeat all four.
package wechatbill

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// frame gathers the rows of a bill that are no data. Each goroutine has its own, and they are merged.
type frame struct {
	others   []table.Line
	lastData int // line
}

// isData reports whether the row is one of data. It keeps the others, which fill few cells or repeat the header.
// The marker is a column that data always fills.
func (f *frame) isData(t *table.Table, rows *table.Rows, marker *table.Column) bool {
	cell := rows.Cell(marker)
	switch {
	case string(cell) == marker.Name:
		if rows.Keep().Text() != t.Header.Text() {
			rows.FailRow("a second bill with other columns starts here", "give each bill as a file of its own")
		}
	case len(cell) > 0 && marker.Index >= footerWidth, rows.FilledCells() > min(footerWidth, len(t.Header.Cells)/2+1):
		f.lastData = rows.Line
		return true
	case rows.Blank():
	case !statement.MayKeep(rows, f.others):
		rows.FailRow("the row is neither data nor a footer", statement.Again)
	default:
		f.others = append(f.others, rows.Keep())
	}
	return false
}

// footerWidth is more cells than any footer has.
const footerWidth = 8

func (f *frame) merge(other frame) {
	f.others = append(f.others, other.others...)
	f.lastData = max(f.lastData, other.lastData)
}

// footer is a row of totals under its own header.
type footer struct {
	names  table.Header
	values table.Line
}

type footers struct {
	file string
	list []footer
}

// footers pairs up the other rows. Each footer's header has the column countName.
func (f *frame) footers(t *table.Table, countName string) (footers, error) {
	slices.SortFunc(f.others, func(a, b table.Line) int { return cmp.Compare(a.Number, b.Number) })
	found := footers{file: t.Name}
	var faults []*table.Error
	for i := 0; i < len(f.others); i++ {
		line := f.others[i]
		switch names := inDomesticNames(table.NewHeader(line)); {
		case names.Index(countName) < 0:
			faults = append(faults, &table.Error{File: t.Name, Line: line.Number, Value: line.Text(), Problem: "is neither a whole row nor a footer", Advice: statement.Again})
		case i+1 < len(f.others):
			i++
			found.list = append(found.list, footer{names, f.others[i]})
		default:
			f.lastData = max(f.lastData, line.Number)
		}
	}
	if len(found.list) == 0 || found.list[len(found.list)-1].values.Number < f.lastData {
		last := max(f.lastData, t.Header.Number)
		if len(f.others) > 0 {
			last = max(last, f.others[len(f.others)-1].Number)
		}
		faults = append(faults, &table.Error{File: t.Name, Line: last, Problem: "the bill is cut short: it ends without its totals (" + countName + ")", Advice: statement.Again})
	}
	return found, table.Join(faults)
}

// figure sums a column over all footers, by the first of its names that each has. Its Line is zero if none has.
func (f footers) figure(unit table.Unit, names ...string) (statement.Figure, error) {
	figure := statement.Figure{File: f.file, Currency: unit.Currency}
	for _, footer := range f.list {
		i := footer.names.Index(names...)
		if i < 0 {
			continue
		}
		figure.Name, figure.Line = footer.names.Cells[i], footer.values.Number
		fault := &table.Error{File: f.file, Line: figure.Line, Column: figure.Name, Problem: "is missing: the bill is cut short", Advice: statement.Again}
		if i >= len(footer.values.Cells) || footer.values.Cells[i] == "" {
			return figure, fault
		}
		value, err := table.ParseNumber(footer.values.Cells[i], unit)
		if err != nil {
			fault.Value, fault.Problem = footer.values.Cells[i], err.Error()
			return figure, fault
		}
		figure.Value += value
	}
	return figure, nil
}

// check compares a column of the footers, if they have it, with what the rows give.
func (f footers) check(out *statement.Output, fromRows int64, unit table.Unit, names ...string) error {
	figure, err := f.figure(unit, names...)
	if err == nil && figure.Line > 0 {
		out.Check(figure, fromRows)
	}
	return err
}
