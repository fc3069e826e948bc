package reports

import (
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// The summary's tables share its first columns. The chart stands in the last, after a gap.
func (s *sheet) tableColumns() int { return len(s.widths) - 2 }

func (w *workbook) addSummary(wallets []Balance) {
	r := w.result
	widths := slices.Concat([]float64{30, 11, 10}, slices.Repeat([]float64{16}, len(totalHeadings(r))), []float64{2, 54})
	s, chartColumn := w.startSheet(w.say(text.Summary), widths, nil), len(widths)
	s.addBanner(chartColumn, 34, textCell(w.title()).as(roleTitle))
	verdict, tone := w.verdict(r)
	s.addBanner(chartColumn, 30, textCell(verdict).as(roleVerdict).toned(tone))
	s.addBanner(chartColumn, 22, textCell(w.tally(r)).as(roleNote))
	for _, warning := range r.Warnings {
		s.addBanner(chartColumn, rowHeight, proseCell(w.warning(warning)).toned(toneCaution))
	}
	chartRow := s.rows + 2

	s.addSection(text.WhatWasChecked)
	for _, c := range w.coverages(r) {
		outcome, tone := c.outcome(w.Language)
		s.addBanner(s.tableColumns(), rowHeight, textCell(outcome).toned(tone), proseCell(c.detail(w.Language)))
	}
	for _, remark := range w.remarks(r) {
		s.addBanner(s.tableColumns(), rowHeight, textCell(w.say(remark.label)), proseCell(remark.detail))
	}
	chart := s.addAccountTotals()
	if len(r.Findings) > 0 {
		chart = s.addKindTotals()
	}
	if len(wallets) > 0 {
		s.addSection(text.OwedToWalletCustomers)
		s.addHeadings(1, text.Currency, text.Phrase{}, text.Phrase{}, text.Amount)
		for _, b := range wallets {
			s.addRow(rowHeight, textCell(b.Currency), cell{}, cell{}, amountCell(b.Amount, b.Currency))
		}
	}
	if chart != nil {
		w.note(w.file.AddChart(s.name, cellName(chartColumn, chartRow), chart))
	}
	w.note(w.file.SetPageLayout(s.name, &excelize.PageLayoutOptions{FitToHeight: new(1)}))
	s.finish()
}

// addBanner writes a row whose last cell stretches to the given column.
func (s *sheet) addBanner(lastColumn int, height float64, cells ...cell) {
	first := len(cells)
	last := cells[first-1]
	var width float64
	for _, columnWidth := range s.widths[first-1 : lastColumn] {
		width += columnWidth
	}
	for len(cells) < lastColumn {
		cells = append(cells, cell{style: last.style})
	}
	s.addRow(max(height, fittingHeight([]cell{last}, []float64{width})), cells...)
	if s.err == nil {
		s.note(s.stream.MergeCell(cellName(first, s.rows), cellName(lastColumn, s.rows)))
	}
}

func (s *sheet) addSection(title text.Phrase) {
	s.addBanner(s.tableColumns(), 28, textCell(s.say(title)).as(roleSection))
}

// addHeadings writes a table's header, of which all but the first few stand above figures.
func (s *sheet) addHeadings(words int, headings ...text.Phrase) {
	cells := make([]cell, len(headings))
	for i, heading := range headings {
		cells[i] = textCell(s.say(heading)).as(roleHeading)
		cells[i].right = i >= words
	}
	s.addRow(rowHeight, cells...)
}

// addAccountTotals returns a chart of its table, or nil if there is nothing to show.
func (s *sheet) addAccountTotals() *excelize.Chart {
	if len(s.result.Bridges) == 0 {
		return nil
	}
	title := text.BooksAgainstStatements
	s.addSection(title)
	headings := append([]text.Phrase{text.Account, text.Leg, text.Currency}, totalHeadings(s.result)...)
	s.addHeadings(3, headings...)
	header := s.rows
	for _, b := range s.result.Bridges {
		cells := []cell{textCell(s.account(b.Account)), textCell(term(s.Language, text.Legs, b.Leg)), textCell(b.Currency)}
		for _, amount := range totalFigures(s.result, b) {
			cells = append(cells, amountCell(amount, b.Currency))
		}
		s.addRow(rowHeight, cells...)
	}
	chart := s.barChart(title, header, 2, 4, len(headings)-1)
	chart.Legend.Position = "bottom"
	if totalsDiffer(s.result) {
		s.addBanner(s.tableColumns(), rowHeight, textCell(s.say(text.DifferenceNote)).as(roleNote))
	}
	return chart
}

func (s *sheet) addKindTotals() *excelize.Chart {
	s.addSection(text.NewFindingsByKind)
	s.addHeadings(3, text.Finding, text.Severity, text.Currency, text.Count, text.AtStake, text.OverLessShort)
	header := s.rows
	totals := totalsByKind(s.result.Findings)
	for _, total := range totals {
		s.addRow(rowHeight, textCell(Explain(total.Kind, s.Language).Name), s.severityCell(total.Severity), textCell(total.Currency),
			countCell(total.Count), amountCell(total.Amount, total.Currency), amountCell(total.net, total.Currency))
	}
	chart := s.barChart(text.NumberOfNewFindings, header, 1, 4)
	for _, all := range totalsByCurrency(totals) {
		s.addRow(rowHeight, totalRow(textCell(s.say(text.Total)), cell{}, textCell(all.Currency),
			countCell(all.Count), amountCell(all.Amount, all.Currency), amountCell(all.net, all.Currency))...)
	}
	s.addBanner(s.tableColumns(), rowHeight, textCell(s.say(text.SidesNote)).as(roleNote))
	return chart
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

// barChart draws the rows written since the header: the first columns label the bars, and each value column is a series.
func (s *sheet) barChart(title text.Phrase, header, labelColumns int, valueColumns ...int) *excelize.Chart {
	font := excelize.Font{Family: s.fontFamily(), Size: 9, Color: "404040"}
	bars := (s.rows - header) * len(valueColumns)
	chart := &excelize.Chart{
		Type:       excelize.Bar,
		Title:      excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: s.say(title), Font: &excelize.Font{Family: font.Family, Size: 12, Bold: true, Color: inkColour}}}},
		Dimension:  excelize.ChartDimension{Width: 432, Height: uint(max(240, 120+24*bars))},
		Legend:     excelize.ChartLegend{Position: "none"},
		XAxis:      excelize.ChartAxis{ReverseOrder: true, Font: font, TickLabelSkip: 1},
		YAxis:      excelize.ChartAxis{None: true, Minimum: new(0.0)},
		PlotArea:   excelize.ChartPlotArea{ShowVal: true},
		VaryColors: new(false),
		GapWidth:   new(uint(50)),
	}
	for i, column := range valueColumns {
		chart.Series = append(chart.Series, excelize.ChartSeries{
			Name:       s.reference(column, header, column, header),
			Categories: s.reference(1, header+1, labelColumns, s.rows),
			Values:     s.reference(column, header+1, column, s.rows),
			Fill:       solid([]string{chartColour, "9DC3E6"}[i]),
			DataLabel:  excelize.ChartDataLabel{Font: font},
		})
	}
	return chart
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
