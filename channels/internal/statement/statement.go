// Package statement is what lies between the readers of each statement format and package statements.
package statement

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Format is one kind of statement.
type Format struct {
	Name    string // such as wechat-trade
	Channel string
	Covers  reconcile.Coverage
	Partial bool // it is one batch or advice among the statements of its days
	// Divisible says that it reads a bare file by one call of [table.Gather].
	Divisible bool
	Columns   []string // the chief ones, if it is a table: by them, a file in no format is told which is nearest

	// Recognise says what an entry is to this format, from its name and start. An error refuses the whole
	// file, unless it comes from [NotNeeded] and another entry is a statement.
	Recognise func(*table.Entry) (Role, error)
	// Read reads every entry of a file that Recognise claimed. There is at least one Detail.
	Read func(ctx context.Context, details, summaries []*table.Entry, out *Output) error
}

// Role is what an entry is to a format.
type Role int

// The roles of an entry.
const (
	Foreign Role = iota // not of this format
	Detail              // holds rows
	Summary             // goes with a Detail, and is no statement by itself
	Annex               // the same, but it holds money that the Detail does not
)

// Output takes what a reader finds. Its streams may be used from many goroutines, the rest from one.
type Output struct {
	Deliver arrowstream.Deliver `flat:"-"`

	Covers    reconcile.Coverage // starts as the format's
	From, To  reconcile.Day      // the days covered, if the file states them
	Merchants []string           // the merchant ids or account numbers that it names
	Span      Span               // of its rows' times
	Totals    []*Total
	Columns   []reconcile.ColumnRead // which was read as what, where that was a choice
	Notes     []string               // whatever was left out harmlessly or is worth knowing
	Gaps      []string               // whatever holds money and was not read

	ZoneAssumed bool // its times name no zone, and the format has none of its own

	Checked    bool           // the file has a footer or balances
	Imbalances []*table.Error // where they disagree with its rows
}

// Lines starts a stream of trade lines from an entry, for one goroutine.
func (o *Output) Lines(e *table.Entry) *arrowstream.Stream[reconcile.Line] {
	return arrowstream.NewStream(new(reconcile.LineBatch), e.Name, o.Deliver)
}

// Movements starts a stream of fund or bank movements from an entry, for one goroutine.
func (o *Output) Movements(e *table.Entry) *arrowstream.Stream[reconcile.Movement] {
	return arrowstream.NewStream(new(reconcile.MovementBatch), e.Name, o.Deliver)
}

// Total gives the totals of a currency to add to. Asking makes them appear, even if they stay zero.
func (o *Output) Total(currency string) *Total {
	for _, total := range o.Totals {
		if total.Currency == currency {
			return total
		}
	}
	o.Totals = append(o.Totals, &Total{Currency: currency})
	return o.Totals[len(o.Totals)-1]
}

// Merchant records a merchant id or account number.
func (o *Output) Merchant(id string) {
	if id != "" && len(o.Merchants) < maxMerchants && !slices.Contains(o.Merchants, id) {
		o.Merchants = append(o.Merchants, id)
	}
}

// maxMerchants bounds the list, which a service provider's bill could make as long as itself.
const maxMerchants = 100

// Period widens the days that the file states it covers.
func (o *Output) Period(from, to reconcile.Day) {
	if o.From == 0 || from < o.From {
		o.From = from
	}
	o.To = max(o.To, to)
}

// Notef records a note.
func (o *Output) Notef(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

// Gapf records money that the file holds or points to, and that no row delivers.
func (o *Output) Gapf(format string, args ...any) {
	if len(o.Gaps) < table.MaxErrors {
		o.Gaps = append(o.Gaps, fmt.Sprintf(format, args...))
	}
}

// Figure is a control figure that a file states.
type Figure struct {
	File     string
	Line     int
	Name     string // as the file calls it
	Currency string // empty for a count
	Value    int64
}

// Check compares a figure with what the rows give.
func (o *Output) Check(stated Figure, fromRows int64) {
	o.Checked = true
	if stated.Value == fromRows {
		return
	}
	show := func(value int64) string {
		if stated.Currency == "" {
			return fmt.Sprint(value)
		}
		return money.Format(value, stated.Currency)
	}
	o.Unbalanced(&table.Error{File: stated.File, Line: stated.Line,
		Problem: fmt.Sprintf("%s is %s, but the rows give %s", stated.Name, show(stated.Value), show(fromRows))})
}

// Unbalanced records a disagreement that Check cannot word. Its Problem gives both figures.
func (o *Output) Unbalanced(where *table.Error) {
	o.Checked = true
	if len(o.Imbalances) <= table.MaxErrors {
		o.Imbalances = append(o.Imbalances, where)
	}
}

// Merge adds the totals, merchants and span that one goroutine found.
func (o *Output) Merge(part *Output) {
	for _, total := range part.Totals {
		into := o.Total(total.Currency)
		into.In.Merge(total.In)
		into.Out.Merge(total.Out)
		into.Fees.Merge(total.Fees)
	}
	for _, id := range part.Merchants {
		o.Merchant(id)
	}
	o.Span.Add(part.Span.First)
	o.Span.Add(part.Span.Last)
}

// Total sums one currency. Money in and out are both positive, and fees are net of those returned.
type Total struct {
	Currency string
	In, Out  Tally
	Fees     money.Sum
}

// Move counts a signed movement as in or out.
func (t *Total) Move(amount int64) {
	if amount < 0 {
		t.Out.Add(-amount)
	} else {
		t.In.Add(amount)
	}
}

// Tally counts and sums amounts.
type Tally struct {
	Count  int64
	Amount money.Sum
}

// Add counts one amount.
func (t *Tally) Add(amount int64) {
	t.Count++
	t.Amount.Add(amount)
}

// Merge adds another tally.
func (t *Tally) Merge(other Tally) {
	t.Count += other.Count
	t.Amount.Merge(other.Amount)
}

// Span is the earliest and latest of some times, in Unix seconds. Zero stands for none.
type Span struct{ First, Last int64 }

// Add widens the span.
func (s *Span) Add(at int64) {
	if at != 0 && (s.First == 0 || at < s.First) {
		s.First = at
	}
	s.Last = max(s.Last, at)
}

// Again is the advice for a statement that is not as its channel wrote it.
const Again = "download the statement again, and give it without opening and saving it"

// MaxOtherLines bounds the rows of one entry that are no data, such as footers, and are kept in memory.
const MaxOtherLines = 10_000

// MayKeep reports whether one more such row is within that bound, and narrow enough to be a footer.
func MayKeep(rows *table.Rows, kept []table.Line) bool {
	return len(kept) < MaxOtherLines && rows.Len() <= 256
}

// OpenBill finds the header of a Chinese channel's bill, as the row with most of the names.
// It returns nil unless that row has at least so many of them.
func OpenBill(e *table.Entry, least int, names ...string) (*table.Table, error) {
	t, err := e.Table(func(h table.Header) int {
		if count := h.Count(names...); count >= least {
			return count
		}
		return 0
	})
	if t != nil {
		// The channels do not quote, so a quote in a product's name is only a character.
		t.Zone, t.Unquoted = beijing.Zone, true
	}
	return t, err
}
