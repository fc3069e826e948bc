package api

import "github.com/reconctl/reconctl/fsm"

// OrderList is a page of orders. As in the other lists, the last page has no cursor.
type OrderList struct {
	Orders     []OrderSummary `json:"orders"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// RefundList is a page of refunds.
type RefundList struct {
	Refunds    []Refund `json:"refunds"`
	NextCursor string   `json:"next_cursor,omitempty"`
}

// StockList is a page of SKUs.
type StockList struct {
	Stock      []Stock `json:"stock"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

// OrderListOf gives a page of orders.
func OrderListOf(page fsm.Page[fsm.Order]) OrderList {
	return OrderList{each(page.Rows, SummaryOf), page.Next}
}

// RefundListOf gives a page of refunds.
func RefundListOf(page fsm.Page[fsm.Refund]) RefundList {
	return RefundList{each(page.Rows, RefundOf), page.Next}
}

// StockListOf gives a page of SKUs.
func StockListOf(page fsm.Page[fsm.SKU]) StockList {
	return StockList{each(page.Rows, func(sku fsm.SKU) Stock { return Stock{sku.Name, sku.Levels} }), page.Next}
}
