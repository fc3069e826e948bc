package reports

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// addDetails writes the summary's second page.
func (s *sheet) addDetails(furtherWarnings []reconcile.Warning) {
	s.addWarnings(furtherWarnings)
	s.addAccountTotals()
	if len(s.result.Findings) > 0 {
		s.addKindTotals()
	}
	s.addSection(text.WhatWasChecked)
	for _, c := range s.coverages(s.result) {
		outcome, tone := c.outcome(s.Language)
		s.addBanner(summaryColumns, rowHeight, textCell(outcome).toned(tone), proseCell(c.detail(s.Language)))
	}
	for _, remark := range s.remarks(s.result) {
		s.addBanner(summaryColumns, rowHeight, textCell(s.say(remark.label)), proseCell(remark.detail))
	}
}

// addAccountTotals gives each difference with the steps of the bridge that make it up.
func (s *sheet) addAccountTotals() {
	if len(s.result.Bridges) == 0 {
		return
	}
	s.addSection(text.BooksAgainstStatements)
	headings := slices.Concat([]text.Phrase{text.Account, text.Leg}, totalHeadings(s.result))
	spare := summaryColumns - len(headings)
	s.addHeadings(2+spare, slices.Insert(headings, 2, make([]text.Phrase, spare)...)...)
	for _, b := range s.result.Bridges {
		cells := append([]cell{textCell(s.account(b.Account)), textCell(s.say(text.Bracketed, term(s.Language, text.Legs, b.Leg), b.Currency))}, make([]cell, spare)...)
		for _, amount := range totalFigures(s.result, b) {
			cells = append(cells, amountCell(amount, b.Currency))
		}
		s.addRow(rowHeight, cells...)
		var parts []string
		for _, step := range b.Steps {
			if step.Class != reconcile.ClassTopUps && step.Amount != 0 {
				parts = append(parts, s.class(step.Class)+" "+strings.Replace(groupedMoney(step.Amount, b.Currency), "-", "−", 1)) // no line breaks after a true minus
			}
		}
		if difference(b) != 0 {
			s.addBanner(summaryColumns, rowHeight, cell{}.as(roleNote), proseCell(s.say(text.MadeUpOf, strings.Join(parts, s.say(text.Semicolon)))).as(roleNote))
		}
	}
}

func (s *sheet) addKindTotals() {
	s.addSection(text.NewFindingsByKind)
	s.addHeadings(3, text.Finding, text.Severity, text.Currency, text.Count, text.AtStake, text.OverLessShort)
	totals := totalsByKind(s.result.Tally().Findings)
	for _, total := range totals {
		name := proseCell(Explain(total.Kind, s.Language).Name)
		s.addRow(fittingHeight([]cell{name}, s.widths), name, s.severityCell(total.Severity), textCell(total.Currency),
			countCell(total.Count), amountCell(total.Amount, total.Currency), amountCell(total.net, total.Currency))
	}
	for _, all := range totalsByCurrency(totals) {
		s.addRow(rowHeight, totalRow(textCell(s.say(text.Total)), cell{}, textCell(all.Currency),
			countCell(all.Count), amountCell(all.Amount, all.Currency), amountCell(all.net, all.Currency))...)
	}
	s.addLine(rowHeight, textCell(s.say(text.SidesNote)).as(roleNote))
}

// totalsByCurrency adds up the kinds. Findings about goods are counted with the first currency.
func totalsByCurrency(kinds []kindTotal) []kindTotal {
	sums := []kindTotal{{}}
	for _, kind := range kinds {
		at := 0
		for kind.Currency != "" && at < len(sums) && sums[at].Currency != "" && sums[at].Currency != kind.Currency {
			at++
		}
		if at == len(sums) {
			sums = append(sums, kindTotal{})
		}
		if kind.Currency != "" {
			sums[at].Currency = kind.Currency
		}
		sums[at].Count += kind.Count
		sums[at].Amount += kind.Amount
		sums[at].net += kind.net
	}
	return sums
}

func totalRow(cells ...cell) []cell {
	for i := range cells {
		cells[i].role = roleTotal
	}
	return cells
}

func (w *workbook) severityCell(severity reconcile.Severity) cell {
	c := textCell(term(w.Language, text.Severities, severity))
	switch severity {
	case reconcile.SeverityHigh:
		return c.toned(toneBad)
	case reconcile.SeverityMedium:
		return c.toned(toneCaution)
	}
	return c
}
