package reconcile

func (j *judge) judgeStock() {
	if !j.stockChecked() {
		return
	}
	var status OrderStatus
	if j.inBooks {
		status = j.Order.orderStatus()
	}
	for i := range j.stock {
		h := &j.stock[i]
		if kind := stockFault(status, h.quantities()); kind != "" {
			j.raiseStock(kind, h)
		}
	}
}

func (h *holding) quantities() Quantities {
	return Quantities{Ordered: h.ordered, Taken: h.reserved - h.released, Returned: h.returned}
}

// stockFault gives the first kind that applies. A zero status means that the order is not in the books.
func stockFault(status OrderStatus, q Quantities) Kind {
	switch {
	case status == 0 && q.Taken > 0:
		return StockOrphan
	case status == 0:
		return ""
	case q.Taken < 0 || q.Returned > q.Taken:
		return StockOverRestored
	case status == OrderCancelled && q.Taken > 0:
		return StockNotReleased
	case q.Taken > q.Ordered:
		return StockOverDeducted
	case isPaid(status) && q.Taken < q.Ordered:
		return StockNotDeducted
	}
	return ""
}

// releasedSince reports whether today's flow gives back the goods of an open finding whose order is not in today's books.
// The flow then holds either that day's rows of the order or all of them.
func (j *judge) releasedSince(f *Finding) bool {
	for _, h := range j.stock {
		if taken := h.reserved - h.released; h.sku == f.SKU && h.released > 0 && f.Stock != nil {
			return (f.Kind == StockOrphan || f.Kind == StockNotReleased) && (taken == 0 || taken == -f.Stock.Taken)
		}
	}
	return false
}
