package statements_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/channels/statements"
)

// longStatement writes a statement of credits of 1.00. In its row, %[1]d is the row's number and the balance
// after it. In its head and foot, %[1]d is the count of rows and their sum.
type longStatement struct{ format, head, row, foot string }

func (s longStatement) write(rows int) []byte {
	var text bytes.Buffer
	// %.0s uses no argument, and keeps Fprintf from remarking on one that the text leaves unused.
	write := func(pattern string, n int) { fmt.Fprintf(&text, pattern+"%.0[2]s", n, "") }
	write(s.head, rows)
	for n := 1; n <= rows; n++ {
		write(s.row, n)
	}
	write(s.foot, rows)
	return text.Bytes()
}

// BenchmarkSettlementFormats reads each format at two sizes. The time for a row should be the same at both.
func BenchmarkSettlementFormats(b *testing.B) {
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">%s</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-14</Dt></Dt></Bal>`
	for _, s := range []longStatement{
		{"camt053", "<Document><BkToCstmrStmt><Stmt><Id>1</Id>" + fmt.Sprintf(balance+balance, "OPBD", "0", "CLBD", "%[1]d"),
			`<Ntry><Amt Ccy="EUR">1.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-03-14</Dt></BookgDt>` +
				"<NtryDtls><TxDtls><RmtInf><Ustrd>Order SO%08[1]d</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>\n",
			"</Stmt></BkToCstmrStmt></Document>"},
		{"mt940", ":20:1\n:25:1\n:60F:C260313EUR0,\n", ":61:2603140314C1,00NTRFNONREF//B%[1]d\n:86:Order SO%08[1]d\n", ":62F:C260314EUR%[1]d,\n"},
		{"bank-table", "交易日期,交易时间,收入,支出,余额,币种,摘要,对方户名\n", "2026-03-14,09:05:01,1.00,,%[1]d.00,人民币,货款SO%08[1]d,张三\n", ""},
		{"unionpay-trade", "", strings.Replace(sampleMember(b, "unionpay/record-missing.zip", "ZM_"), "SO100001", "%08[1]d", 1), ""},
		{"wechat-funds", "记账时间,微信支付业务单号,资金流水单号,业务名称,业务类型,收支类型,收支金额(元),账户结余(元),资金变更提交申请人,备注,业务凭证号\n",
			"`2026-03-14 09:05:01,`42%026[1]d,`42%026[1]d,`交易,`交易,`收入,`1.00,`%[1]d.00,`system,`,`SO%08[1]d\n",
			"资金流水总笔数,收入笔数,收入金额,支出笔数,支出金额\n`%[1]d,`%[1]d,`%[1]d.00,`0,`0.00\n"},
		{"alipay-funds", "账务流水号,业务流水号,商户订单号,商品名称,发生时间,对方账号,收入金额（+元）,支出金额（-元）,账户余额（元）,交易渠道,业务类型,备注\n",
			"3%018[1]d\t,2%027[1]d\t,SO%08[1]d\t,绿茶\t,2026-03-14 09:05:01,****y\t,1.00,0.00,%[1]d.00,支付宝,在线支付,\t\n",
			"#支出合计：0笔，共0.00元\n#收入合计：%[1]d笔，共%[1]d.00元\n"},
	} {
		for _, rows := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", s.format, rows), func(b *testing.B) {
				content := s.write(rows)
				for b.Loop() {
					file, err := statements.FromBytes("777290058110048_20260314", content, statements.Options{})
					if err != nil {
						b.Fatal(err)
					}
					summary, err := file.Read(b.Context(), func(arrow.Record) error { return nil })
					if err != nil || summary.Format != s.format || summary.Rows() != int64(rows) || summary.Err() != nil {
						b.Fatalf("read %+v, %v", summary, err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
