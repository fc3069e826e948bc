package text

// Punctuation.
var (
	Aside        = phrase(" (%s)", "（%s）")
	Bracketed    = phrase("%s (%s)", "%s（%s）")
	Colon        = phrase(": ", "：")
	Comma        = phrase(", ", "，")
	ListComma    = phrase(", ", "、")
	Semicolon    = phrase("; ", "；")
	TwoSentences = phrase("%s %s", "%s%s")
)

// Things that are counted.
var (
	DayCount            = noun("day", "days", "天")
	PaymentCount        = noun("payment", "payments", "笔收款")
	RefundCount         = noun("refund", "refunds", "笔退款")
	FindingCount        = noun("finding", "findings", "项差异")
	NewFindingCount     = noun("new finding", "new findings", "项新差异")
	EarlierFindingCount = noun("earlier finding", "earlier findings", "项前期差异")
)
