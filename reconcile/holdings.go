package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// addGoods makes an item of each of the order's own rows that names goods.
func (w *worker) addGoods() {
	rows := &w.rows
	rows.goods = slices.Grow(rows.goods[:0], len(rows.exported))
	for i := range rows.exported {
		if row := &rows.exported[i]; row.sku != "" && w.options.Books.Items {
			rows.goods = append(rows.goods, packedUnits{quantity: row.quantity})
			rows.units = append(rows.units, unitsRow{packedUnits: &rows.goods[len(rows.goods)-1], sku: row.sku})
		}
	}
}

// foldUnits sums the items and flow rows by SKU.
func (w *worker) foldUnits() {
	const few = 12 // so few rows are quicker to search than to sort
	w.addGoods()
	units, holdings := w.rows.units, w.rows.holdings[:0]
	sorted := len(units) > few || slices.ContainsFunc(units, func(row unitsRow) bool { return row.flowID != "" })
	if sorted {
		slices.SortFunc(units, func(a, b unitsRow) int {
			return cmp.Or(compareUnits(a, b), cmp.Compare(a.rowNumber(), b.rowNumber()))
		})
		units = slices.CompactFunc(units, func(a, b unitsRow) bool { return a.flowID != "" && compareUnits(a, b) == 0 })
	}
	for i := range units {
		row, at := &units[i], len(holdings)-1
		for !sorted && at > 0 && holdings[at].sku != row.sku {
			at--
		}
		if at < 0 || holdings[at].sku != row.sku {
			at = len(holdings)
			grow(&holdings).sku = row.sku
		}
		h := &holdings[at]
		switch FlowKind(row.code) {
		case FlowReserve:
			h.reserved += row.quantity
		case FlowRelease:
			h.released += row.quantity
		case FlowReturn:
			h.returned += row.quantity
		case FlowConfirm:
			h.confirmed += row.quantity
			continue
		case FlowAdjust:
			h.adjusted += row.quantity
			continue
		default:
			h.ordered += row.quantity
			continue
		}
		if from := (Source{w.sources.values[row.source].file, row.rowNumber()}); h.firstFlow == (Source{}) || from.compare(h.firstFlow) < 0 {
			h.firstFlow = from
		}
	}
	w.rows.holdings = holdings
}

func compareUnits(a, b unitsRow) int {
	if a.sku != b.sku {
		return strings.Compare(a.sku, b.sku)
	}
	return cmp.Or(cmp.Compare(a.code, b.code), strings.Compare(a.flowID, b.flowID), cmp.Compare(a.quantity, b.quantity))
}
