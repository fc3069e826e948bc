package text

// Guidance tells a person about one kind of finding or ticket.
type Guidance struct{ Name, Meaning, Action Phrase }

// Kinds gives each kind's guidance, by its code. The runbooks repeat it.
var Kinds = map[string]Guidance{
	"PAYMENT_MISSING": {
		phrase("Payment not on the bill", "账单无此收款"),
		phrase("The books say paid, but the statement shows no such payment, or the bank took it back.", "订单已支付，账单中却没有这笔收款，或已被银行冲正。"),
		phrase("Hold the goods. Look the order up at the channel, and among the bank's unclaimed credits and reversals. If it is unpaid, find out who marked it paid.", "暂停发货。到渠道后台查单，并查看待认领来款和银行冲正；若确未支付，查明是谁将订单改为已支付。"),
	},
	"ORDER_MISSING": {
		phrase("Payment with no order", "有收款无订单"),
		phrase("The channel took money for an order that is not in the export.", "渠道已收款，导出的订单中却没有这一单。"),
		phrase("Move no money. Search the order system by order id, transaction id and amount: it may be older than the export, a top-up, or another system's. Export it and run the day again.", "暂勿动用资金。按订单号、交易号和金额在订单系统中查找：它可能早于导出范围、是一笔充值，或属于其他系统。补充导出后重新对账。"),
	},
	"CALLBACK_LOST": {
		phrase("Paid, but still unpaid in the books", "掉单（已付款未入账）"),
		phrase("The buyer paid the order's amount, and the channel's notice never reached the books.", "买家已按订单金额付款，但支付通知未送达，订单仍为待支付。"),
		phrase("Confirm at the channel that the payment stands. If the order is still unpaid, mark it paid and deliver it.", "到渠道后台确认这笔收款仍然有效；若订单仍为待支付，补记支付并发货。"),
	},
	"PAID_AFTER_CANCEL": {
		phrase("Paid after cancelling", "订单取消后付款"),
		phrase("The order was cancelled, yet its payment was taken and not returned.", "订单已取消，款项却已收取且未退回。"),
		phrase("Check that the buyer got no goods, and no refund since the bill. Only then refund it in full through the same channel.", "先确认买家未收到货、出账后也未退过款，再原路全额退款。"),
	},
	"DUPLICATE_PAYMENT": {
		phrase("Paid twice", "重复支付"),
		phrase("The order has a further payment that was not returned.", "同一订单多收了一笔款，且未退回。"),
		phrase("Check that it is not meant for another order, and was not refunded since the bill. Only then refund it by its own transaction id.", "先确认这笔款不属于其他订单、出账后也未退回，再按它自己的交易号原路退款。"),
	},
	"AMOUNT_MISMATCH": {
		phrase("Amount differs", "收款金额不符"),
		phrase("The channel took another amount than the order's.", "渠道收款金额与订单金额不一致。"),
		phrase("Hold the goods. Look for a part paid from stored value or by another payment, a changed price or an altered request. Move no money until you know which.", "暂停发货。排查是否有部分用储值或另一笔付款支付、是否改价或请求被篡改；查明之前不要补收或退款。"),
	},
	"CURRENCY_MISMATCH": {
		phrase("Currency differs", "币种不符"),
		phrase("The payment is in another currency than the order.", "收款币种与订单币种不一致。"),
		phrase("Hold the goods. Check the export's currency, and whether the channel converted the payment. Move no money until you know which side is right.", "暂停发货。核实导出的币种，以及渠道是否做了换汇；查明之前不要补收或退款。"),
	},
	"REFERENCE_MISMATCH": {
		phrase("Account or transaction id differs", "账户或交易号不符"),
		phrase("The amount agrees, but the books name another account or transaction.", "金额一致，但订单记录的账户或交易号与账单不同。"),
		phrase("Correct the books from the bill, so that a later refund goes to the right payment.", "按账单更正订单记录，以免日后退款退错交易。"),
	},
	"DUPLICATE_LINE": {
		phrase("Line repeated on the bill", "账单行重复"),
		phrase("The bill lists one transaction twice. It was counted once.", "同一笔交易在账单中出现两次，已只计一次。"),
		phrase("Download the bill again. If the line is still repeated, ask the channel. Do not refund it.", "重新下载账单；若仍重复，联系渠道核实。不要退款。"),
	},
	"FEE_MISMATCH": {
		phrase("Fee differs", "手续费不符"),
		phrase("The fee does not follow from the agreed rate or, if none was given, from the rate on its own line.", "实收手续费与约定费率不符；未指定费率时，与该账单行自带的费率不符。"),
		phrase("Check the contract's rate for this product and date. Claim any excess from the channel.", "核对该产品在当日的签约费率；多收部分向渠道申请退还。"),
	},
	"REFUND_MISSING": {
		phrase("Refund not on the bill", "账单无此退款"),
		phrase("The books say refunded, but the channel shows no such refund.", "订单已退款，渠道账单中却没有这笔退款。"),
		phrase("Look up all of the order's refunds at the channel: it may have another number or date, or have gone to stored value. Only if there is none, retry it under the same refund id.", "到渠道后台查询该订单的全部退款：它可能单号或日期不同，或已退至储值余额。确实没有时，才用原退款单号重试。"),
	},
	"REFUND_UNKNOWN": {
		phrase("Refund not in the books", "订单无此退款"),
		phrase("The channel paid out a refund that the books lack, or call failed.", "渠道已退款，订单系统却没有记录或记为失败。"),
		phrase("Check that the export holds this order and its latest refunds. If it does, find who made the refund in the channel's portal, and record it. If nobody did, change the account's keys at once.", "先确认导出包含该订单及其最新退款；若已包含，在渠道后台查明操作人并补记；若无人操作，立即更换商户密钥。"),
	},
	"REFUND_AMOUNT_MISMATCH": {
		phrase("Refund amount differs", "退款金额不符"),
		phrase("The channel refunded another amount than the books record.", "渠道退款金额与订单退款金额不一致。"),
		phrase("Check what was approved, and whether a part went to stored value or in another refund. Move no money until you know, then correct the books.", "核实审批金额，以及是否有部分退至储值余额或分次退款；查明之前不要补退，查明后更正订单系统。"),
	},
	"REFUND_STUCK": {
		phrase("Refund overdue", "退款超期未完成"),
		phrase("The refund is still pending after seven days or, in the service, after three bad answers.", "退款发起七天后仍在处理中，或服务已三次未能完成。"),
		phrase("Look it up at the channel: the balance may be too low, or the buyer's card closed. Do not start a second refund. In the service, have `repaid` approved before you repay the buyer another way: `accept` does not stop the refund.", "到渠道后台查询：可能是余额不足或买家银行卡已注销。不要另行发起退款。使用订单服务时，须先批准 `repaid` 再以其他方式退给买家；`accept` 不会停止这笔退款。"),
	},
	"OVER_REFUND": {
		phrase("Refunded more than was paid", "超额退款"),
		phrase("The order's refunds add up to more than its payment.", "订单的退款合计超过了支付金额。"),
		phrase("Stop its pending refunds. Look for one entered twice, and recover any excess that was paid.", "停止该订单未完成的退款，排查重复登记，追回多退款项。"),
	},
	"STOCK_ORPHAN": {
		phrase("Stock taken with no order", "有扣减无订单"),
		phrase("Stock is held for an order that is not in the books.", "库存已被占用，订单系统却没有这个订单。"),
		phrase("Check that the export is complete. If the order never existed, release the stock.", "确认导出是否完整；若订单确不存在，释放库存。"),
	},
	"STOCK_OVER_RESTORED": {
		phrase("Too much stock put back", "库存多回补"),
		phrase("More was released or returned than was taken, so stock on record is too high.", "释放或退回的数量超过扣减数量，系统库存虚高。"),
		phrase("Count the goods, and take the surplus off the record before it is sold.", "盘点实物，在售出前调减多出的库存。"),
	},
	"STOCK_NOT_RELEASED": {
		phrase("Stock not released", "库存未释放"),
		phrase("The order was cancelled, and its goods are still frozen.", "订单已取消，库存仍被冻结。"),
		phrase("Release the stock, so that it can be sold.", "释放库存，恢复可售。"),
	},
	"STOCK_OVER_DEDUCTED": {
		phrase("Too much stock taken", "库存多扣"),
		phrase("More was taken than the order is for.", "扣减数量超过了订购数量。"),
		phrase("Check what was shipped, and release the surplus.", "核实实际发货数量，释放多扣部分。"),
	},
	"STOCK_NOT_DEDUCTED": {
		phrase("Stock not taken", "库存少扣"),
		phrase("The order is paid, but too little stock was taken: it may be sold twice.", "订单已支付，库存却未足额扣减，有超卖风险。"),
		phrase("Take the missing quantity now, and check that enough is left to deliver.", "立即补扣，并确认剩余库存足够发货。"),
	},
	"FUNDS_MISSING": {
		phrase("Trade not in the fund flow", "有交易无资金流水"),
		phrase("A trade on the bill never moved the account's balance.", "交易账单中有这笔交易，账户余额却没有变动。"),
		phrase("Check whether the money is frozen or went to another sub-account. Otherwise ask the channel.", "查看资金是否被冻结或进入其他子账户；否则联系渠道核实。"),
	},
	"FUNDS_UNKNOWN": {
		phrase("Movement with no trade", "有资金流水无交易"),
		phrase("The balance moved for a payment, refund or fee that is on no trade bill.", "余额因收款、退款或手续费而变动，交易账单中却没有对应记录。"),
		phrase("Check that the trade bill is complete, then look the transaction up at the channel.", "确认交易账单是否完整，再到渠道后台查询该笔交易。"),
	},
	"FUNDS_AMOUNT_MISMATCH": {
		phrase("Movement of another amount", "资金流水金额不符"),
		phrase("A trade moved the balance by another amount than the bill gives, after fees.", "余额变动与交易账单扣除手续费后的净额不一致。"),
		phrase("Look for profit sharing or a further charge. Otherwise ask the channel.", "排查分账或额外扣费；否则联系渠道核实。"),
	},
	"FUNDS_UNEXPLAINED": {
		phrase("Unexplained outflow", "不明资金支出"),
		phrase("Money left the channel's balance, and is no refund, fee or payout to your bank.", "渠道余额有支出，却不是退款、手续费或提现。"),
		phrase("Look the rows up at the channel, and find out who ordered them. If nobody did, change the account's keys and passwords at once. If the type is ordinary business, name it with `--expect-funds`.", "到渠道后台查询这些流水，查明由谁发起；若无人发起，立即更换账户的密钥和密码。若该类型属于日常业务，用 `--expect-funds` 指明。"),
	},
	"CHARGEBACK": {
		phrase("Chargeback", "拒付"),
		phrase("The buyer's bank or the channel took a payment back.", "买家的发卡行或渠道撤回了一笔收款。"),
		phrase("Do not refund the order as well. Answer the dispute at the channel before its deadline. If the money comes back, the finding clears; if not, write it off.", "不要再对该订单退款。请在期限内到渠道后台申诉；款项退回后差异会自动对平，否则请核销。"),
	},
	"BALANCE_BREAK": {
		phrase("Break in the balance", "余额衔接差异"),
		phrase("The account's balance does not follow from the one before.", "账户余额与上一笔余额衔接不上。"),
		phrase("Download both days' fund-flow bills again. If the break remains, ask the channel.", "重新下载前后两天的资金账单；若仍不连续，联系渠道核实。"),
	},
	"PAYOUT_MISSING": {
		phrase("Payout not at the bank", "提现未到账"),
		phrase("Money left the channel, and did not reach the bank in time.", "资金已从渠道转出，却未按期到达银行账户。"),
		phrase("Look among the bank's unclaimed credits and reversals, and check the receiving account set at the channel. Then ask for the transfer slip.", "查看待认领来款和银行冲正，核对渠道设置的收款账户，再向渠道索取付款回单。"),
	},
	"PAYOUT_AMOUNT_MISMATCH": {
		phrase("Payout of another amount", "到账金额不符"),
		phrase("The bank credited another amount than the channel paid out.", "银行入账金额与渠道提现金额不一致。"),
		phrase("Look for a transfer charge and record it. Otherwise ask the bank and the channel.", "查看是否扣了转账手续费并入账；否则向银行和渠道核实。"),
	},

	// Tickets that the service raises outside a run.
	"PAYMENT_REFUNDED": {
		phrase("Payment already refunded", "收款已被退回"),
		phrase("The channel took the payment but shows a refund of it, so the order was not marked paid.", "渠道已收款，但显示这笔款已有退款，因此订单未记为已支付。"),
		phrase("Do not ship, and do not repay it. When the bill brings the refund as `REFUND_UNKNOWN`, use `record`, and then decide about what is left.", "不要发货，也不要再退款。待账单以 `REFUND_UNKNOWN` 报出这笔退款后，用 `record` 补记，再处理剩余部分。"),
	},
	"REFUND_DIVERTED": {
		phrase("Refund paid to the merchant", "退款转入商户账户"),
		phrase("The channel paid the refund into your own account, so the buyer is still owed it.", "渠道把退款退到了商户自己的账户，这笔钱仍欠买家。"),
		phrase("Confirm at the channel that the buyer got nothing. Then repay the buyer another way, and use `repaid`.", "到渠道后台确认买家未收到退款，再以其他方式退给买家，并选择 `repaid`。"),
	},
	"REFUND_FAILED": {
		phrase("Automatic refund refused", "自动退款被拒"),
		phrase("A payment that no order kept was not returned: the channel refused, or the refund was abandoned. The buyer is still owed it.", "一笔未入账的收款未能退回（渠道拒绝，或退款已被放弃），这笔钱仍欠买家。"),
		phrase("Put right what the channel's answer names, and refund again. If the buyer was repaid another way, accept it and say how.", "按渠道给出的原因处理后再次退款；若已通过其他方式退给买家，选择接受并写明经过。"),
	},
	"WALLET_REVERSAL": {
		phrase("Wallet reversal", "钱包冲正申请"),
		phrase("Someone asks to undo a top-up, deduction or transfer.", "有人申请撤销一笔充值、扣款或转账。"),
		phrase("Check the reason against the wallet's flow, then approve or reject it.", "对照钱包流水核实原因，再批准或驳回。"),
	},
	"STOCK_BALANCE_MISMATCH": {
		phrase("Stock balance differs from its flow", "库存余额与流水不符"),
		phrase("A SKU's stored balance is not the sum of its movements: the database was edited.", "商品的库存余额与流水合计不一致，数据库被人改动过。"),
		phrase("Have an engineer find the edit and put the balance back. The next audit then closes the ticket.", "请技术人员查明改动并恢复余额，下一次巡检会自动关闭工单。"),
	},
	"WALLET_BALANCE_MISMATCH": {
		phrase("Wallet balance differs from its flow", "钱包余额与流水不符"),
		phrase("A wallet's stored balance is not the sum of its entries: the database was edited.", "钱包余额与流水合计不一致，数据库被人改动过。"),
		phrase("The wallet is frozen. Have an engineer find the edit and put the balance back. Once the next audit has closed the ticket, run `reconctl brake release user:ID`.", "该钱包已被冻结。请技术人员查明改动并恢复余额；待下一次巡检关闭工单后，执行 `reconctl brake release user:ID`。"),
	},
	"VERIFY_FAILED": {
		phrase("The books contradict themselves", "账本自检未通过"),
		phrase("The nightly check found rows that the service cannot have written.", "夜间自检发现了系统不可能写出的记录。"),
		phrase("Take a backup, correct nothing by hand, and give an engineer the output of `reconctl verify`.", "先备份，不要手工改数据，把 `reconctl verify` 的输出交给技术人员。"),
	},
	"JOB_FAILING": {
		phrase("Background work keeps failing", "后台任务持续失败"),
		phrase("A job has failed every attempt. Other work goes on.", "某个后台任务多次重试仍然失败，其他任务不受影响。"),
		phrase("Give an engineer the error on the ticket. Accept the ticket once its cause is fixed.", "把工单中的错误信息交给技术人员，问题解决后选择接受。"),
	},
	"EVENTS_UNDELIVERED": {
		phrase("The shop is not taking events", "事件未送达商城"),
		phrase("The shop has not been told of payments and refunds, so paid orders may not be shipped.", "支付和退款事件未能送达商城，已付款的订单可能不会发货。"),
		phrase("Have an engineer check the shop's address for events. No event is lost, and tries go on.", "请技术人员检查商城的事件接收地址。事件不会丢失，系统会持续重试。"),
	},
}

// What to do in place of a kind's own action, when the files can be read in another way.
var (
	MeaningRepaid         = phrase("The statement shows a payment and its full refund, and the books show neither.", "账单上有一笔收款及其全额退款，订单系统均未记录。")
	AdviceRepaid          = phrase("The statement already returns this payment in full, so nothing is owed. Record both in the books, or accept the finding.", "账单显示这笔收款已全额退回，不欠任何款项。请在订单系统补记这两笔，或选择“确认无误”。")
	AdviceSuggested       = phrase("Move no money. Compare it with the suggested record, and pair the two if they belong together. If they do not, look up each at the channel or bank.", "暂勿动用资金。请与匹配建议中的记录核对，若是同一笔，选择“手工匹配”；若不是，分别到渠道或银行查询。")
	AdviceNamed           = phrase("Move no money. A credit names this order among others, but is not their sum. Ask the payer what it was for, and then pair them.", "暂勿动用资金。有一笔来款注明了包括本单在内的多个订单，但金额与合计不符。请向付款方问明后手工匹配。")
	AdviceNeedsCarry      = phrase("Move no money. It may belong to the day before: run this day again with that day's carry.", "暂勿动用资金。这可能是前一日的跨日记录，请带上前一日的结转文件重新对账。")
	AdviceUnpaidOrder     = phrase("Hold the goods, and leave the order unpaid: this payment is not its amount. Look for a deposit, an old price or an altered request.", "暂扣货物，订单保持未支付：这笔收款不是订单金额。请排查是否为定金、按旧价付款或请求被篡改。")
	AdviceRefundWithoutID = phrase("Move no money. The export gives no refund number or date, so the refund may be on another day's bill, or have gone to stored value or cash. Look up all of the order's refunds at the channel.", "暂勿动用资金。导出中没有退款单号和日期，这笔退款可能在其他日期的账单上，或已退至储值余额、以现金退还。请到渠道后台查询该订单的全部退款。")
)
