package files

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/numbers"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// reader is what a job says about all of its files, and opening what it says about one. Together they let any machine read that file.
type reader struct {
	encoding, decimal, dateOrder string
	zone                         *time.Location
	mapping                      *books.Mapping
	orderOfNumber                numbers.Orders
}

type opening struct {
	path  string
	size  int64
	below string // its path below the folder that was named, if one was

	kind                     books.Kind // empty for a statement
	readGoods, readFlowTimes bool
	zone                     *time.Location // a statement's own
}

// openFile is a table of the books, or a statement.
type openFile interface {
	// read gives the rows to deliver, and says what else the file showed.
	read(ctx context.Context, deliver func(arrow.Record) error) (*reading, error)
	Pieces(size int64) ([]table.Piece, error)
	SHA256() (string, error)
	Close() error
}

type reading struct {
	rows        int64
	columns     []reconcile.ColumnRead
	notes, gaps []string

	layouts map[string]reconcile.OrderLayout

	statement   reconcile.Statement // with no account
	days        period
	zoneAssumed bool
	merchants   []string
	imbalance   error `flat:"-"`
}

// options fills in the job's share of them.
func (r *reader) options(options table.Options) table.Options {
	options.Encoding, options.Decimal, options.DateOrder, options.Zone = r.encoding, r.decimal, r.dateOrder, r.zone
	return options
}

// open takes the file from its path, unless its content is given.
func (r *reader) open(o *opening, content *io.SectionReader, options table.Options) (openFile, error) {
	if o.kind == "" {
		return r.openStatement(o, content, options)
	}
	return r.openBook(o, content, options)
}

type bookFile struct {
	*books.File
	opening *opening
}

func (r *reader) openBook(o *opening, content *io.SectionReader, options table.Options) (_ *bookFile, err error) {
	var file *table.File
	if content == nil {
		file, err = table.Open(o.path, r.options(options))
	} else {
		file, err = table.FromReader(o.path, content, r.options(options))
	}
	if err != nil {
		return nil, err
	}
	file.SetPartition(o.below)
	book, err := books.FromFile(o.kind, file, r.mapping)
	return &bookFile{book, o}, err
}

func (f *bookFile) read(ctx context.Context, deliver func(arrow.Record) error) (*reading, error) {
	f.ReadGoods, f.ReadFlowTimes = f.opening.readGoods, f.opening.readFlowTimes
	summary, err := f.Read(ctx, deliver)
	return &reading{rows: summary.Rows, columns: summary.Columns, notes: summary.Notes, gaps: summary.Gaps, layouts: summary.Layouts}, err
}

type statementFile struct{ *statements.File }

func (r *reader) openStatement(o *opening, content *io.SectionReader, options table.Options) (file statementFile, err error) {
	options = r.options(options)
	options.Encoding = "" // it is meant for the books: a channel's bill has an encoding of its own
	if options.Zone = cmp.Or(o.zone, r.zone); content == nil {
		file.File, err = statements.Open(o.path, statements.Options(options))
	} else {
		file.File, err = statements.FromReader(o.path, content, statements.Options(options))
	}
	return file, err
}

func (f statementFile) read(ctx context.Context, deliver func(arrow.Record) error) (*reading, error) {
	summary, err := f.Read(ctx, deliver)
	if err != nil {
		return nil, err
	}
	return &reading{
		rows: summary.Rows(), columns: summary.Columns, notes: summary.Notes, gaps: summary.Gaps,
		statement: summary.Statement(""), days: period{summary.From, summary.To}, zoneAssumed: summary.ZoneAssumed, merchants: summary.Merchants, imbalance: summary.Err(),
	}, nil
}

// deliverer gives what takes the records of an input that has joined the engine.
func (r *reader) deliverer(in *input, engine *reconcile.Engine) func(arrow.Record) error {
	if in.feed == nil {
		return engine.AddBooks
	}
	return func(record arrow.Record) error { return in.feed.Add(r.orderOfNumber.Apply(record)) }
}
