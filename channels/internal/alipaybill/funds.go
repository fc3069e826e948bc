package alipaybill

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Funds is the fund-flow bill, 账务明细, and the portal's 账务组合查询 export, which has other names for
// its columns and no totals.
var Funds = statement.Format{
	Name: "alipay-funds", Channel: reconcile.ChannelAlipay, Covers: reconcile.CoversFunds,
	Columns:   []string{"账务流水号", "业务流水号", "商户订单号", "发生时间", "收入金额（+元）", "支出金额（-元）", "账户余额（元）", "业务类型"},
	Recognise: statement.RecogniseBill(openFunds, openFundsSummary),
	Read:      readFunds,
}

// openFunds asks for names that no bank's table has together.
func openFunds(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 3, "账务流水号", "业务流水号", "商户订单号", "商品名称", "支付宝交易号", "支付宝流水号", "账务类型")
}

func openFundsSummary(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 4, "类型", "收入笔数", "支出笔数", "总金额（元）")
}

type fundsColumns struct {
	serial, transaction, order, subject, time, party, in, out, balance, kind, remark, bankOrder *table.Column
}

func findFundsColumns(t *table.Table) (*fundsColumns, error) {
	c := &fundsColumns{
		serial: t.Column("账务流水号", "支付宝流水号"), transaction: t.Column("业务流水号", "支付宝交易号"), order: t.Column("商户订单号"),
		subject: t.Column("商品名称"), time: t.Column("发生时间", "入账时间"), party: t.Column("对方名称", "对方账号", "对方账户"),
		in: t.Column("收入金额（+元）", "收入（+元）"), out: t.Column("支出金额（-元）", "支出（-元）"), balance: t.Column("账户余额（元）"),
		kind: t.Column("业务类型", "账务类型"), remark: t.Column("备注"), bankOrder: t.Column("银行订单号"),
	}
	return c, cmp.Or(t.Require(statement.Again, c.transaction, c.time, c.in, c.out, c.balance, c.kind), t.CheckIDs(c.transaction, c.order))
}

// fundsControls holds one footer line of each part of a bill, and what each part's rows give.
type fundsControls struct {
	name             string
	stated, fromRows []control
}

func (c *fundsControls) add(t *table.Table, f *frame, rows statement.Tally) error {
	stated, err := f.control(t, c.name)
	stated.amount = max(stated.amount, -stated.amount)
	c.stated = append(c.stated, stated)
	c.fromRows = append(c.fromRows, control{line: f.lastData, count: rows.Count, amount: rows.Amount.Value})
	return err
}

func readFunds(ctx context.Context, details, summaries []*table.Entry, out *statement.Output) error {
	income, spending := fundsControls{name: "收入合计"}, fundsControls{name: "支出合计"}
	for _, e := range details {
		t, err := openFunds(e)
		if err != nil {
			return err
		}
		hasTotals := t.Header.Index("账务流水号") >= 0
		flow := out.FundFlow(e, hasTotals)
		if err := readPreamble(t.Name, t.Above, out); err != nil {
			return err
		}
		frame, err := readFundsPart(ctx, t, flow)
		if err != nil {
			return err
		}
		if hasTotals {
			err = cmp.Or(income.add(t, frame, flow.Total.In), spending.add(t, frame, flow.Total.Out))
		} else {
			err = frame.checkExportEnds(t)
		}
		if err := cmp.Or(frame.finish(t, out), err, flow.Finish()); err != nil {
			return err
		}
	}
	if income.stated == nil {
		return nil
	}
	err := cmp.Or(checkParts(out, income.name, income.stated, income.fromRows), checkParts(out, spending.name, spending.stated, spending.fromRows))
	if err != nil || len(out.Imbalances) > 0 {
		return err
	}
	return checkFundsSummaries(ctx, summaries, out)
}

// checkExportEnds looks for the last line of an export whose first lines have been kept.
func (f *frame) checkExportEnds(t *table.Table) error {
	isRemark := func(line table.Line) bool { return strings.HasPrefix(line.Cells[0], "#") }
	isEnd := func(line table.Line) bool {
		return line.Number > f.lastData && strings.HasPrefix(line.Cells[0], "#导出时间")
	}
	if slices.ContainsFunc(t.Above, isRemark) && !slices.ContainsFunc(f.remarks, isEnd) {
		return &table.Error{File: t.Name, Line: f.lastData, Problem: "the export is cut short: it ends without its #导出时间 line", Advice: statement.Again}
	}
	return nil
}

// checkFundsSummaries looks for rows that the summary counts and no part has.
func checkFundsSummaries(ctx context.Context, summaries []*table.Entry, out *statement.Output) error {
	var stated statement.Figure
	for _, e := range summaries {
		t, err := openFundsSummary(e)
		if err != nil {
			return err
		}
		in, spent := t.Column("收入笔数"), t.Column("支出笔数")
		err = t.Scan(ctx, func(rows *table.Rows) error {
			for rows.Next() {
				if string(rows.At(0)) == "合计" {
					count := rows.Number(in, table.Whole) + rows.Number(spent, table.Whole)
					stated = statement.Figure{File: e.Name, Line: rows.Line, Name: "the count of rows in 合计", Value: stated.Value + count}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if total := out.Total("CNY"); stated.Value > total.In.Count+total.Out.Count {
		out.Check(stated, total.In.Count+total.Out.Count)
	}
	return nil
}

func readFundsPart(ctx context.Context, t *table.Table, flow *statement.FundFlow) (*frame, error) {
	columns, err := findFundsColumns(t)
	if err != nil {
		return nil, err
	}
	f := &frame{}
	return f, t.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			if !f.isData(t, rows) {
				continue
			}
			if m := columns.read(rows); rows.OK() {
				if err := flow.Append(&m, m.Amount < 0); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (c *fundsColumns) read(rows *table.Rows) reconcile.Movement {
	if c.realign(rows); rows.Len() <= max(c.balance.Index, c.kind.Index) {
		rows.FailRow("the row is cut short", statement.Again)
		return reconcile.Movement{}
	}
	// Money out has a minus in the bill, and none in the export.
	in, out := rows.OptionalNumber(c.in, table.Yuan), rows.OptionalNumber(c.out, table.Yuan)
	if in < 0 || in != 0 && out != 0 {
		rows.Fail(c.in, "is negative, or stands beside an amount in "+c.out.Name, statement.Again)
	} else if table.IsNull(rows.Cell(c.in)) && table.IsNull(rows.Cell(c.out)) {
		rows.FailRow("the row has no amount", statement.Again)
	}
	rows.Filled(c.kind)
	kind, remark := arrowstream.View(rows.Cell(c.kind)), arrowstream.View(rows.Cell(c.remark))
	m := reconcile.Movement{
		OrderID: arrowstream.View(rows.OptionalID(c.order)), TransactionID: arrowstream.View(rows.OptionalID(c.transaction)),
		Reference: arrowstream.View(rows.Cell(c.bankOrder)), Text: strings.TrimSpace(kind + " " + remark), Counterparty: arrowstream.View(rows.Cell(c.party)),
		Amount: in - max(out, -out), Balance: rows.Number(c.balance, table.Yuan), Time: rows.Time(c.time), Row: int64(rows.Line),
	}
	m.Kind, m.Type = classify(kind, remark, m.Amount < 0), kind
	if m.TransactionID == "" {
		m.TransactionID = arrowstream.View(rows.OptionalID(c.serial))
	}
	return m
}

// realign mends a row whose product name holds bare commas: it ends where the time follows. Any other
// surplus lies in the texts after the amounts, or else puts text where an amount is read, which is a fault.
func (c *fundsColumns) realign(rows *table.Rows) {
	if rows.Surplus() <= 0 || c.time.Index != c.subject.Index+1 || !c.subject.Found() {
		return
	}
	for surplus := range rows.Surplus() + 1 {
		if isTime(rows.At(c.time.Index + surplus)) {
			rows.Rejoin(c.subject.Index, surplus)
			return
		}
	}
}

// classify goes by 业务类型, an open list whose words also serve when the merchant is the buyer.
func classify(kind, remark string, outward bool) reconcile.MovementKind {
	switch kind {
	case "在线支付", "交易付款", "交易收款", "交易":
		if !outward {
			return reconcile.MovementPayment
		}
	case "交易退款", "退款", "退款（交易退款）", "退款(交易退款)":
		if outward {
			return reconcile.MovementRefund
		}
	case "收费", "服务费", "交易服务费", "退费", "退服务费":
		if statement.IsOwnCharge(remark) {
			return reconcile.MovementCharge
		}
		return reconcile.MovementFee
	default:
		switch {
		case statement.IsPayout(kind, outward):
			return reconcile.MovementPayout
		case statement.IsHold(kind):
			return reconcile.MovementHold
		case strings.HasSuffix(kind, "服务费") || strings.HasSuffix(kind, "手续费"):
			return reconcile.MovementCharge
		}
	}
	return reconcile.MovementOther
}
