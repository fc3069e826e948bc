package text

// TicketActions names the ways in which a ticket is resolved, or ends.
var TicketActions = Terms{
	"accept":    Decisions["accept"],
	"write_off": Decisions["write_off"],
	"pair":      Decisions["pair"],
	"apply":     phrase("Apply to the order", "入账"),
	"refund":    phrase("Refund", "原路退款"),
	"abandon":   phrase("Abandon the refund", "放弃退款"),
	"repaid":    phrase("Repaid another way", "已另行退还"),
	"record":    phrase("Record the refund", "补记退款"),
	"release":   phrase("Release the stock", "释放库存"),
	"deduct":    phrase("Deduct the stock", "补扣库存"),
	"reverse":   phrase("Reverse", "冲正"),
	"settled":   phrase("Cause gone", "差异已消除"),
	"repaired":  phrase("Repaired automatically", "已自动修复"),
	"rejected":  phrase("Rejected", "已驳回"),
}

// ActionEffects says what each action will do.
var ActionEffects = Terms{
	"accept":    phrase("Records that nothing is wrong, or that it was put right elsewhere. No money or stock moves.", "记为没有问题，或已在别处更正。不动用资金和库存。"),
	"write_off": phrase("Records that the shop bears the difference. The money stays where it is.", "记为由本店承担这笔差额，资金留在原处。"),
	"pair":      phrase("Records that the two sides are one trade, and closes their tickets. No money moves.", "记为同一笔业务，并关闭相关工单。不动用资金。"),
	"apply":     phrase("Marks the order paid with this payment, whatever its amount, so that it can be shipped. This cannot be undone.", "不论金额是否一致，都用这笔收款把订单记为已支付，订单随即可以发货。不可撤销。"),
	"refund":    phrase("Returns the whole payment to the buyer through the channel. This cannot be undone.", "通过原渠道把这笔收款全额退给买家。不可撤销。"),
	"abandon":   phrase("Stops trying the refund, which then has failed. The buyer gets nothing. It always needs a second person.", "停止重试，退款记为失败，买家不会收到款项。必须由另一人审批。"),
	"repaid":    phrase("Stops trying the refund and counts it as paid, because the buyer was repaid another way. It always needs a second person.", "买家已通过其他方式收到退款，因此停止重试并记为已退。必须由另一人审批。"),
	"record":    phrase("Books a refund that the channel has already made. No more money goes out.", "补记渠道已经退出的款项，不会再次退款。"),
	"release":   phrase("Puts back on sale the stock that the order should not hold.", "把订单不应占用的库存恢复为可售。"),
	"deduct":    phrase("Takes from stock the goods that the order lacks.", "从库存中补扣订单少扣的商品。"),
	"reverse":   phrase("Undoes the wallet's movement with an opposite one. It always needs a second person.", "用一笔反向流水冲销这笔钱包变动。必须由另一人审批。"),
}

// TicketEvents names the entries of a ticket's history.
var TicketEvents = Terms{
	"opened":    phrase("opened", "创建工单"),
	"updated":   phrase("updated", "更新工单"),
	"commented": phrase("commented", "添加备注"),
	"assigned":  phrase("assigned", "指派"),
	"proposed":  phrase("proposed", "提交审批"),
	"approved":  phrase("approved", "批准"),
	"rejected":  phrase("rejected", "驳回"),
	"resolved":  phrase("resolved", "处理"),
	"settled":   phrase("settled", "自动对平"),
	"repaired":  phrase("repaired", "自动修复"),
}

// PaymentStatuses names what became of a payment.
var PaymentStatuses = Terms{
	"KEPT":        phrase("Kept", "已入账"),
	"HELD":        phrase("Held", "暂挂"),
	"RETURNING":   phrase("Being returned", "退回中"),
	"RETURNED":    phrase("Returned", "已退回"),
	"WRITTEN_OFF": phrase("Written off", "已核销"),
}

// StaffRoles names what a person may do.
var StaffRoles = Terms{
	"view":    phrase("viewer", "查看"),
	"operate": phrase("clerk", "经办"),
	"approve": phrase("approver", "审批"),
}

// Authors names the authors that are no person.
var Authors = Terms{
	"system": phrase("System", "系统"),
	"shop":   phrase("Shop", "商城"),
}

// DayStates names how far a day has come.
var DayStates = Terms{
	"running":  phrase("Running", "对账中"),
	"waiting":  phrase("Waiting", "等待文件"),
	"finished": phrase("Finished", "已完成"),
	"skipped":  phrase("Skipped", "已跳过"),
}

// BillKinds names a day's bills.
var BillKinds = Terms{
	"trade": Roles["statement"],
	"funds": Roles["funds"],
	"bank":  Roles["bank"],
	"books": Roles["orders"],
}

// Origins says how a file came.
var Origins = Terms{
	"fetched":  phrase("Downloaded", "自动下载"),
	"presumed": phrase("Presumed empty", "推定无交易"),
	"imported": phrase("Imported", "手工导入"),
	"inbox":    phrase("From the inbox", "收件夹"),
	"queried":  phrase("From the database", "数据库查询"),
}

// FormFields names the fields of the console's forms, by the names that refusals give them.
var FormFields = Terms{
	"reason":   Reason,
	"text":     phrase("Comment", "备注"),
	"owner":    Owner,
	"password": phrase("Password", "密码"),
	"again":    phrase("The same again", "再次输入的密码"),
	"first":    phrase("First day", "起始日"),
	"last":     phrase("Last day", "截止日"),
	"date":     Date,
	"files":    File,
}

// BookFields names the fields of the books.
var BookFields = Terms{
	"order_id":          OrderID,
	"status":            phrase("Status", "状态"),
	"channel":           phrase("Way of paying", "支付方式"),
	"amount":            Amount,
	"paid_at":           phrase("Time of payment", "支付时间"),
	"currency":          Currency,
	"transaction_id":    TransactionID,
	"account":           Account,
	"sku":               phrase("Product code", "商品编码"),
	"quantity":          phrase("Quantity", "数量"),
	"refund_id":         RefundID,
	"refunded_at":       phrase("Time of refund", "退款时间"),
	"kind":              phrase("Kind of movement", "变动类型"),
	"flow_id":           phrase("Id of the movement", "库存流水号"),
	"at":                phrase("Time of the movement", "变动时间"),
	"prepaid":           phrase("Paid from stored value", "储值抵扣"),
	"prepaid_by_card":   phrase("Paid by gift card", "礼品卡抵扣"),
	"prepaid_by_points": phrase("Paid by points", "积分抵扣"),
	"refunded":          phrase("Amount refunded", "已退款金额"),
	"refund_status":     phrase("Status of the refund", "退款状态"),
	"other_status":      phrase("Status of delivery", "发货状态"),
	"line_id":           phrase("Id of the order's row", "子订单号"),
}

// WordMeanings names what an export's status, or kind of movement, can mean.
var WordMeanings = Terms{
	"":          phrase("Choose its meaning", "请选择含义"),
	"INIT":      Statuses["INIT"],
	"PAID":      Statuses["PAID"],
	"CANCELLED": Statuses["CANCELLED"],
	"REFUNDED":  phrase("Refunded in full", "已全额退款"),
	"PENDING":   Statuses["PENDING"],
	"SUCCEEDED": Statuses["SUCCEEDED"],
	"FAILED":    Statuses["FAILED"],
	"RESERVE":   Statuses["RESERVE"],
	"CONFIRM":   Statuses["CONFIRM"],
	"RELEASE":   Statuses["RELEASE"],
	"RETURN":    Statuses["RETURN"],
	"ADJUST":    phrase("Adjustment", "调整"),
}
