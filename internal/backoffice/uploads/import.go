package uploads

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// BooksDays proposes the days of a batch's books: those in their names, or else those of its trade bills. They are zero if neither says.
func BooksDays(files []File) (from, to reconcile.Day) {
	for _, tells := range []func(File) bool{File.IsBooks, func(f File) bool { return f.Role == reconcile.RoleStatement }} {
		for _, f := range files {
			if tells(f) && f.From != 0 {
				from, to = min(cmp.Or(from, f.From), f.From), max(to, f.To)
			}
		}
		if from != 0 {
			break
		}
	}
	return from, to
}

// Import takes the files of a batch that are yet to be imported, with the roles, accounts and days that a person has
// confirmed, and has their days run. A file that is refused keeps the reason as its Problem, and holds up no other but
// the rest of its books.
func (t Tray) Import(ctx context.Context, files []File, author string) error {
	var books []File
	for _, f := range files {
		var err error
		switch {
		case f.IsBooks():
			books = append(books, f)
		case f.Outcome != "":
		case f.Role == "":
			err = t.update(ctx, f)
		default:
			err = t.importStatement(ctx, f, author)
		}
		if err != nil {
			return err
		}
	}
	// A delivery replaces all of a day's books, so a table that was added later goes with those before it.
	if !slices.ContainsFunc(books, func(f File) bool { return f.Outcome == "" }) {
		return nil
	}
	return t.importBooks(ctx, books, author)
}

func (t Tray) importStatement(ctx context.Context, f File, author string) error {
	content, err := t.content(ctx, f)
	if err != nil {
		return err
	}
	in := runs.Import{Name: f.Name, Content: bytes.NewReader(content), Account: f.Account, Author: author}
	if f.From == f.To {
		in.Day = f.From
	}
	receipt, err := t.Runs.Import(ctx, in)
	if err == nil {
		f.From, f.To, f.Account = receipt.Bill.From, receipt.Bill.To, receipt.Bill.Account
		// A bank's statement may reach far back, and starts no day by itself.
		if len(receipt.Days) == 0 && !receipt.Repeated && f.Role != reconcile.RoleBank {
			err = t.Runs.Start(ctx, f.From)
		}
	}
	return t.record(ctx, f, receipt.Repeated, err)
}

func (t Tray) importBooks(ctx context.Context, files []File, author string) error {
	delivery := &runs.Delivery{From: files[0].From, To: files[0].To, Author: author}
	var failure error
	for i := 0; i < len(files) && failure == nil; i++ {
		var content []byte
		if content, failure = t.content(ctx, files[i]); failure == nil {
			failure = delivery.Add(files[i].Role, files[i].Name, bytes.NewReader(content))
		}
	}
	var receipt runs.BooksReceipt
	if failure == nil {
		receipt, failure = t.Runs.ImportBooks(ctx, delivery)
	}
	for _, f := range files {
		if err := t.record(ctx, f, receipt.Repeated, failure); err != nil {
			return err
		}
	}
	return nil
}

func (t Tray) record(ctx context.Context, f File, repeated bool, failure error) error {
	switch {
	case refusal.Is(failure):
		f.Outcome, f.Problem = "", storable(failure)
	case failure != nil:
		return failure
	case repeated:
		f.Outcome, f.Problem, f.NeedsMapping = Repeated, "", false
	default:
		f.Outcome, f.Problem, f.NeedsMapping = Imported, "", false
	}
	return t.update(ctx, f)
}
