package wechatbill

import (
	"cmp"
	"context"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Funds is the fund-flow bill, 资金账单: a row for each change of the balance.
var Funds = statement.Format{
	Name: "wechat-funds", Channel: reconcile.ChannelWeChat, Covers: reconcile.CoversFunds,
	Columns:   []string{"记账时间", "微信支付业务单号", "资金流水单号", "业务类型", "收支类型", "收支金额(元)", "账户结余(元)", "业务凭证号"},
	Recognise: statement.RecogniseBill(openFunds, openFundsSummary),
	Read: func(ctx context.Context, details, _ []*table.Entry, out *statement.Output) error {
		for _, e := range details {
			if err := readFunds(ctx, e, out); err != nil {
				return err
			}
		}
		return nil
	},
}

// fundsCount is the first column of the footer.
const fundsCount = "资金流水总笔数"

func openFunds(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 3, "微信支付业务单号", "资金流水单号", "账户结余(元)", "资金变更提交申请人", "业务凭证号")
}

// openFundsSummary finds the portal's 业务汇总账单, or a footer by itself.
func openFundsSummary(e *table.Entry) (*table.Table, error) {
	return statement.OpenBill(e, 1, fundsCount, "日终余额(元)", "日终账户结余(元)")
}

type fundsColumns struct {
	time, business, serial, name, kind, direction, amount, balance, remark, voucher *table.Column
}

func findFundsColumns(t *table.Table) (*fundsColumns, error) {
	c := &fundsColumns{
		time: t.Column("记账时间"), business: t.Column("微信支付业务单号"), serial: t.Column("资金流水单号"),
		name: t.Column("业务名称"), kind: t.Column("业务类型"), direction: t.Column("收支类型"), amount: t.Column("收支金额(元)", "收支金额"),
		balance: t.Column("账户结余(元)", "账户结余"), remark: t.Column("备注"), voucher: t.Column("业务凭证号"),
	}
	return c, cmp.Or(t.Require(statement.Again, c.time, c.business, c.serial, c.kind, c.direction, c.amount, c.balance),
		t.CheckIDs(c.business, c.serial, c.voucher))
}

func readFunds(ctx context.Context, e *table.Entry, out *statement.Output) error {
	t, err := openFunds(e)
	if err != nil {
		return err
	}
	columns, err := findFundsColumns(t)
	if err != nil {
		return err
	}
	var frame frame
	flow := out.FundFlow(e, true)
	err = t.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			if !frame.isData(t, rows, columns.direction) {
				continue
			}
			if m, outward := columns.read(rows); rows.OK() {
				if err := flow.Append(&m, outward); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	totals, err := frame.footers(t, fundsCount)
	if err != nil {
		return err
	}
	in, spent := flow.Total.In, flow.Total.Out
	return cmp.Or(
		totals.check(out, in.Count+spent.Count, table.Whole, fundsCount),
		totals.check(out, in.Count, table.Whole, "收入笔数"),
		totals.check(out, in.Amount.Value, table.Yuan, "收入金额", "收入金额(元)"),
		totals.check(out, spent.Count, table.Whole, "支出笔数"),
		totals.check(out, spent.Amount.Value, table.Yuan, "支出金额", "支出金额(元)"),
		flow.Finish(),
	)
}

func (c *fundsColumns) read(rows *table.Rows) (m reconcile.Movement, outward bool) {
	// Commas in the remark are not escaped.
	if surplus := rows.Surplus(); surplus > 0 && c.remark.Index > c.balance.Index {
		rows.Rejoin(c.remark.Index, surplus)
	}
	if rows.CheckShape(); !rows.OK() || !rows.Filled(c.kind) {
		return m, false
	}
	m = reconcile.Movement{
		Amount: rows.Number(c.amount, table.Yuan), Balance: rows.Number(c.balance, table.Yuan),
		Time: rows.Time(c.time), Row: int64(rows.Line),
	}
	direction := arrowstream.View(rows.Cell(c.direction))
	switch outward = direction == "支出"; {
	case !outward && direction != "收入":
		rows.Fail(c.direction, "is not 收入 or 支出", statement.Again)
	case m.Amount < 0:
		rows.Fail(c.amount, "is negative", statement.Again)
	case outward:
		m.Amount = -m.Amount
	}
	name, kind := arrowstream.View(rows.Cell(c.name)), arrowstream.View(rows.Cell(c.kind))
	business, serial := arrowstream.View(rows.OptionalID(c.business)), arrowstream.View(rows.OptionalID(c.serial))
	m.Kind, m.TransactionID, m.Reference = classify(name, kind, outward), cmp.Or(business, serial), arrowstream.View(rows.OptionalID(c.voucher))
	m.Type = kind
	m.Text = strings.TrimSpace(kind + " " + arrowstream.View(rows.Cell(c.remark)))
	switch {
	case m.Kind == reconcile.MovementRefund || m.Kind == reconcile.MovementFee && name == "退款":
		// The row's own number is the refund's. Payments' ids start with 4, and refunds' with 5.
		if !strings.HasPrefix(business, "4") {
			m.TransactionID = cmp.Or(serial, business)
		}
	case m.Kind == reconcile.MovementPayment || m.Kind == reconcile.MovementFee:
		m.OrderID = m.Reference
	}
	return m, outward
}

// classify goes by 业务名称 and 业务类型, which are open lists.
func classify(name, kind string, outward bool) reconcile.MovementKind {
	ofTrade := name == "交易" || name == "退款"
	switch {
	case strings.Contains(kind, "手续费"):
		if !ofTrade && !strings.Contains(kind, "交易") && statement.IsOwnCharge(name+kind) {
			return reconcile.MovementCharge
		}
		return reconcile.MovementFee
	case kind == "交易" && !outward:
		return reconcile.MovementPayment
	case kind == "退款", kind == "退款关闭" && !outward:
		return reconcile.MovementRefund
	case statement.IsPayout(kind, outward):
		return reconcile.MovementPayout
	case strings.Contains(name, "提现") && !strings.Contains(kind, "充值") && statement.IsPayout(name+kind, outward):
		return reconcile.MovementPayout
	case statement.IsHold(kind):
		return reconcile.MovementHold
	}
	return reconcile.MovementOther
}
