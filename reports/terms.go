package reports

import "github.com/reconctl/reconctl/reconcile"

// Headings that several tables share.
var (
	accountHeading   = phrase{"Account", "账户"}
	amountHeading    = phrase{"Amount", "金额"}
	atStakeHeading   = phrase{"At stake", "涉及金额"}
	booksHeading     = phrase{"Books", "账面"}
	countHeading     = phrase{"Count", "笔数"}
	currencyHeading  = phrase{"Currency", "币种"}
	findingHeading   = phrase{"Finding", "差异类型"}
	legHeading       = phrase{"Check", "核对项"}
	orderHeading     = phrase{"Order id", "订单号"}
	refundHeading    = phrase{"Refund id", "退款单号"}
	severityHeading  = phrase{"Severity", "级别"}
	statementHeading = phrase{"Statement", "账单"}
	ageHeading       = phrase{"Age (days)", "账龄（天）"}
	gapHeading       = phrase{"Difference", "差额"}
	stateHeading     = phrase{"State", "状态"}
)

var legTerms = map[reconcile.Leg]phrase{
	reconcile.LegPayments:   {"Payments", "收款"},
	reconcile.LegRefunds:    {"Refunds", "退款"},
	reconcile.LegStock:      {"Stock", "库存"},
	reconcile.LegSettlement: {"Fund flow", "资金流水"},
	reconcile.LegBank:       {"Payouts", "银行到账"},
}

var severityTerms = map[reconcile.Severity]phrase{
	reconcile.SeverityHigh:   {"High", "高"},
	reconcile.SeverityMedium: {"Medium", "中"},
	reconcile.SeverityLow:    {"Low", "低"},
}

var sideTerms = map[reconcile.Side]phrase{
	reconcile.SideOver:  {"Over", "长款"},
	reconcile.SideShort: {"Short", "短款"},
}

var classTerms = map[reconcile.Class]phrase{
	reconcile.ClassWaitingIn:    {"Timing: from earlier days", "跨日：前期转入"},
	reconcile.ClassWaitingOut:   {"Timing: to later days", "跨日：转至后期"},
	reconcile.ClassExplained:    {"Taken and refunded in full", "已收款并全额退回"},
	reconcile.ClassCleared:      {"Late records that clear a finding", "迟到记录，冲销前期差异"},
	reconcile.ClassRevoked:      {"Revoked by the channel", "渠道已撤销"},
	reconcile.ClassFailed:       {"Failed at the channel", "渠道退款失败"},
	reconcile.ClassOutOfScope:   {"Out of scope", "不在对账范围"},
	reconcile.ClassOtherAccount: {"Refunded through another account", "经其他账户退款"},
}

var reasonTerms = map[reconcile.Reason]phrase{
	reconcile.WaitCutOff:        {"Just before the cut-off", "临近日切"},
	reconcile.WaitBookedLater:   {"Booked on a later day", "账面记在之后的日期"},
	reconcile.WaitPendingRefund: {"Refund still pending", "退款处理中"},
	reconcile.WaitNotChecked:    {"Not checked yet", "尚未核对"},
	reconcile.WaitInTransit:     {"Money in transit", "资金在途"},
}

var payoutTerms = map[reconcile.PayoutState]phrase{
	reconcile.PayoutArrived:    {"Arrived", "已到账"},
	reconcile.PayoutDiffers:    {"Amount differs", "金额不符"},
	reconcile.PayoutInTransit:  {"In transit", "在途"},
	reconcile.PayoutOverdue:    {"Overdue", "逾期未到账"},
	reconcile.PayoutReturned:   {"Returned", "已退回余额"},
	reconcile.PayoutNotChecked: {"Not checked", "未核对"},
}

var roleTerms = map[string]phrase{
	reconcile.RoleOrders:    {"Orders", "订单"},
	reconcile.RoleItems:     {"Order items", "订单明细"},
	reconcile.RoleRefunds:   {"Refunds", "退款单"},
	reconcile.RoleStock:     {"Stock flow", "库存流水"},
	reconcile.RoleStatement: {"Trade bill", "交易账单"},
	reconcile.RoleFunds:     {"Fund-flow bill", "资金账单"},
	reconcile.RoleBank:      {"Bank statement", "银行对账单"},
	reconcile.RoleCarry:     {"Carry file", "结转文件"},
}

// accountTerms names the accounts that a merchant has not named itself.
var accountTerms = map[string]phrase{
	reconcile.ChannelWeChat:   {"WeChat Pay", "微信支付"},
	reconcile.ChannelAlipay:   {"Alipay", "支付宝"},
	reconcile.ChannelUnionPay: {"UnionPay", "银联"},
	reconcile.ChannelBank:     {"Bank", "银行"},
}

var statusTerms = map[string]phrase{
	"INIT": {"Unpaid", "待支付"}, "PAID": {"Paid", "已支付"}, "CANCELLED": {"Cancelled", "已取消"}, "REFUNDED": {"Refunded", "已退款"},
	"PENDING": {"Pending", "退款中"}, "SUCCEEDED": {"Succeeded", "退款成功"}, "FAILED": {"Failed", "退款失败"},
	"PAYMENT": {"Payment", "收款"}, "REFUND": {"Refund", "退款"}, "REVOKED": {"Revoked", "已撤销"}, "FAIL": {"Failed", "退款失败"},
	"FEE": {"Fee", "手续费"}, "PAYOUT": {"Payout", "提现"}, "OTHER": {"Other", "其他"},
	"RESERVE": {"Reserve", "锁定"}, "CONFIRM": {"Confirm", "售出"}, "RELEASE": {"Release", "释放"}, "RETURN": {"Return", "退回"},
}

func (l Language) account(name string) string { return term(l, accountTerms, name) }
