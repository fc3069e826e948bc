package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
)

const (
	// wholeDayMemory is what the engine holds of a day's rows before it spills.
	wholeDayMemory = 256 << 20
	// strayLines is the most payments that may lack an order beyond the books' own first and last, before the books are doubted.
	strayLines = 10
	// rereadSoon spares the merchant's database more than the channels are spared.
	rereadSoon = 5 * time.Minute
)

// wholeDay is a pass over outside books.
type wholeDay struct {
	*Runner
	pass
	held      []bills.Bill
	carry     *reconcile.Carry
	unchanged string // the fingerprint of the day's last pass

	traded      []string // the accounts that the books have payments on; nil if they were not read
	disbelieved bool     // one of them has only its channel's word that there is no bill
	found       packed
}

// match reconciles the day with some books, or none. It does nothing if the last pass had the same inputs.
func (w *wholeDay) match(ctx context.Context, books []exports.File) (err error) {
	options := w.options.Rules
	options.Day, options.Carry, options.Memory, options.Abridge = w.Day, w.carry, wholeDayMemory, true
	if options.Decisions, err = w.pairs(ctx, w.Day); err != nil {
		return err
	}
	opened := &exports.Opened{}
	if books != nil {
		reader, err := w.booksReader(ctx)
		if err == nil {
			opened, err = reader.Open(books)
		}
		if err != nil {
			return blameBooks(ctx, err)
		}
		defer opened.Close()
	}
	w.Exports = nil
	for _, file := range books {
		w.Exports = append(w.Exports, file.ID)
	}
	describe := func() []reconcile.Input {
		inputs := w.use(w.held)
		w.Fingerprint = w.fingerprint(w.pass, w.held, fmt.Sprint(w.Exports, opened.Settings, options.Decisions))
		return inputs
	}
	if describe(); w.Fingerprint == w.unchanged {
		return nil
	}

	options.Books, options.BooksUntil = opened.Tables(), opened.LastDay(w.zone)
	engine, err := reconcile.New(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	read, err := opened.Feed(ctx, engine, w.Day.Start(w.zone), (w.Day + 1).Start(w.zone))
	if err != nil {
		return blameBooks(ctx, err)
	}
	if books != nil {
		believed := believable(w.held, read.Traded)
		w.traded, w.disbelieved, w.held = read.Traded, len(believed) < len(w.held), believed
	}
	w.Inputs = slices.Concat(read.Inputs, describe())
	if err := w.feedBills(ctx, engine, books); err != nil {
		return err
	}
	result, err := engine.Finish(ctx)
	if err == nil {
		defer result.Close() //nolint:errcheck // only temporary files
	}
	if err == nil && books != nil {
		err = checkBooksFit(result, read)
	}
	if err != nil && books != nil {
		return blameBooks(ctx, err)
	} else if err != nil {
		return err
	}
	for name, gaps := range read.Gaps {
		result.Warnings = append(result.Warnings, unread(name, "", gaps)...)
	}
	w.found, err = packWithCarry(result, result.Whole())
	return err
}

// feedBills lets what happened after the books were taken wait, as it does after a bill was made.
func (w *wholeDay) feedBills(ctx context.Context, engine *reconcile.Engine, books []exports.File) error {
	for _, bill := range w.held {
		for _, file := range books {
			if file.ReceivedAt.Before(bill.MadeAt) && file.ReceivedAt.Before((w.Day + 1).Start(w.zone)) {
				bill.MadeAt = file.ReceivedAt
			}
		}
		feed := engine.NewFeed()
		feed.Describe(bills.Statement(bill, w.account(bill.Account).Channel, w.zone))
		if err := bills.Read(ctx, w.pool, bill, w.zone, feed.Add); err != nil {
			return err
		}
	}
	return nil
}

// checkBooksFit doubts books that are empty, cut short or of another day, since each line would otherwise get a ticket.
func checkBooksFit(result *reconcile.Result, read exports.Read) error {
	var beyond int
	err := result.Whole().Findings(func(f *reconcile.Finding) error {
		if f.Kind == reconcile.OrderMissing && f.Statement != nil && (f.Statement.Time.Before(read.FirstPaid) || f.Statement.Time.After(read.LastPaid)) {
			beyond++
		}
		return nil
	})
	const advice = "give the day's whole books or, if these are another business's trades, set the account's ignore_prefixes"
	switch {
	case err != nil || beyond <= strayLines:
		return err
	case read.LastPaid.IsZero():
		return fmt.Errorf("the books have no payment, and the bills have %d; %s", beyond, advice)
	}
	return fmt.Errorf("the books' payments run from %s to %s, and the bills have %d unknown ones outside that time; %s",
		read.FirstPaid.Format(time.DateTime), read.LastPaid.Format(time.DateTime), beyond, advice)
}
