package reports

import (
	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/reconcile"
)

// The summary's tables share its first six columns. The chart stands to their right, after a gap.
var summaryWidths = []float64{30, 11, 10, 16, 16, 16, 2, 54}

const (
	summaryTableColumns = 6
	chartColumn         = 8
)

func (w *workbook) addSummary(wallets []Balance) {
	r := w.result
	s := w.startSheet(w.pick("Summary", "对账结论"), summaryWidths, nil)
	s.addBanner(chartColumn, 34, textCell(w.title()).as(roleTitle))
	verdict, tone := w.verdict(r)
	s.addBanner(chartColumn, 30, textCell(verdict).as(roleVerdict).toned(tone))
	s.addBanner(chartColumn, 22, textCell(w.tally(r)).as(roleNote))
	for _, warning := range r.Warnings {
		s.addBanner(chartColumn, rowHeight, proseCell(w.warning(warning)).toned(toneCaution))
	}
	chartRow := s.rows + 2

	s.addSection(phrase{"What was checked", "核对范围"})
	for _, c := range w.coverages(r) {
		outcome, tone := c.outcome(w.Language)
		s.addBanner(summaryTableColumns, rowHeight, textCell(outcome).toned(tone), proseCell(c.detail(w.Language)))
	}
	chart := s.addAccountTotals()
	if len(r.Findings) > 0 {
		chart = s.addKindTotals()
	}
	if len(wallets) > 0 {
		s.addSection(phrase{"Owed to wallet customers", "应付用户钱包余额"})
		s.addHeadings(1, currencyHeading, phrase{}, phrase{}, amountHeading)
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
	for _, columnWidth := range summaryWidths[first-1 : lastColumn] {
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

func (s *sheet) addSection(title phrase) {
	s.addBanner(summaryTableColumns, 28, textCell(s.say(title)).as(roleSection))
}

// addHeadings writes a table's header, of which all but the first few stand above figures.
func (s *sheet) addHeadings(words int, headings ...phrase) {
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
	title := phrase{"Books against statements", "账面与账单合计"}
	s.addSection(title)
	s.addHeadings(3, accountHeading, legHeading, currencyHeading, booksHeading, statementHeading, gapHeading)
	header := s.rows
	for _, b := range s.result.Bridges {
		s.addRow(rowHeight, textCell(s.account(b.Account)), textCell(term(s.Language, legTerms, b.Leg)), textCell(b.Currency),
			amountCell(b.Books.Amount, b.Currency), amountCell(b.Statement.Amount, b.Currency),
			amountCell(b.Statement.Amount-b.Books.Amount, b.Currency))
	}
	chart := s.barChart(title, header, 2, 4, 5)
	chart.Legend.Position = "bottom"
	if totalsDiffer(s.result) {
		s.addBanner(summaryTableColumns, rowHeight, textCell(s.say(gapNote)).as(roleNote))
	}
	return chart
}

func (s *sheet) addKindTotals() *excelize.Chart {
	s.addSection(phrase{"New findings by kind", "新差异分类汇总"})
	s.addHeadings(3, findingHeading, severityHeading, currencyHeading, countHeading, atStakeHeading, phrase{"Over less short", "长短款净额"})
	header := s.rows
	totals := totalsByKind(s.result.Findings)
	for _, total := range totals {
		s.addRow(rowHeight, textCell(Explain(total.Kind, s.Language).Name), s.severityCell(total.Severity), textCell(total.Currency),
			countCell(total.Count), amountCell(total.Amount, total.Currency), amountCell(total.net, total.Currency))
	}
	chart := s.barChart(phrase{"Number of new findings", "新差异笔数"}, header, 1, 4)
	for _, sum := range totalsByCurrency(totals) {
		s.addRow(rowHeight, totalRow(textCell(s.pick("Total", "合计")), cell{}, textCell(sum.Currency),
			countCell(sum.Count), amountCell(sum.Amount, sum.Currency), amountCell(sum.net, sum.Currency))...)
	}
	s.addBanner(summaryTableColumns, rowHeight, textCell(s.pick(
		"Over: more money at the channel than in the books. Short: less.", "长款：渠道的钱多于账面；短款：渠道的钱少于账面。")).as(roleNote))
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
func (s *sheet) barChart(title phrase, header, labelColumns int, valueColumns ...int) *excelize.Chart {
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
	c := textCell(term(w.Language, severityTerms, severity))
	switch severity {
	case reconcile.SeverityHigh:
		return c.toned(toneBad)
	case reconcile.SeverityMedium:
		return c.toned(toneCaution)
	}
	return c
}
