package books

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// Field is a column of the books by its own name.
type Field string

// The fields that are read. An order's created_at is not: no rule needs it.
const (
	orderID       Field = "order_id"
	status        Field = "status"
	channel       Field = "channel"
	amount        Field = "amount"
	paidAt        Field = "paid_at"
	currency      Field = "currency"
	transactionID Field = "transaction_id"
	account       Field = "account"
	sku           Field = "sku"
	quantity      Field = "quantity"
	refundID      Field = "refund_id"
	refundedAt    Field = "refunded_at"
	flowKind      Field = "kind"
	flowID        Field = "flow_id"
	flowAt        Field = "at"

	prepaid         Field = "prepaid"
	prepaidByCard   Field = "prepaid_by_card" // these two are added to prepaid
	prepaidByPoints Field = "prepaid_by_points"
	refunded        Field = "refunded"
	otherStatus     Field = "other_status"  // the status of delivery, where status is that of payment
	refundStatus    Field = "refund_status" // says whether the refunded figure is only asked for
	lineID          Field = "line_id"       // tells an order's rows apart
)

// figureFields are the sums of money on an order's row.
var figureFields = []Field{amount, prepaid, prepaidByCard, prepaidByPoints, refunded}

// fieldSpec says under which headers a field is found. Its own name comes first, then each tier of synonyms
// in turn. Two columns of one tier are rivals, and must agree.
type fieldSpec struct {
	field    Field
	required bool
	tiers    []map[string]bool
}

func required(field Field, tiers ...string) fieldSpec {
	spec := optional(field, tiers...)
	spec.required = true
	return spec
}

func optional(field Field, tiers ...string) fieldSpec {
	spec := fieldSpec{field: field}
	for _, tier := range append([]string{string(field)}, tiers...) {
		keys := map[string]bool{}
		for name := range strings.FieldsSeq(tier) {
			keys[table.Key(name)] = true
		}
		spec.tiers = append(spec.tiers, keys)
	}
	return spec
}

const (
	merchantOrderNames = "out_trade_no merchant_order_id merchant_order_no 商户订单号 商家订单号 商户单号"
	orderNames         = "order_no order_number order_num order_sn order_code order_ref order_reference 订单号 订单编号 订单ID 订单ID/采购单ID 订单单号 订单编码 订单号码 訂單號 訂單編號"
	parentOrderNames   = "主订单编号 主订单号 父订单编号 父订单号"
	relatedOrderNames  = "order related_order original_order_id 关联订单号 关联订单 原订单号 原订单编号 关联单号 业务单号 来源单号"
	channelNames       = "payment_method payment_channel payment_type pay_method pay_channel pay_type pay_way gateway payment_gateway 支付方式 支付渠道 付款方式 付款渠道 支付通道 支付类型 支付平台 收款方式 收款渠道"
	currencyNames      = "currency_code order_currency ccy 币种 币别 货币 货币种类 货币类型 货币代码 幣種 幣別"
	transactionNames   = "trade_no transaction_no transaction_number txn_id channel_transaction_id payment_transaction_id 交易号 交易单号 交易编号 交易流水号 支付单号 支付流水号 支付交易号 渠道交易号 渠道流水号 渠道订单号 第三方交易号 第三方流水号 第三方订单号 第三方支付单号 微信订单号 微信支付单号 支付宝交易号 原交易号 交易號"
	accountNames       = "merchant_account 对账账户 商户账户"
	skuNames           = "sku_id sku_code sku_no lineitem_sku item_sku product_sku SKU编码 SKU编号 SKU码 规格编码 商品SKU"
	productNames       = "product_code product_id item_code 商品编码 商品编号 商品代码 商品ID 商家编码 货号 商品货号 物料编码 商品編碼"
	quantityNames      = "qty units lineitem_quantity item_quantity 宝贝数量 数量 商品数量 购买数量 件数 數量"
	orderStatusNames   = "order_status order_state 订单状态 訂單狀態"
	paymentStatusNames = "payment_status pay_status financial_status trade_status 支付状态 付款状态 交易状态"
	amountNames        = "paid_amount amount_paid pay_amount payment_amount order_amount total_amount order_total order_total_amount grand_total total " +
		"实付金额 实付款 实付 实际支付 实际支付金额 实际付款金额 买家实付 买家实付金额 买家实际支付金额 支付金额 付款金额 已付金额 实收金额 实收款 应付金额 应收金额 " +
		"订单金额 订单总额 订单总金额 交易金额 总金额 金额 實付金額 訂單金額 金額"
	paidAtNames   = "paid_time pay_time payment_time paid_on time_paid success_time 支付时间 付款时间 支付成功时间 支付完成时间 订单支付时间 订单付款时间 买家付款时间 买家支付时间 支付時間 付款時間"
	paidDateNames = "paid_date pay_date payment_date date_paid 支付日期 付款日期"
)

var specs = map[Kind][]fieldSpec{
	Orders: {
		required(orderID, merchantOrderNames, orderNames, parentOrderNames, "order 单号"),
		required(status, orderStatusNames, paymentStatusNames, "state 状态 狀態", "订单商品状态 子订单状态"),
		required(channel, channelNames, "payment_method_title 渠道 通道"),
		required(amount, "订单实付金额 订单实付 订单实付款 订单实收金额 订单支付金额 订单实际支付金额", amountNames,
			"line_total line_amount item_total item_amount 商品实际成交金额 商品实付金额 商品实付 商品实收金额 商品支付金额 子订单实付金额 子订单金额"),
		required(paidAt, paidAtNames, paidDateNames),
		optional(currency, currencyNames),
		optional(transactionID, transactionNames, "通道单号 外部支付单号"),
		optional(account, accountNames),
		optional(prepaid, "订单余额抵扣 订单余额抵扣金额 订单储值支付金额",
			"prepaid_amount store_credit store_credit_amount store_credit_used stored_value wallet_amount balance_paid "+
				"余额抵扣 余额抵扣金额 余额支付 余额支付金额 使用余额 储值抵扣 储值抵扣金额 储值支付 储值支付金额 储值卡抵扣 储值卡支付 储值卡支付金额 储值余额抵扣 储值余额支付",
			"商品余额抵扣 商品余额抵扣金额 商品储值支付金额"),
		optional(prepaidByCard, "gift_card_amount gift_card_total 礼品卡抵扣 礼品卡抵扣金额 礼品卡支付 礼品卡支付金额"),
		optional(prepaidByPoints, "积分抵扣金额 积分支付金额"),
		optional(refunded, "order_refund_amount order_refunded_amount 订单已退款金额 订单退款金额",
			"refunded_amount amount_refunded refunded_total total_refunded 已退款金额 已退金额 累计退款金额 退款成功金额 实退金额 已退款金額",
			"refund_amount refund_total 退款金额 退款总额 退款金額", "item_refunded_amount line_refunded_amount 商品已退款金额 商品退款金额 子订单退款金额"),
		optional(refundStatus, "refund_state 退款状态 退款狀態"),
		optional(sku, skuNames, productNames),
		optional(quantity, quantityNames),
		optional(lineID),
		optional(otherStatus),
	},
	TopUps: {
		required(orderID, merchantOrderNames, "top_up_id top_up_no recharge_id recharge_no 充值单号 充值订单号 充值编号 储值单号", orderNames, "order 单号"),
		required(channel, channelNames, "充值方式 充值渠道 充值类型 渠道 通道"),
		// What was paid outranks what was credited, which may include a bonus.
		required(amount, "paid_amount amount_paid pay_amount payment_amount 实付金额 实付 实际支付 实际支付金额 支付金额 付款金额 实收金额",
			"top_up_amount recharge_amount 充值金额 储值金额 充值本金", amountNames),
		required(paidAt, paidAtNames, "top_up_time recharge_time 充值时间 储值时间", paidDateNames),
		optional(status, "充值状态 是否支付", orderStatusNames, paymentStatusNames, "state 状态 狀態"),
		optional(currency, currencyNames),
		optional(transactionID, transactionNames),
		optional(account, accountNames),
		optional(refunded, "refunded_amount amount_refunded 已退款金额", "refund_amount 退款金额"),
		optional(lineID),
		optional(otherStatus),
	},
	Items: {
		required(orderID, merchantOrderNames, orderNames, parentOrderNames, relatedOrderNames+" 单号"),
		required(sku, skuNames, productNames),
		required(quantity, quantityNames+" quantity_ordered 订购数量 下单数量"),
	},
	Refunds: {
		required(refundID, "out_refund_no out_request_no merchant_refund_id 商户退款单号 退款请求号", "refund_no refund_number refund_sn 退款单号 退款编号 退款号 退款ID 退款單號", "退款流水号 售后单号"),
		required(orderID, merchantOrderNames, orderNames, parentOrderNames, relatedOrderNames),
		optional(channel, "refund_channel 退款渠道", channelNames, "refund_method 退款方式 渠道 通道"),
		required(amount, "refund_amount refunded_amount amount_refunded 退款金额 实退金额 实际退款金额 申请退款金额 退款金額", "金额 金額"),
		required(status, "refund_status refund_state 退款状态 退款狀態", "state 状态 狀態"),
		required(refundedAt, "refund_time refunded_time refunded_on success_time 退款时间 退款成功时间 退款完成时间 退款時間", "refund_date 退款日期 完成时间 成功时间"),
		optional(currency, currencyNames),
		optional(transactionID, transactionNames),
		optional(account, accountNames),
	},
	Stock: {
		required(orderID, merchantOrderNames, orderNames, parentOrderNames, relatedOrderNames+" 单号"),
		required(sku, skuNames, productNames),
		required(flowKind, "flow_kind flow_type movement_type change_type 流水类型 变动类型 变更类型 操作类型 业务类型 库存操作 库存变动类型", "type action operation 类型 操作 動作 類型"),
		required(quantity, "change_quantity 变动数量 变更数量 操作数量", quantityNames),
		optional(flowID, "flow_no movement_id 库存流水号 流水号 流水ID 流水编号"),
		optional(flowAt, "occurred_at moved_at 变动时间 变更时间 操作时间 发生时间 流水时间", "time timestamp created_at 时间 创建时间 時間", "date 日期"),
	},
}

func specOf(kind Kind, field Field) fieldSpec {
	return specs[kind][slices.IndexFunc(specs[kind], func(spec fieldSpec) bool { return spec.field == field })]
}

func requiredNames(kind Kind) string {
	var names []string
	for _, spec := range specs[kind] {
		if spec.required {
			names = append(names, string(spec.field))
		}
	}
	return strings.Join(names, ", ")
}

// splitUnit takes a unit off the end of a header's key, as in 实付金额(元) or amount_fen.
func splitUnit(key string) (name string, minor bool) {
	for _, unit := range [...]string{"元", "人民币", "yuan", "cny", "rmb", "件", "个"} {
		if name, found := strings.CutSuffix(key, unit); found {
			return strings.TrimSuffix(name, "单位"), false
		}
	}
	for _, unit := range [...]string{"分", "fen", "cents", "minor"} {
		if name, found := strings.CutSuffix(key, unit); found {
			return strings.TrimSuffix(name, "单位"), true
		}
	}
	return key, false
}

// candidates gives the positions of the columns in the first tier that the header has any of.
func (s fieldSpec) candidates(header table.Header) []int {
	var found []int
	for _, tier := range s.tiers {
		for i, key := range header.Keys {
			if s.field == quantity || slices.Contains(figureFields, s.field) {
				key, _ = splitUnit(key)
			}
			if tier[key] {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}
