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
	minor    bool // amounts are in minor units
	required int  // how many required fields it has
	missing  []*table.Error
}

func mappingAdvice(kind Kind) string {
	return fmt.Sprintf("say which column is which in a --mapping file; `reconctl mapping --%s FILE` writes a first one", kind)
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
	p := &part{kind: kind, table: t, section: section, columns: map[Field]*table.Column{}, rivals: map[Field][]*table.Column{}}
	for _, spec := range specs[kind] {
		p.choose(spec.field, section.candidates(spec, t.Header))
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
		case spec.required:
			p.missing = append(p.missing, fault)
		}
	}
	if c := p.columns[amount]; c != nil && c.Found() {
		_, p.minor = splitUnit(t.Header.Keys[c.Index])
		p.minor = section.AmountUnit == minorUnit || section.AmountUnit == "" && p.minor
	}
	if c := cmp.Or(p.columns[paidAt], p.columns[refundedAt], p.columns[flowAt]); c != nil {
		c.Layout = section.layout
	}
	return p
}

// choose takes the first candidate that has anything in the first rows. The others are its rivals.
func (p *part) choose(field Field, candidates []int) {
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
		} else {
			p.rivals[field] = append(p.rivals[field], p.table.ColumnAt(index))
		}
	}
}

// ignore leaves a field unread, as if the table lacked it.
func (p *part) ignore(field Field) {
	p.choose(field, nil)
	delete(p.rivals, field)
}

func (p *part) columnsRead() []reconcile.ColumnRead {
	var read []reconcile.ColumnRead
	for _, spec := range specs[p.kind] {
		if c := p.columns[spec.field]; c.Found() {
			read = append(read, reconcile.ColumnRead{Field: string(spec.field), Header: c.Name})
		}
	}
	return read
}

// checkColumns refuses rounded ids, and a choice between columns that would change the result.
func (p *part) checkColumns(ctx context.Context) error {
	var ids []*table.Column
	for _, field := range []Field{orderID, transactionID, refundID, sku, flowID} {
		if c := p.columns[field]; c != nil {
			ids = append(ids, c)
		}
	}
	if err := p.table.CheckIDs(ids...); err != nil || len(p.rivals) == 0 {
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
		if len(theirs) == 0 || bytes.Equal(ours, theirs) || string(theirs) == rival.Name || field == amount && sameNumber(ours, theirs) {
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
