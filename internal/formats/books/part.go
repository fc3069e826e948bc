package books

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// part is one table of a file, with a column for each field.
type part struct {
	kind     Kind
	table    *table.Table
	section  *Section
	columns  map[Field]*table.Column // not Found for a field that the table lacks
	rivals   map[Field][]*table.Column
	telling  []*table.Column // of orders: those that tell an order's rows apart
	unknown  []int           // if none does: the unread columns that might
	dialect  dialect
	notes    []string
	required int // how many required fields it has
	missing  []*table.Error
}

func mappingAdvice(kind Kind) string {
	return fmt.Sprintf("say which column is which in a --mapping file; `reconctl mapping --%s FILE` writes a first one", kind.Flag())
}

// findPart looks for a header with at least two of the kind's fields. It returns nil if there is none.
func findPart(kind Kind, e *table.Entry, mapping *Mapping) (*part, error) {
	if !e.IsText() {
		return nil, nil
	}
	section := mapping.section(kind)
	t, err := e.Table(func(header table.Header) int {
		if count := section.fieldsIn(kind, header); count >= 2 {
			return count
		}
		return 0
	})
	if t == nil {
		return nil, err
	}
	return newPart(kind, t, section), nil
}

func newPart(kind Kind, t *table.Table, section *Section) *part {
	p := &part{kind: kind, table: t, section: section, dialect: dialectOf(kind, t.Header), columns: map[Field]*table.Column{}, rivals: map[Field][]*table.Column{}}
	for _, other := range Kinds {
		for _, spec := range specs[other] {
			p.ignore(spec.field)
		}
	}
	for _, spec := range specs[kind] {
		p.choose(spec.field, p.candidates(spec))
	}
	if kind.holdsOrders() {
		p.chooseOrderColumns()
	}
	for _, spec := range specs[kind] {
		fault := &table.Error{File: t.Name, Line: t.Header.Number, Column: string(spec.field), Problem: "is missing from the header", Advice: "add it, or " + mappingAdvice(kind)}
		switch mapped := section.Columns[spec.field]; {
		case p.columns[spec.field].Found():
			if spec.required {
				p.required++
			}
		case mapped != "":
			fault.Column, fault.Advice = mapped, fmt.Sprintf("correct %s under [%s.columns] in the mapping", spec.field, kind)
			p.missing = append(p.missing, fault)
		case spec.field == channel && (section.Channel != "" || p.columns[account].Found()):
		case spec.field == channel && p.dialect.channel != "":
			p.notes = append(p.notes, fmt.Sprintf("%s is an export of %s and names no channel, so its orders were taken as paid by %s", t.Name, p.dialect.name, p.dialect.channel))
		case spec.required:
			p.missing = append(p.missing, fault)
		}
	}
	for _, field := range []Field{paidAt, refundedAt, flowAt} {
		p.columns[field].Layout = section.layout
	}
	return p
}

// candidates prefers the dialect's column to the usual names, but not to the mapping or to a merchant's number for the channel.
func (p *part) candidates(spec fieldSpec) []int {
	found := p.section.candidates(spec, p.table.Header)
	name, special := p.dialect.columns[spec.field]
	if !special || p.section.names(spec.field) || p.section.claims(table.Key(name)) || spec.field == orderID && len(found) > 0 {
		return found
	}
	if i := p.table.Header.Index(name); i >= 0 {
		return []int{i}
	}
	return found
}

// meaning gives what a status or kind means, or nothing.
func (p *part) meaning(word string) string {
	_, usual, mapped, _ := p.section.codeWords(p.kind)
	return cmp.Or(usual.lookup(word, mapped), p.dialect.statuses.lookup(word, nil))
}

func (p *part) channelOf(word string) string {
	if slices.Contains(p.section.None, word) {
		return ""
	}
	return channelOf(word, p.section.Channels)
}

// usualChannel is the channel of rows that name none.
func (p *part) usualChannel() string {
	if p.columns[channel].Found() {
		return p.section.Channel
	}
	return cmp.Or(p.section.Channel, p.dialect.channel)
}

// fieldAt gives the field that a column was chosen for or is a rival for, or nothing.
func (p *part) fieldAt(index int) Field {
	for _, spec := range specs[p.kind] {
		if p.columns[spec.field].Index == index || slices.ContainsFunc(p.rivals[spec.field], func(c *table.Column) bool { return c.Index == index }) {
			return spec.field
		}
	}
	return ""
}

// choose takes the first candidate that has anything in the first rows. The others are its rivals.
func (p *part) choose(field Field, candidates []int) {
	delete(p.rivals, field)
	if len(candidates) == 0 {
		p.columns[field] = &table.Column{Name: string(field), Index: -1}
		return
	}
	chosen := max(0, slices.IndexFunc(candidates, func(i int) bool {
		return slices.ContainsFunc(p.table.Sample(), func(line table.Line) bool { return i < len(line.Cells) && line.Cells[i] != "" })
	}))
	for i, index := range candidates {
		if i == chosen {
			p.columns[field] = p.table.ColumnAt(index)
			p.columns[field].None = p.section.None
		} else {
			p.rivals[field] = append(p.rivals[field], p.table.ColumnAt(index))
		}
	}
}

// ignore leaves a field unread, as if the table lacked it.
func (p *part) ignore(field Field) { p.choose(field, nil) }

func (p *part) columnsRead() []reconcile.ColumnRead {
	var read []reconcile.ColumnRead
	for _, spec := range specs[p.kind] {
		if c := p.columns[spec.field]; c.Found() {
			read = append(read, reconcile.ColumnRead{Field: string(spec.field), Header: c.Name})
		}
	}
	for _, c := range p.telling {
		if p.fieldAt(c.Index) == "" {
			read = append(read, reconcile.ColumnRead{Field: string(lineID), Header: c.Name})
		}
	}
	return read
}

// repeatMerged leaves out an order's figures: one that is merged over its rows stands once.
func (p *part) repeatMerged() {
	var once []*table.Column
	if p.kind.holdsOrders() {
		for _, field := range figureFields {
			once = append(append(once, p.columns[field]), p.rivals[field]...)
		}
	}
	p.table.RepeatMerged(once...)
}

// checkColumns refuses rounded ids, and a choice between columns that would change the result.
func (p *part) checkColumns(ctx context.Context) error {
	ids := []*table.Column{p.columns[orderID], p.columns[transactionID], p.columns[refundID], p.columns[sku], p.columns[flowID]}
	if err := p.table.CheckIDs(ids...); err != nil || len(p.rivals) == 0 || table.InPiece(ctx) {
		return err
	}
	return p.table.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			for _, spec := range specs[p.kind] {
				if err := p.compareRivals(rows, spec.field); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (p *part) compareRivals(rows *table.Rows, field Field) error {
	chosen := p.columns[field]
	for _, rival := range p.rivals[field] {
		ours, theirs := rows.Cell(chosen), rows.Cell(rival)
		if table.IsNull(theirs) || bytes.Equal(ours, theirs) || string(theirs) == rival.Name || slices.Contains(figureFields, field) && sameNumber(ours, theirs) {
			continue
		}
		advice := fmt.Sprintf("choose one with %s = %q under [%s.columns] in a --mapping file", field, chosen.Name, p.kind)
		if p.table.Header.Keys[chosen.Index] == p.table.Header.Keys[rival.Index] {
			advice = "rename or remove one of them"
		}
		return &table.Error{File: p.table.Name, Line: rows.Line, Advice: advice,
			Problem: fmt.Sprintf("columns %q and %q could both be the %s, and they differ: %.60q and %.60q", chosen.Name, rival.Name, field, ours, theirs)}
	}
	return nil
}

func sameNumber(a, b []byte) bool {
	unit := table.Unit{Places: 4}
	first, firstErr := table.ParseNumber(string(a), unit)
	second, secondErr := table.ParseNumber(string(b), unit)
	return firstErr == nil && secondErr == nil && first == second
}
