package console_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// The export has a column and a word that no reader knows.
const oddOrders = `订单号,进展,支付方式,实付金额,支付时间,留言
SO1001,妥了,微信支付,19.90,2026-03-14 10:00:00,<b>快点</b>
SO1002,妥了,微信支付,88.00,2026-03-14 10:00:00,
SO1003,妥了,银行转账,300.00,2026-03-14 11:00:00,
SO1004,妥了,银行转账,450.00,2026-03-14 11:00:00,
SO1005,未支付,微信支付,5.00,,
`

const bankStatement = `交易时间,借方发生额,贷方发生额,余额,对方户名,摘要
2026-03-14 12:00:00,,750.00,1750.00,周某,货款
`

func TestAMorningOnOutsideBooks(t *testing.T) {
	t.Parallel()
	o, folder := newOffice(t, outsideBooks), t.TempDir()
	file := func(name, content string) string {
		st.Equal(t, "writing "+name, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600), nil)
		return filepath.Join(folder, name)
	}
	o.work()
	o.takeUnannounced("SO1001", 19_90)
	o.takeUnannounced("S01002", 88_00)
	request := channels.BillRequest{Day: o.Now()}
	o.passTheNight()
	var bill bytes.Buffer
	st.Equal(t, "the bill", o.Gateways["wechat"].FetchBill(t.Context(), request, &bill), nil)

	b := o.tabOf(t, "olga")
	b.sees("#verdict", "Waiting for files", "The export of the orders")
	b.follow("#verdict .primary")
	b.upload(file("导出.csv", strings.Replace(oddOrders, "88.00", "八十八", 1)), file("wx.csv", bill.String()), file("明细.csv", bankStatement), file("scan.pdf", "%PDF-1.7\n"))
	b.sees("#files", "WeChat Pay · Trade bill", day, "Bank · Bank statement", "Not recognised", "scan.pdf: is a PDF")

	// The column is chosen beside sample rows, and then the meaning of its word.
	b.follow(".columns-link")
	b.sees(".raw", "进展", "<b>快点</b>")
	b.fill("#column-status", "进展")
	b.follow("#mapping .primary")
	b.sees("[role=alert]", "Nothing is kept yet")
	st.Equal(t, "the column that was chosen", b.value("#column-status"), "进展")
	b.fill(`[name="word-妥了"]`, "PAID")
	b.follow("#mapping .primary")
	b.sees("main", "Your choices are kept")

	// A bad cell is named in the clerk's language, and holds up no statement.
	b.follow(".me a")
	st.Equal(t, "the day, taken from the bill", b.value("#import-first"), day)
	b.follow("#files .primary")
	b.sees(".problem", `导出.csv:3："实付金额" 列："八十八" 不是数字；请更正这个单元格`)
	st.Equal(t, "the statements that were taken", b.count("#files .sign.good"), 2)
	b.follow(".me a")

	// The corrected file is recognised by the mapping, and the page follows the run.
	b.upload(file("导出.csv", oddOrders))
	st.Equal(t, "what it is taken for", b.value("#files tbody tr:last-child select"), "orders")
	b.follow("#files .primary")
	b.sees("#verdict", "Being reconciled")
	o.work()
	b.awaits("#verdict", "Differences to decide: 4")

	b.open("/pairing")
	b.sees("#suggested", "SO1002", "S01002")
	b.follow("#suggested button")
	st.Equal(t, "the suggested pair", o.ticketOf("S01002").Resolution, "pair")
	b.click(`#books [aria-label=SO1003]`)
	b.click(`#money input[type=checkbox]`)
	b.sees("#difference", "¥450.00")
	b.click(`#books [aria-label=SO1004]`)
	b.sees("#difference.good", "¥0.00")
	b.fill("#pair-reason", "One transfer for both")
	b.follow("#pair .primary")
	b.sees("main", "Paired", "Every order has its money", "No money is unclaimed")

	b.open("/search?q=SO1001")
	b.awaits("[data-load]", "<b>快点</b>")
	b.sees("[data-load]", "导出.csv", "商户订单号")

	b.open("/days/" + day)
	b.click("#files summary")
	b.fill("#withdraw-reason", "Another account's")
	b.follow("#files button")
	b.sees("[role=status]", "The statement is withdrawn")
}
