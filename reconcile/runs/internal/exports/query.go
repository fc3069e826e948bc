package exports

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
	"github.com/reconctl/reconctl/reconcile/runs/sqlbooks"
)

// queried lists the tables with those that hold orders first.
var queried = []string{reconcile.RoleOrders, reconcile.RoleTopUps, reconcile.RoleItems, reconcile.RoleRefunds, reconcile.RoleStock}

// answer is one query's rows, on their way into a CSV file.
type answer struct {
	role, query          string
	orderID, transaction int // the columns; the second may be -1
	columns              []sqlbooks.Column
	file                 original.Writer
	text                 *bufio.Writer
	line                 []byte
	rows                 int64
	digest               uint64
	mayComeAgain         hashes // the rows that asking by id could return a second time
}

func (a *answer) holdsOrders() bool {
	return a.role == reconcile.RoleOrders || a.role == reconcile.RoleTopUps
}

// Query copies a day's books from a database, in one snapshot. Name is then called to say which orders the statements
// and the carry name, and those that the day's queries did not return are asked for by id.
func (r *Reader) Query(ctx context.Context, source sqlbooks.Source, day reconcile.Day, now time.Time, name func(*Named) error) ([]File, error) {
	snapshot, err := source.Open(ctx, now)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	named := &Named{orders: hashes{}, transactions: hashes{}, missing: map[string]string{}, refunded: map[string]bool{}}
	var answers []*answer
	for _, role := range queried {
		if query := source.Queries[role]; query != "" {
			a := &answer{role: role, query: query, mayComeAgain: hashes{}}
			err := snapshot.Between(ctx, query, day.Start(now.Location()), beijing.LaterMidnight((day + 1).Start(now.Location())),
				func(columns []sqlbooks.Column) error { return r.begin(a, columns) }, func(row [][]byte) error { return a.takeOfDay(row, named) })
			if err != nil {
				return nil, fmt.Errorf("the query of %s: %w", role, err)
			}
			answers = append(answers, a)
		}
	}
	returned := len(named.orders)
	if err := name(named); err != nil {
		return nil, err
	} else if returned == 0 && named.payments > 0 {
		return nil, fmt.Errorf("the query of orders gave no rows, and the bills have %d payments", named.payments)
	}
	if err := askByID(ctx, snapshot, answers, named); err != nil {
		return nil, err
	}
	files := make([]File, len(answers))
	for i, a := range answers {
		if files[i], err = a.finish(); err != nil {
			return nil, err
		}
		files[i].From, files[i].To, files[i].ReceivedAt = day, day, now
	}
	return files, nil
}

func askByID(ctx context.Context, snapshot *sqlbooks.Snapshot, answers []*answer, named *Named) error {
	var transactions []string
	for _, id := range named.missing {
		if id != "" {
			transactions = append(transactions, id)
		}
	}
	found := map[string]bool{}
	for _, a := range answers {
		ask := func(column int, values []string, take func([][]byte) error) error {
			if err := snapshot.Having(ctx, a.query, a.columns[column], values, take); err != nil {
				return fmt.Errorf("the query of %s, asked by %s: %w", a.role, a.columns[column].Name, err)
			}
			return nil
		}
		var err error
		if a.holdsOrders() {
			err = a.findOrders(ask, named, &transactions, found)
		} else {
			ids := maps.Clone(found)
			if a.role == reconcile.RoleRefunds {
				maps.Copy(ids, named.refunded)
			}
			err = ask(a.orderID, slices.Sorted(maps.Keys(ids)), a.takeAgain)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findOrders asks for the missing orders by their ids, and then for those that the channel knows by another number.
func (a *answer) findOrders(ask func(int, []string, func([][]byte) error) error, named *Named, transactions *[]string, found map[string]bool) error {
	take := func(row [][]byte) error {
		id := string(row[a.orderID])
		if named.orders.has(id) { // a database that ignores letter case may return one of the day's own
			return nil
		}
		if found[id] = true; a.transaction >= 0 {
			named.transactions.add(row[a.transaction])
		}
		return a.write(row)
	}
	if err := ask(a.orderID, slices.Sorted(maps.Keys(named.missing)), take); err != nil || a.transaction < 0 {
		return err
	}
	*transactions = slices.DeleteFunc(*transactions, named.transactions.has)
	others := map[string]bool{}
	err := ask(a.transaction, *transactions, func(row [][]byte) error {
		if id := string(row[a.orderID]); !found[id] {
			others[id] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ask(a.orderID, slices.Sorted(maps.Keys(others)), take)
}

// begin writes the header, and has the reader of the books say which columns hold the ids.
func (r *Reader) begin(a *answer, columns []sqlbooks.Column) error {
	names := make([][]byte, len(columns))
	for i, column := range columns {
		names[i] = []byte(column.Name)
	}
	header := appendLine([]byte("\ufeff"), names)
	file, err := r.open(File{Export{Role: a.role, Name: a.role + ".csv", Origin: Queried}, original.Packed{Content: header}})
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	find := func(field string) int {
		return slices.IndexFunc(columns, func(c sqlbooks.Column) bool {
			return slices.Contains(file.Columns(), reconcile.ColumnRead{Field: field, Header: strings.TrimSpace(c.Name)})
		})
	}
	if a.columns, a.orderID, a.transaction = columns, find("order_id"), find("transaction_id"); a.orderID < 0 {
		return errors.New("no column holds the order's id; name it order_id")
	}
	a.text, a.digest = bufio.NewWriterSize(&a.file, 64<<10), xxh3.Hash(header)
	_, err = a.text.Write(header)
	return err
}

func (a *answer) takeOfDay(row [][]byte, named *Named) error {
	id := row[a.orderID]
	if a.holdsOrders() {
		if named.orders.add(id); a.transaction >= 0 && len(row[a.transaction]) > 0 {
			named.transactions.add(row[a.transaction])
		}
		return a.write(row)
	}
	err := a.write(row)
	if a.role == reconcile.RoleRefunds || !named.orders.has(string(id)) {
		named.want(string(id), "")
		a.mayComeAgain.add(a.line)
	}
	return err
}

func (a *answer) takeAgain(row [][]byte) error {
	if a.mayComeAgain.has(string(appendLine(a.line[:0], row))) {
		return nil
	}
	return a.write(row)
}

func (a *answer) write(row [][]byte) error {
	a.line = appendLine(a.line[:0], row)
	a.rows, a.digest = a.rows+1, a.digest+xxh3.Hash(a.line)
	_, err := a.text.Write(a.line)
	return err
}

func (a *answer) finish() (File, error) {
	err := a.text.Flush()
	file := a.file.Finish()
	return File{Export{
		Role: a.role, Origin: Queried, Name: a.role + ".csv", Rows: a.rows, Bytes: file.Size, SHA256: file.SHA256, Digest: fmt.Sprintf("%016x", a.digest),
	}, file.Packed}, err
}

// appendLine writes cells as one line of CSV, so that a line's number is its row's.
func appendLine(line []byte, cells [][]byte) []byte {
	for _, cell := range cells {
		if bytes.ContainsAny(cell, "\",\r\n") {
			line = append(append(append(line, '"'), oneLine.Replace(string(cell))...), '"', ',')
		} else {
			line = append(append(line, cell...), ',')
		}
	}
	line[len(line)-1] = '\n'
	return line
}

var oneLine = strings.NewReplacer(`"`, `""`, "\r", " ", "\n", " ")

// Try runs each of a database's queries for one row, and reads that.
func (r *Reader) Try(ctx context.Context, source sqlbooks.Source, now time.Time) error {
	var errs []error
	for _, role := range queried {
		if query := source.Queries[role]; query != "" {
			snapshot, err := source.Open(ctx, now) // a query that fails ends its snapshot
			if err != nil {
				return err
			}
			if err := r.try(ctx, snapshot, &answer{role: role, query: query}); err != nil {
				errs = append(errs, fmt.Errorf("the query of %s: %w", role, err))
			}
			snapshot.Close()
		}
	}
	return errors.Join(errs...)
}

func (r *Reader) try(ctx context.Context, snapshot *sqlbooks.Snapshot, a *answer) error {
	if err := snapshot.One(ctx, a.query, func(columns []sqlbooks.Column) error { return r.begin(a, columns) }, a.write); err != nil {
		return err
	}
	export, err := a.finish()
	if err != nil {
		return err
	}
	file, err := r.open(export)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	_, err = file.Read(ctx, func(arrow.Record) error { return nil })
	return err
}
