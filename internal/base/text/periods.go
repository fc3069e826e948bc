package text

// Closing a month.
var (
	Month          = phrase("Month", "月份")
	MonthAskedOpen = phrase("Closed. %s has asked to reopen it, which a second person must confirm.", "已结账。%s 已申请反结账，须由另一人确认。")
	MonthIsClosed  = phrase("Closed.", "已结账。")
	MonthIsOpen    = phrase("Not closed.", "未结账。")
	StillOpen      = phrase("Still open: %s × %s", "未结差异：%s %s 项")
)

// PeriodActions names the events of a month's history.
var PeriodActions = Terms{
	"closed":          phrase("Closed", "结账"),
	"reopening_asked": phrase("Asked to reopen", "申请反结账"),
	"reopened":        phrase("Reopened", "反结账"),
}

// The auditor's archive.
var (
	NotRepeated       = phrase("could not be run again, so it has no matched.csv: %s", "无法重新对账，因此没有 matched.csv：%s")
	RepeatedAlike     = phrase("gave the same findings (%d)", "重新对账结果一致（%d 项差异）")
	RepeatedOtherwise = phrase("gave OTHER findings (%d, against %d); the settings may have changed since", "重新对账结果不一致（%d 项，原为 %d 项），设置可能已经更改")
	ArchiveReadme     = phrase(`Reconciliation of %s. %s

report.xlsx          The month's workbook, with the version and the settings of its runs
vouchers.csv         Its vouchers
ticket-history.csv   Each of its tickets: who did what, when and why
period.json          Its closings and reopenings, and what was outstanding
days/DATE/           A day's original bills (statements/), books, carry, decisions and findings,
                     and matched.csv: every pair that agreed, with both source lines
repeat.sh            The commands that give the same findings from these files: sh repeat.sh
SHA256SUMS           To check the files: sha256sum -c SHA256SUMS

Each day was run again from its folder as this archive was made:
%s
About the vouchers:
%s
`, `%s 对账档案。%s

report.xlsx          当月对账报告，含对账所用的版本与设置
vouchers.csv         当月凭证
ticket-history.csv   当月各工单的处理记录：何人、何时、何种操作及理由
period.json          结账、反结账记录及结账时的未了事项
days/日期/           当日的原始账单（statements/）、订单数据、结转文件、处理决定和差异，
                     以及 matched.csv：每一对已对平的记录及双方的来源行
repeat.sh            用这些文件重现对账结果的命令：sh repeat.sh
SHA256SUMS           校验文件：sha256sum -c SHA256SUMS

生成本档案时，已用各日文件夹中的文件重新对账：
%s
关于凭证：
%s
`)
)
