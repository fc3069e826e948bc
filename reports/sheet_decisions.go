package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// Package files reads both of these sheets back, by their headings.

// addOpen lists the open findings, with the columns in which a person decides it.
func (w *workbook) addOpen(toFillIn bool) {
	c, rows := w.findingColumns(), slices.Clone(w.result.Open)
	slices.SortStableFunc(rows, func(a, b finding) int {
		return cmp.Or(cmp.Compare(b.Age, a.Age), cmp.Compare(urgency(a.Kind.Severity()), urgency(b.Kind.Severity())))
	})
	if toFillIn {
		floods, causes := w.floodRows()
		advice := c.action.cell
		rows, c.action.cell = append(floods, rows...), func(f *finding) cell {
			if cause, isFlood := causes[f.Key]; isFlood {
				return proseCell(cause).toned(toneBad)
			}
			return advice(f)
		}
	}
	identity := []column[finding]{c.age, c.severity, c.name, c.order}
	printed := slices.Concat(identity, []column[finding]{c.account, c.atStake, c.currency, c.suggestion})
	if toFillIn {
		printed = append(printed,
			column[finding]{text.Decision, func(*finding) cell { return textCell("").as(roleInput) }},
			column[finding]{text.Reason, func(*finding) cell { return proseCell("").as(roleInput) }},
			column[finding]{text.By, func(*finding) cell { return textCell("").as(roleInput) }},
			column[finding]{text.With, func(f *finding) cell {
				return textCell(cmp.Or(f.Suggestion, &reconcile.Suggestion{}).With).as(roleInput)
			}})
	}
	printed = append(printed, c.action)
	choices := each([]reconcile.Action{reconcile.Accept, reconcile.WriteOff, reconcile.Pair}, func(a reconcile.Action) string {
		return term(w.Language, text.Decisions, a)
	})
	listing[finding]{
		name: text.OpenByAge, rows: rows, pinned: len(identity), printed: len(printed),
		columns: slices.Concat(printed, []column[finding]{c.reported, c.books, c.statement, c.side, c.details, c.meaning}, c.evidence),
		choices: map[text.Phrase][]string{text.Decision: choices},
	}.addTo(w)
}

func (w *workbook) addDecided() {
	if len(w.result.Decided) == 0 {
		return
	}
	type decided = reconcile.Decided
	ofFinding := func(columns ...column[finding]) (lifted []column[decided]) {
		for _, c := range columns {
			lifted = append(lifted, column[decided]{c.heading, func(d *decided) cell { return c.cell(&d.Finding) }})
		}
		return lifted
	}
	c, rows := w.findingColumns(), slices.Clone(w.result.Decided)
	slices.SortStableFunc(rows, func(a, b decided) int { return cmp.Compare(b.DecidedOn, a.DecidedOn) })
	printed := slices.Concat(ofFinding(c.name, c.order, c.account, c.atStake, c.currency, c.reported), []column[decided]{
		{text.DecidedOn, func(d *decided) cell { return dayCell(d.DecidedOn) }},
		{text.Decision, func(d *decided) cell { return textCell(term(w.Language, text.Decisions, d.Action)) }},
		{text.Reason, func(d *decided) cell { return proseCell(d.Reason) }},
		{text.By, func(d *decided) cell { return textCell(d.By) }},
		{text.With, func(d *decided) cell { return proseCell(strings.Join(d.With, " ")) }},
	})
	listing[decided]{name: text.DecidedFindings, rows: rows, pinned: 2, printed: len(printed), columns: slices.Concat(
		printed, ofFinding(c.books, c.statement, c.side, c.details), ofFinding(c.evidence...),
	)}.addTo(w)
}
