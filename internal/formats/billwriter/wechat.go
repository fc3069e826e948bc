package billwriter

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
)

const (
	wechatTradeHeader = "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类," +
		"应结订单金额,代金券金额,微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注"
	wechatTradeFooter = "总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额"
	wechatFundsHeader = "记账时间,微信支付业务单号,资金流水单号,业务名称,业务类型,收支类型,收支金额(元),账户结余(元),资金变更提交申请人,备注,业务凭证号"
	wechatFundsFooter = "资金流水总笔数,收入笔数,收入金额,支出笔数,支出金额"
)

var wechatEscapes = strings.NewReplacer(",", `\ `, `\`, `\\`, `"`, `\"`, "`", "\\`", "\n", `\n`, "\r", `\r`, "\t", `\t`)

func wechatLine(w io.Writer, header string) *line {
	row := &line{out: bufio.NewWriterSize(w, 64<<10), prefix: "`"}
	row.suffix("\ufeff" + header).end()
	return row
}

type wechatTrades struct {
	row      *line
	merchant Merchant

	rows, settled, refunded, fees, gross, refundGross int64
}

// WeChatTrades starts a trade bill of type ALL, in the current layout.
func WeChatTrades(w io.Writer, merchant Merchant) Writer[Trade] {
	return &wechatTrades{row: wechatLine(w, wechatTradeHeader), merchant: merchant}
}

func (b *wechatTrades) Write(t Trade) {
	state, refundType, refundState := "REFUND", "ORIGINAL", "SUCCESS"
	var settled, coupon, gross int64
	refunded, refundGross, fee := t.Settled(), t.Amount, -t.Fee
	switch t.Kind {
	case Payment:
		state, refundType, refundState = "SUCCESS", "", ""
		settled, coupon, gross = t.Settled(), t.Discount, t.Amount
		refunded, refundGross, fee = 0, 0, t.Fee
	case FailedRefund:
		refundState = "FAIL"
	case Revoked:
		state = "REVOKED"
	case Refund:
	}
	b.row.time(t.At).text(b.merchant.AppID, b.merchant.ID, "0", "", t.TransactionID, t.OrderID).
		text("oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", "NATIVE", state, "OTHERS", "CNY").yuan(settled, coupon).
		text(cmp.Or(t.ChannelRefundID, "0"), cmp.Or(t.RefundID, "0")).yuan(refunded, 0).
		text(refundType, refundState, wechatEscapes.Replace(t.Description), "").
		yuan(fee).suffix("000").text("0.60%").yuan(gross, refundGross).text("").end()
	b.rows++
	b.settled += settled
	b.refunded += refunded
	b.fees += fee
	b.gross += gross
	b.refundGross += refundGross
}

func (b *wechatTrades) Close() error {
	b.row.suffix(wechatTradeFooter).end()
	b.row.count(b.rows).yuan(b.settled, b.refunded, 0, b.fees).suffix("000").yuan(b.gross, b.refundGross).end()
	return b.row.out.Flush()
}

type wechatFunds struct {
	row     *line
	balance int64
	flow
}

// WeChatFunds starts a fund-flow bill of an account that held the opening balance before the first row.
func WeChatFunds(w io.Writer, opening int64) Writer[Movement] {
	return &wechatFunds{row: wechatLine(w, wechatFundsHeader), balance: opening}
}

func (b *wechatFunds) Write(m Movement) {
	name, kind, remark := "交易", "交易", ""
	business, serial, voucher := m.TransactionID, m.TransactionID, m.OrderID
	switch m.Kind {
	case PaymentIn:
	case FeeOut:
		kind = "扣除交易手续费"
	case RefundOut:
		name, kind, business, voucher = "退款", "退款", m.ChannelRefundID, m.RefundID
		remark = fmt.Sprintf("退款总金额%s元;含手续费%s元", AppendYuan(nil, m.FeeIncluded-m.Amount), AppendYuan(nil, m.FeeIncluded))
	case FeeReturned:
		name, kind, business, voucher = "退款", "退还交易手续费", m.ChannelRefundID, m.RefundID
	case Withdrawal:
		name, kind, business, serial, voucher = "充值/提现", "提现", m.ID, m.ID, m.ID
	case Transfer:
		name, kind, business, serial, voucher = "商家转账", "转账", m.ID, m.ID, m.ID
	}
	direction := "收入"
	if m.Amount < 0 {
		direction = "支出"
	}
	b.add(m.Amount)
	b.balance += m.Unexplained + m.Amount
	b.row.time(m.At).text(business, serial, name, kind, direction).yuan(max(m.Amount, -m.Amount), b.balance).
		text("system", remark, voucher).end()
}

func (b *wechatFunds) Close() error {
	b.row.suffix(wechatFundsFooter).end()
	b.row.count(b.inCount + b.outCount).count(b.inCount).yuan(b.in).count(b.outCount).yuan(b.out).end()
	return b.row.out.Flush()
}
