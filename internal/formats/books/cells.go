package books

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// codeCells reads a column of statuses or kinds that every row must fill, for one goroutine.
type codeCells[Code code] struct {
	column *table.Column
	memo   memo[Code]
	advice string
}

func newCodeCells[Code code](p *part) *codeCells[Code] {
	field, _, _, _ := p.section.codeWords(p.kind)
	return &codeCells[Code]{
		column: p.columns[field],
		memo:   memo[Code]{meaning: func(word string) Code { return codeNamed[Code](p.meaning(word)) }},
		advice: p.wordAdvice(),
	}
}

func (p *part) wordAdvice() string {
	_, _, _, key := p.section.codeWords(p.kind)
	return fmt.Sprintf("give its meaning (%s) under [%s.%s] in a --mapping file", strings.Join(meanings(p.kind), ", "), p.kind, key)
}

func (c *codeCells[Code]) read(rows *table.Rows) Code {
	value := c.memo.of(rows, c.column)
	if value == 0 && rows.Filled(c.column) {
		rows.Fail(c.column, "is not a word that is known", c.advice)
	}
	return value
}

// figure is a column of money.
type figure struct {
	*table.Column
	minor bool
}

// figure takes the unit from the mapping, or else from the column's name, or else from the amount's.
func (p *part) figure(field Field) figure {
	f := figure{Column: p.columns[field], minor: p.section.AmountUnit == minorUnit}
	if !f.Found() || p.section.AmountUnit != "" {
		return f
	}
	key := p.table.Header.Keys[f.Index]
	name, minor := splitUnit(key)
	f.minor = minor || name == key && field != amount && p.figure(amount).minor
	return f
}

func (f figure) in(unit table.Unit) table.Unit {
	if f.minor {
		unit.Places = 0
	}
	return unit
}

// read takes a word for none as a written zero.
func (f figure) read(rows *table.Rows, unit table.Unit) (minor int64, written bool) {
	minor = rows.OptionalNumber(f.Column, f.in(unit))
	return minor, minor != 0 || len(rows.Cell(f.Column)) > 0
}

// moneyCells reads the columns that orders and refunds share, for one goroutine.
type moneyCells struct {
	amount                     figure
	currency, channel, account *table.Column
	units                      memo[rowUnit]
	channels                   memo[string]
	usualChannel               string // of rows that name none
}

type rowUnit struct {
	table.Unit
	own bool // the row names it
}

func newMoneyCells(p *part) *moneyCells {
	accountOf := func(word string) string {
		if name := p.channelOf(word); name != originalChannel {
			return name
		}
		return ""
	}
	return &moneyCells{
		amount: p.figure(amount), currency: p.columns[currency], channel: p.columns[channel], account: p.columns[account],
		units: memo[rowUnit]{meaning: func(word string) rowUnit {
			if p.section.isNone(word) {
				return rowUnit{Unit: p.usualUnit()}
			}
			return rowUnit{unitOf(word), true}
		}},
		channels: memo[string]{meaning: p.channelOf}, usualChannel: accountOf(p.usualChannel()),
	}
}

func (p *part) usualUnit() table.Unit { return unitOf(cmp.Or(p.section.Currency, "CNY")) }

func (m *moneyCells) readUnit(rows *table.Rows) (_ table.Unit, own bool) {
	unit := m.units.of(rows, m.currency)
	if unit.Currency == "" {
		rows.Fail(m.currency, "is not a currency", "write its ISO code, such as CNY")
		unit.Places = 2 // so that the amount is not reported too
	}
	return unit.Unit, unit.own
}

// readAccount gives the account's name or else the channel's.
func (m *moneyCells) readAccount(rows *table.Rows, orUsual bool) string {
	if m.account.Found() {
		if name := rows.OptionalID(m.account); len(name) > 0 {
			return arrowstream.View(name)
		}
	}
	switch name := m.channels.of(rows, m.channel); {
	case name == originalChannel:
		return ""
	case name == "" && orUsual:
		return m.usualChannel
	default:
		return name
	}
}

func readOrderID(rows *table.Rows, c *table.Column) string {
	id := rows.OptionalID(c)
	if len(id) == 0 {
		problem := "is empty"
		if len(rows.Cell(c)) > 0 {
			problem = "is no order's id"
		}
		rows.Fail(c, problem, "fill it in; if the export was a workbook with merged cells, give the workbook itself")
	}
	return arrowstream.View(id)
}

// readTime needs a time only for something that moved money.
func readTime(rows *table.Rows, c *table.Column, moved bool) int64 {
	at, present := rows.OptionalTime(c)
	if moved && !present {
		rows.Fail(c, "gives no time, though the status says that money moved", "fill it in, or correct the status")
	}
	return at
}

func readQuantity(rows *table.Rows, c *table.Column, signed bool) int64 {
	units := rows.Number(c, table.Whole)
	if units < 0 && !signed {
		rows.Fail(c, "is negative", "write it without a sign; only an ADJUST has one")
	}
	return units
}

// signs remembers the first refund with a minus and the first without. Refunds may have either, but not both.
type signs struct {
	positive int // its line
	negative table.Error
}

func (s *signs) drop(rows *table.Rows, c *table.Column, minor int64) int64 {
	switch {
	case minor > 0 && s.positive == 0:
		s.positive = rows.Line
	case minor < 0 && s.negative.Line == 0:
		s.negative = table.Error{Line: rows.Line, Column: c.Name, Value: string(rows.Cell(c))}
	}
	return max(minor, -minor)
}

func (s *signs) merge(other signs) {
	if other.positive != 0 && (s.positive == 0 || other.positive < s.positive) {
		s.positive = other.positive
	}
	if other.negative.Line != 0 && (s.negative.Line == 0 || other.negative.Line < s.negative.Line) {
		s.negative = other.negative
	}
}

func (s *signs) explain(file string) (notes []string, _ error) {
	fault := s.negative
	switch {
	case fault.Line == 0:
		return nil, nil
	case s.positive == 0:
		return []string{fmt.Sprintf("%s: every refund in the column %q is negative, and was read without its sign", file, fault.Column)}, nil
	}
	fault.File, fault.Problem = file, fmt.Sprintf("is negative, and the refund on line %d is not", s.positive)
	fault.Advice = "write every refund with the same sign, and leave out any that was taken back"
	return nil, &fault
}
