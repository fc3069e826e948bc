package statements

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Summary is what a statement says about itself, and what its rows add up to.
type Summary struct {
	File    string             `json:"file"`
	Format  string             `json:"format"`
	Channel string             `json:"channel"`
	Covers  reconcile.Coverage `json:"-"`
	// Merchants are the merchant ids, or for a bank the account numbers, that the file names.
	Merchants []string `json:"merchants,omitempty"`
	// From and To are the days that the file says it covers or, if it does not say, those of its rows.
	From reconcile.Day `json:"from,omitzero"`
	To   reconcile.Day `json:"to,omitzero"`
	// Balanced says whether the file's own footer or balances agree with its rows. It is nil if it has none.
	Balanced *bool   `json:"balanced"`
	Totals   []Total `json:"totals"`
	// Imbalances says where they disagree, with both figures.
	Imbalances []string               `json:"imbalances,omitempty"`
	Columns    []reconcile.ColumnRead `json:"columns,omitempty"`
	// ZoneAssumed says that the file does not show the zone of its times, which were read in that of the options.
	ZoneAssumed bool `json:"zone_assumed,omitempty"`
	// Notes name whatever was left out and holds no money.
	Notes []string `json:"notes,omitempty"`
	// Gaps name money that is left unread or unsettled, such as a missing page. A day that has one is not complete.
	Gaps []string `json:"gaps,omitempty"`

	statesDays bool
	imbalance  error
}

// Total sums one currency, in minor units. Money in and out are both positive.
type Total struct {
	Currency string `json:"currency"`
	In       Tally  `json:"in"`   // payments, credits
	Out      Tally  `json:"out"`  // refunds, failed and revoked ones too; debits
	Fees     int64  `json:"fees"` // net of fees returned
}

// Tally is a count of rows and the sum of their amounts.
type Tally struct {
	Count  int64 `json:"count"`
	Amount int64 `json:"amount"`
}

// Rows counts the statement's payments, refunds or movements.
func (s *Summary) Rows() int64 {
	var rows int64
	for _, total := range s.Totals {
		rows += total.In.Count + total.Out.Count
	}
	return rows
}

// Err lists the imbalances as errors. It is nil unless Balanced is false.
func (s *Summary) Err() error { return s.imbalance }

// Statement describes the file to the engine, as a statement of an account.
func (s *Summary) Statement(account string) reconcile.Statement {
	described := reconcile.Statement{
		Name: s.File, Account: account, Channel: s.Channel, Format: s.Format, Covers: s.Covers,
		Partial: IsPartial(s.Format), Traits: new(reconcile.TraitsOf(s.Channel)),
	}
	if s.statesDays {
		described.From, described.To = s.From, s.To
	}
	return described
}

func (f *File) summarise(out *statement.Output) (*Summary, error) {
	s := &Summary{
		File: f.Name, Format: f.Format, Channel: f.Channel, Covers: out.Covers, Merchants: slices.Sorted(slices.Values(out.Merchants)),
		From: out.From, To: out.To, statesDays: out.From != 0, Totals: []Total{}, Columns: out.Columns, Notes: out.Notes, Gaps: out.Gaps, ZoneAssumed: out.ZoneAssumed,
		imbalance: table.Join(out.Imbalances),
	}
	if !s.statesDays && out.Span.First != 0 {
		zone := f.zone()
		s.From, s.To = reconcile.DayOf(time.Unix(out.Span.First, 0).In(zone)), reconcile.DayOf(time.Unix(out.Span.Last, 0).In(zone))
	}
	if out.Checked {
		s.Balanced = new(len(out.Imbalances) == 0)
	}
	for _, imbalance := range out.Imbalances {
		s.Imbalances = append(s.Imbalances, imbalance.Error())
	}
	for _, total := range out.Totals {
		if total.In.Amount.Overflowed || total.Out.Amount.Overflowed || total.Fees.Overflowed {
			return nil, &Error{File: f.Name, Problem: "its amounts in " + total.Currency + " are too large to add up", Advice: statement.Again}
		}
		s.Totals = append(s.Totals, Total{total.Currency, Tally{total.In.Count, total.In.Amount.Value}, Tally{total.Out.Count, total.Out.Amount.Value}, total.Fees.Value})
	}
	slices.SortFunc(s.Totals, func(a, b Total) int { return cmp.Compare(a.Currency, b.Currency) })
	return s, nil
}

// zone is that in which the statement's days are counted.
func (f *File) zone() *time.Location {
	return cmp.Or(reconcile.TraitsOf(f.Channel).Zone, f.details[0].Options().Zone)
}
