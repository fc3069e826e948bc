package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

type finding = reconcile.Finding

// findingColumns are the columns from which each list of findings chooses.
type findingColumns struct {
	age, reported, severity, name, order, account, books, statement, atStake, currency, side column[finding]
	details, meaning, action, suggestion                                                     column[finding]

	evidence []column[finding] // it goes last, and not on paper
}

func (w *workbook) findingColumns() findingColumns {
	type col = column[finding]
	sideAmount := func(f *finding, e *reconcile.Evidence) cell {
		if e == nil || f.Stock != nil {
			return cell{}
		}
		return amountCell(e.Amount, e.Currency)
	}
	return findingColumns{
		age:        col{text.Age, func(f *finding) cell { return countCell(int64(f.Age)) }},
		reported:   col{text.Reported, func(f *finding) cell { return dayCell(f.Day) }},
		severity:   col{text.Severity, func(f *finding) cell { return w.severityCell(f.Kind.Severity()) }},
		name:       col{text.Finding, func(f *finding) cell { return textCell(Explain(f.Kind, w.Language).Name) }},
		order:      col{text.OrderID, func(f *finding) cell { return textCell(f.OrderID) }},
		account:    col{text.Account, func(f *finding) cell { return textCell(w.account(f.Account)) }},
		books:      col{text.Books, func(f *finding) cell { return sideAmount(f, f.Books) }},
		statement:  col{text.Statement, func(f *finding) cell { return sideAmount(f, f.Statement) }},
		atStake:    col{text.AtStake, func(f *finding) cell { return amountCell(f.Amount, stakeCurrency(f)) }},
		currency:   col{text.Currency, func(f *finding) cell { return textCell(stakeCurrency(f)) }},
		side:       col{text.Side, func(f *finding) cell { return textCell(term(w.Language, text.Sides, f.Side)) }},
		details:    col{text.Details, func(f *finding) cell { return proseCell(w.details(f)) }},
		meaning:    col{text.WhatItMeans, func(f *finding) cell { return proseCell(ExplainFinding(f, w.Language).Meaning) }},
		action:     col{text.WhatToDo, func(f *finding) cell { return proseCell(ExplainFinding(f, w.Language).Action) }},
		suggestion: col{text.Suggestion, func(f *finding) cell { return proseCell(w.suggestion(f.Suggestion)) }},
		evidence: slices.Concat(
			evidenceColumns(w, text.BooksSide, func(f *finding) *reconcile.Evidence { return f.Books }),
			evidenceColumns(w, text.StatementSide, func(f *finding) *reconcile.Evidence { return f.Statement }),
			[]col{
				{text.RefundID, func(f *finding) cell { return textCell(f.RefundID) }},
				{text.Verbatim("SKU"), func(f *finding) cell { return textCell(f.SKU) }},
				{text.KindCode, func(f *finding) cell { return textCell(string(f.Kind)) }},
				{text.Key, func(f *finding) cell { return textCell(f.Key) }},
			}),
	}
}

// list puts what a reader needs first, and on paper.
func (c findingColumns) list(name text.Phrase, rows []finding, lead []column[finding], advice ...column[finding]) listing[finding] {
	identity := slices.Concat(lead, []column[finding]{c.severity, c.name, c.order})
	printed := slices.Concat(identity, []column[finding]{c.account, c.books, c.statement, c.atStake, c.currency, c.side, c.details}, advice)
	return listing[finding]{name: name, rows: rows, pinned: len(identity), printed: len(printed), columns: slices.Concat(printed, c.evidence)}
}

func (w *workbook) addFindings() {
	c, rows := w.findingColumns(), slices.Clone(w.result.Findings)
	slices.SortStableFunc(rows, func(a, b finding) int { return cmp.Compare(urgency(a.Kind.Severity()), urgency(b.Kind.Severity())) })
	var lead []column[finding]
	if w.result.To > w.result.From {
		lead = append(lead, c.reported)
	}
	advice := []column[finding]{c.meaning, c.action}
	if slices.ContainsFunc(rows, func(f finding) bool { return f.Suggestion != nil }) {
		advice = append(advice, c.suggestion)
	}
	c.list(text.NewFindings, rows, lead, advice...).addTo(w)
}

func (w *workbook) addCleared() {
	c := w.findingColumns()
	lead := []column[finding]{c.age, c.reported}
	c.list(text.Cleared, w.result.Cleared, lead).addTo(w)
	if len(w.result.SetAside) > 0 {
		c.list(text.SetAside, w.result.SetAside, lead).addTo(w)
	}
	if len(w.result.Dropped) > 0 {
		c.list(text.DroppedUnresolved, w.result.Dropped, lead, c.meaning, c.action).addTo(w)
	}
}

// details gives whatever the amounts do not show.
func (w *workbook) details(f *finding) string {
	var lines []string
	if comparison, ok := text.Comparisons[string(f.Kind)]; ok {
		lines = append(lines, w.say(comparison))
	}
	if f.Type != "" {
		lines = append(lines, f.Type)
	}
	contrast := func(books, statement string) {
		if books != statement && books != "" && statement != "" {
			lines = append(lines, w.say(text.BooksLabel)+books, w.say(text.StatementLabel)+statement)
		}
	}
	switch {
	case f.Stock != nil:
		lines = append(lines, f.SKU, w.say(text.StockQuantities, f.Stock.Ordered, f.Stock.Taken, f.Stock.Returned))
	case f.RefundID != "":
		lines = append(lines, w.say(text.Refund), f.RefundID)
	case f.Kind == reconcile.CurrencyMismatch && f.Books != nil && f.Statement != nil:
		contrast(f.Books.Currency, f.Statement.Currency)
	case f.Kind == reconcile.ReferenceMismatch && f.Books != nil && f.Statement != nil:
		contrast(w.account(f.Books.Account), w.account(f.Statement.Account))
		contrast(f.Books.TransactionID, f.Statement.TransactionID)
	case f.TransactionID != "":
		lines = append(lines, w.say(text.Transaction), f.TransactionID)
	}
	if f.NeedsCarry {
		lines = append(lines, w.say(text.CarryMayExplain))
	}
	return strings.Join(lines, "\n")
}

// evidenceColumns shows what one side says, and where it says it.
func evidenceColumns[Row any](w *workbook, side text.Phrase, evidence func(*Row) *reconcile.Evidence) []column[Row] {
	field := func(heading text.Phrase, value func(*reconcile.Evidence) cell) column[Row] {
		return column[Row]{text.Verbatim(w.say(heading, w.say(side))), func(row *Row) cell {
			if e := evidence(row); e != nil {
				return value(e)
			}
			return cell{}
		}}
	}
	return []column[Row]{
		field(text.SideStatus, func(e *reconcile.Evidence) cell { return textCell(term(w.Language, text.Statuses, e.Status)) }),
		field(text.SideTime, func(e *reconcile.Evidence) cell { return timeCell(e.Time) }),
		field(text.SideTransaction, func(e *reconcile.Evidence) cell { return textCell(e.TransactionID) }),
		field(text.SideSource, func(e *reconcile.Evidence) cell { return w.sourceCell(e.Source) }),
	}
}

func (w *workbook) sourceCell(source reconcile.Source) cell {
	if source.Row == 0 {
		return textCell(source.File)
	}
	return textCell(w.say(text.FileAndLine, source.File, source.Row))
}

func (w *workbook) addWaiting() {
	type waiting = reconcile.Waiting
	printed := []column[waiting]{
		{text.WhyItWaits, func(r *waiting) cell { return textCell(term(w.Language, text.WaitReasons, r.Reason)) }},
		{text.OrderID, func(r *waiting) cell { return textCell(r.OrderID) }},
		{text.Since, func(r *waiting) cell { return dayCell(r.Since) }},
		{text.Account, func(r *waiting) cell { return textCell(w.account(r.Account)) }},
		{text.Leg, func(r *waiting) cell { return textCell(term(w.Language, text.Legs, r.Leg)) }},
		{text.Amount, func(r *waiting) cell { return amountCell(r.Amount, r.Currency) }},
		{text.Currency, func(r *waiting) cell { return textCell(r.Currency) }},
		{text.RefundID, func(r *waiting) cell { return textCell(r.RefundID) }},
		{text.TransactionID, func(r *waiting) cell { return textCell(r.TransactionID) }},
	}
	listing[waiting]{name: text.Waiting, rows: w.result.Waiting, pinned: 2, printed: len(printed), columns: slices.Concat(
		printed,
		evidenceColumns(w, text.BooksSide, func(r *waiting) *reconcile.Evidence { return r.Books }),
		evidenceColumns(w, text.StatementSide, func(r *waiting) *reconcile.Evidence { return r.Statement }),
	)}.addTo(w)
}
