package wechatbill

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// The cross-border bills and Douyin Pay's have the same columns as the domestic bill, under other names.

// domesticNames gives the domestic name for each other one, without what follows it in brackets.
var domesticNames = func() map[string]string {
	names := map[string]string{}
	for domestic, others := range map[string]string{
		"交易时间": "Transaction time", "公众账号ID": "Official account ID", "商户号": "Vendor ID|Merchant ID", "用户标识": "User tag|User identifier",
		"微信订单号": "Wechat order number|WeChat order No.|抖音支付订单号", "商户订单号": "Vendor order number|Vendor order No.|Merchant order number",
		"交易类型": "Transaction type", "交易状态": "Transaction status", "付款银行": "Payment bank", "货币种类": "Currency type",
		"总金额": "Total amount", "订单金额": "Transaction amount|Order amount|订单金额(标价币种)|标价金额", "应结订单金额": "订单应结金额",
		"标价币种": "Transaction currency type|Price currency", "结算币种": "Settlement currency type|Settlement currency", "退款结算币种": "Refund settlement currency type",
		"商户退款单号": "Vendor refund number|Vendor refund No.|Merchant refund number", "退款金额": "Refund amount", "退款状态": "Refund status",
		"充值券退款金额": "Coupon refund amount|优惠券退款金额", "手续费": "Fee", "费率": "Rate",

		"总交易单数": "Total transaction count", "总交易额": "Total transaction amount", "总退款金额": "Total refund amount",
		"充值券退款总金额": "Total coupon refund amount|优惠券退款总金额", "手续费总金额": "Total commission amount|Total fee",
	} {
		for other := range strings.SplitSeq(others, "|") {
			names[table.Key(other)] = table.Key(domestic)
		}
	}
	return names
}()

// inDomesticNames lets a header's columns be found by their domestic names. Messages still show the file's own.
func inDomesticNames(h table.Header) table.Header {
	keys := slices.Clone(h.Keys)
	for i, cell := range h.Cells {
		bare, _, _ := strings.Cut(strings.Replace(cell, "（", "(", 1), "(")
		for _, key := range [...]string{h.Keys[i], table.Key(bare)} {
			if domestic, known := domesticNames[key]; known && !slices.Contains(keys, domestic) {
				keys[i] = domestic
				break
			}
		}
	}
	return table.Header{Line: h.Line, Keys: keys}
}

// openTrades asks for only some of the names, so that a bill that lacks a column is told so.
func openTrades(e *table.Entry) (*table.Table, error) {
	names := []string{"微信订单号", "公众账号ID", "商户号", "用户标识", "付款银行", "货币种类", "应结订单金额", "商户数据包"}
	t, err := statement.OpenBill(e, 4, names...)
	if t == nil && err == nil {
		t, err = e.Table(func(h table.Header) int { return max(0, inDomesticNames(h).Count(names...)-3) })
	}
	return withDomesticNames(t), err
}

func openDouyinTrades(e *table.Entry) (*table.Table, error) {
	t, err := statement.OpenBill(e, 2, "抖音支付订单号", "抖音支付退款单号", "订单应结金额")
	return withDomesticNames(t), err
}

func withDomesticNames(t *table.Table) *table.Table {
	if t != nil {
		t.Header, t.Zone, t.Unquoted = inDomesticNames(t.Header), beijing.Zone, true
	}
	return t
}
