// Package books reads a merchant's exports of orders, top-ups, items, refunds and stock flow into the engine's records.
package books

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Kind is one table of the books. Its value is its section in a mapping.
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
var Kinds = []Kind{Orders, TopUps, Items, Refunds, Stock}

// Flag gives the name of the table's flag.
func (k Kind) Flag() string { return strings.ReplaceAll(string(k), "_", "-") }

// holdsOrders is true of the tables whose rows are matched as orders.
func (k Kind) holdsOrders() bool { return k == Orders || k == TopUps }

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
	return FromFile(kind, file, mapping)
}

// FromBytes is Open for an export that is held in memory. The name is used in messages.
func FromBytes(kind Kind, name string, content []byte, mapping *Mapping, options table.Options) (*File, error) {
	file, err := table.FromBytes(name, content, options)
	if err != nil {
		return nil, err
	}
	return FromFile(kind, file, mapping)
}

// FromFile is Open for a file that is open already. After an error, it is closed.
func FromFile(kind Kind, file *table.File, mapping *Mapping) (*File, error) {
	f := &File{File: file}
	if err := f.findParts(kind, mapping); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// Columns says which column was found for each field.
func (f *File) Columns() []reconcile.ColumnRead { return f.parts[0].columnsRead() }

// HasGoods reports whether the rows name goods and their quantities, so that they can stand in for the items.
func (f *File) HasGoods() bool {
	p := f.parts[0]
	return p.kind == Orders && p.columns[sku].Found() && p.columns[quantity].Found()
}

// Read parses the rows on every core. Deliver is called from several goroutines at once and must not keep
// a record. After an error, what was delivered is incomplete.
func (f *File) Read(ctx context.Context, deliver arrowstream.Deliver) (Summary, error) {
	summary := Summary{Notes: slices.Clone(f.notes), Gaps: slices.Clone(f.gaps), Layouts: map[string]reconcile.OrderLayout{}}
	goods := f.ReadGoods && f.HasGoods()
	for _, p := range f.parts {
		if !f.ReadFlowTimes {
			p.ignore(flowAt)
		}
		if p.kind.holdsOrders() {
			if !goods {
				p.ignore(sku)
				p.ignore(quantity)
			}
			summary.Layouts[p.table.Name] = p.layout()
		}
		summary.Columns = p.columnsRead()
		p.repeatMerged()
		if err := p.checkColumns(ctx); err != nil {
			return Summary{}, err
		}
		found, err := p.read(ctx, deliver)
		if err != nil {
			return Summary{}, err
		}
		signNotes, err := found.signs.explain(p.table.Name)
		if err != nil {
			return Summary{}, err
		}
		if err := p.checkUnknown(ctx, found); err != nil {
			return Summary{}, err
		}
		if err := p.checkTotals(ctx, found); err != nil {
			return Summary{}, err
		}
		summary.Rows += found.rows
		summary.Notes = slices.Concat(summary.Notes, p.notes, signNotes, p.explainSkipped(found))
	}
	return summary, nil
}
