package reports

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// kindTotal sums the new findings of one kind and currency.
type kindTotal struct {
	Kind     reconcile.Kind     `json:"kind"`
	Severity reconcile.Severity `json:"severity"`
	Currency string             `json:"currency,omitempty"`
	reconcile.Total
	net int64 // over less short
}

// totalsByKind puts the most severe first, and among those the most frequent.
func totalsByKind(findings []reconcile.FindingSum) []kindTotal {
	totals := []kindTotal{}
	for _, f := range findings {
		at := slices.IndexFunc(totals, func(t kindTotal) bool { return t.Kind == f.Kind && t.Currency == f.Currency })
		if at < 0 {
			at, totals = len(totals), append(totals, kindTotal{Kind: f.Kind, Severity: f.Kind.Severity(), Currency: f.Currency})
		}
		totals[at].Count += f.Count
		totals[at].Amount += f.Amount
		switch f.Side {
		case reconcile.SideOver:
			totals[at].net += f.Amount
		case reconcile.SideShort:
			totals[at].net -= f.Amount
		}
	}
	kinds := reconcile.Kinds()
	slices.SortFunc(totals, func(a, b kindTotal) int {
		return cmp.Or(cmp.Compare(urgency(a.Severity), urgency(b.Severity)), cmp.Compare(b.Count, a.Count),
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), cmp.Compare(a.Currency, b.Currency))
	})
	return totals
}

func urgency(severity reconcile.Severity) int {
	return slices.Index([]reconcile.Severity{reconcile.SeverityHigh, reconcile.SeverityMedium, reconcile.SeverityLow}, severity)
}

// stakeCurrency is empty for a finding that is about goods.
func stakeCurrency(f *reconcile.Finding) string {
	if f.Stock != nil {
		return ""
	}
	return f.Currency
}

// topUps gives the part of a bridge that bought stored value.
func topUps(b reconcile.Bridge) (amount int64) {
	for _, step := range b.Steps {
		if step.Class == reconcile.ClassTopUps {
			amount += step.Amount
		}
	}
	return amount
}

// totalHeadings names the figures of [totalFigures]. Top-ups have a column only in a run that has them.
func totalHeadings(r *reconcile.Result) []text.Phrase {
	if hasTopUps(r) {
		return []text.Phrase{text.BooksSales, text.BooksTopUps, text.Statement, text.Difference}
	}
	return []text.Phrase{text.Books, text.Statement, text.Difference}
}

func totalFigures(r *reconcile.Result, b reconcile.Bridge) []int64 {
	if hasTopUps(r) {
		return []int64{b.Books.Amount, topUps(b), b.Statement.Amount, difference(b)}
	}
	return []int64{b.Books.Amount, b.Statement.Amount, difference(b)}
}

func hasTopUps(r *reconcile.Result) bool {
	return slices.ContainsFunc(r.Bridges, func(b reconcile.Bridge) bool { return topUps(b) != 0 })
}

func difference(b reconcile.Bridge) int64 { return b.Statement.Amount - b.Books.Amount - topUps(b) }

func totalsDiffer(r *reconcile.Result) bool {
	return slices.ContainsFunc(r.Bridges, func(b reconcile.Bridge) bool { return difference(b) != 0 })
}
