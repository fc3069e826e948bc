package bank

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

var (
	totalLabel      = regexp.MustCompile(`(?i)^(\p{Han}{0,6}([合总小累]\s*计)|汇总|(grand |sub)?totals?|sum)\s*([:：(（].*)?$`)
	subtotalLabel   = regexp.MustCompile(`(?i)小\s*计|累计|[本当][页日月年]|subtotal`)
	datedTotalLabel = regexp.MustCompile(`^([本当]?[日月页])?[合总小累]计$`)

	// A label is followed by its value in the same cell or the next, or stands above it.
	label = regexp.MustCompile(`(?:^|[\s#])(` + strings.Join([]string{
		`(?P<account>(?:查询|本方|银行|企业|客户)?(?:[账帐卡]号?\s*/\s*)?[账帐卡]\s*(?:户号码?|号))`,
		`(?P<currency>(?:记账|账户)?(?:币\s*[种别]|货币))`,
		`(?P<from>(?:查询|交易)?(?:起始|开始)(?:日期|时间))`,
		`(?P<to>(?:查询|交易)?(?:终止|结束|截止|截至)(?:日期|时间))`,
		`(?P<period>(?:查询|交易|账单)?(?:起止日期|起止时间|时间范围|日期范围|时间段|期间|区间|周期))`,
		`(?P<in>总(?:收入|贷方)(?:金额|发生额)?|(?:收入|贷方|转入)(?:发生额?|金额)?(?:总金?额|[合总]计)(?:金额)?)`,
		`(?P<out>总(?:支出|借方)(?:金额|发生额)?|(?:支出|借方|转出)(?:发生额?|金额)?(?:总金?额|[合总]计)(?:金额)?)`,
	}, "|") + `)\s*(?:\[[A-Za-z .]*\]|\(元\))?\s*(?::\s*|$)`)

	otherCurrency = regexp.MustCompile(`^\p{Han}+[元币镑朗郎盾索比特]$`)
	accountNumber = regexp.MustCompile(`^\[?([\dA-Z*][\dA-Z* -]*[\d*])`)
	writtenDate   = regexp.MustCompile(`20\d\d(?:\d{4}|[-/.年]\d\d?[-/.月]\d\d?)`)
	writtenSum    = regexp.MustCompile(`^(?:\d+\s*笔[\s,]*共?)?\s*[¥+-]?(\d[\d,]*(?:\.\d+)?)\s*(?:$|[^\d\s笔.,]|\s+[^\s笔])`)
)

// margins holds what the rows above and below a table's data say.
type margins struct {
	account, currency string
	from, to          reconcile.Day
	totals            []statedTotal
	// awaited maps a position to the kind of label that the last such row had there, with no value beside it.
	awaited   map[int]string
	awaitedOn int // line
	other     statement.LeftOut
}

// statedTotal is a sum that the table gives for one of its amount columns.
type statedTotal struct {
	of       role // roleIn, roleOut or roleAmount
	name     string
	line     int
	value    string
	account  string // the last one named before it
	currency string // if it names one
}

// readLabels takes what a row's labels say, and reports whether it has any or answers those above it.
func (m *margins) readLabels(line table.Line) (found bool) {
	for i, kind := range m.awaited {
		if i < len(line.Cells) && line.Number == m.awaitedOn {
			found = m.take(kind, line.Cells[i], line.Number) || found
		}
	}
	m.awaited, m.awaitedOn = map[int]string{}, line.Number+1
	for i, cell := range line.Cells {
		cell = width.Fold.String(cell)
		for _, match := range label.FindAllStringSubmatchIndex(cell, maxLabels) {
			// Each group has two offsets, and the named ones follow the whole match and the whole label.
			kind := label.SubexpNames()[2+slices.IndexFunc(match[4:], func(at int) bool { return at >= 0 })/2]
			value := cell[match[1]:]
			if value == "" && i+1 < len(line.Cells) {
				value = width.Fold.String(line.Cells[i+1])
			}
			if found = true; !m.take(kind, value, line.Number) {
				m.awaited[i] = kind
			}
		}
	}
	return found
}

// maxLabels is more than a cell ever has.
const maxLabels = 16

// take reads a label's value, and reports whether it is one.
func (m *margins) take(kind, value string, line int) bool {
	dates := writtenDate.FindAllString(value, 2)
	switch {
	case kind == "account" && accountNumber.MatchString(value):
		m.account = accountNumber.FindStringSubmatch(value)[1]
	case kind == "currency" && currencyNamed(value) != "":
		m.currency = currencyNamed(value)
	case kind == "currency" && otherCurrency.MatchString(value):
		m.currency = value // to be refused by name, not taken for yuan
	case kind == "from" && len(dates) > 0:
		m.from = dayWritten(dates[0])
	case kind == "to" && len(dates) > 0:
		m.to = dayWritten(dates[0])
	case kind == "period" && len(dates) == 2:
		m.from, m.to = dayWritten(dates[0]), dayWritten(dates[1])
	case kind == "in" && writtenSum.MatchString(value):
		m.state(statedTotal{of: roleIn, name: "the total of money in", line: line, value: writtenSum.FindStringSubmatch(value)[1]})
	case kind == "out" && writtenSum.MatchString(value):
		m.state(statedTotal{of: roleOut, name: "the total of money out", line: line, value: writtenSum.FindStringSubmatch(value)[1]})
	default:
		return false
	}
	return true
}

func (m *margins) state(total statedTotal) {
	if total.account = m.account; len(m.totals) < statement.MaxOtherLines {
		m.totals = append(m.totals, total)
	}
}

func dayWritten(text string) reconcile.Day {
	at, err := table.ParseTime(text, time.UTC)
	if err != nil {
		return 0
	}
	return reconcile.DayOf(at)
}

// readMargin takes a row that has no date, and reports whether it is rightly so: a title, a repeated header,
// a total or a remark. A row that looks like a movement is not, and keeps its fault.
func (r *tableReader) readMargin(rows *table.Rows) bool {
	line := rows.Keep()
	if line.Text() == r.table.Header.Text() {
		return true
	}
	if scoreHeader(table.NewHeader(line)) == wholeHeader {
		rows.Excuse()
		rows.FailRow("a second table with other columns starts here", "give each table as a file or sheet of its own")
		return false
	}
	filled := slices.DeleteFunc(slices.Clone(line.Cells), func(cell string) bool { return cell == "" })
	answers := len(r.margins.awaited) > 0 && rows.Line == r.margins.awaitedOn
	title := slices.IndexFunc(filled, totalLabel.MatchString)
	switch {
	case title < 0 && !answers && !label.MatchString(width.Fold.String(filled[0])) && r.looksLikeData(rows, filled):
		return false
	case r.margins.readLabels(line):
	case title >= 0 && !subtotalLabel.MatchString(filled[title]) && r.readTotals(rows, filled[title]):
	default:
		r.margins.other.Add(rows.Line)
	}
	return true
}

// isDatedTotal knows a day's total, which some banks print as if it were a row of that day.
func (r *tableReader) isDatedTotal(rows *table.Rows) bool {
	isTotal := func(cell []byte) bool { return bytes.HasSuffix(cell, []byte("计")) && datedTotalLabel.Match(cell) }
	return isTotal(rows.At(0)) || slices.ContainsFunc(r.texts, func(c *table.Column) bool { return isTotal(rows.Cell(c)) })
}

// readTotals takes the sums that stand under the amount columns, and reports whether there are any.
func (r *tableReader) readTotals(rows *table.Rows, title string) (found bool) {
	currency := currencyNamed(strings.TrimRight(title, "合总计: ："))
	for _, of := range [...]role{roleIn, roleOut, roleAmount} {
		if value := r.cell(rows, of); hasNumber(value) {
			r.margins.state(statedTotal{of: of, name: title + " of " + r.column[of].Name, line: rows.Line, value: value,
				currency: cmp.Or(currency, currencyNamed(r.cell(rows, roleCurrency)))})
			found = true
		}
	}
	return found
}

func hasNumber(text string) bool {
	_, err := table.ParseNumber(text, table.Unit{Places: 3})
	return err == nil
}

// looksLikeData errs towards yes, since a row of data must never pass for a remark.
func (r *tableReader) looksLikeData(rows *table.Rows, filled []string) bool {
	if !strings.ContainsAny(strings.Join(filled, ""), "0123456789") {
		return false
	}
	amounts := []string{r.cell(rows, roleIn), r.cell(rows, roleOut), r.cell(rows, roleAmount)}
	if isCarriedBalance(rows) {
		return strings.ContainsAny(strings.Join(amounts, ""), "123456789")
	}
	dated := writtenDate.FindStringIndex(filled[0])
	return dated != nil && dated[0] == 0 || 2*len(filled) > len(r.table.Header.Cells) || slices.ContainsFunc(amounts, hasNumber)
}

// checkMargins records the period, and compares each stated total with the rows.
func (r *tableReader) checkMargins() error {
	if m := r.margins; m.from != 0 && m.from <= m.to {
		r.out.Period(m.from, m.to)
	}
	r.margins.other.Note(r.out, r.table.Name, "remarks and subtotals")
	sums := r.sums()
	for _, total := range r.margins.totals {
		currency := cmp.Or(total.currency, "CNY")
		if len(r.order) > 0 && total.currency == "" {
			currency = r.order[0].currency
		}
		stated, err := table.ParseNumber(total.value, unitOf(currency))
		if err != nil {
			return &table.Error{File: r.table.Name, Line: total.line, Value: total.value, Problem: err.Error(), Advice: statement.Again}
		}
		// It may cover one account or all of them, and under one column of amounts it may be net or gross.
		var readings []int64
		for _, key := range [...]accountKey{{"", total.currency}, {total.account, total.currency}} {
			sum := sums[key]
			readings = append(readings, map[role][]int64{
				roleIn: {sum.in}, roleOut: {sum.out, -sum.out}, roleAmount: {sum.in - sum.out, sum.in + sum.out},
			}[total.of]...)
		}
		r.out.Check(statement.Figure{File: r.table.Name, Line: total.line, Name: total.name, Currency: currency, Value: stated},
			readings[max(0, slices.Index(readings, stated))])
	}
	return nil
}

// sums adds up the accounts. An empty number or currency in a key stands for all of them.
func (r *tableReader) sums() map[accountKey]sides {
	sums := map[accountKey]sides{}
	for key, a := range r.accounts {
		for group := range map[accountKey]bool{key: true, {number: key.number}: true, {currency: key.currency}: true, {}: true} {
			sums[group] = sides{sums[group].in + a.in, sums[group].out + a.out}
		}
	}
	return sums
}
