package statements_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
)

func zipOf(t *testing.T, namesAndTexts ...string) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, err := archive.Create(namesAndTexts[i])
		if err == nil {
			_, err = io.WriteString(w, namesAndTexts[i+1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

const profitSharing = "分账时间,分账发起方,分账方,微信订单号,分账接收方,金额\n`2026-03-14 12:00:00,`1,`1,`42,`2,`10.00\n"

func TestMoneyLeftUnreadIsAGapAndTheRestANote(t *testing.T) {
	bill := sampleText(t, "wechat/all.csv")
	for name, c := range map[string]struct {
		content   []byte
		gap, note string
	}{
		"a missing page":     {[]byte(strings.Replace(sampleText(t, "bank/mt940-reversals.sta"), ":62F:", ":62M:", 1)), "goes on in a later page", ""},
		"an abnormal refund": {[]byte(strings.Replace(sampleText(t, "wechat/failed-refund.csv"), "`FAIL", "`CHANGE", 1)), "refunds marked CHANGE", ""},
		"a table of amounts": {zipOf(t, "a.csv", bill, "b.csv", "when,sum\n2026-03-14,12.50\n"), "b.csv has rows with dates and amounts", ""},
		"a covering letter":  {zipOf(t, "a.csv", bill, "b.txt", "Exported on 2026-03-15 09:00:00\nPage 1"), "", "b.txt is no part"},
		"profit sharing":     {zipOf(t, "a.csv", bill, "b.csv", profitSharing), "", "b.csv is not needed"},
	} {
		_, summary, err := readBill(c.content, statements.Options{})
		if err != nil {
			t.Fatal(name, err)
		}
		gaps, notes := strings.Join(summary.Gaps, ""), strings.Join(summary.Notes, "")
		if !strings.Contains(gaps, c.gap) || !strings.Contains(notes, c.note) || (gaps == "") != (c.gap == "") {
			t.Errorf("%s: gaps %q, notes %q", name, gaps, notes)
		}
	}
}

func TestOnlyFilesThatAddNothingAreNotNeeded(t *testing.T) {
	for name, c := range map[string]struct {
		content   string
		notNeeded bool
		says      string
	}{
		"sharing.csv":                   {profitSharing, true, "分账账单"},
		"summary.csv":                   {"门店编号,交易订单总笔数,退款订单总笔数\n合计,1,0\n", true, "only a summary"},
		"report.xml":                    {strings.ReplaceAll(sampleText(t, "bank/camt052-with-booked-balances.xml"), "CLBD", "ITBD"), true, "intraday"},
		"INN26031488ZME_77729005811004": {"a dispute", false, "only a part"},
		"reply.csv":                     {"<xml><return_msg><![CDATA[No Bill Exist]]></return_msg></xml>", false, "--no-trades"},
		"other.csv":                     {"a,b\n1,2\n", false, "not a statement"},
	} {
		_, err := statements.FromBytes(name, []byte(c.content), statements.Options{})
		if _, located := errors.AsType[*statements.Error](err); !located || errors.Is(err, statements.ErrNotNeeded) != c.notNeeded || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestASurveyTellsABillsDaysAndLeavesItReadable(t *testing.T) {
	day, _ := reconcile.ParseDay("2026-03-14")
	bill := sampleText(t, "wechat/all.csv")
	for name, content := range map[string]string{
		"WeChat Pay":         bill,
		"a line that strays": strings.Replace(bill, "2026-03-14 09:05", "2026-03-15 00:00", 1),
		"an old refund":      strings.Replace(bill, "2026-03-14 15:30", "2026-03-13 15:30", 1),
		"Alipay":             sampleText(t, "alipay/as-downloaded.zip"),
		"a bank":             sampleText(t, "bank/mt940-reversals.sta"),
	} {
		file, err := statements.FromBytes(name, []byte(content), statements.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for wanted := day - 1; wanted <= day+1; wanted++ {
			extent, err := file.Survey(t.Context(), wanted, wanted)
			if err != nil || extent.From != day || extent.To != day || extent.Touches(wanted, wanted) != (wanted == day) {
				t.Errorf("%s, for %s: %+v, %v", name, wanted, extent, err)
			}
		}
		if summary, err := file.Read(t.Context(), nil); err != nil || summary.Rows() == 0 {
			t.Errorf("%s: %+v, %v", name, summary, err)
		}
	}
}

func TestALineStatesItsProductAndRate(t *testing.T) {
	testEdits(t, "f", sampleText(t, "wechat/coupon.csv"), []edit{
		{"as downloaded", "0.60%", "0.38%", "product=NATIVE  rate=3800  has_rate=1"},
		{"made a fraction by a spreadsheet", "0.60%", "0.006", "rate=6000  has_rate=1"},
		{"none", "0.60%", "", "product=NATIVE\n"},
	})
}

func TestReversalsAndChargesInEveryFormat(t *testing.T) {
	testEdits(t, "f", sampleText(t, "bank/mt940-full-subfield-then-word.sta"), []edit{
		{"a returned direct debit", "CR50,00N062NONREF\r\n:86:166?00GUTSCHRIFT?20", "DR53,00N109NONREF\n:86:109?00SEPA?20OAMT+50,00 ", "reversal=2  charges=300"},
		{"a credit that quotes one", "Bestellung SO7002", "Ruecklastschrift SO7002", "amount=5000  time=2026-03-14T00:00:00  kind=OTHER  row=7\n"},
		{"RC", "CR50,00", "RCR50,00", "row=7  reversal=1"},
		{"another currency", "50,00N062NONREF", "50,00N062NONREF\n/OCMT/USD60,00//CHGS/EUR2,50/", "charges=250  instructed=6000  instructed_currency=USD"},
	})
	testEdits(t, "f", sampleText(t, "bank/mt940-debit-with-minus.sta"), []edit{
		{"a minus that repeats the mark", "1150,00", "1090,00", "balanced [{EUR {2 15000} {2 6000} 0}]"},
	})
	testEdits(t, "f", sampleText(t, "bank/camt053-credit-net-of-charges.xml"), []edit{
		{"charges billed apart", ">true<", ">false<", "row=6\n"},
	})
	testEdits(t, "f", sampleText(t, "bank/table-credit-reversed.csv"), []edit{
		{"a minus alone", "冲正 ", "", "row=4  reversal=1"},
		{"the word alone", ",-50.00", "50.00,", "row=4  reversal=1"},
		{"a payer's own word", "周某,货款", "周某,冲账货款", "row=2\n"},
		{"the entry that was undone", "林某,货款", "林某,已冲正 货款", "row=3\n"},
	})
}
