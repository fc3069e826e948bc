package text

// The columns in which a person decides findings. The workbook writes them, and --decisions reads them in either language.
var (
	Key       = phrase("Key", "差异编号")
	Decision  = phrase("Decision", "处理决定")
	Reason    = phrase("Reason", "理由")
	By        = phrase("By", "处理人")
	With      = phrase("With", "匹配对象")
	DecidedOn = phrase("Decided on", "决定日期")
	KindCode  = phrase("Kind", "类型代码")
	AtStake   = phrase("At stake", "涉及金额")
	Currency  = phrase("Currency", "币种")
)

// Decisions names what a person can decide.
var Decisions = Terms{
	"accept":    phrase("Accept", "确认无误"),
	"write_off": phrase("Write off", "核销"),
	"pair":      phrase("Pair", "手工匹配"),
}
