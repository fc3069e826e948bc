package reports

import (
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

type bridgeRow struct {
	bridge *reconcile.Bridge
	label  string
	role   role
	reconcile.Total
}

func (w *workbook) addBridge() {
	var rows []bridgeRow
	for i := range w.result.Bridges {
		b := &w.result.Bridges[i]
		rows = append(rows, bridgeRow{b, w.say(text.TotalInBooks), roleOpening, b.Books})
		for _, step := range b.Steps {
			rows = append(rows, bridgeRow{b, w.class(step.Class), roleBody, step.Total})
		}
		rows = append(rows, bridgeRow{b, w.say(text.TotalOnStatement), roleTotal, b.Statement})
	}
	listing[bridgeRow]{name: text.Bridge, rows: rows, columns: []column[bridgeRow]{
		{text.Account, func(r *bridgeRow) cell { return textCell(w.account(r.bridge.Account)).as(r.role) }},
		{text.Leg, func(r *bridgeRow) cell { return textCell(term(w.Language, text.Legs, r.bridge.Leg)).as(r.role) }},
		{text.Currency, func(r *bridgeRow) cell { return textCell(r.bridge.Currency).as(r.role) }},
		{text.FromBooksToStatement, func(r *bridgeRow) cell { return labelCell(r.label, r.role) }},
		{text.Count, func(r *bridgeRow) cell { return countCell(r.Count).as(r.role) }},
		{text.Amount, func(r *bridgeRow) cell { return amountCell(r.Amount, r.bridge.Currency).as(r.role) }},
	}}.addTo(w)
}

// labelCell indents the steps between totals.
func labelCell(label string, r role) cell {
	if r == roleBody {
		r = roleIndented
	}
	return textCell(label).as(r)
}

func (w *workbook) addStock() {
	type total = reconcile.SKUTotal
	listing[total]{name: text.Stock, rows: w.result.Stock, pinned: 1, columns: []column[total]{
		{text.Verbatim("SKU"), func(t *total) cell { return textCell(t.SKU) }},
		{text.InPaidOrders, func(t *total) cell { return countCell(t.Ordered) }},
		{text.Reserved, func(t *total) cell { return countCell(t.Reserved) }},
		{text.Released, func(t *total) cell { return countCell(t.Released) }},
		{text.Taken, func(t *total) cell { return countCell(t.Reserved - t.Released) }},
		{text.Confirmed, func(t *total) cell { return countCell(t.Confirmed) }},
		{text.Returned, func(t *total) cell { return countCell(t.Returned) }},
		{text.Adjusted, func(t *total) cell { return countCell(t.Adjusted) }},
		{text.OrdersThatDisagree, func(t *total) cell {
			if t.Findings > 0 {
				return countCell(t.Findings).toned(toneCaution)
			}
			return countCell(0)
		}},
	}}.addTo(w)
}

func (w *workbook) addRates() {
	if len(w.result.Rates) == 0 {
		return
	}
	type seen = reconcile.RateSeen
	listing[seen]{name: text.FeeRates, rows: w.result.Rates, columns: []column[seen]{
		{text.Account, func(r *seen) cell { return textCell(w.account(r.Account)) }},
		{text.Product, func(r *seen) cell { return textCell(r.Product) }},
		{text.RateOnBill, func(r *seen) cell { return textCell(r.Rate) }},
		{text.Count, func(r *seen) cell { return countCell(r.Base.Count) }},
		{text.ChargedOn, func(r *seen) cell { return amountCell(r.Base.Amount, r.Currency) }},
		{text.Fees, func(r *seen) cell { return amountCell(r.Fees, r.Currency) }},
		{text.Currency, func(r *seen) cell { return textCell(r.Currency) }},
	}}.addTo(w)
}

func (w *workbook) addInputs() {
	type input = reconcile.Input
	listing[input]{name: text.Inputs, rows: w.result.Inputs, columns: []column[input]{
		{text.Input, func(in *input) cell { return textCell(term(w.Language, text.Roles, in.Role)) }},
		{text.File, func(in *input) cell { return proseCell(in.Name) }},
		{text.Account, func(in *input) cell { return textCell(w.account(in.Account)) }},
		{text.Format, func(in *input) cell { return textCell(in.Format) }},
		{text.Rows, func(in *input) cell { return countCell(in.Rows) }},
		{text.Bytes, func(in *input) cell { return countCell(in.Bytes) }},
		{text.ColumnsRead, func(in *input) cell {
			lines := make([]string, len(in.Columns))
			for i, c := range in.Columns {
				lines[i] = c.Header + " → " + c.Field
			}
			return proseCell(strings.Join(lines, "\n"))
		}},
		{text.Notes, func(in *input) cell { return proseCell(strings.Join(in.Notes, "\n")) }},
		{text.Verbatim("SHA-256"), func(in *input) cell { return textCell(in.SHA256) }},
	}}.addTo(w)
}

func (w *workbook) addSettings() {
	type setting = reconcile.Setting
	r := w.result
	rows := []setting{{Flag: w.say(text.Version), Value: w.list(r.Versions)}, {Flag: w.say(text.Run), Value: r.Run}, {Flag: w.say(text.Date), Value: w.days(r.From, r.To)}}
	for _, s := range r.Settings {
		rows = append(rows, setting{Flag: "--" + s.Flag, Value: s.Value})
	}
	listing[setting]{name: text.Settings, rows: rows, columns: []column[setting]{
		{text.Setting, func(s *setting) cell { return textCell(s.Flag) }},
		{text.Value, func(s *setting) cell { return textCell(s.Value) }},
	}}.addTo(w)
}

// class names a step, which may be a kind of finding.
func (l Language) class(class reconcile.Class) string {
	if label := l.say(text.Classes[string(class)]); label != "" {
		return label
	}
	return Explain(reconcile.Kind(class), l).Name
}
