package exports

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Reader reads exports as the file command does.
type Reader struct {
	mapping  *books.Mapping
	options  table.Options
	renamed  map[string]string
	settings string
}

// NewReader takes the text of a mapping, which may be empty. Renamed gives the accounts that stand for some channels' names.
func NewReader(mappingText string, options table.Options, renamed map[string]string) (*Reader, error) {
	mapping, err := books.ParseMapping("mapping", mappingText)
	settings := fmt.Sprintln(mappingText, options.Encoding, options.Decimal, options.DateOrder, renamed)
	return &Reader{mapping, options, renamed, settings}, err
}

func (r *Reader) open(f File) (*books.File, error) {
	options := r.options
	if f.Origin == Queried {
		options = table.Options{Encoding: "utf-8", Decimal: "point", Zone: options.Zone}
	}
	return books.FromBytes(books.Kind(f.Role), f.Name, f.Content, r.mapping, options)
}

// RoleOf says which table a file holds, or gives "". The tables that ask most of a file are tried first.
func (r *Reader) RoleOf(name string, content []byte) string {
	for _, kind := range []books.Kind{books.Stock, books.Refunds, books.Orders, books.TopUps, books.Items} {
		if file, err := books.FromBytes(kind, name, content, r.mapping, r.options); err == nil {
			_ = file.Close() // only read
			return string(kind)
		}
	}
	return ""
}

// Opened is a day's books, whose columns have been found. The zero value is no books.
type Opened struct {
	// Settings changes with anything but the files that changes how they are read.
	Settings string

	exports []File
	files   []*books.File
	renamed map[string]string
}

// Open finds the columns of every file before any is read, so that the faults of all their headers are listed together.
func (r *Reader) Open(exports []File) (*Opened, error) {
	o := &Opened{Settings: r.settings, exports: exports, renamed: r.renamed}
	var errs []error
	for _, export := range exports {
		file, err := r.open(export)
		if errs = append(errs, err); err == nil {
			o.files = append(o.files, file)
		}
	}
	if err := errors.Join(errs...); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close releases the files.
func (o *Opened) Close() {
	for _, file := range o.files {
		_ = file.Close() // only read
	}
}

func (o *Opened) has(roles ...string) bool {
	return slices.ContainsFunc(o.exports, func(f File) bool { return slices.Contains(roles, f.Role) })
}

// goodsAreItems reports whether the orders' own rows stand in for the items, which only the check of stock needs.
func (o *Opened) goodsAreItems() bool {
	for i, export := range o.exports {
		if export.Role == reconcile.RoleOrders && !o.files[i].HasGoods() {
			return false
		}
	}
	return o.has(reconcile.RoleOrders) && o.has(reconcile.RoleStock) && !o.has(reconcile.RoleItems)
}

// Tables says which tables the books have.
func (o *Opened) Tables() reconcile.Books {
	return reconcile.Books{
		Orders: o.has(reconcile.RoleOrders, reconcile.RoleTopUps), Items: o.has(reconcile.RoleItems) || o.goodsAreItems(),
		Refunds: o.has(reconcile.RoleRefunds), Stock: o.has(reconcile.RoleStock),
	}
}

// LastDay gives the last whole day that the books show: a query shows all that has happened so far.
func (o *Opened) LastDay(zone *time.Location) (last reconcile.Day) {
	for _, export := range o.exports {
		if last = max(last, export.To); export.Origin == Queried {
			last = max(last, reconcile.DayOf(export.ReceivedAt.In(zone))-1)
		}
	}
	return last
}

// Read is what the books showed as they were read.
type Read struct {
	Inputs              []reconcile.Input   // in the files' order
	Gaps                map[string][]string // what could not be read, by file
	Traded              []string            // the accounts that have a payment in the time that was asked about
	FirstPaid, LastPaid time.Time           // of all the payments; zero if there is none
}

// Feed gives the engine every row. A fault in one file does not stop the others, so that all are listed.
func (o *Opened) Feed(ctx context.Context, engine *reconcile.Engine, from, to time.Time) (Read, error) {
	read, paid := Read{Gaps: map[string][]string{}}, &payments{from: from.Unix(), to: to.Unix(), accounts: []string{}}
	var errs []error
	for i, file := range o.files {
		export := o.exports[i]
		file.ReadGoods = export.Role == reconcile.RoleOrders && o.goodsAreItems()
		summary, err := file.Read(ctx, func(record arrow.Record) error {
			switch export.Role {
			case reconcile.RoleOrders, reconcile.RoleTopUps:
				record = rename(record, o.renamed, func(o *reconcile.Order) *string { return &o.Account })
				paid.note(record)
			case reconcile.RoleRefunds:
				record = rename(record, o.renamed, func(r *reconcile.Refund) *string { return &r.Account })
			}
			return engine.AddBooks(record)
		})
		errs = append(errs, err)
		for source, layout := range summary.Layouts {
			engine.DescribeOrders(source, layout)
		}
		read.Gaps[export.Name] = append(read.Gaps[export.Name], summary.Gaps...)
		read.Inputs = append(read.Inputs, reconcile.Input{
			Role: export.Role, Name: export.Name, Rows: summary.Rows, Bytes: export.Bytes, SHA256: export.SHA256, Columns: summary.Columns, Notes: summary.Notes,
		})
	}
	if read.Traded = paid.accounts; paid.last != 0 {
		read.FirstPaid, read.LastPaid = time.Unix(paid.first, 0).In(from.Location()), time.Unix(paid.last, 0).In(from.Location())
	}
	return read, errors.Join(errs...)
}

func rename[Row reconcile.TableRow](record arrow.Record, renamed map[string]string, account func(*Row) *string) arrow.Record {
	if len(renamed) == 0 {
		return record
	}
	var batch reconcile.Builder[Row]
	for row := range reconcile.Rows[Row](record) {
		if name, ok := renamed[*account(row)]; ok {
			*account(row) = name
		}
		batch.Append(row)
	}
	source, _ := record.Schema().Metadata().GetValue(reconcile.SourceKey)
	return batch.Record(source)
}

// payments notes when orders were paid, and on which accounts within a time.
type payments struct {
	from, to int64

	mu          sync.Mutex
	first, last int64
	accounts    []string
}

func (p *payments) note(orders arrow.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for order := range reconcile.Rows[reconcile.Order](orders) {
		if order.PaidAt == 0 {
			continue
		}
		if p.last == 0 || order.PaidAt < p.first {
			p.first = order.PaidAt
		}
		p.last = max(p.last, order.PaidAt)
		if p.from <= order.PaidAt && order.PaidAt < p.to && !slices.Contains(p.accounts, order.Account) {
			p.accounts = append(p.accounts, strings.Clone(order.Account))
		}
	}
}
