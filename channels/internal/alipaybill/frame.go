// Package alipaybill reads Alipay's bills.
//
// Each is a table between lines that start with #: the title, account and period above it, and an end
// marker and totals below. A large bill comes in several parts, beside a summary.
package alipaybill

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

var (
	accountLine = regexp.MustCompile(`^#账号[：:].*\[(\d+)\]`)
	periodLine  = regexp.MustCompile(`起始日期[：:]\[?([^\]]+?)\]?\s*(?:查询)?终止日期[：:]\[?([^\]]+)`)
)

// readPreamble records the account and the period that # lines state.
func readPreamble(file string, lines []table.Line, out *statement.Output) error {
	for _, line := range lines {
		if match := accountLine.FindStringSubmatch(line.Text()); match != nil {
			out.Merchant(sellerID(match[1]))
		}
		match := periodLine.FindStringSubmatch(line.Text())
		if match == nil {
			continue
		}
		start, startErr := table.ParseTime(match[1], beijing.Zone)
		end, endErr := table.ParseTime(match[2], beijing.Zone)
		if cmp.Or(startErr, endErr) != nil || !end.After(start) {
			return &table.Error{File: file, Line: line.Number, Value: line.Text(), Problem: "is not a period", Advice: statement.Again}
		}
		out.Period(reconcile.DayOf(start), reconcile.DayOf(end.Add(-time.Second))) // the end is exclusive
	}
	return nil
}

// sellerID drops the currency's number, which follows the 16 digits of the id in an account.
func sellerID(account string) string {
	if len(account) == 20 {
		return strings.TrimSuffix(account, "0156")
	}
	return account
}

// frame gathers the # lines below a header. Each goroutine has its own, and they are merged.
type frame struct {
	remarks  []table.Line
	lastData int // line
}

// isData reports whether the row is one of data, and keeps it if it is a # line.
func (f *frame) isData(t *table.Table, rows *table.Rows) bool {
	switch first := rows.At(0); {
	case len(first) == 0 && rows.Blank():
	case len(first) > 0 && first[0] == '#' && statement.MayKeep(rows, f.remarks):
		f.remarks = append(f.remarks, rows.Keep())
	case string(first) == t.Header.Cells[0] && rows.Keep().Text() == t.Header.Text(): // bills joined into one file
	default:
		f.lastData = rows.Line
		return true
	}
	return false
}

func (f *frame) merge(other frame) {
	f.remarks = append(f.remarks, other.remarks...)
	f.lastData = max(f.lastData, other.lastData)
}

// finish puts the # lines in order, and reads the preambles of this bill and of any joined to it.
func (f *frame) finish(t *table.Table, out *statement.Output) error {
	slices.SortFunc(f.remarks, func(a, b table.Line) int { return cmp.Compare(a.Number, b.Number) })
	return readPreamble(t.Name, slices.Concat(t.Above, f.remarks), out)
}

// control is a count and a sum: a footer line's, or those of the rows that it covers.
type control struct {
	file          string
	line          int // zero if no footer line states it
	count, amount int64
}

var controlLine = regexp.MustCompile(`^#([^：:]+)[：:](\d+)笔[，,][^共]*共([^元]+)元`)

// control sums the footer lines of a name, such as 交易合计, that follow the data.
func (f *frame) control(t *table.Table, name string) (control, error) {
	stated := control{file: t.Name}
	for _, line := range f.remarks {
		if !strings.HasPrefix(line.Cells[0], "#"+name) {
			continue
		}
		match := controlLine.FindStringSubmatch(line.Text())
		if match == nil {
			match = make([]string, 4)
		}
		count, countErr := table.ParseNumber(match[2], table.Whole)
		amount, amountErr := table.ParseNumber(match[3], table.Yuan)
		if cmp.Or(countErr, amountErr) != nil {
			return stated, &table.Error{File: t.Name, Line: line.Number, Value: line.Text(), Problem: "is cut short or is not a total", Advice: statement.Again}
		}
		stated.line, stated.count, stated.amount = line.Number, stated.count+count, stated.amount+amount
	}
	if stated.line < f.lastData || stated.line == 0 {
		return control{file: t.Name}, nil
	}
	return stated, nil
}

// checkParts compares one footer line of each part with the parts' rows. Alipay does not say whether a
// split bill's footers are each part's own or the whole bill's, so either is accepted.
func checkParts(out *statement.Output, name string, stated, fromRows []control) error {
	var all control
	own := true
	for i, rows := range fromRows {
		all.count, all.amount = all.count+rows.count, all.amount+rows.amount
		own = own && stated[i].line > 0 && stated[i].count == rows.count && stated[i].amount == rows.amount
	}
	if out.Checked = true; own || slices.ContainsFunc(stated, func(c control) bool { return c.line > 0 && c.count == all.count && c.amount == all.amount }) {
		return nil
	}
	for i, part := range stated {
		if part.line == 0 {
			return &table.Error{File: part.file, Line: fromRows[i].line, Problem: fmt.Sprintf("the bill is cut short: it ends without its totals (#%s)", name), Advice: statement.Again}
		}
		out.Check(statement.Figure{File: part.file, Line: part.line, Name: name + "'s count", Value: part.count}, fromRows[i].count)
		out.Check(statement.Figure{File: part.file, Line: part.line, Name: name + "'s sum", Currency: "CNY", Value: part.amount}, fromRows[i].amount)
	}
	return nil
}
