package alipaybill

import (
	"bytes"
	"cmp"
	"context"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Trades is the trade bill, 业务明细, in its 25 or 27 columns.
var Trades = statement.Format{
	Name: "alipay-trade", Channel: reconcile.ChannelAlipay, Covers: reconcile.CoversTrades, Divisible: true,
	Columns:   []string{"支付宝交易号", "商户订单号", "业务类型", "完成时间", "门店编号", "终端号", "订单金额（元）", "商家实收（元）", "服务费（元）"},
	Recognise: statement.RecogniseBill(openTrades, openTradeSummary),
	Read:      readTrades,
}

// openTrades asks for only some of the names, so that a bill that lacks a column is told so.
func openTrades(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 4, "支付宝交易号", "完成时间", "门店编号", "终端号", "商家实收（元）", "集分宝（元）", "支付宝红包（元）", "券名称")
}

func openTradeSummary(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 2, "交易订单总笔数", "退款订单总笔数")
}

type tradeColumns struct {
	transaction, order, kind, subject, created, completed, gross, received, refund, fee, product *table.Column
}

func findTradeColumns(t *table.Table) (tradeColumns, error) {
	c := tradeColumns{
		transaction: t.Column("支付宝交易号"), order: t.Column("商户订单号"), kind: t.Column("业务类型"), subject: t.Column("商品名称"),
		created: t.Column("创建时间"), completed: t.Column("完成时间"), gross: t.Column("订单金额（元）"), received: t.Column("商家实收（元）"),
		refund: t.Column("退款批次号/请求号", "退款批次号"), fee: t.Column("服务费（元）"), product: t.Column("交易方式"),
	}
	return c, cmp.Or(t.Require(statement.Again, c.transaction, c.order, c.kind, c.completed, c.gross, c.received, c.refund, c.fee),
		t.CheckIDs(c.transaction, c.order, c.refund))
}

func readTrades(ctx context.Context, details, summaries []*table.Entry, out *statement.Output) error {
	total := out.Total("CNY")
	var statedPayments, statedRefunds, payments, refunds []control
	for _, e := range details {
		t, err := openTrades(e)
		if err != nil {
			return err
		}
		part, err := readPart(ctx, t, out)
		if err != nil {
			return err
		}
		paid, paidErr := part.frame.control(t, "交易合计")
		refunded, refundedErr := part.frame.control(t, "退款合计")
		if err := cmp.Or(paidErr, refundedErr); err != nil {
			return err
		}
		part.payments.line, part.refunds.line = part.frame.lastData, part.frame.lastData
		statedPayments, statedRefunds = append(statedPayments, paid), append(statedRefunds, refunded)
		payments, refunds = append(payments, part.payments), append(refunds, part.refunds)
	}
	err := cmp.Or(checkParts(out, "交易合计", statedPayments, payments), checkParts(out, "退款合计", statedRefunds, refunds))
	if err != nil || len(out.Imbalances) > 0 {
		return err
	}
	return checkSummaries(ctx, summaries, total, out)
}

// checkSummaries compares the summary's counts with the rows. Only they show that a whole part is missing.
func checkSummaries(ctx context.Context, summaries []*table.Entry, total *statement.Total, out *statement.Output) error {
	var payments, refunds statement.Figure
	for _, e := range summaries {
		t, err := openTradeSummary(e)
		if err != nil {
			return err
		}
		paid, refunded := t.Column("交易订单总笔数"), t.Column("退款订单总笔数")
		err = t.Scan(ctx, func(rows *table.Rows) error {
			for rows.Next() {
				if string(rows.At(0)) == "合计" {
					payments = statement.Figure{File: e.Name, Line: rows.Line, Name: paid.Name, Value: payments.Value + rows.Number(paid, table.Whole)}
					refunds = statement.Figure{File: e.Name, Line: rows.Line, Name: refunded.Name, Value: refunds.Value + rows.Number(refunded, table.Whole)}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// The summary counts orders, and it is not known whether an order with two refunds counts twice.
	if payments.Value > total.In.Count {
		out.Check(payments, total.In.Count)
	}
	if refunds.Value > total.Out.Count {
		out.Check(refunds, total.Out.Count)
	}
	return nil
}

func readPart(ctx context.Context, t *table.Table, out *statement.Output) (*tradeShare, error) {
	columns, err := findTradeColumns(t)
	if err != nil {
		return nil, err
	}
	shares, err := table.Gather(ctx, t, func(rows *table.Rows, share *tradeShare) error {
		reader := &tradeReader{tradeColumns: columns, table: t, tradeShare: share, total: share.found.Total("CNY")}
		return reader.readAll(rows, out.Lines(t.Entry))
	})
	whole := &tradeShare{}
	for _, share := range shares {
		whole.frame.merge(share.frame)
		whole.payments.add(share.payments.count, share.payments.amount)
		whole.refunds.add(share.refunds.count, share.refunds.amount)
		out.Merge(&share.found)
	}
	return whole, cmp.Or(err, whole.frame.finish(t, out))
}

func (c *control) add(count, amount int64) { c.count, c.amount = c.count+count, c.amount+amount }

// tradeShare is what some of the rows came to.
type tradeShare struct {
	frame             frame
	payments, refunds control // of 商家实收, which is what the footer sums
	found             statement.Output
}

// tradeReader reads one goroutine's share of the rows.
type tradeReader struct {
	tradeColumns
	*tradeShare
	table *table.Table
	total *statement.Total
}

func (r *tradeReader) readAll(rows *table.Rows, lines *arrowstream.Stream[reconcile.Line]) error {
	var line reconcile.Line
	for rows.Next() {
		if r.frame.isData(r.table, rows) && r.read(rows, &line) {
			if err := lines.Append(&line); err != nil {
				return err
			}
		}
	}
	return lines.Flush()
}

func (r *tradeReader) read(rows *table.Rows, line *reconcile.Line) bool {
	if rows.Surplus() > 0 {
		r.realign(rows)
	} else if rows.Len() <= r.fee.Index {
		rows.FailRow("the row is cut short", statement.Again)
	}
	if !rows.OK() {
		return false
	}
	*line = reconcile.Line{
		OrderID: arrowstream.View(rows.ID(r.order)), TransactionID: arrowstream.View(rows.ID(r.transaction)), Currency: "CNY",
		Amount: rows.Number(r.gross, table.Yuan), FeeBase: rows.Number(r.received, table.Yuan), Fee: -rows.Number(r.fee, table.Yuan),
		Time: rows.Time(r.completed), Row: int64(rows.Line),
	}
	if r.product.Found() {
		line.Product = arrowstream.View(rows.Cell(r.product))
	}
	switch string(rows.Cell(r.kind)) {
	case "交易":
		r.payments.add(1, line.FeeBase)
		line.Kind = reconcile.LinePayment
		r.total.In.Add(line.Amount)
	case "退款":
		r.refunds.add(1, line.FeeBase)
		line.Kind, line.RefundID = reconcile.LineRefund, arrowstream.View(rows.ID(r.refund))
		line.Amount, line.FeeBase = -line.Amount, -line.FeeBase
		r.total.Out.Add(line.Amount)
	default:
		if rows.Filled(r.kind) {
			rows.Fail(r.kind, "is not 交易 or 退款", statement.Again)
		}
	}
	if line.Amount < 0 && rows.OK() {
		rows.Fail(r.gross, "has the wrong sign for its 业务类型", statement.Again)
	}
	r.total.Fees.Add(line.Fee)
	r.found.Span.Add(line.Time)
	return rows.OK()
}

// realign mends a row whose product name or remark holds commas, which Alipay may leave bare. The name ends
// where two times follow, and what is still left over belongs to the remark, the last column. A comma in any
// other cell would put text where an amount is read, which is a fault of its own.
func (r *tradeReader) realign(rows *table.Rows) {
	if r.subject.Found() && r.created.Index == r.subject.Index+1 && r.completed.Index == r.created.Index+1 {
		for surplus := range rows.Surplus() + 1 {
			if isTime(rows.At(r.created.Index+surplus)) && isTime(rows.At(r.completed.Index+surplus)) {
				rows.Rejoin(r.subject.Index, surplus)
				// Bare commas between the times and the fee shift zeros into place, but not this cell.
				if rows.Surplus() == 0 || (len(rows.Cell(r.refund)) == 0) == (string(rows.Cell(r.kind)) == "交易") && string(rows.Cell(r.refund)) != "0.00" {
					return
				}
				break
			}
		}
	}
	rows.FailRow("the row has more cells than the header, and not only in 商品名称 or 备注", "remove the commas from its text")
}

func isTime(cell []byte) bool {
	if bytes.IndexByte(cell, ':') < 0 {
		return false
	}
	_, err := table.ParseTime(string(cell), beijing.Zone)
	return err == nil
}
