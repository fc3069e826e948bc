package books_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

func loadMapping(t *testing.T, text string) *books.Mapping {
	t.Helper()
	mapping, err := books.LoadMapping(save(t, "m.toml", text))
	if err != nil {
		t.Fatal(err)
	}
	return mapping
}

// describe gives each order's row as id|account|amount|status|prepaid|refunded|blank, and then the notes and the error.
func describe(kind books.Kind, path string, mapping *books.Mapping) string {
	rows, summary, err := readWithout(strings.Fields("row at transaction_id currency paid_at refunded_at variant sku quantity top_up"), kind, path, mapping)
	return fmt.Sprint(rows, summary.Notes, summary.Gaps, err)
}

func TestExports(t *testing.T) {
	const (
		tidy     = "订单号,订单状态,支付方式,实付金额,支付时间"
		goods    = tidy + ",商品名称\n"
		twoGoods = goods + "A1,已发货,微信,100,2026-03-14,杯\nA1,已发货,微信,100,2026-03-14,盖\nA2,已发货,微信,5,2026-03-14,杯\n"
		statuses = "订单号,订单状态,支付状态,支付方式,实付金额,支付时间\n"
	)
	for name, c := range map[string]struct{ text, mapping, want string }{
		"a further row":                   {goods + "A1,已发货,微信,100,2026-03-14,杯\nA1,,,,,盖\n", "", "[A1|wechat|10000|2|0|0|0 A1||0|0|0|0|1] [] [] <nil>"},
		"the mapping's channel":           {goods + "A1,已发货,支付宝,1,2026-03-14,杯\nA1,,,,,盖\nA2,已发货,,1,2026-03-14,杯\n", "channel = 'wechat'", "A1||0|0|0|0|1 A2|wechat|"},
		"none is a written zero":          {tidy + ",退款金额,余额抵扣\nA1,待付款,暂无,5,暂无,无退款申请,\n", "", "[A1||500|1|0|0|2]"},
		"the mapping's none":              {tidy + ",退款金额\nA1,待付款,VACANT,5,VACANT,VACANT\n", "none = ['VACANT']", "[A1||500|1|0|0|0]"},
		"closed":                          {tidy + "\nA1,交易关闭,微信,1,2026-03-14\nA2,CANCELLED,微信,1,2026-03-14\nA3,9,微信,1,\n", "statuses.9 = 'CANCELLED'", "[A1|wechat|100|5|0|0|0 A2|wechat|100|3|0|0|0 A3|wechat|100|5|"},
		"the order's figure wins":         {"订单号,订单状态,支付方式,支付时间,商品实际成交金额,订单实付金额,商品已退款金额,订单已退款金额\nA1,已发货,微信,2026-03-14,1,2,3,4\n", "", "|200|2|0|400|"},
		"stored value of two kinds":       {tidy + ",余额抵扣,礼品卡抵扣(分)\nA1,已发货,储值余额+微信支付,50,2026-03-14,10,500\n", "", "[A1|wechat|5000|2|1500|"},
		"refunded as a flag":              {tidy + ",refunded\nA1,已发货,微信,50,2026-03-14,1\n", "", "[A1|wechat|5000|2|0|0|0]"},
		"a negative refunded column":      {tidy + ",退款金额\nA1,已发货,微信,50,2026-03-14,-5\n", "", "|0|500|0] ["},
		"a refund that is only asked for": {tidy + ",退款金额,退款状态\nA1,已发货,微信,50,2026-03-14,5,买家已经申请退款，等待卖家同意\nA2,已发货,微信,50,2026-03-14,5,退款关闭\nA3,已发货,微信,50,2026-03-14,5,退款中\n", "", "[A1|wechat|5000|2|0|0|4 A2|wechat|5000|2|0|0|4 A3|wechat|5000|2|0|500|0]"},
		"what was refunded stays so":      {tidy + ",已退款金额,退款状态\nA1,已发货,微信,50,2026-03-14,5,退款关闭\n", "", "[A1|wechat|5000|2|0|500|0]"},
		"payment outranks delivery":       {statuses + "A1,已完成,已退款,微信,1,2026-03-14\nA2,待发货,未支付,,1,\nA3,已取消,未支付,,1,\nA4,配货中,已支付,微信,1,2026-03-14\n", "", "[A1|wechat|100|4|0|0|0 A2||100|1|0|0|0 A3||100|3|0|0|0 A4|wechat|100|2|"},
		"codes are not taken over":        {statuses + "A1,2,1,微信,1,2026-03-14\n", "statuses = {1 = 'INIT', 2 = 'PAID'}", "[A1|wechat|100|2|"},
		"a total of rows":                 {twoGoods + "合计,,,205,,\n", "", "skipped as a totals row"},
		"a total of orders":               {twoGoods + "合计,,,105,,\n", "", "skipped as a totals row"},
		"a total of neither":              {twoGoods + "合计,,,155,,\n", "", "add up to 205.00 (105.00 if"},
		"a total above the rows":          {goods + "合计,,,7,,\nA1,已发货,微信,5,2026-03-14,杯\n", "", "is the total, but"},
		"a total of each page":            {twoGoods + "小计,,,205,,\nA3,已发货,微信,7,2026-03-14,杯\n小计,,,7,,\n", "", "o.csv:7 was skipped as a totals row"},
		"a page is missing":               {twoGoods + "小计,,,205,,\n总计,,,212,,\n", "", "is the total, but"},
		"a total in yen":                  {tidy + ",币种\nA1,已发货,微信,500,2026-03-14,JPY\nTotal,,,500,,\n", "", "skipped as a totals row"},
		"a total with a count":            {"序号," + tidy + "\n1,A1,已发货,微信,5,2026-03-14\n合计：,1,,,5,\n", "", "[A1|wechat|500|2|0|0|0] ["},
		"a total among dashes":            {twoGoods + "-,-,-,205,-,-\n", "", "skipped as a row of sums"},
		"a padded remark":                 {twoGoods + "导出时间：2026-03-15,,,,,\n", "", "skipped as a remark"},
		"goods called Total":              {"商品名称," + tidy + "\n杯,A1,已发货,微信,5,2026-03-14\nTotal Gym,A1,,,,\n", "", "A1||0|0|0|0|1] [] [] <nil>"},
		"merged cells saved as CSV":       {twoGoods + ",,,,,盖\n", "", "give the workbook itself"},
		"an unknown column differs":       {tidy + ",内容\nA1,已发货,微信,5,2026-03-14,杯\nA1,已发货,微信,5,2026-03-14,盖\n", "", `write line_id = "内容"`},
		"it differs far down":             {tidy + ",内容\n" + strings.Repeat("A0,已发货,微信,5,2026-03-14,杯\n", 300) + "A0,已发货,微信,5,2026-03-14,盖\n", "", "o.csv:302:"},
		"one yuan refunded":               {tidy + ",退款金额\nA1,已发货,微信,50,2026-03-14,1\n", "", "[A1|wechat|5000|2|0|100|0]"},
		"the mapping settles it":          {tidy + ",内容\nA1,已发货,微信,5,2026-03-14,杯\nA1,已发货,微信,5,2026-03-14,盖\n", "columns.line_id = '内容'", "<nil>"},
		"times as a database has them":    {tidy + "\nA1,PAID,wechat,5,2026-03-23 10:00:00+08\nA2,INIT,,5,0000-00-00 00:00:00\n", "", "<nil>"},
		"a later export":                  {tidy + ",物流单号\nA1,已发货,微信,5,2026-03-14,SF1\nA1,已发货,微信,5,2026-03-14,SF2\n", "", "<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := describe(books.Orders, save(t, "o.csv", c.text), loadMapping(t, "[orders]\n"+c.mapping)); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestShopSystemsNeedNoMappingAndTheirDraftsReadAlike(t *testing.T) {
	for system, want := range map[string]string{
		"crmeb":       "[wx1001|wechat|10000|2|0|0|0 wx1002|wallet|5000|2|0|0|0 wx1003||5500|1|0|0|0]",
		"shopify":     "[#1001|wechat|10000|2|0|2000|0 #1001||0|0|0|0|5 #1002|bank|5000|1|0|0|0]",
		"woocommerce": "[101|alipay|10000|2|0|0|0 102|bank|5000|1|0|0|0 103|cod|5500|1|0|0|0]",
		"taobao":      "[T1001|alipay|4000|5|0|4000|0 T1001|alipay|6000|2|0|0|0]",
		"youzan":      "[E1001|wechat|10000|2|0|0|0 E1001|wechat|10000|2|0|4000|0]",
	} {
		path := samples + "orders-" + system + ".csv"
		draft, err := books.Draft(t.Context(), books.Orders, path, nil, table.Options{})
		if err != nil || strings.Contains(draft, "NEEDED") {
			t.Errorf("%s: %v\n%s", system, err, draft)
		}
		for _, mapping := range []*books.Mapping{nil, loadMapping(t, draft)} {
			if got := describe(books.Orders, path, mapping); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "<nil>") {
				t.Errorf("%s: got %s, want %s", system, got, want)
			}
		}
	}
}

func TestChannels(t *testing.T) {
	for word, want := range map[string]string{
		"wxpayjsapi": "wechat", "wx_lite": "wechat", "AlipayWap": "alipay", "alipay_pc_direct": "alipay", "微信支付/JSAPI": "wechat", "支付宝余额": "alipay",
		"Store credit": "wallet", "余额+礼品卡": "wallet", "Alipay + gift_card": "alipay", "余额+cash": "cash", "微信+支付宝": "微信+支付宝", "wxyz": "wxyz",
	} {
		got := describe(books.Orders, save(t, "o.csv", "order_id,status,channel,amount,paid_at\nA1,PAID,"+word+",1,2026-03-14\n"), nil)
		if !strings.HasPrefix(got, "[A1|"+want+"|") {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}

func TestLayouts(t *testing.T) {
	path := save(t, "o.csv", "订单号,订单状态,支付方式,支付时间,订单实付金额,余额抵扣,商品已退款金额\n")
	for mapping, want := range map[string][3]reconcile.Holder{
		"":                       {reconcile.HolderLikelyOrder, reconcile.HolderUnknown, reconcile.HolderLikelyRow},
		"per_line = []":          {reconcile.HolderOrder, reconcile.HolderOrder, reconcile.HolderOrder},
		"per_line = ['prepaid']": {reconcile.HolderOrder, reconcile.HolderRow, reconcile.HolderOrder},
		"columns.refunded = ''":  {reconcile.HolderLikelyOrder, reconcile.HolderUnknown, reconcile.HolderNone},
	} {
		given := loadMapping(t, "[orders]\n"+mapping)
		draft, _ := books.Draft(t.Context(), books.Orders, path, given, table.Options{})
		for _, m := range []*books.Mapping{given, loadMapping(t, draft)} {
			_, summary, err := read(books.Orders, path, m)
			if got := summary.Layouts[path]; err != nil || [3]reconcile.Holder{got.Amount, got.Prepaid, got.Refunded} != want {
				t.Errorf("%q: got %v, %v", mapping, got, err)
			}
		}
	}
}

func TestOnlyTheGoodsTellRowsApart(t *testing.T) {
	const start = "A1,已发货,微信,5,2026-03-14,"
	path := save(t, "o.csv", "订单号,订单状态,支付方式,实付金额,支付时间,商品编码,规格,数量,物流单号\n"+
		start+"CUP,红,1,\n"+start+"CUP,红,1,SF1\n"+start+"CUP,蓝,1,\n"+start+"CUP,红,2,\n"+start+"LID,红,1,\n")
	rows, _, err := readWithout([]string{"row", "sku", "quantity"}, books.Orders, path, nil)
	if err != nil || len(slices.Compact(rows)) != 4 {
		t.Errorf("got %q, %v", rows, err)
	}
	if rows, _, err := readWithout(nil, books.Orders, path, nil); err != nil || !strings.Contains(fmt.Sprint(rows), "|CUP|2|0") {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestTopUps(t *testing.T) {
	path := save(t, "t.csv", "充值单号,充值金额,支付方式,支付时间\nCZ1,200,微信,2026-03-14\nCZ2,500,,\n合计,700,,\n")
	rows, _, err := readWithout(strings.Fields("row transaction_id currency paid_at prepaid refunded blank variant sku quantity"), books.TopUps, path, nil)
	if got := fmt.Sprint(rows, err); got != "[CZ1|wechat|20000|2|1 CZ2||50000|1|1] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestRefundsMayAllBeNegative(t *testing.T) {
	const negative = "refund_id,order_id,amount,status,refunded_at\nR1,A1,-20,completed,2026-03-14\n"
	for text, want := range map[string]string{
		negative + "Total,,-20,,\n":                 "[A1|R1||2000|2]",
		negative + "R2,A1,5,completed,2026-03-14\n": `r.csv:2: column "amount": "-20" is negative, and the refund on line 3 is not`,
	} {
		if got := describe(books.Refunds, save(t, "r.csv", text), nil); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// saveSheets takes a name and CSV text for each sheet. A line that starts with ! lists ranges to merge.
func saveSheets(t *testing.T, sheets ...string) string {
	book := excelize.NewFile()
	for sheet := range slices.Chunk(sheets, 2) {
		_, _ = book.NewSheet(sheet[0])
		for i, line := range strings.Split(sheet[1], "\n") {
			ranges, merges := strings.CutPrefix(line, "!")
			if cells := strings.Split(line, ","); !merges {
				_ = book.SetSheetRow(sheet[0], fmt.Sprint("A", i+1), &cells)
				continue
			}
			for span := range strings.FieldsSeq(ranges) {
				from, to, _ := strings.Cut(span, ":")
				_ = book.MergeCell(sheet[0], from, to)
			}
		}
	}
	saved, _ := book.WriteToBuffer()
	return save(t, "b.xlsx", saved.String())
}

func TestMergedCells(t *testing.T) {
	path := saveSheets(t,
		"a", "订单号,商品名称,订单状态,支付方式,实付金额,支付时间\nA1,杯,已发货,微信,100,2026-03-14\n,盖\nA2,杯,待付款,,5\n!A2:A3 C2:C3 D2:D3 E2:E3 F2:F3",
		"b", "订单号,商品编码,数量\nA1,CUP,2\n,LID\n\nA2,CUP,1\n!A2:A4 C2:C3 B3:B4")
	if got := describe(books.Orders, path, nil); !strings.HasPrefix(got, "[A1|wechat|0|2|0|0|1 A1|wechat|10000|2|0|0|0 A2||500|1|0|0|0]") {
		t.Errorf("orders: got %s", got)
	}
	if rows, _, err := read(books.Items, path, nil); fmt.Sprint(rows, err) != "[A1|CUP|2 A1|LID|2 A2|CUP|1] <nil>" {
		t.Errorf("items: got %q, %v", rows, err)
	}
}

func TestASheetThatLooksLikeTheTableIsAGap(t *testing.T) {
	const orders = "订单号,订单状态,支付方式,实付金额,支付时间\nA1,已发货,微信,1,2026-03-14"
	for name, c := range map[string]struct {
		text string
		gaps int
	}{
		"no status":  {"订单号,支付方式,实付金额,支付时间\nA2,微信,1,2026-03-14", 1},
		"with goods": {"订单号,订单状态,实付金额,支付时间,商品编码,数量\nA2,已发货,1,2026-03-14,CUP,1", 1},
		"no header":  {"A2,已发货,微信,1,2026-03-14", 1},
		"summary":    {"支付方式,金额\n微信,1", 0},
		"充值记录":       {orders, 0},
	} {
		rows, summary, err := read(books.Orders, saveSheets(t, "orders", orders, name, c.text), nil)
		if err != nil || len(rows) != 1 || len(summary.Gaps) != c.gaps || len(summary.Notes) != 1-c.gaps {
			t.Errorf("%s: got %q, %q, %q, %v", name, rows, summary.Gaps, summary.Notes, err)
		}
	}
}
