package text

// The alerts of the nightly run.
var (
	NightTitle        = phrase("Reconciliation of %s", "%s 对账")
	NightVersion      = phrase(", version %d", "（第 %d 版）")
	NightNoFindings   = phrase(": no new findings", "：无新差异")
	NightFindings     = Noun{phrase(": %d new finding", "：%d 项新差异"), phrase(": %d new findings", "：%d 项新差异")}
	NightIncomplete   = phrase(", but incomplete", "，但未核对完整")
	NightBrake        = phrase("The brake is on for %s. %s", "%s 已熔断。%s")
	NightMatched      = phrase("Payments matched: %d. Refunds matched: %d. Findings open in all: %d.", "已对平收款 %d 笔、退款 %d 笔；未结差异共 %d 项。")
	NightOverdue      = phrase("Reconciliation of %s has missed its deadline", "%s 对账超时未完成")
	NightSoFar        = phrase("New findings so far: %d.", "目前新差异 %d 项。")
	NightImportBill   = phrase("A bill from the channel's portal can be given with: %s", "可从商户平台下载账单后导入：%s")
	NightImportBooks  = phrase("The books can be given with: %s", "可导入业务账：%s")
	NightNoTradeBill  = phrase("%s is not checked: its trade bill has not come.", "%s 未核对：未取得交易账单。")
	NightNoFundsBill  = phrase("The settlement of %s is not checked: its fund-flow bill has not come.", "%s 的结算未核对：未取得资金账单。")
	NightNoBooks      = phrase("The day waits for its books.", "尚未取得可用的业务账。")
	NightVerifyFailed = phrase("The books fail their nightly check", "账务数据未通过夜间校验")
	NightInboxRefused = phrase("The inbox could not use %s", "收件夹无法使用 %s")
)
