// Package books reads a merchant's exports of orders, items, refunds and stock flow into the engine's records.
package books

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Kind is one table of the books. Its value is its flag's name, and its section in a mapping.
type Kind string

// The tables of the books.
const (
	Orders  Kind = reconcile.RoleOrders
	Items   Kind = reconcile.RoleItems
	Refunds Kind = reconcile.RoleRefunds
	Stock   Kind = reconcile.RoleStock
	TopUps  Kind = reconcile.RoleTopUps
)

// Kinds lists the tables.
var Kinds = []Kind{Orders, Items, Refunds, Stock}

// File is an export whose columns have been found.
type File struct {
	*table.File
	// ReadFlowTimes asks Read for the stock flow's times, which only a range of days needs.
	ReadFlowTimes bool
	// ReadGoods asks Read for the SKU and quantity on the orders' rows, if it HasGoods.
	ReadGoods bool

	parts []*part
	notes []string
	gaps  []string
}

// Summary says how a file was read.
type Summary struct {
	Rows    int64
	Columns []reconcile.ColumnRead
	Notes   []string                         // name every row, sheet and member of an archive that was left out
	Gaps    []string                         // name the sheets and members that look like the table and could not be read
	Layouts map[string]reconcile.OrderLayout // of orders and top-ups, by the source that their records name
}

// Open opens an export and finds its columns. The mapping may be nil.
func Open(kind Kind, path string, mapping *Mapping, options table.Options) (*File, error) {
	file, err := table.Open(path, options)
	if err != nil {
		return nil, err
	}
	f := &File{File: file}
	if err := f.findParts(kind, mapping); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// findParts picks the sheets, or the members of an archive, that hold the table. Several are one table in parts.
func (f *File) findParts(kind Kind, mapping *Mapping) error {
	entries, err := mapping.section(kind).entries(f.File)
	if err != nil {
		return err
	}
	var nearest *part
	for _, e := range entries {
		p, err := findPart(kind, e, mapping)
		if err != nil {
			return err
		}
		switch {
		case p == nil || len(entries) > 1 && fitsAnotherBetter(p, mapping):
			f.notes = append(f.notes, fmt.Sprintf("%s holds no %s and was not read", e.Name, kind))
		case len(p.missing) == 0:
			f.parts = append(f.parts, p)
		default:
			f.gaps = append(f.gaps, fmt.Sprintf("%s lacks the column %s and was not read", e.Name, p.missing[0].Column))
			if nearest == nil || len(p.missing) < len(nearest.missing) {
				nearest = p
			}
		}
	}
	switch {
	case len(f.parts) == 0 && nearest != nil:
		return table.Join(nearest.missing)
	case len(f.parts) == 0:
		return entries[0].NoHeader(fmt.Sprintf("has no header that names the columns of %s", kind),
			fmt.Sprintf("add a row with %s, or %s", requiredNames(kind), mappingAdvice(kind)))
	}
	for _, p := range f.parts[1:] {
		if !slices.Equal(p.table.Header.Keys, f.parts[0].table.Header.Keys) {
			return p.table.Fail(fmt.Sprintf("could hold the %s, and so could %s", kind, f.parts[0].table.Name),
				fmt.Sprintf("name one as sheet under [%s] in a --mapping file", kind))
		}
		f.notes = append(f.notes, fmt.Sprintf("%s was read as a continuation of %s", p.table.Name, f.parts[0].table.Name))
	}
	return nil
}

// fitsAnotherBetter keeps a workbook's stock sheet, which has all the columns of items, from being read as items.
func fitsAnotherBetter(p *part, mapping *Mapping) bool {
	return slices.ContainsFunc(Kinds, func(kind Kind) bool {
		other, _ := findPart(kind, p.table.Entry, mapping) // the entry has been read once already
		return other != nil && len(other.missing) == 0 && (len(p.missing) > 0 || other.required > p.required)
	})
}

// HasGoods reports whether the rows name goods and their quantities, so that they can stand in for the items.
func (f *File) HasGoods() bool {
	product, units := f.parts[0].columns[sku], f.parts[0].columns[quantity]
	return product != nil && product.Found() && units.Found()
}

// Read parses the rows on every core. Deliver is called from several goroutines at once and must not keep
// a record. After an error, what was delivered is incomplete.
func (f *File) Read(ctx context.Context, deliver arrowstream.Deliver) (Summary, error) {
	summary := Summary{Notes: slices.Clone(f.notes), Gaps: slices.Clone(f.gaps)}
	for _, p := range f.parts {
		if !f.ReadFlowTimes {
			p.ignore(flowAt)
		}
		summary.Columns = p.columnsRead()
		if err := p.checkColumns(ctx); err != nil {
			return Summary{}, err
		}
		found, err := p.read(ctx, deliver)
		if err != nil {
			return Summary{}, err
		}
		notes, err := p.explainSkipped(found)
		if err != nil {
			return Summary{}, err
		}
		summary.Rows += found.rows
		summary.Notes = append(summary.Notes, notes...)
	}
	return summary, nil
}
