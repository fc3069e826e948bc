package wechatbill

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Trades is the trade bill: ALL, SUCCESS or REFUND, in the current, the older or the cross-border layout.
var Trades = tradeFormat("wechat-trade", reconcile.ChannelWeChat, openTrades,
	"交易时间", "公众账号ID", "商户号", "微信订单号", "商户订单号", "交易状态", "货币种类", "应结订单金额", "手续费", "订单金额")

// DouyinTrades is Douyin Pay's trade bill, which is laid out like WeChat Pay's.
var DouyinTrades = tradeFormat("douyin-trade", reconcile.ChannelDouyin, openDouyinTrades)

func tradeFormat(name, channel string, open func(*table.Entry) (*table.Table, error), columns ...string) statement.Format {
	return statement.Format{
		Name: name, Channel: channel, Covers: reconcile.CoversTrades, Columns: columns, Divisible: true,
		Recognise: func(e *table.Entry) (statement.Role, error) {
			if t, err := open(e); t == nil {
				return statement.Foreign, err
			}
			return statement.Detail, nil
		},
		Read: func(ctx context.Context, details, _ []*table.Entry, out *statement.Output) error {
			out.Covers = 0
			var bills []tradeBill
			for _, e := range details {
				t, err := open(e)
				if err != nil {
					return err
				}
				bill, err := readTrades(ctx, t, out)
				if err != nil {
					return err
				}
				if i := slices.IndexFunc(bills, bill.repeats); i >= 0 {
					return e.Fail("holds trades that are also in "+bills[i].name, "unpack the zip, and give each day once: its ALL bill, or its SUCCESS and REFUND bills")
				}
				bills = append(bills, bill)
			}
			return nil
		},
	}
}

type tradeColumns struct {
	time, accepted, merchant, transaction, order, status, currency *table.Column
	gross, settled, fee, rate, product                             *table.Column
	refund, refundStatus, refundGross, refunded, couponRefunded    *table.Column

	// Only a cross-border bill has these. Its fees are in them, and its other amounts in the price's currency.
	settledIn, refundSettledIn *table.Column
}

func findTradeColumns(t *table.Table) (*tradeColumns, error) {
	c := &tradeColumns{
		time: t.Column("交易时间"), accepted: t.Column("退款申请时间"), merchant: t.Column("商户号"),
		transaction: t.Column("微信订单号"), order: t.Column("商户订单号"), status: t.Column("交易状态"), currency: t.Column("标价币种", "货币种类"),
		settledIn: t.Column("结算币种"), refundSettledIn: t.Column("退款结算币种"),
		gross: t.Column("订单金额", "总金额"), settled: t.Column("应结订单金额", "总金额"), fee: t.Column("手续费"),
		rate: t.Column("费率"), product: t.Column("交易类型"),
		refund: t.Column("商户退款单号"), refundStatus: t.Column("退款状态"), refundGross: t.Column("申请退款金额"), refunded: t.Column("退款金额"),
		couponRefunded: t.Column("充值券退款金额", "企业红包退款金额", "代金券或立减优惠退款金额"),
	}
	if c.settledIn.Found() {
		c.settled, c.refunded = c.gross, t.Column("申请退款金额", "退款金额")
		c.refundGross = c.refunded
	} else if c.gross.Index == c.settled.Index { // the older layout has no separate gross amounts
		c.refundGross = t.Column("退款金额")
	}
	required := []*table.Column{c.time, c.transaction, c.order, c.status, c.gross, c.settled, c.fee}
	if c.refund.Found() || c.refunded.Found() {
		required = append(required, c.refund, c.refundStatus, c.refundGross, c.refunded)
	}
	return c, cmp.Or(t.Require(statement.Again, required...), t.CheckIDs(c.transaction, c.order, c.refund))
}

func (c *tradeColumns) covers() reconcile.Coverage {
	switch {
	case !c.refund.Found():
		return reconcile.CoversPayments
	case c.accepted.Found():
		return reconcile.CoversRefunds
	}
	return reconcile.CoversTrades
}

// Fees are printed with five decimals, and old bills use them.
var feeUnit = table.Unit{Currency: "CNY", Places: 5}

func feeInFen(fee int64) int64 {
	if fee < 0 {
		return (fee - 500) / 1000
	}
	return (fee + 500) / 1000
}

// tradeSums are the sums of the columns that the footer totals.
type tradeSums struct {
	rows, gross, settled, refundGross, refunded, couponRefunded, fee, exactFee int64
}

func (s *tradeSums) merge(o tradeSums) {
	*s = tradeSums{s.rows + o.rows, s.gross + o.gross, s.settled + o.settled, s.refundGross + o.refundGross,
		s.refunded + o.refunded, s.couponRefunded + o.couponRefunded, s.fee + o.fee, s.exactFee + o.exactFee}
}

// tradeBill is what tells one bill of a zip from the others.
type tradeBill struct {
	name      string
	covers    reconcile.Coverage
	merchants []string
	span      statement.Span
	sums      tradeSums
}

// repeats reports whether two bills of one merchant hold the same trades: one is a copy, or ALL overlaps another type.
// Two of one type may overlap in time, as parts of a large bill would.
func (b tradeBill) repeats(other tradeBill) bool {
	switch {
	case b.covers&other.covers == 0, !slices.ContainsFunc(b.merchants, func(id string) bool { return slices.Contains(other.merchants, id) }):
		return false
	case b.covers == other.covers:
		return b.span == other.span && b.sums == other.sums
	}
	return b.span.First <= other.span.Last && other.span.First <= b.span.Last
}

func readTrades(ctx context.Context, t *table.Table, out *statement.Output) (tradeBill, error) {
	e := t.Entry
	columns, err := findTradeColumns(t)
	if err != nil {
		return tradeBill{}, err
	}
	out.Covers |= columns.covers()
	shares, err := table.Gather(ctx, t, func(rows *table.Rows, share *tradeShare) error {
		reader := &tradeReader{tradeColumns: *columns, table: t}
		defer func() { *share = reader.tradeShare }()
		return reader.readAll(rows, out.Lines(e))
	})
	var whole tradeShare
	for _, share := range shares {
		whole.frame.merge(share.frame)
		whole.sums.merge(share.sums)
		whole.found.Merge(&share.found)
		whole.abnormal.Merge(share.abnormal)
		whole.converted.Merge(share.converted)
	}
	if out.Merge(&whole.found); err != nil {
		return tradeBill{}, err
	}
	whole.abnormal.Gap(out, e.Name, "refunds marked CHANGE, which left the balance and did not reach the buyer, so that a person must settle them in the merchant portal")
	if len(out.Totals) == 0 {
		out.Total("CNY")
	}
	whole.converted.Note(out, e.Name, "the fees of trades that were settled in another currency than their price, which count only in the totals")
	bill := tradeBill{e.Name, columns.covers(), whole.found.Merchants, whole.found.Span, whole.sums}
	if t.Header.Index("标价币种") >= 0 && len(whole.frame.others) == 0 {
		out.Notef("%s has no totals, so nothing shows that it is complete", e.Name)
		return bill, nil
	}
	totals, err := whole.frame.footers(t, "总交易单数")
	if err != nil {
		return tradeBill{}, err
	}
	return bill, whole.sums.check(totals, out)
}

func (s tradeSums) check(totals footers, out *statement.Output) error {
	fees, err := totals.figure(feeUnit, "手续费总金额")
	if fees.Value = feeInFen(fees.Value); err == nil && fees.Line > 0 && fees.Value != s.fee {
		out.Check(fees, feeInFen(s.exactFee))
	}
	return cmp.Or(
		totals.check(out, s.rows, table.Whole, "总交易单数"),
		totals.check(out, s.settled, table.Yuan, "应结订单总金额", "总交易额"),
		totals.check(out, s.refunded, table.Yuan, "退款总金额", "总退款金额"),
		totals.check(out, s.couponRefunded, table.Yuan, "充值券退款总金额", "总企业红包退款金额", "总代金券或立减优惠退款金额"),
		err,
		totals.check(out, s.gross, table.Yuan, "订单总金额"),
		totals.check(out, s.refundGross, table.Yuan, "申请退款总金额"),
	)
}

// tradeShare is what some of the rows came to.
type tradeShare struct {
	frame frame
	sums  tradeSums
	found statement.Output

	abnormal, converted statement.LeftOut
}

// tradeReader reads one goroutine's share of the rows.
type tradeReader struct {
	tradeColumns
	tradeShare
	table *table.Table

	lastRate     statedRate
	total        *statement.Total // of the last row's currency
	wholeUnits   bool             // it has no decimals, though the bill prints two
	lastMerchant string
}

func (r *tradeReader) readAll(rows *table.Rows, lines *arrowstream.Stream[reconcile.Line]) error {
	var line reconcile.Line
	for rows.Next() {
		if r.frame.isData(r.table, rows, r.status) && r.read(rows, &line) {
			if err := lines.Append(&line); err != nil {
				return err
			}
		}
	}
	return lines.Flush()
}

func (r *tradeReader) read(rows *table.Rows, line *reconcile.Line) bool {
	if rows.CheckShape(); rows.OK() && rows.Len() <= max(r.gross.Index, r.fee.Index, r.refundGross.Index) {
		rows.FailRow("the row is cut short", statement.Again)
	}
	if !rows.OK() {
		return false
	}
	*line = reconcile.Line{
		OrderID: arrowstream.View(rows.ID(r.order)), TransactionID: arrowstream.View(rows.ID(r.transaction)),
		Amount: rows.Number(r.gross, table.Yuan), FeeBase: rows.Number(r.settled, table.Yuan),
		Time: rows.Time(r.time), Row: int64(rows.Line), Kind: reconcile.LinePayment,
	}
	fee := rows.Number(r.fee, feeUnit)
	line.Fee = feeInFen(fee)
	line.Product = arrowstream.View(rows.Cell(r.product))
	if written := rows.Raw(r.rate.Index); string(written) != string(r.lastRate.written) {
		r.lastRate.read(written, arrowstream.View(rows.Cell(r.rate)))
	}
	line.Rate, line.HasRate = r.lastRate.rate, r.lastRate.known
	r.sums.rows++
	r.sums.gross += line.Amount
	r.sums.settled += line.FeeBase
	r.sums.fee += line.Fee
	r.sums.exactFee += fee
	if string(rows.Raw(r.status.Index)) != "SUCCESS" && string(rows.Cell(r.status)) != "SUCCESS" {
		r.readRefund(rows, string(rows.Cell(r.status)), line)
	} else if line.Amount < 0 {
		rows.Fail(r.gross, "is negative", statement.Again)
	}
	r.readAccount(rows)
	if !rows.OK() {
		return false
	}
	if line.Currency = r.total.Currency; (r.wholeUnits || r.settledIn.Found()) && !r.readAbroad(rows, line, fee) {
		return false
	}
	if line.Kind == reconcile.LinePayment {
		r.total.In.Add(line.Amount)
	} else {
		r.total.Out.Add(line.Amount)
	}
	r.total.Fees.Add(line.Fee)
	r.found.Span.Add(line.Time)
	return true
}

func (r *tradeReader) readRefund(rows *table.Rows, status string, line *reconcile.Line) {
	switch {
	case status == "REFUND" && r.refund.Found():
		line.Kind, line.RefundID = reconcile.LineRefund, arrowstream.View(rows.ID(r.refund))
		switch string(rows.Cell(r.refundStatus)) {
		case "SUCCESS", "PROCESSING":
		case "CHANGE":
			r.abnormal.Add(rows.Line)
		case "FAIL":
			line.Kind = reconcile.LineFailedRefund
		default:
			rows.Fail(r.refundStatus, "is not SUCCESS, PROCESSING, FAIL or CHANGE", statement.Again)
		}
	case status == "REFUND":
		rows.Fail(r.status, "is a refund in a bill that has no refund columns", statement.Again)
	case status == "REVOKED":
		line.Kind = reconcile.LineRevoked
	case rows.Filled(r.status):
		rows.Fail(r.status, "is not SUCCESS, REFUND or REVOKED", statement.Again)
	}
	if !rows.OK() || !r.refund.Found() {
		return
	}
	line.Amount, line.FeeBase = rows.Number(r.refundGross, table.Yuan), rows.Number(r.refunded, table.Yuan)
	r.sums.refundGross += line.Amount
	r.sums.refunded += line.FeeBase
	r.sums.couponRefunded += rows.OptionalNumber(r.couponRefunded, table.Yuan)
	if line.Amount < 0 {
		rows.Fail(r.refundGross, "is negative", statement.Again)
	}
	line.Amount = cmp.Or(line.Amount, line.FeeBase) // a REVOKED row may fill only 退款金额
	// In old REFUND bills 交易时间 is the payment's time.
	if accepted, present := rows.OptionalTime(r.accepted); present {
		line.Time = accepted
	}
}

// readAbroad counts a cross-border line in its currency's own units, and sets apart a fee that is in another.
func (r *tradeReader) readAbroad(rows *table.Rows, line *reconcile.Line, exactFee int64) bool {
	const hundredths = 100
	feeCurrency := arrowstream.View(rows.Cell(r.settledIn))
	if line.Kind != reconcile.LinePayment {
		feeCurrency = cmp.Or(arrowstream.View(rows.Cell(r.refundSettledIn)), feeCurrency)
	}
	places, known := money.Digits(feeCurrency)
	if !known {
		feeCurrency = line.Currency
		places, _ = money.Digits(feeCurrency)
	}
	if places == 0 {
		line.Fee = feeInFen(exactFee / hundredths)
	}
	if feeCurrency != line.Currency {
		r.converted.Add(rows.Line)
		r.found.Total(strings.Clone(feeCurrency)).Fees.Add(line.Fee)
		line.Fee, line.HasRate = 0, false
	}
	if r.wholeUnits && line.Amount%hundredths != 0 {
		rows.FailRow("the amount has a fraction, which "+line.Currency+" cannot", statement.Again)
	} else if r.wholeUnits {
		line.Amount, line.FeeBase = line.Amount/hundredths, line.FeeBase/hundredths
	}
	return rows.OK()
}

// readAccount follows the currency and the merchant id, which seldom change from row to row.
func (r *tradeReader) readAccount(rows *table.Rows) {
	if r.total == nil || string(rows.Raw(r.currency.Index)) != r.total.Currency {
		code := cmp.Or(string(rows.Cell(r.currency)), "CNY")
		places, known := money.Digits(code)
		if !known || places != table.Yuan.Places && places != 0 {
			rows.Fail(r.currency, "is not a currency with two decimal places or none", statement.Again)
			return
		}
		r.total, r.wholeUnits = r.found.Total(code), places == 0
	}
	if merchant := rows.Raw(r.merchant.Index); string(merchant) != r.lastMerchant {
		r.lastMerchant = string(merchant)
		r.found.Merchant(string(rows.Cell(r.merchant)))
	}
}

// statedRate is a row's 费率, which seldom changes from row to row.
type statedRate struct {
	written []byte
	rate    reconcile.Rate
	known   bool
}

// read takes 0.60%, or the 0.006 that a spreadsheet makes of it. Anything else is no rate, and spoils no amount.
func (s *statedRate) read(written []byte, text string) {
	const places, implausible = 6, 100_000 // millionths; 10% is a percentage that has lost its sign
	s.written = append(s.written[:0], written...)
	if strings.HasSuffix(text, "%") {
		rate, err := reconcile.ParseRate(text)
		s.rate, s.known = rate, err == nil
		return
	}
	s.rate, s.known = 0, false
	if text == "" {
		return
	}
	if fraction, err := money.Parse(text, places); err == nil && fraction >= 0 && fraction < implausible {
		s.rate, s.known = reconcile.Rate(fraction), true
	}
}
