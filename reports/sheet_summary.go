package reports

import (
	"cmp"
	"maps"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// The summary's first page is for the owner. Its second, in sheet_summary_details.go, is for whoever reconciles.

var summaryWidths = []float64{24, 22, 18, 18, 18, 18}

const (
	summaryColumns = 6
	chartWidth     = 955 // pixels
	chartHeight    = 224 // points
	mostOnPage     = 7   // of the findings to decide, and of the warnings
)

func (w *workbook) addSummary(options WorkbookOptions) {
	s := w.startSheet(w.say(text.Summary), summaryWidths, nil, portrait)
	s.addLine(34, textCell(w.title()).as(roleTitle))
	s.addLine(20, textCell(w.say(text.Company, cmp.Or(options.Company, blankToFillIn))).as(roleNote))
	for _, flood := range WordFloods(w.result, w.Language, options.Tickets != nil) {
		s.addLine(rowHeight, proseCell(flood).toned(toneBad))
	}
	s.addHeadlines()
	s.addAccounts()
	for _, b := range options.Wallets {
		s.addSpans(rowHeight, span{textCell(w.say(text.Bracketed, w.say(text.OwedToWalletCustomers), b.Currency)), summaryColumns - 1}, span{amountCell(b.Amount, b.Currency), 1})
	}

	s.addRow(rowHeight / 2)
	verdict, tone := w.verdict(w.result)
	s.addLine(28, textCell(verdict).as(roleVerdict).toned(tone))
	s.addLine(20, proseCell(w.tally(w.result)).as(roleNote))
	leading := min(len(w.result.Warnings), mostOnPage)
	s.addWarnings(w.result.Warnings[:leading])
	for _, r := range RollForwards(w.result, options.storedValue(), w.Language) {
		if r.Difference != 0 {
			s.addLine(rowHeight, proseCell(r.Title+w.say(text.Colon)+r.Verdict).toned(toneCaution))
		}
	}
	s.addToDecide()
	s.addUnlisted()
	signature := func(label text.Phrase) span { return span{textCell(w.say(label) + blankToFillIn).as(roleSignature), 2} }
	s.addSpans(40, signature(text.PreparedBy), signature(text.ReviewedBy), signature(text.SignedOn))

	if s.err == nil {
		s.note(s.stream.InsertPageBreak(cellName(1, s.rows+1)))
	}
	s.addDetails(w.result.Warnings[leading:])
	s.finish()
}

const blankToFillIn = "________________"

func (s *sheet) addWarnings(warnings []reconcile.Warning) {
	for _, warning := range warnings {
		s.addLine(rowHeight, proseCell(s.warning(warning)).toned(toneCaution))
	}
}

func (s *sheet) addHeadlines() {
	all := TakingsInAll(s.result)
	if !s.result.HasDays() {
		s.addLine(rowHeight, proseCell(s.say(text.TakingsIncomplete)).toned(toneCaution))
	}
	if len(all) == 0 {
		return
	}
	s.addHeadings(1, text.Currency, text.Takings, text.Refunds, text.Fees, text.NetCash, text.InTransitAtEnd)
	for _, t := range all {
		row := []cell{textCell(t.Currency)}
		for _, amount := range []int64{t.Taken, t.Refunds, t.Fees, t.Net(), t.InTransit} {
			row = append(row, amountCell(amount, t.Currency))
		}
		if !t.FollowsPayouts {
			row[len(row)-1] = rightCell(s.say(text.NotChecked))
		}
		s.addRow(32, each(row, func(c cell) cell { return c.as(roleHeadline) })...)
	}
	note := s.say(text.NetCashNote)
	if all[0].TopUps != 0 {
		note = s.sentences(s.say(text.TakingsIncludeTopUps, sum(all[0].TopUps, all[0].Currency)), note)
	}
	s.addLine(rowHeight, proseCell(note).as(roleNote))
	if accounts := s.chartedAccounts(); len(accounts) > 0 && s.result.From < s.result.To {
		s.addChart(s.dailyChart(accounts))
	}
}

func (s *sheet) addChart(chart *excelize.Chart) {
	const rows = 8
	chart.Format.Positioning = "oneCell"
	s.note(s.file.AddChart(s.name, cellName(1, s.rows+1), chart))
	for range rows {
		s.addRow(chartHeight / rows)
	}
}

// addAccounts lists the takings by account and, for one that was not checked, what the books had due on it.
func (s *sheet) addAccounts() {
	accounts := TakingsByAccount(s.result)
	unchecked := slices.DeleteFunc(slices.Clone(s.result.Checks), func(c reconcile.Check) bool { return len(c.Due) == 0 || c.Account == reconcile.ChannelWallet })
	if len(accounts)+len(unchecked) == 0 {
		return
	}
	s.addSection(text.ByChannel)
	s.addHeadings(1, text.Account, text.Takings, text.Refunds, text.Fees, text.NetCash, text.EffectiveRate)
	header, mixed := s.rows, len(TakingsInAll(s.result)) > 1
	for _, t := range accounts {
		name := s.account(t.Account)
		if mixed {
			name = s.say(text.Bracketed, name, t.Currency)
		}
		s.addRow(rowHeight, textCell(name), amountCell(t.Taken, t.Currency), amountCell(t.Refunds, t.Currency), amountCell(t.Fees, t.Currency),
			amountCell(t.Net(), t.Currency), rateCell(t.Rate()))
	}
	for _, check := range unchecked {
		for _, due := range check.Due {
			why := s.say(text.NotInTheFigures, term(s.Language, text.Legs, check.Leg), s.total(due.Total, due.Currency), s.whyNotChecked(check, s.result))
			s.addBanner(summaryColumns, rowHeight, textCell(s.account(check.Account)).toned(toneCaution), proseCell(why).toned(toneCaution))
		}
	}
	if last := header + len(accounts); s.result.From == s.result.To && len(accounts) > 1 && !mixed {
		chart := s.newChart(excelize.Bar, s.say(text.Bracketed, s.say(text.Takings), accounts[0].Currency))
		chart.XAxis.ReverseOrder, chart.YAxis.None, chart.YAxis.Minimum, chart.PlotArea.ShowVal = true, true, new(0.0), true
		chart.Series = []excelize.ChartSeries{{
			Name: s.reference(2, header, 2, header), Categories: s.reference(1, header+1, 1, last), Values: s.reference(2, header+1, 2, last),
			Fill: solid(chartColour), DataLabel: excelize.ChartDataLabel{Font: chart.XAxis.Font},
		}}
		s.addRow(rowHeight / 2)
		s.addChart(chart)
	}
}

// addToDecide shows the largest open findings, each with what it means, and sums the rest.
func (s *sheet) addToDecide() {
	open := s.result.Open
	if len(open) == 0 {
		return
	}
	order := make([]int, len(open))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(atRisk(&open[b]), atRisk(&open[a])) })
	s.addSection(text.NeedsADecision)
	heading := func(p text.Phrase) cell { return textCell(s.say(p)).as(roleHeading) }
	s.addSpans(rowHeight, span{heading(text.Finding), 1}, span{heading(text.OrderAndDay), 1},
		span{rightCell(s.say(text.AtStake)).as(roleHeading), 1}, span{heading(text.WhatItMeans), 3})
	all, rest := s.result.Tally().Open, map[string]int64{}
	for _, sum := range all {
		rest[sum.Currency] += atRisk(&finding{Kind: sum.Kind, Amount: sum.Amount})
	}
	for _, i := range order[:min(len(order), mostOnPage)] {
		f := &open[i]
		rest[stakeCurrency(f)] -= atRisk(f)
		g, where := ExplainFinding(f, s.Language), s.account(f.Account)
		if f.Side != reconcile.SideNone {
			where += s.say(text.Comma) + term(s.Language, text.Sides, f.Side) + " " + f.Currency
		}
		s.addSpans(rowHeight, span{proseCell(g.Name + "\n" + where), 1}, span{proseCell(cmp.Or(f.OrderID, f.TransactionID, f.Type) + "\n" + f.Day.String()), 1},
			span{amountCell(f.Amount, stakeCurrency(f)), 1}, span{proseCell(g.Meaning), 3})
	}
	if more := reconcile.Count(all) - mostOnPage; more > 0 {
		maps.DeleteFunc(rest, func(_ string, amount int64) bool { return amount == 0 })
		s.addLine(rowHeight, proseCell(s.say(text.MoreToDecide, grouped(more), s.sums(rest), s.say(text.OpenByAge))).as(roleNote))
	}
}

func atRisk(f *finding) int64 {
	if !f.Kind.RisksMoney() {
		return 0
	}
	return f.Amount
}

// A span is a cell that stretches over some columns.
type span struct {
	cell
	columns int
}

func (s *sheet) addSpans(height float64, spans ...span) {
	var row, firsts []cell
	var widths []float64
	for _, part := range spans {
		var width float64
		for _, columnWidth := range s.widths[len(row) : len(row)+part.columns] {
			width += columnWidth
		}
		if part.columns > 1 && s.err == nil {
			s.note(s.stream.MergeCell(cellName(len(row)+1, s.rows+1), cellName(len(row)+part.columns, s.rows+1)))
		}
		firsts, widths = append(firsts, part.cell), append(widths, width)
		row = append(append(row, part.cell), slices.Repeat([]cell{{style: part.style}}, part.columns-1)...)
	}
	s.addRow(max(height, fittingHeight(firsts, widths)), row...)
}

// addBanner writes a row whose last cell stretches to the given column.
func (s *sheet) addBanner(lastColumn int, height float64, cells ...cell) {
	spans := each(cells, func(c cell) span { return span{c, 1} })
	spans[len(spans)-1].columns += lastColumn - len(cells)
	s.addSpans(height, spans...)
}

func (s *sheet) addLine(height float64, c cell) { s.addBanner(len(s.widths), height, c) }

func (s *sheet) addSection(title text.Phrase) { s.addLine(26, textCell(s.say(title)).as(roleSection)) }

// addHeadings writes a table's header, of which all but the first few stand above figures.
func (s *sheet) addHeadings(words int, headings ...text.Phrase) {
	cells := make([]cell, len(headings))
	for i, heading := range headings {
		cells[i] = textCell(s.say(heading)).as(roleHeading)
		cells[i].right = i >= words
	}
	s.addRow(rowHeight, cells...)
}
