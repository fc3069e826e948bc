package reports

import (
	"strings"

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
		rows = append(rows, bridgeRow{b, w.pick("Total in the books", "账面合计"), roleOpening, b.Books})
		for _, step := range b.Steps {
			label := w.say(classTerms[step.Class])
			if label == "" {
				label = Explain(reconcile.Kind(step.Class), w.Language).Name
			}
			rows = append(rows, bridgeRow{b, label, roleBody, step.Total})
		}
		rows = append(rows, bridgeRow{b, w.pick("Total on the statement", "账单合计"), roleTotal, b.Statement})
	}
	listing[bridgeRow]{name: phrase{"Bridge", "差异调节表"}, rows: rows, columns: []column[bridgeRow]{
		{accountHeading, func(r *bridgeRow) cell { return textCell(w.account(r.bridge.Account)).as(r.role) }},
		{legHeading, func(r *bridgeRow) cell { return textCell(term(w.Language, legTerms, r.bridge.Leg)).as(r.role) }},
		{currencyHeading, func(r *bridgeRow) cell { return textCell(r.bridge.Currency).as(r.role) }},
		{phrase{"From books to statement", "调节项目"}, func(r *bridgeRow) cell { return labelCell(r.label, r.role) }},
		{countHeading, func(r *bridgeRow) cell { return countCell(r.Count).as(r.role) }},
		{amountHeading, func(r *bridgeRow) cell { return amountCell(r.Amount, r.bridge.Currency).as(r.role) }},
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
	listing[total]{name: phrase{"Stock", "库存汇总"}, rows: w.result.Stock, pinned: 1, columns: []column[total]{
		{phrase{"SKU", "SKU"}, func(t *total) cell { return textCell(t.SKU) }},
		{phrase{"In paid orders", "已支付订购"}, func(t *total) cell { return countCell(t.Ordered) }},
		{phrase{"Reserved", "锁定"}, func(t *total) cell { return countCell(t.Reserved) }},
		{phrase{"Released", "释放"}, func(t *total) cell { return countCell(t.Released) }},
		{phrase{"Taken", "净扣减"}, func(t *total) cell { return countCell(t.Reserved - t.Released) }},
		{phrase{"Confirmed", "售出"}, func(t *total) cell { return countCell(t.Confirmed) }},
		{phrase{"Returned", "退回"}, func(t *total) cell { return countCell(t.Returned) }},
		{phrase{"Adjusted", "调整"}, func(t *total) cell { return countCell(t.Adjusted) }},
		{phrase{"Orders that disagree", "差异订单数"}, func(t *total) cell {
			if t.Findings > 0 {
				return countCell(t.Findings).toned(toneCaution)
			}
			return countCell(0)
		}},
	}}.addTo(w)
}

func (w *workbook) addInputs() {
	type input = reconcile.Input
	listing[input]{name: phrase{"Inputs", "输入文件"}, rows: w.result.Inputs, columns: []column[input]{
		{phrase{"Input", "用途"}, func(in *input) cell { return textCell(term(w.Language, roleTerms, in.Role)) }},
		{phrase{"File", "文件"}, func(in *input) cell { return proseCell(in.Name) }},
		{accountHeading, func(in *input) cell { return textCell(w.account(in.Account)) }},
		{phrase{"Format", "格式"}, func(in *input) cell { return textCell(in.Format) }},
		{phrase{"Rows", "行数"}, func(in *input) cell { return countCell(in.Rows) }},
		{phrase{"Bytes", "字节数"}, func(in *input) cell { return countCell(in.Bytes) }},
		{phrase{"Column → read as", "列名 → 识别为"}, func(in *input) cell {
			lines := make([]string, len(in.Columns))
			for i, c := range in.Columns {
				lines[i] = c.Header + " → " + c.Field
			}
			return proseCell(strings.Join(lines, "\n"))
		}},
		{phrase{"Notes", "备注"}, func(in *input) cell { return proseCell(strings.Join(in.Notes, "\n")) }},
		{phrase{"SHA-256", "SHA-256"}, func(in *input) cell { return textCell(in.SHA256) }},
	}}.addTo(w)
}
