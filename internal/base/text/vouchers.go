package text

// The parts of a voucher's summary.
var (
	VoucherAbout    = phrase("%s: %s", "%s%s")
	VoucherRun      = phrase(" (run %s)", "（对账%s）")
	VoucherCorrects = phrase(" (for %s; run %s)", "（补记%s；对账%s）")
	TaxNotSplit     = phrase(", tax included", "，含税")
)

// What the reader of vouchers must know.
var (
	ApproveEntries   = phrase("Have an accountant approve these entries before they are posted.", "过账前请由会计审核这些分录。")
	ColumnsLeftEmpty = phrase("The template marks these columns as required, and they are left for you to fill in: %s.", "模板中以下必填列未填写，请自行补全：%s。")
	DefaultChartUsed = phrase("No chart was given, so the codes are the standard ones. reconctl chart prints a chart to adapt.", "未指定科目表，暂用企业会计准则的科目代码。可用 reconctl chart 生成后修改。")
	LayoutUntried    = phrase("This layout has not been tried in Kingdee or Yonyou. Import it into a trial ledger first.", "此格式未在金蝶或用友中实际试用，请先导入测试账套。")
	NoTaxRate        = phrase("No tax rate was given, so no tax is split off: revenue includes it. Set tax_rate in the chart.", "未设置税率，因此未拆分税额，收入为含税金额。请在科目表中设置 tax_rate。")
	SamplesRemoved   = phrase("Rows below the template's header were left out, as samples: %d.", "模板表头下原有的 %d 行视为示例，已删除。")
)

// VoucherGaps says, of an account and some days, what is not booked for lack of an input.
var VoucherGaps = Terms{
	"statement": phrase("%s was not checked on %s: it has no statement, so its trades are not booked.", "%s在 %s 未核对：缺少账单，其交易未入账。"),
	"orders":    phrase("%s was not checked on %s: with no orders, all its takings are booked as sales.", "%s在 %s 未核对：缺少订单，其收款全部记为销售。"),
	"funds":     phrase("%s has no fund flow for %s, so its payouts and other movements are not booked.", "%s在 %s 缺少资金账单，其提现及其他收支未入账。"),
	"bank":      phrase("%s has no bank statement for %s, so its payouts stay in transit.", "%s在 %s 缺少银行对账单，其提现仍记为在途。"),
	"run":       phrase("%sNothing is booked for %s: not reconciled, or only by a version without vouchers. Run those days.", "%s%s 未入账：尚未对账，或由不支持凭证的旧版本对账。请重新对账。"),
}

// VoucherEvents says why money moved.
var VoucherEvents = Terms{
	"sales":                   phrase("Sales", "销售收款"),
	"refunds":                 phrase("Refunds", "销售退款"),
	"fees":                    phrase("Fees", "手续费"),
	"top_ups":                 phrase("Top-ups of stored value", "储值充值"),
	"top_up_refunds":          phrase("Top-ups paid back", "储值充值退回"),
	"spending":                phrase("Spending", "消费"),
	"refunds_to_stored_value": phrase("Refunds", "退款"),
	"receipts":                phrase("Transfers received", "转账收款"),
	"reversals":               phrase("Transfers reversed", "收款冲正"),
	"fees_put_off":            phrase("Fees billed by the month", "月结手续费"),
	"timing":                  phrase("Trades and fund flow differ", "交易与资金流水差额"),
	"breaks":                  phrase("Break in the balance", "余额衔接差异"),
	"payouts":                 phrase("Payouts", "提现"),
	"arrivals":                phrase("Payouts arrived", "提现到账"),
	"over":                    phrase("Over", "长款"),
	"short":                   phrase("Short", "短款"),
	"accepted":                phrase("Accepted", "确认无误"),
	"written_off":             phrase("Written off", "核销"),
}

// VoucherRoles names the ledger's accounts, where no chart does.
var VoucherRoles = Terms{
	"channel":      phrase("Balance at the channel", "其他货币资金"),
	"in_transit":   phrase("Cash in transit", "在途货币资金"),
	"bank":         phrase("Bank", "银行存款"),
	"clearing":     phrase("Due from the channel", "渠道待结算"),
	"other_funds":  phrase("Other receivables", "其他应收款"),
	"suspense":     phrase("Suspense", "待处理财产损溢"),
	"stored_value": phrase("Stored value (contract liability)", "合同负债"),
	"tax":          phrase("Output VAT", "销项税额"),
	"fees_payable": phrase("Fees payable", "应付手续费"),
	"revenue":      phrase("Revenue", "主营业务收入"),
	"gain":         phrase("Other income", "营业外收入"),
	"fees":         phrase("Payment fees", "手续费"),
	"loss":         phrase("Losses", "损失"),
}
