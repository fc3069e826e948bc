package billwriter

import (
	"archive/zip"
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/transform"

	"github.com/reconctl/reconctl/internal/base/beijing"
)

const (
	alipayTradeHeader = "支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,门店编号,门店名称,操作员,终端号,对方账户,订单金额（元）,商家实收（元）," +
		"支付宝红包（元）,集分宝（元）,支付宝优惠（元）,商家优惠（元）,券核销金额（元）,券名称,商家红包消费金额（元）,卡消费金额（元）,退款批次号/请求号,服务费（元）,分润（元）,备注"
	alipayTradeSummary = "门店编号,门店名称,交易订单总笔数,退款订单总笔数,订单金额（元）,商家实收（元）,支付宝优惠（元）,商家优惠（元）,卡消费金额（元）,服务费（元）,分润（元）,实收净额（元）"
	alipayFundsHeader  = "账务流水号,业务流水号,商户订单号,商品名称,发生时间,对方账号,收入金额（+元）,支出金额（-元）,账户余额（元）,交易渠道,业务类型,备注"
	alipayFundsSummary = "类型,收入笔数,收入金额（+元）,支出笔数,支出金额（-元）,总金额（元）"
	alipayTime         = "2006年01月02日 15:04:05"
)

// Alipay quotes no cell, so nothing that would split one may be written.
var alipayEscapes = strings.NewReplacer(",", "，", `"`, "”", "\n", " ", "\r", " ")

// A Period is the days that an Alipay bill covers. Only the dates count, as they read in each time's own zone.
type Period struct{ First, Last time.Time }

func (p Period) start() time.Time { return midnight(p.First) }
func (p Period) end() time.Time   { return midnight(p.Last).AddDate(0, 0, 1) }

func midnight(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, beijing.Zone)
}

// alipayZip writes the two entries of a bill, detail and then summary.
type alipayZip struct {
	archive *zip.Writer
	account string
	period  Period
	subject string // 业务 for trades, 账务 for funds
	section string // 明细 or 汇总, whichever is being written
	encoder io.WriteCloser
	row     *line
	err     error
}

func newAlipayZip(w io.Writer, merchant Merchant, period Period, subject, header string) *alipayZip {
	z := &alipayZip{archive: zip.NewWriter(w), account: merchant.ID + "0156", period: period, subject: subject}
	z.archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.DefaultCompression)
	})
	z.startEntry("明细", "", header)
	return z
}

func (z *alipayZip) exportedAt() time.Time { return z.period.end().Add(5*time.Hour + 40*time.Minute) }

func (z *alipayZip) startEntry(section, nameSuffix, header string) {
	date := z.period.First.Format("20060102")
	if z.period.end().Sub(z.period.start()) > 24*time.Hour {
		date, nameSuffix = z.period.First.Format("200601"), nameSuffix+"_1"
	}
	name, encodeErr := simplifiedchinese.GB18030.NewEncoder().String(fmt.Sprintf("%s_%s_%s明细%s.csv", z.account, date, z.subject, nameSuffix))
	entry, err := z.archive.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true, Method: zip.Deflate, Modified: z.exportedAt()})
	if z.err = cmp.Or(z.err, encodeErr, err); z.err != nil {
		entry = io.Discard
	}
	z.section = section
	z.encoder = transform.NewWriter(entry, simplifiedchinese.GB18030.NewEncoder())
	z.row = &line{out: bufio.NewWriterSize(z.encoder, 64<<10)}
	z.comment("支付宝%s%s查询", z.subject, section)
	z.comment("账号：[%s]", z.account)
	z.comment("起始日期：[%s]   终止日期：[%s]", z.period.start().Format(alipayTime), z.period.end().Format(alipayTime))
	z.comment("%s%s%s列表%s", strings.Repeat("-", 41), z.subject, section, strings.Repeat("-", 40))
	z.row.text(header).end()
}

func (z *alipayZip) comment(format string, values ...any) {
	z.row.text("#" + fmt.Sprintf(format, values...)).end()
}

func (z *alipayZip) endEntry(totals ...string) {
	z.comment("%s%s%s列表结束%s", strings.Repeat("-", 41), z.subject, z.section, strings.Repeat("-", 36))
	for _, total := range totals {
		z.comment("%s", total)
	}
	z.comment("导出时间：[%s]", z.exportedAt().Format(alipayTime))
	z.err = cmp.Or(z.err, z.row.out.Flush(), z.encoder.Close())
}

// finish ends the detail with its totals, and adds the summary with the rows that summarize writes.
func (z *alipayZip) finish(totals []string, summaryHeader string, summarize func()) error {
	z.endEntry(totals...)
	z.startEntry("汇总", "(汇总)", summaryHeader)
	summarize()
	z.endEntry()
	return cmp.Or(z.err, z.archive.Close())
}

type alipayTrades struct {
	*alipayZip
	payments, refunds alipayTotal
}

type alipayTotal struct{ count, settled, discount, fees int64 }

// AlipayTrades starts the zip of a trade bill (业务明细). Failed and revoked trades are left out, as Alipay leaves them out.
func AlipayTrades(w io.Writer, merchant Merchant, period Period) Writer[Trade] {
	return &alipayTrades{alipayZip: newAlipayZip(w, merchant, period, "业务", alipayTradeHeader)}
}

func (b *alipayTrades) Write(t Trade) {
	kind, sign, total := "交易", int64(1), &b.payments
	switch t.Kind {
	case Payment:
	case Refund:
		kind, sign, total = "退款", -1, &b.refunds
	case FailedRefund, Revoked:
		return
	}
	b.row.padded(t.TransactionID, t.OrderID, kind).text(alipayEscapes.Replace(t.Description)).time(t.At).time(t.At).
		padded("", "", "", "", "*三(138****00)").yuan(sign*t.Amount, sign*t.Settled(), 0, 0, 0, sign*t.Discount, 0).
		text("").padded("0.00").yuan(0).padded(t.RefundID).yuan(-sign*t.Fee, 0).text("").end()
	total.count++
	total.settled += sign * t.Settled()
	total.discount += sign * t.Discount
	total.fees -= sign * t.Fee
}

func (b *alipayTrades) Close() error {
	in, out := b.payments, b.refunds
	totals := []string{
		fmt.Sprintf("交易合计：%d笔，商家实收共%s元，商家优惠共%s元", in.count, AppendYuan(nil, in.settled), AppendYuan(nil, in.discount)),
		fmt.Sprintf("退款合计：%d笔，商家实收退款共%s元，商家优惠退款共%s元", out.count, AppendYuan(nil, out.settled), AppendYuan(nil, out.discount)),
	}
	settled, discount, fees := in.settled+out.settled, in.discount+out.discount, in.fees+out.fees
	return b.finish(totals, alipayTradeSummary, func() {
		for _, store := range []string{"其他", "合计"} {
			b.row.padded(store, "").count(in.count).count(out.count).
				yuan(settled+discount, settled, 0, discount, 0, fees, 0, settled+fees).end()
		}
	})
}

var alipayMovementNames = [...]string{
	PaymentIn: "在线支付", FeeOut: "收费", RefundOut: "交易退款", FeeReturned: "退费", Withdrawal: "提现", Transfer: "转账",
}

type alipayFunds struct {
	*alipayZip
	balance int64
	all     flow
	byKind  [len(alipayMovementNames)]flow
}

// AlipayFunds starts the zip of a fund-flow bill (账务明细) of an account that held the opening balance before the first row.
func AlipayFunds(w io.Writer, merchant Merchant, period Period, opening int64) Writer[Movement] {
	return &alipayFunds{alipayZip: newAlipayZip(w, merchant, period, "账务", alipayFundsHeader), balance: opening}
}

func (b *alipayFunds) Write(m Movement) {
	b.all.add(m.Amount)
	b.byKind[m.Kind].add(m.Amount)
	b.balance += m.Unexplained + m.Amount
	b.row.padded(m.ID, cmp.Or(m.TransactionID, m.ID), m.OrderID, "").time(m.At).padded("****y").
		yuan(max(m.Amount, 0), min(m.Amount, 0), b.balance).text("支付宝", alipayMovementNames[m.Kind]).padded("").end()
}

func (b *alipayFunds) Close() error {
	totals := []string{
		fmt.Sprintf("支出合计：%d笔，共%s元", b.all.outCount, AppendYuan(nil, -b.all.out)),
		fmt.Sprintf("收入合计：%d笔，共%s元", b.all.inCount, AppendYuan(nil, b.all.in)),
	}
	return b.finish(totals, alipayFundsSummary, func() {
		for kind, sum := range b.byKind {
			if sum != (flow{}) {
				b.summaryRow(alipayMovementNames[kind], sum)
			}
		}
		b.summaryRow("合计", b.all)
	})
}

func (b *alipayFunds) summaryRow(name string, sum flow) {
	b.row.padded(name).count(sum.inCount).suffix("\t").yuan(sum.in).suffix("\t").count(sum.outCount).suffix("\t").
		yuan(-sum.out).suffix("\t").yuan(sum.in - sum.out).suffix("\t").end()
}
