package books

import (
	"context"

	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// parser fills in a row from its cells, and gives the number that a totals row would sum.
type parser[Row any] func(rows *table.Rows, row *Row) int64

func (p *part) read(ctx context.Context, deliver arrowstream.Deliver) (whole tally, _ error) {
	shares, err := table.Gather(ctx, p.table, func(rows *table.Rows, share *tally) error {
		switch p.kind {
		case Items:
			return readRows(p, rows, p.itemParser(), new(reconcile.ItemBatch), deliver, share)
		case Refunds:
			return readRows(p, rows, p.refundParser(share), new(reconcile.RefundBatch), deliver, share)
		case Stock:
			return readRows(p, rows, p.flowParser(), new(reconcile.FlowBatch), deliver, share)
		default:
			return readRows(p, rows, p.orderParser(share), new(reconcile.OrderBatch), deliver, share)
		}
	})
	for _, share := range shares {
		whole.merge(*share)
	}
	return whole, err
}

func readRows[Row any](p *part, rows *table.Rows, parse parser[Row], batch reconcile.Batch[Row], deliver arrowstream.Deliver, found *tally) error {
	stream := arrowstream.NewStream(batch, p.table.Name, deliver)
	var row Row
	for rows.Next() {
		var number int64
		if rows.CheckShape(); rows.OK() {
			number = parse(rows, &row)
		}
		// Blank rows, totals and repeated headers all fail to parse, so good rows never pay for the search.
		if !rows.OK() {
			p.skipUnlessData(rows, found)
			continue
		}
		found.rows++
		found.sum, found.lastRow = found.sum+number, rows.Line
		if err := stream.Append(&row); err != nil {
			return err
		}
	}
	return stream.Flush()
}

func (p *part) itemParser() parser[reconcile.Item] {
	id, product, units := p.columns[orderID], p.columns[sku], p.columns[quantity]
	return func(rows *table.Rows, item *reconcile.Item) int64 {
		item.Row, item.OrderID, item.SKU = int64(rows.Line), readOrderID(rows, id), arrowstream.View(rows.ID(product))
		item.Quantity = readQuantity(rows, units, false)
		return item.Quantity
	}
}

func (p *part) refundParser(found *tally) parser[reconcile.Refund] {
	id, order, transaction, at := p.columns[refundID], p.columns[orderID], p.columns[transactionID], p.columns[refundedAt]
	statuses, cells := newCodeCells[reconcile.RefundStatus](p), newMoneyCells(p)
	// Without a currency or a channel of its own a refund has its order's, which the engine knows.
	ownCurrency := cells.currency.Found() || p.section.Currency != ""
	return func(rows *table.Rows, refund *reconcile.Refund) int64 {
		refund.Row, refund.RefundID, refund.OrderID = int64(rows.Line), arrowstream.View(rows.ID(id)), arrowstream.View(rows.ID(order))
		refund.Status = statuses.read(rows)
		refund.Account = cells.readAccount(rows, true)
		unit, _ := cells.readUnit(rows)
		if refund.Amount, refund.Currency = rows.Number(cells.amount.Column, cells.amount.in(unit)), unit.Currency; !ownCurrency {
			refund.Currency = ""
		}
		refund.TransactionID = arrowstream.View(rows.OptionalID(transaction))
		refund.RefundedAt = readTime(rows, at, refund.Status == reconcile.RefundSucceeded)
		if rows.OK() {
			refund.Amount = found.signs.drop(rows, cells.amount.Column, refund.Amount)
		}
		return refund.Amount
	}
}

func (p *part) flowParser() parser[reconcile.Flow] {
	order, product, units, id, at := p.columns[orderID], p.columns[sku], p.columns[quantity], p.columns[flowID], p.columns[flowAt]
	kinds := newCodeCells[reconcile.FlowKind](p)
	return func(rows *table.Rows, flow *reconcile.Flow) int64 {
		flow.Row, flow.Kind, flow.OrderID = int64(rows.Line), kinds.read(rows), ""
		adjusts := flow.Kind == reconcile.FlowAdjust
		if !adjusts {
			flow.OrderID = arrowstream.View(rows.ID(order))
		}
		flow.SKU, flow.Quantity = arrowstream.View(rows.ID(product)), readQuantity(rows, units, adjusts)
		if id.Found() {
			flow.FlowID = arrowstream.View(rows.OptionalID(id))
		}
		if at.Found() {
			flow.At = readTime(rows, at, false)
		}
		return flow.Quantity
	}
}
