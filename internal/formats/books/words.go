package books

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// vocabulary gives the meaning of each word, by the word's Key.
type vocabulary map[string]string

// words makes a vocabulary of lists, each of which starts with its meaning.
func words(lists ...string) vocabulary {
	v := vocabulary{}
	for _, list := range lists {
		synonyms := strings.Fields(list)
		for _, word := range synonyms {
			v[table.Key(word)] = synonyms[0]
		}
	}
	return v
}

// Words that could mean two things, such as "processing", 扣减 or a bare number, are left to a mapping.
var (
	orderStatuses = words(
		"INIT unpaid pending new created awaiting_payment pending_payment NOTPAY WAIT_BUYER_PAY wc-pending wc-on-hold wc-failed wc-checkout-draft 待支付 待付款 未支付 未付款 等待付款 等待支付 等待买家付款 支付中 已创建 新建 待充值",
		"PAID success succeeded completed complete finished shipped delivered fulfilled partially_refunded TRADE_SUCCESS TRADE_FINISHED "+
			"wc-processing wc-completed WAIT_SELLER_SEND_GOODS WAIT_BUYER_CONFIRM_GOODS 买家已付款，等待卖家发货 卖家已发货，等待买家确认 卖家部分发货 等待商家发货 商家已发货 "+
			"未发货 部分发货 未核销 待核销 已核销 待自提 待提货 待成团 待接单 已评价 正在退款 申请退款 充值成功 已充值 "+
			"已支付 已付款 支付成功 付款成功 支付完成 买家已付款 待发货 等待发货 等待卖家发货 等待买家确认收货 已发货 卖家已发货 待收货 已收货 已签收 待评价 已完成 交易成功 交易完成 部分退款 已部分退款 退款中 已發貨",
		"CANCELLED canceled closed expired void voided TRADE_CLOSED TRADE_CLOSED_BY_TAOBAO wc-cancelled 已取消 已关闭 取消 关闭 交易关闭 交易取消 订单关闭 订单取消 超时关闭 超时取消 已超时 已过期 已作废 已失效 已關閉",
		"REFUNDED fully_refunded wc-refunded 已退款 全额退款 已全额退款 全部退款 退款成功 退款完成",
	)
	refundStatuses = words(
		"PENDING processing in_progress requested ABNORMAL 退款中 处理中 退款处理中 待退款 待处理 已受理 退款异常 處理中",
		"SUCCEEDED success successful completed complete done refunded REFUND_SUCCESS 退款成功 成功 已成功 已退款 已完成 退款完成 已到账",
		"FAILED fail failure closed rejected cancelled canceled 退款失败 失败 已失败 退款关闭 已关闭 已拒绝 已驳回 已取消 已撤销 退款失敗",
		"REPAID",
		"REVERSED",
	)
	flowKinds = words(
		"RESERVE reserved lock locked hold 预占 预留 预扣 锁定 占用 冻结 下单锁定 下单预占 锁定库存 库存锁定 预占库存",
		"CONFIRM confirmed 确认 确认扣减 扣减确认 支付确认 确认出库 实扣",
		"RELEASE released unlock unlocked 释放 解锁 解冻 取消释放 释放库存 库存释放",
		"RETURN returned 退货 退回 退还 退库 退货入库 退款退回",
		"ADJUST adjusted adjustment 调整 库存调整 盘点 盘盈 盘亏 补货 采购入库",
	)
	currencyWords = words("CNY RMB yuan 人民币 人民币元 元 人民幣 156", "USD 美元 美金", "EUR 欧元", "HKD 港币 港元", "JPY 日元", "GBP 英镑", "TWD 新台币", "MOP 澳门元")
)

// lookup gives a word's meaning by the mapping's words or else the usual ones, or nothing.
func (v vocabulary) lookup(word string, mapped map[string]string) string {
	if meaning := mapped[word]; meaning != "" {
		return meaning
	}
	return v[table.Key(word)]
}

// unitOf gives a currency's unit, or the zero Unit for a word that names none.
func unitOf(word string) table.Unit {
	code := currencyWords[table.Key(word)]
	if word == "¥" || word == "￥" {
		code = "CNY"
	}
	if code == "" {
		code = strings.ToUpper(word)
	}
	if places, known := money.Digits(code); known {
		return table.Unit{Currency: code, Places: places}
	}
	return table.Unit{}
}

// memo remembers what the few distinct cells of a column mean. It serves one goroutine.
type memo[Value any] struct {
	meaning func(word string) Value
	first   []remembered[Value]
	rest    map[string]Value
}

type remembered[Value any] struct {
	word  string
	value Value
}

// of knows a cell by its raw bytes, so that it is cleaned only once.
func (m *memo[Value]) of(rows *table.Rows, c *table.Column) Value {
	cell := rows.Raw(c.Index)
	for i := range m.first {
		if m.first[i].word == string(cell) {
			return m.first[i].value
		}
	}
	return m.learn(cell, rows.Cell(c))
}

func (m *memo[Value]) learn(cell, cleaned []byte) Value {
	const searched, hashed, longest = 8, 1024, 256
	value, known := m.rest[string(cell)]
	if known {
		return value
	}
	word := string(cell)
	value = m.meaning(string(cleaned))
	switch {
	case len(word) > longest:
	case len(m.first) < searched:
		m.first = append(m.first, remembered[Value]{word, value})
	case m.rest == nil:
		m.rest = map[string]Value{word: value}
	case len(m.rest) < hashed:
		m.rest[word] = value
	}
	return value
}

// code is one of the engine's enumerations, which count from 1 and have no name past their end.
type code interface {
	~uint8
	String() string
}

func codeNames[Code code]() []string {
	var names []string
	for c := Code(1); c.String() != ""; c++ {
		names = append(names, c.String())
	}
	return names
}

// codeNamed gives zero for any other name.
func codeNamed[Code code](name string) Code { return Code(slices.Index(codeNames[Code](), name) + 1) }

// meanings lists what a table's statuses or kinds can mean, in the order of their codes.
func meanings(kind Kind) []string {
	switch kind {
	case Orders, TopUps: // OrderClosed is how most words for CANCELLED are read
		return codeNames[reconcile.OrderStatus]()[:reconcile.OrderRefunded]
	case Refunds:
		return codeNames[reconcile.RefundStatus]()
	case Stock:
		return codeNames[reconcile.FlowKind]()
	}
	return nil
}
