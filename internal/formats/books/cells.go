package books

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// codeCells reads a column of statuses or kinds, for one goroutine.
type codeCells[Code code] struct {
	column *table.Column
	memo   memo[Code]
	advice string
}

func newCodeCells[Code code](p *part) *codeCells[Code] {
	field, usual, mapped, key := p.section.codeWords(p.kind)
	names := codeNames[Code]()
	return &codeCells[Code]{
		column: p.columns[field],
		memo:   memo[Code]{meaning: func(word string) Code { return Code(slices.Index(names, usual.lookup(word, mapped)) + 1) }},
		advice: fmt.Sprintf("give its meaning (%s) under [%s.%s] in a --mapping file", strings.Join(names, ", "), p.kind, key),
	}
}

func (c *codeCells[Code]) read(rows *table.Rows) Code {
	value := c.memo.of(rows, c.column)
	if value == 0 && rows.Filled(c.column) {
		rows.Fail(c.column, "is not a word that is known", c.advice)
	}
	return value
}

// moneyCells reads the columns that orders and refunds share, for one goroutine.
type moneyCells struct {
	amount, currency, channel, account *table.Column
	minor                              bool
	units                              memo[table.Unit]
	channels                           memo[string]
}

func newMoneyCells(p *part) *moneyCells {
	return &moneyCells{
		amount: p.columns[amount], currency: p.columns[currency], channel: p.columns[channel], account: p.columns[account], minor: p.minor,
		units: memo[table.Unit]{meaning: func(word string) table.Unit {
			if table.IsNull([]byte(word)) {
				word = cmp.Or(p.section.Currency, "CNY")
			}
			return unitOf(word)
		}},
		channels: memo[string]{meaning: func(word string) string {
			if name := channelOf(cmp.Or(word, p.section.Channel), p.section.Channels); name != originalChannel {
				return name
			}
			return ""
		}},
	}
}

// readAmount lets the amount of something that moved no money be empty.
func (m *moneyCells) readAmount(rows *table.Rows, moved bool) (minor int64, code string) {
	unit := m.units.of(rows, m.currency)
	if unit.Currency == "" {
		rows.Fail(m.currency, "is not a currency", "write its ISO code, such as CNY")
		return 0, ""
	}
	if m.minor {
		unit.Places = 0
	}
	if moved {
		minor = rows.Number(m.amount, unit)
	} else {
		minor = rows.OptionalNumber(m.amount, unit)
	}
	if minor < 0 {
		rows.Fail(m.amount, "is negative", "write it without a sign; refunds are a table of their own")
	}
	return minor, unit.Currency
}

// readAccount gives the account's name or else the channel's.
func (m *moneyCells) readAccount(rows *table.Rows, needed bool) string {
	if m.account.Found() {
		if name := rows.OptionalID(m.account); len(name) > 0 {
			return arrowstream.View(name)
		}
	}
	name := m.channels.of(rows, m.channel)
	if name == "" && needed {
		rows.Fail(m.channel, "names no channel, though money moved", "fill it in, or give channel in a --mapping file")
	}
	return name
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
