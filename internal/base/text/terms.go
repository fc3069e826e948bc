package text

// Legs names the comparisons that a run makes.
var Legs = Terms{
	"payments":   phrase("Payments", "收款"),
	"refunds":    phrase("Refunds", "退款"),
	"stock":      phrase("Stock", "库存"),
	"settlement": phrase("Fund flow", "资金流水"),
	"bank":       phrase("Payouts", "银行到账"),
}

// Severities names how soon a person should look.
var Severities = Terms{
	"high":   phrase("High", "高"),
	"medium": phrase("Medium", "中"),
	"low":    phrase("Low", "低"),
}

// Sides names where the money is.
var Sides = Terms{
	"over":  phrase("Over", "长款"),
	"short": phrase("Short", "短款"),
}

// Classes names the steps of a bridge that are no finding.
var Classes = Terms{
	"waiting_in":    phrase("Timing: from earlier days", "跨日：前期转入"),
	"waiting_out":   phrase("Timing: to later days", "跨日：转至后期"),
	"explained":     phrase("Taken and refunded in full", "已收款并全额退回"),
	"cleared":       phrase("Late records that clear a finding", "迟到记录，冲销前期差异"),
	"revoked":       phrase("Revoked by the channel", "渠道已撤销"),
	"failed":        phrase("Failed at the channel", "渠道退款失败"),
	"out_of_scope":  phrase("Out of scope", "不在对账范围"),
	"other_account": phrase("On another account or in another currency", "记在其他账户或币种"),
	"top_ups":       phrase("Top-ups of stored value", "储值充值"),
	"small":         phrase("Differences within the tolerance", "容差内的小额差异"),
	"accepted":      phrase("Accepted by a person", "已确认无误"),
	"written_off":   phrase("Written off", "已核销"),

	// The steps of a fund flow.
	"conversion":     phrase("Currency conversion", "换汇"),
	"holds":          phrase("Holds and reserves", "冻结及保证金"),
	"charges":        phrase("Charges that belong to no trade", "非交易类费用"),
	"expected_funds": phrase("Expected outflow", "已知的日常支出"),
	"other_in":       phrase("Other money in", "其他收入"),
}

// WaitReasons names why a record waits.
var WaitReasons = Terms{
	"cut_off":        phrase("Just before the cut-off", "临近日切"),
	"booked_later":   phrase("Booked on a later day", "订单记在之后的日期"),
	"pending_refund": phrase("Refund still pending", "退款处理中"),
	"not_checked":    phrase("Not checked yet", "尚未核对"),
	"in_transit":     phrase("Money in transit", "资金在途"),
	"part_paid":      phrase("Paid in part", "已收部分款项"),
	"refund_line":    phrase("Refund not on a bill yet", "退款尚未出账"),
}

// PayoutStates names how far a payout has come.
var PayoutStates = Terms{
	"arrived":     phrase("Arrived", "已到账"),
	"differs":     phrase("Amount differs", "金额不符"),
	"in_transit":  phrase("In transit", "在途"),
	"overdue":     phrase("Overdue", "逾期未到账"),
	"returned":    phrase("Returned", "已退回余额"),
	"not_checked": phrase("Not checked", "未核对"),
}

// Roles names what a run's inputs are.
var Roles = Terms{
	"orders":      phrase("Orders", "订单"),
	"items":       phrase("Order items", "订单明细"),
	"refunds":     phrase("Refunds", "退款单"),
	"stock":       phrase("Stock flow", "库存流水"),
	"statement":   phrase("Trade bill", "交易账单"),
	"funds":       phrase("Fund-flow bill", "资金账单"),
	"bank":        phrase("Bank statement", "银行对账单"),
	"carry":       phrase("Carry file", "结转文件"),
	"top_ups":     phrase("Top-ups", "储值充值"),
	"decisions":   phrase("Decisions", "处理决定"),
	"passed_over": phrase("Passed over", "已跳过"),
}

// Accounts names the accounts that a merchant has not named itself.
var Accounts = Terms{
	"wechat":   phrase("WeChat Pay", "微信支付"),
	"alipay":   phrase("Alipay", "支付宝"),
	"unionpay": phrase("UnionPay", "银联"),
	"bank":     phrase("Bank", "银行"),
	"stripe":   Verbatim("Stripe"),
	"paypal":   Verbatim("PayPal"),
	"adyen":    Verbatim("Adyen"),
	"wallet":   phrase("Stored value", "储值余额"),
}

// Statuses names the statuses of orders and refunds, and the kinds of a statement's or the stock's rows.
var Statuses = Terms{
	"INIT":      phrase("Unpaid", "待支付"),
	"PAID":      phrase("Paid", "已支付"),
	"CANCELLED": phrase("Cancelled", "已取消"),
	"REFUNDED":  phrase("Refunded", "已退款"),
	"PENDING":   phrase("Pending", "退款中"),
	"SUCCEEDED": phrase("Succeeded", "退款成功"),
	"FAILED":    phrase("Failed", "退款失败"),
	"PAYMENT":   phrase("Payment", "收款"),
	"REFUND":    phrase("Refund", "退款"),
	"REVOKED":   phrase("Revoked", "已撤销"),
	"FAIL":      phrase("Failed", "退款失败"),
	"FEE":       phrase("Fee", "手续费"),
	"PAYOUT":    phrase("Payout", "提现"),
	"OTHER":     phrase("Other", "其他"),
	"RESERVE":   phrase("Reserve", "锁定"),
	"CONFIRM":   phrase("Confirm", "售出"),
	"RELEASE":   phrase("Release", "释放"),
	"RETURN":    phrase("Return", "退回"),
}

// TicketStates names the states of a ticket.
var TicketStates = Terms{
	"open":     phrase("Open", "待处理"),
	"proposed": phrase("Awaiting approval", "待审批"),
	"resolved": phrase("Resolved", "已处理"),
	"closed":   phrase("Closed", "已关闭"),
}

// Comparisons says what a finding's two amounts are, where they are not simply the books' and the statement's.
var Comparisons = Terms{
	"FEE_MISMATCH":           phrase("Fee at the agreed rate, and fee charged", "约定手续费与实收手续费"),
	"DUPLICATE_LINE":         phrase("The line counted, and its repeat", "已计入的账单行与重复行"),
	"OVER_REFUND":            phrase("Order amount, and sum of its refunds", "订单金额与退款合计"),
	"FUNDS_MISSING":          phrase("Net of the trade, and balance moved", "交易净额与余额变动"),
	"FUNDS_UNKNOWN":          phrase("Net of the trade, and balance moved", "交易净额与余额变动"),
	"FUNDS_AMOUNT_MISMATCH":  phrase("Net of the trade, and balance moved", "交易净额与余额变动"),
	"BALANCE_BREAK":          phrase("Balance expected, and balance stated", "应有余额与账单余额"),
	"PAYOUT_MISSING":         phrase("Paid out, and credited by the bank", "提现金额与到账金额"),
	"PAYOUT_AMOUNT_MISMATCH": phrase("Paid out, and credited by the bank", "提现金额与到账金额"),
}

// Bases says why a counterpart is suggested.
var Bases = Terms{
	"only_amount": phrase("The only unpaired record of this amount within three days", "前后三天内唯一金额相同且未匹配的记录"),
	"near_id":     phrase("The same amount, and nearly the same id", "金额相同，单号相近"),
	"named":       phrase("A credit that names this order among others", "来款注明了包括本单在内的多个订单"),
	"nearest":     phrase("The channel's credit that is nearest in amount", "该渠道来款中金额最接近的一笔"),
}

// ChineseWarnings gives each warning in Chinese, by its code. A warning brings its own English, and its fields fill in the braces.
var ChineseWarnings = map[string]string{
	"earlier_day_not_checked": "{account} 自 {days} 起有 {count} 天未核对，请带上当日账单重新对账。",
	"no_carry":                "未提供前一日的结转文件：有 {count} 项差异发生在日初，可能只是跨日。",
	"unbalanced":              "{file} 的明细与其自身合计不符，已按要求继续对账。",
	"rows_outside_days":       "{file} 中有 {count} 行不在对账日期内，未参与核对。",
	"unused_fee_rate":         "已指定 {account} 的费率，但账单和订单中都没有该账户。",
	"empty_scope":             "按订单号前缀排除后，没有可核对的记录。请检查前缀的拼写和大小写。",
	"left_waiting":            "有 {count} 笔记录要等之后的日期才能核对，但本次未保存结转文件。请加上 --carry-dir 重新对账。",
	"unread":                  "{file} 不完整，或有内容未参与核对：{text}",
	"funds_gap":               "{account} 自 {days} 起共有 {count} 天缺少资金账单，而其前后的日期都有。请补齐后从该日起重新对账。",
	"run_again":               "本日更正之前，之后的日期已经对过账。请按顺序重新对 {days} 的账。",
	"stale_carry":             "更早的日期已更正，前一日的结转文件已过时。请按顺序重新对 {days} 的账。",
	"reversal_unmatched":      "{file} 中有 {count} 笔冲正或退回，既未注明订单，也找不到对应的来款。请向银行核实。",
	"presumed_empty":          "{account} 未提供 {days} 的账单，暂按无交易处理。请在商户平台核实，再用 reconctl statement import --no-trades 确认。",
	"no_books":                "尚未取得 {days} 的业务账。",
	"skipped":                 "{days} 的对账持续失败，已被跳过，当日未核对。",
	"decision_outdated":       "{file} 中有 {count} 项处理决定未生效：差异的类型或金额已经变化，请重新决定。",
}
