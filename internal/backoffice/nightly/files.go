package nightly

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/formats/numbers"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports"
)

// Files writes what the runs read and found.
type Files struct {
	Zone     *time.Location
	Channels map[string]string // of each account
	Pool     *pgxpool.Pool
	Runs     *runs.Runner
	Now      func() time.Time
	Company  string
}

// Workbook writes the report of some days, with their tickets as they stand now.
func (f Files) Workbook(ctx context.Context, w io.Writer, from, to reconcile.Day, language reports.Language) error {
	result, err := f.Runs.Result(ctx, from, to)
	if err != nil {
		return err
	}
	filed, histories, err := f.ticketsOf(ctx, from, result.To)
	if err != nil {
		return err
	}
	options := reports.WorkbookOptions{Language: language, Company: f.Company, Tickets: []reports.Ticket{}}
	for _, t := range filed {
		options.Tickets = append(options.Tickets, f.rowOf(t, histories[t.ID]))
	}
	stored, err := f.StoredValue(ctx, result.From, result.To)
	if err != nil {
		return err
	}
	options.WalletsAtStart, options.Wallets = stored.Opening, stored.Closing
	return reports.WriteWorkbook(ctx, w, result, options)
}

// AddFile takes one file of an export. Its name is relative, with slashes.
type AddFile func(name string, fill func(io.Writer) error) error

// Export gives the files from which the reconcile command repeats a day's run: the books, the bills in statements/, the carry
// of the day before and what people have decided. With them come the run's own findings.
func (f Files) Export(ctx context.Context, day reconcile.Day, format reports.Format, add AddFile) error {
	options := reports.BookOptions{Format: format, Zone: f.Zone, Channels: f.Channels}
	mapping, err := f.Runs.Mapping(ctx)
	if err != nil {
		return err
	}
	return f.Runs.Record(ctx, day, func(e runs.Record) (err error) {
		write := func(name string, fill func(io.Writer) error) {
			if err == nil {
				err = add(name, fill)
			}
		}
		for _, role := range e.Roles {
			write(nameOfBook(role)+"."+string(format), func(w io.Writer) error {
				writer, err := reports.NewBookWriter(w, bookSchemas[role], options)
				if err != nil {
					return err
				}
				return cmp.Or(e.Book(role, writer.Write), writer.Close())
			})
		}
		if err != nil {
			return err
		}
		own, err := f.Runs.Numbers(ctx, e)
		if len(own) > 0 {
			write("numbers.csv", numbers.Orders(own).Write)
		}
		for _, export := range e.Exports {
			write(path.Join(nameOfBook(export.Role), export.Name), copyOf(func() (io.Reader, error) { return f.Runs.OpenExport(ctx, export) }))
		}
		if mapping != "" {
			write("mapping.toml", copyOf(func() (io.Reader, error) { return strings.NewReader(mapping), nil }))
		}
		for _, bill := range e.Bills {
			if bill.Name != "" {
				write(billPath(bill), copyOf(func() (io.Reader, error) { return f.Runs.OpenBill(ctx, bill) }))
			}
		}
		if e.Carry != nil {
			write("carry-in.jsonl", e.Carry.Write)
		}
		if e.Result != nil {
			write("decisions.csv", func(w io.Writer) error { return reports.WriteDecisions(w, e.Result) })
			write("findings.csv", func(w io.Writer) error { return reports.WriteFindings(w, e.Result) })
		}
		return err
	})
}

var bookSchemas = map[string]*arrow.Schema{
	reconcile.RoleOrders: reconcile.OrderSchema, reconcile.RoleTopUps: reconcile.OrderSchema, reconcile.RoleItems: reconcile.ItemSchema,
	reconcile.RoleRefunds: reconcile.RefundSchema, reconcile.RoleStock: reconcile.FlowSchema,
}

// nameOfBook spells a table as the reconcile command's flag does.
func nameOfBook(role string) string { return strings.ReplaceAll(role, "_", "-") }

func copyOf(open func() (io.Reader, error)) func(io.Writer) error {
	return func(w io.Writer) error {
		content, err := open()
		if err == nil {
			_, err = io.Copy(w, content)
		}
		return err
	}
}

// billPath gives each account a folder, so that one --statement ACCOUNT=FOLDER names all of its bills.
func billPath(bill runs.Bill) string {
	name := bill.Name
	if bill.Author != "" { // people may give two files one name
		name = fmt.Sprintf("%d-%s", bill.ID, name)
	}
	return path.Join("statements", bill.Account, name)
}
