package statements_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

// edit is a change to a sample, and what the transcript or the error must then hold.
type edit struct {
	name     string
	from, to string
	want     string
}

func testEdits(t *testing.T, name, sample string, edits []edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			if !strings.Contains(sample, e.from) {
				t.Fatalf("the sample has no %q", e.from)
			}
			got, err := transcribe(name, []byte(strings.ReplaceAll(sample, e.from, e.to)))
			if err != nil {
				got = "refused: " + err.Error()
			}
			if !strings.Contains(got, e.want) {
				t.Errorf("want %q in:\n%s", e.want, got)
			}
		})
	}
}

func sampleText(t testing.TB, path string) string { return string(settlementSample(t, path)) }

// sampleMember gives the member of a sample zip whose name has the part.
func sampleMember(t testing.TB, path, part string) string {
	t.Helper()
	content := settlementSample(t, path)
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range archive.File {
		if strings.Contains(member.Name, part) {
			stream, err := member.Open()
			if err != nil {
				t.Fatal(err)
			}
			text, err := io.ReadAll(stream)
			if err != nil {
				t.Fatal(err)
			}
			return string(text)
		}
	}
	t.Fatalf("%s has no %s", path, part)
	return ""
}

func TestMT940Edits(t *testing.T) {
	sample := sampleText(t, "bank/mt940-reversals.sta")
	testEdits(t, "f", sample, []edit{
		{"a wrong closing balance", "1104,62", "1104,63", "f:4: the closing balance is 1104.63, but the rows give 1104.62"},
		{"cut short", ":62F:C260314EUR1104,62", "", "refused: f:1: the statement that starts here has no closing balance"},
		{"cut short in a header", "-\r\n", ":20:NEXT\r\n:25:DE02", "refused: f:12: the statement that starts here"},
		{"no opening balance", ":60F:", "", "refused: f:5: \":61:2603140314CR300,NTRFSO100001//B1\" is a movement outside any statement"},
		{"a garbled amount", "CR300,N", "CR3?0,N", "refused: f:5: \":61:2603140314CR3?0,NTRFSO100001//B1\" is not a movement"},
		{"a letter in an amount", "CR300,N", "CR3O0,N", "is not a movement"},
		{"a fraction of a cent", "204,88", "204,885", "has a fraction of the currency's smallest unit"},
		{"no such date", ":61:2603140314CR", ":61:2603320314CR", "has no such date as 260332"},
		{"30 February", ":61:2603140314CR", ":61:2602300301CR", "amount=30000  time=2026-03-01"},
		{"an intraday report", ":60F:C260313EUR1000,", ":34F:EUR0,", "refused: f: is an MT942 intraday report"},
		{"given twice", sample, sample + sample, "refused: f:16: the statement repeats the one at f:4"},
		{"a statement missing", "-\r\n", ":20:NEXT\r\n:60F:C260315EUR7,\r\n:62F:C260316EUR7,", "opens with 7.00 EUR, but the one before it closed with 1104.62 EUR"},
		{"an endless field", "Debit reversed", strings.Repeat("text\r\n", 300_000), "refused: f:10: a field is longer than 1 MiB"},
		{"Latin-1", "Debit reversed", "Geb\xfchren", "text=Gebühren"},
		{"lines that end in CR", "\r\n", "\r", "balanced [{EUR {2 30950} {1 20488} 0}]"},
	})
	testEdits(t, "f", sampleText(t, "bank/mt940-two-pages-in-envelopes.sta"), []edit{
		{"pages that do not join", ":60M:C260314CHF40,", ":60M:C260314CHF41,", "the page opens with 41.00 CHF, but the page before it closed with 40.00 CHF"},
		{"a first page that does not add up", "C50,N", "C51,N", "f:5: the closing balance is 40.00, but the rows give 41.00"},
		{"the last page missing", ":62F:", ":62M:", "goes on in a later page, which is not in this file"},
	})
}

func TestCamtEdits(t *testing.T) {
	sample := sampleText(t, "bank/camt053-v08-reversal-and-pending.xml")
	const same = "balanced [{CNY {1 1990} {1 500} 0}]"
	prefixed := strings.NewReplacer("<?", "<?", "</", "</c:", "<", "<c:", "xmlns=", "xmlns:c=").Replace(sample)
	testEdits(t, "f", sample, []edit{
		{"camt.052", "BkToCstmrStmt", "BkToCstmrAcctRpt", "camt052 ["},
		{"camt.054", "BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn", "is a debit and credit advice"},
		{"prefixed names", sample, prefixed, same},
		{"an envelope", sample, strings.Replace(sample, "<Document", "<Envelope><AppHdr/><Document", 1) + "</Envelope>", same},
		{"a declared encoding", sample, strings.NewReplacer("UTF-8", "ISO-8859-1", "张三", "M\xfcller").Replace(sample), "counterparty=Müller"},
		{"padded values", ">19.90<", ">\n 19.90\n<", same},
		{"a time in another zone", "<BookgDt><Dt>2026-03-14</Dt>", "<BookgDt><DtTm>2026-03-14T22:00:00+01:00</DtTm>", "time=2026-03-14T22:00:00"},
		{"a time in UTC", "<BookgDt><Dt>2026-03-14</Dt>", "<BookgDt><DtTm>2026-03-13T17:00:00Z</DtTm>", "time=2026-03-14T01:00:00"},
		{"a period that ends at midnight", "<Acct>", "<FrToDt><FrDtTm>2026-03-13T16:00:00Z</FrDtTm><ToDtTm>2026-03-14T16:00:00Z</ToDtTm></FrToDt><Acct>", "2026-03-14..2026-03-14"},
		{"a wrong closing balance", "14.90", "14.80", "the closing balance is 14.80, but the rows give 14.90"},
		{"no opening balance", "OPBD", "OPAV", "nothing to check"},
		{"a fraction of a fen", "19.90", "19.905", `refused: f:11: "Amt=19.905" has a fraction`},
		{"a negative amount", ">5.00<", ">-5.00<", `refused: f:17: "Amt=-5.00" is negative`},
		{"no direction", "<CdtDbtInd>DBIT</CdtDbtInd>", "", "is neither CRDT nor DBIT"},
		{"an unknown status", "PDNG", "HELD", `refused: f:21: "Sts=HELD" does not say whether the entry is booked`},
		{"cut short", sample, sample[:strings.Index(sample, "</Ntry>")+len("</Ntry>")], "refused: f:16: the XML is damaged or cut short"},
		{"cut short after a statement", "</BkToCstmrStmt>\n</Document>", "", "the XML is damaged or cut short"},
		{"an entity", "<Document", `<!DOCTYPE d [<!ENTITY a "b">]><Document`, "refused: f:2: a DOCTYPE or entity declaration is not allowed"},
		{"deep nesting", "<Acct>", strings.Repeat("<a>", 100_000), "refused: f:7: elements are nested more than 64 deep"},
		{"an endless batch", "<NtryDtls>", "<NtryDtls>" + strings.Repeat("<TxDtls/>", 100_001), "one entry has more than 100000 transfers"},
		{"an endless text", "Credit reversed", strings.Repeat("x", 2<<20), "one tag or text is longer than 1 MiB"},
	})
}

func TestBankTableEdits(t *testing.T) {
	const sample = `交易日期,交易时间,收入,支出,余额,摘要,对方户名
2026-03-14,09:05:01,100.00,,100.00,SO100001,张三
2026-03-14,10:00:00,,30.00,70.00,退货,李四
`
	const same = "balanced [{CNY {1 10000} {1 3000} 0}]"
	testEdits(t, "f", sample, []edit{
		{"other names", "收入,支出,余额", "贷方金额(元),借方金额/元,帐户余额", same},
		{"a ledger's own sides, explained", "收入,支出", "借方(收入),贷方(支出)", same},
		{"booked and traded amounts", "收入,支出,余额,摘要,对方户名", "记账金额(收入),记账金额(支出),余额,交易金额(收入),交易金额(支出)", same},
		{"sides in one character", "收入,支出", "借方金额(收),贷方金额(支)", same},
		{"English before and after", "收入,支出,余额", "Credit 贷方,借方发生额/元(支取),余额/Balance", same},
		{"a currency in the header", "收入,支出", "收入(USD),支出(USD)", "balanced [{USD {1 10000} {1 3000} 0}]"},
		{"an unknown currency above the table", "交易日期", "币种：挪威克朗\n交易日期", `"挪威克朗" is not a known currency`},
		{"a minus on all money out", ",30.00", ",-30.00", same},
		{"a time without its zero", "09:05:01", "90501", "time=2026-03-14T09:05:01"},
		{"a time as a fraction of a day", "09:05:01", "0.375", "time=2026-03-14T09:00:00"},
		{"a repeated header", "张三\n", "张三\n交易日期,交易时间,收入,支出,余额,摘要,对方户名\n", same},
		{"an opening balance", "对方户名\n", "对方户名\n,,,,0.00,期初余额,\n", same},
		{"a day's subtotal", "李四\n", "李四\n2026-03-14,,100.00,30.00,,本日合计,\n", same},
		{"totals under their labels", "李四\n", "李四\n总收入笔数,总收入金额,总支出笔数,总支出金额\n1,100.00,1,31.00\n", "f:5: the total of money out is 31.00, but the rows give 30.00"},
		{"totals in a sentence", "李四\n", "李四\n# 收入合计: 1 笔，共 101.00 元\n", "f:4: the total of money in is 101.00, but the rows give 100.00"},
		{"a wrong totals row", "李四\n", "李四\n合计,,100.00,35.00\n", "f:4: 合计 of 支出 is 35.00, but the rows give 30.00"},
		{"a break in the balance", "70.00", "60.00", "f:3: the balance is 60.00, but the balance before it and the row's amount give 70.00"},
		{"a masked balance", "70.00", "**.**", "is not an amount, so the running balance cannot be followed"},
		{"two accounts", "2026-03-14,10:00:00,,30.00,70.00", "账号：6200002\n2026-03-14,10:00:00,,30.00,5.00", "nothing to check"},
		{"a row with no date", "2026-03-14,10:00:00,,30.00,70.00,退货", ",10:00:00,,30.00,70.00,账号: 6200", `refused: f:3: column "交易日期": is empty`},
		{"a transfer with no date", "2026-03-14,10:00:00,,30.00,70.00,退货", ",,,30.00,70.00,结转", `refused: f:3: column "交易日期": is empty`},
		{"a row in one cell", "2026-03-14,10:00:00,,30.00,70.00,退货,李四", "2026-03-14;10:00:00;;30.00;70.00", "refused: f:3:"},
		{"a row with no amount", ",30.00", ",", "refused: f:3: the row has no amount"},
		{"an amount on both sides", "100.00,,", "100.00,5.00,", "stands beside an amount in 收入"},
		{"a rounded order number", "SO100001", "2.02603E+17", "is an id that a spreadsheet has rounded"},
		{"two columns for one amount", "余额", "收入金额", `columns "收入" and "收入金额" could both be the amount`},
		{"no column for money out", "支出", "其他", "neither a column for the amount nor one each for money in and money out"},
		{"no column for the date", "交易日期,交易时间", "甲,乙", "the header has no column for the date"},
		{"amounts with no direction", sample, "交易日期,交易金额,对方户名\n2026-03-14,5.00,张三\n", "no column tells money in from money out"},
		{"a second table", "李四\n", "李四\n记账日期,交易金额,余额\n", "refused: f:4: a second table with other columns starts here"},
	})
}

func TestUnionPayEdits(t *testing.T) {
	const path = "unionpay/payments-refund-and-void.zip"
	sample := sampleMember(t, path, "ZM_")
	testEdits(t, "INN26031488ZM_777290058110048", sample, []edit{
		{"no RD file", "\r\n", "\n", "nothing to check [{CNY {2 128400} {2 7000} 728}]\nthere is no RD file"},
		{"an unknown kind", " 04    000201", " 77    000201", `:3: column "交易类型": "77" is not a known kind of trade`},
		{"a pay-out", " 04    000201", " 12    000201", "holds pay-outs (代付), which belong to no order but count in the totals: 1 (line 3)"},
		{"a refund that pays the merchant", "D000000001988", "C000000001988", "goes the wrong way for 交易类型 04"},
		{"a garbled amount", "000000123400", "0000001234O0", `:1: column "交易金额": "0000001234O0" is not an amount in fen`},
		{"shifted fields", "SO100002", "SO1000022", ":2: column \"交易类型\""},
		{"cut short", sample, sample[:800], ":2: the line has 191 bytes"},
	})
	testEdits(t, "trades.txt", sample, []edit{{"renamed", "", "", "whose name does not give its clearing day"}})
	testEdits(t, "RD201026031401_777290058110048", sampleMember(t, path, "RD"), []edit{{"the RD file alone", "", "", "is only a summary, with no detail"}})
}

func TestUnionPayTotalsInOtherLayouts(t *testing.T) {
	trades := sampleMember(t, "unionpay/record-missing.zip", "ZM_")
	for totals, want := range map[string]string{
		"│总  计│ 1 │ 0.00 │ 10.00 │ 0.06 │ 0.00 │ 0.00 │ 9.94 │": " balanced [",
		"总计  1        10.00  0.06        9.94":                  " balanced [",
		"总计  1        11.00  0.06        10.94":                 "总计's amount (贷 less 借) is 11.00, but the rows give 10.00",
		"总计  1  10.00": "so only its count was checked",
		"按交易类型":        "is cut short: it has no 总计 row",
	} {
		got, err := transcribe("f", unionPayZip(t, trades, totals))
		if got += fmt.Sprint(err); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in:\n%s", totals, want, got)
		}
	}
}

func TestFundFlowEdits(t *testing.T) {
	wechat := sampleText(t, "funds/wechat-payment-fee-refund-payout.csv")
	rows, _, _ := strings.Cut(wechat, "资金流水总笔数")
	testEdits(t, "f", wechat, []edit{
		{"a wrong footer", "`105.00", "`105.01", "收入金额 is 105.01, but the rows give 105.00"},
		{"a break in the balance", "`5.00,`5.00", "`5.00,`6.00", "f:6: the balance is 6.00, but the balance before it and the row's amount give 5.00"},
		{"a break between days is left to the engine", "14 16:00:00,`190000000120260314002,`190000000120260314002,`充值/提现,`网银充值,`收入,`5.00,`5.00",
			"15 16:00:00,`1,`1,`充值/提现,`网银充值,`收入,`5.00,`6.00", " balanced ["},
		{"a column filled down to the footer", "支出金额\r\n`5.0,`2.0,`105.00,`3.0,`100.00", "支出金额,,,,,,x\r\n`5.0,`2.0,`105.00,`3.0,`100.00,,,,,,x", " balanced ["},
		{"a payout that came back", "`网银充值", "`提现退票", "time=2026-03-14T16:00:00  kind=PAYOUT"},
		{"cut short", wechat, rows, "the bill is cut short"},
		{"an unknown direction", "`收入,`5.00", "`冻结,`5.00", `"冻结" is not 收入 or 支出`},
		{"rounded ids", "`4200000000202603140000000001", "4.2E+27", "is an id that a spreadsheet has rounded"},
		{"the totals alone", wechat, wechat[len(rows):], "is only a summary, with no detail"},
	})
	testEdits(t, "f", sampleText(t, "funds/alipay-saved-by-a-spreadsheet.csv"), []edit{
		{"a wrong footer", "共-0.60", "共-0.70", "支出合计's sum is 0.70, but the rows give 0.60"},
		{"cut short", "#收入合计", "#", "the bill is cut short"},
		{"a missing column", "账户余额（元）", "其他", `column "账户余额（元）": is missing from the header`},
	})
	export := sampleText(t, "funds/alipay-portal-export.csv")
	testEdits(t, "f", export, []edit{{"an export cut short", export, export[:strings.Index(export, "\n3,")+1], "the export is cut short"}})
	testEdits(t, "f", sampleMember(t, "funds/alipay-in-two-parts.zip", "("), []edit{{"the summary alone", "", "", "is only a summary, with no detail"}})
}
