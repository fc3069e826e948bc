package periods

import (
	"context"
	"errors"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// Outstanding is what is unchecked or open in a month.
type Outstanding struct {
	Gaps     []vouchers.Gap      `json:"gaps"`
	Warnings []reconcile.Warning `json:"warnings"` // those that leave a day incomplete
	Open     []OpenFindings      `json:"open"`
}

// OpenFindings sums those of one kind and currency.
type OpenFindings struct {
	Kind reconcile.Kind `json:"kind"`
	reconcile.Sum
}

// Any reports whether there is anything.
func (o Outstanding) Any() bool { return len(o.Gaps)+len(o.Warnings)+len(o.Open) > 0 }

// Lines gives a sentence for each thing.
func (o Outstanding) Lines(l reports.Language) []string {
	lines := vouchers.GapNotes(o.Gaps, l)
	for _, w := range o.Warnings {
		lines = append(lines, reports.WordWarning(w, l))
	}
	for _, open := range o.Open {
		line := text.StillOpen.In(text.Language(l), reports.Explain(open.Kind, l).Name, reports.Grouped(open.Count))
		if open.Amount != 0 {
			line += text.Aside.In(text.Language(l), reports.GroupedMoney(open.Amount, open.Currency)+" "+open.Currency)
		}
		lines = append(lines, line)
	}
	return lines
}

// Result gives what the month's runs found, or nil if it has had none.
func (c Calendar) Result(ctx context.Context, month Month) (*reconcile.Result, error) {
	result, err := c.Runs.Result(ctx, month.First(), month.Last())
	if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Class == refusal.NotFound {
		return nil, nil
	}
	return result, err
}

func (c Calendar) outstanding(ctx context.Context, month Month) (Outstanding, error) {
	o := Outstanding{Warnings: []reconcile.Warning{}, Open: []OpenFindings{}}
	booked, err := c.Vouchers(ctx, month.First(), month.Last())
	if err != nil {
		return o, err
	}
	o.Gaps = append([]vouchers.Gap{}, booked.Journal.Gaps...)
	result, err := c.Result(ctx, month)
	if err != nil || result == nil {
		return o, err
	}
	o.Warnings = append(o.Warnings, slices.DeleteFunc(result.Warnings, func(w reconcile.Warning) bool { return !w.Incomplete })...)
	for _, f := range result.Open {
		at := slices.IndexFunc(o.Open, func(open OpenFindings) bool { return open.Kind == f.Kind && open.Currency == f.Currency })
		if at < 0 {
			at, o.Open = len(o.Open), append(o.Open, OpenFindings{f.Kind, reconcile.Sum{Currency: f.Currency}})
		}
		o.Open[at].Count++
		o.Open[at].Amount += f.Amount
	}
	return o, nil
}

// State says in a sentence whether the month is closed.
func (s Status) State(l reports.Language) string {
	switch language := text.Language(l); {
	case s.AskedBy != "":
		return text.MonthAskedOpen.In(language, s.AskedBy)
	case s.Closed:
		return text.MonthIsClosed.In(language)
	default:
		return text.MonthIsOpen.In(language)
	}
}
