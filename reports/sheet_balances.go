package reports

import (
	"slices"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/text"
)

func (w *workbook) addBalances(stored StoredValue) {
	all := RollForwards(w.result, stored, w.Language)
	if len(all) == 0 {
		return
	}
	s := w.startSheet(w.say(text.Balances), []float64{76, 26}, nil, portrait)
	const rowsOnPage = 44
	pageStart := 0
	for _, r := range all {
		if s.rows-pageStart+len(r.Lines)+2 > rowsOnPage && s.err == nil {
			pageStart = s.rows
			s.note(s.stream.InsertPageBreak(cellName(1, s.rows+1)))
		}
		unit := textCell(r.Currency).as(roleHeading)
		unit.right = true
		s.addRow(headingHeight, textCell(r.Title).as(roleHeading), unit)
		for _, line := range r.Lines {
			look, amount := roleBody, amountCell(line.Amount, r.Currency)
			if line.IsBalance {
				look = roleTotal
			}
			if line.Unknown {
				amount = rightCell(w.say(text.NotKnown))
			}
			s.addRow(rowHeight, labelCell(line.Label, look), amount.as(look))
		}
		s.addBanner(2, rowHeight, proseCell(r.Verdict).toned(r.tone()))
		s.addRow(rowHeight / 2)
	}
	s.finish()
}

func (r *RollForward) tone() tone {
	switch {
	case !r.Checked:
		return toneCaution
	case r.Difference != 0:
		return toneBad
	}
	return toneGood
}

func (w *workbook) addTakings() {
	days := TakingsByDay(w.result)
	if len(days) == 0 {
		return
	}
	amount := func(heading text.Phrase, figure func(*Takings) int64) column[Takings] {
		return column[Takings]{heading, func(t *Takings) cell { return amountCell(figure(t), t.Currency) }}
	}
	listing[Takings]{name: text.DailyTakings, rows: days, pinned: 2, columns: []column[Takings]{
		{text.Date, func(t *Takings) cell { return dayCell(t.Day) }},
		{text.Account, func(t *Takings) cell { return textCell(w.account(t.Account)) }},
		{text.Currency, func(t *Takings) cell { return textCell(t.Currency) }},
		amount(text.Takings, func(t *Takings) int64 { return t.Taken }),
		amount(text.OfWhichTopUps, func(t *Takings) int64 { return t.TopUps }),
		amount(text.Refunds, func(t *Takings) int64 { return t.Refunds }),
		amount(text.Fees, func(t *Takings) int64 { return t.Fees }),
		{text.EffectiveRate, func(t *Takings) cell { return rateCell(t.Rate()) }},
		amount(text.NetCash, (*Takings).Net),
	}}.addTo(w)
}

// chartedAccounts are those of the currency with the largest takings, the largest first.
func (w *workbook) chartedAccounts() []Takings {
	all := TakingsInAll(w.result)
	return slices.DeleteFunc(TakingsByAccount(w.result), func(t Takings) bool { return t.Currency != all[0].Currency || t.Taken == 0 })
}

// addChartData writes, out of sight, a row for each day and a column for each account. A day with no statement stays empty.
func (w *workbook) addChartData() {
	accounts := w.chartedAccounts()
	if len(accounts) == 0 || w.result.From == w.result.To {
		return
	}
	s := w.startSheet(w.say(text.ChartData), slices.Repeat([]float64{16}, len(accounts)+1), nil, landscape)
	s.addRow(rowHeight, append([]cell{textCell(w.say(text.Date))}, each(accounts, func(t Takings) cell { return textCell(w.account(t.Account)) })...)...)
	days := TakingsByDay(w.result)
	for day := w.result.From; day <= w.result.To; day++ {
		row := append([]cell{textCell(day.Start(time.UTC).Format("1/2"))}, make([]cell, len(accounts))...)
		for ; len(days) > 0 && days[0].Day <= day; days = days[1:] {
			if at := slices.IndexFunc(accounts, func(t Takings) bool { return t.Account == days[0].Account && t.Currency == days[0].Currency }); at >= 0 {
				row[at+1] = amountCell(days[0].Taken, days[0].Currency)
			}
		}
		s.addRow(rowHeight, row...)
	}
	s.finish()
	w.hidden = append(w.hidden, s.name)
}

var seriesColours = []string{chartColour, "70AD47", "9DC3E6", "F4B183", "7F7F7F", "FFD966", "8064A2", "C55A11"}

// dailyChart stacks the accounts' takings of each day.
func (w *workbook) dailyChart(accounts []Takings) *excelize.Chart {
	chart, data, days := w.newChart(excelize.ColStacked, w.say(text.Bracketed, w.say(text.DailyTakings), accounts[0].Currency)), &sheet{name: w.say(text.ChartData)}, int(w.result.To-w.result.From)+1
	chart.Legend.Position, chart.YAxis.MajorGridLines, chart.YAxis.NumFmt.CustomNumFmt = "right", true, "#,##0"
	for i := range accounts {
		chart.Series = append(chart.Series, excelize.ChartSeries{
			Name: data.reference(i+2, 1, i+2, 1), Categories: data.reference(1, 2, 1, days+1), Values: data.reference(i+2, 2, i+2, days+1),
			Fill: solid(seriesColours[i%len(seriesColours)]),
		})
	}
	return chart
}

func (w *workbook) newChart(kind excelize.ChartType, title string) *excelize.Chart {
	font := excelize.Font{Family: w.fontFamily(), Size: 9, Color: "404040"}
	return &excelize.Chart{
		Type:       kind,
		Title:      excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: title, Font: &excelize.Font{Family: font.Family, Size: 11, Bold: true, Color: inkColour}}}},
		Dimension:  excelize.ChartDimension{Width: chartWidth, Height: chartHeight * 4 / 3},
		Legend:     excelize.ChartLegend{Position: "none"},
		XAxis:      excelize.ChartAxis{Font: font},
		YAxis:      excelize.ChartAxis{Font: font},
		VaryColors: new(false),
		GapWidth:   new(uint(50)),
	}
}
