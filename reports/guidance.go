package reports

import (
	"cmp"

	"github.com/reconctl/reconctl/reconcile"
)

// Guidance tells a person about one kind of finding or ticket.
type Guidance struct {
	Name    string
	Meaning string
	Action  string
}

// Explain gives the guidance for a kind. One that it does not know has only its code, as its name.
func Explain(kind reconcile.Kind, language Language) Guidance {
	g := guidance[kind]
	return Guidance{cmp.Or(language.say(g.name), string(kind)), language.say(g.meaning), language.say(g.action)}
}

var guidance = map[reconcile.Kind]struct{ name, meaning, action phrase }{
	reconcile.PaymentMissing: {
		phrase{"Payment not on the bill", "账单无此收款"},
		phrase{"The books say paid, but the channel shows no such payment.", "账面已支付，渠道账单中却没有这笔收款。"},
		phrase{"Hold the goods and look the order up at the channel. If it is unpaid, find out who marked it paid.", "暂停发货，到渠道后台查单；若确未支付，查明是谁将订单改为已支付。"},
	},
	reconcile.OrderMissing: {
		phrase{"Payment with no order", "有收款无订单"},
		phrase{"The channel took money for an order that is not in the books.", "渠道已收款，账面却没有这个订单。"},
		phrase{"Check that the export is complete, and whether another system shares the account. Otherwise restore the order or refund it.", "确认导出是否完整、是否有其他系统共用该商户号；否则补单或退款。"},
	},
	reconcile.CallbackLost: {
		phrase{"Paid, but still unpaid in the books", "掉单（已付款未入账）"},
		phrase{"The buyer paid, and the channel's notice never reached the books.", "买家已付款，但支付通知未送达，订单仍为待支付。"},
		phrase{"Confirm the payment at the channel, then mark the order paid and deliver it, or refund it.", "到渠道后台确认后补记支付并发货，或原路退款。"},
	},
	reconcile.PaidAfterCancel: {
		phrase{"Paid after cancelling", "订单取消后付款"},
		phrase{"The order was cancelled, yet its payment was taken and not returned.", "订单已取消，款项却已收取且未退回。"},
		phrase{"Refund it in full through the same channel, and tell the buyer.", "原路全额退款，并通知买家。"},
	},
	reconcile.DuplicatePayment: {
		phrase{"Paid twice", "重复支付"},
		phrase{"The order has a further payment that was not returned.", "同一订单多收了一笔款，且未退回。"},
		phrase{"Refund the further payment by its own transaction id. Leave the order as it is.", "按多出那笔的交易号原路退款，订单保持不变。"},
	},
	reconcile.AmountMismatch: {
		phrase{"Amount differs", "收款金额不符"},
		phrase{"The channel took another amount than the order's.", "渠道收款金额与订单金额不一致。"},
		phrase{"Hold the goods. Look for a changed price or an altered request, then collect or refund the difference.", "暂停发货，排查改价或请求被篡改，再补收或退还差额。"},
	},
	reconcile.CurrencyMismatch: {
		phrase{"Currency differs", "币种不符"},
		phrase{"The payment is in another currency than the order.", "收款币种与订单币种不一致。"},
		phrase{"Hold the goods and check the order's currency. If the order is right, refund and collect again.", "暂停发货并核实订单币种；若订单无误，退款后重新收款。"},
	},
	reconcile.ReferenceMismatch: {
		phrase{"Account or transaction id differs", "账户或交易号不符"},
		phrase{"The amount agrees, but the books name another account or transaction.", "金额一致，但账面记录的账户或交易号与账单不同。"},
		phrase{"Correct the books from the bill, so that a later refund goes to the right payment.", "按账单更正账面记录，以免日后退款退错交易。"},
	},
	reconcile.DuplicateLine: {
		phrase{"Line repeated on the bill", "账单行重复"},
		phrase{"The bill lists one transaction twice. It was counted once.", "同一笔交易在账单中出现两次，已只计一次。"},
		phrase{"Download the bill again. If the line is still repeated, ask the channel. Do not refund it.", "重新下载账单；若仍重复，联系渠道核实。不要退款。"},
	},
	reconcile.FeeMismatch: {
		phrase{"Fee differs", "手续费不符"},
		phrase{"The fee charged does not follow from the agreed rate.", "实收手续费与约定费率不符。"},
		phrase{"Check the contract's rate for this product. Claim any excess from the channel.", "核对该产品的签约费率；多收部分向渠道申请退还。"},
	},
	reconcile.RefundMissing: {
		phrase{"Refund not on the bill", "账单无此退款"},
		phrase{"The books say refunded, but the channel shows no such refund.", "账面已退款，渠道账单中却没有这笔退款。"},
		phrase{"Look the refund up at the channel. If it was never made, send it again under the same refund id.", "到渠道后台查询；若确未退款，用原退款单号重新发起。"},
	},
	reconcile.RefundUnknown: {
		phrase{"Refund not in the books", "账面无此退款"},
		phrase{"The channel paid out a refund that the books lack, or call failed.", "渠道已退款，账面却没有记录或记为失败。"},
		phrase{"Find who made it in the channel's portal, and record it. If nobody did, change the account's keys at once.", "在渠道后台查明操作人并补记；若无人操作，立即更换商户密钥。"},
	},
	reconcile.RefundAmountMismatch: {
		phrase{"Refund amount differs", "退款金额不符"},
		phrase{"The channel refunded another amount than the books record.", "渠道退款金额与账面退款金额不一致。"},
		phrase{"Check what was approved. Refund any shortfall, or recover the excess, and correct the books.", "核实审批金额，少退补退、多退追回，并更正账面。"},
	},
	reconcile.RefundStuck: {
		phrase{"Refund overdue", "退款超期未完成"},
		phrase{"The refund is still pending after seven days or, in the service, after three bad answers.", "退款发起七天后仍在处理中，或服务已三次未能完成。"},
		phrase{"Look it up at the channel: the balance may be too low, or the buyer's card closed. Do not start a second refund.", "到渠道后台查询：可能是余额不足或买家银行卡已注销。不要另行发起退款。"},
	},
	reconcile.OverRefund: {
		phrase{"Refunded more than was paid", "超额退款"},
		phrase{"The order's refunds add up to more than its payment.", "订单的退款合计超过了支付金额。"},
		phrase{"Stop its pending refunds. Look for one entered twice, and recover any excess that was paid.", "停止该订单未完成的退款，排查重复登记，追回多退款项。"},
	},
	reconcile.StockOrphan: {
		phrase{"Stock taken with no order", "有扣减无订单"},
		phrase{"Stock is held for an order that is not in the books.", "库存已被占用，账面却没有这个订单。"},
		phrase{"Check that the export is complete. If the order never existed, release the stock.", "确认导出是否完整；若订单确不存在，释放库存。"},
	},
	reconcile.StockOverRestored: {
		phrase{"Too much stock put back", "库存多回补"},
		phrase{"More was released or returned than was taken, so stock on record is too high.", "释放或退回的数量超过扣减数量，账面库存虚高。"},
		phrase{"Count the goods, and take the surplus off the record before it is sold.", "盘点实物，在售出前调减多出的库存。"},
	},
	reconcile.StockNotReleased: {
		phrase{"Stock not released", "库存未释放"},
		phrase{"The order was cancelled, and its goods are still frozen.", "订单已取消，库存仍被冻结。"},
		phrase{"Release the stock, so that it can be sold.", "释放库存，恢复可售。"},
	},
	reconcile.StockOverDeducted: {
		phrase{"Too much stock taken", "库存多扣"},
		phrase{"More was taken than the order is for.", "扣减数量超过了订购数量。"},
		phrase{"Check what was shipped, and release the surplus.", "核实实际发货数量，释放多扣部分。"},
	},
	reconcile.StockNotDeducted: {
		phrase{"Stock not taken", "库存少扣"},
		phrase{"The order is paid, but too little stock was taken: it may be sold twice.", "订单已支付，库存却未足额扣减，有超卖风险。"},
		phrase{"Take the missing quantity now, and check that enough is left to deliver.", "立即补扣，并确认剩余库存足够发货。"},
	},
	reconcile.FundsMissing: {
		phrase{"Trade not in the fund flow", "有交易无资金流水"},
		phrase{"A trade on the bill never moved the account's balance.", "交易账单中有这笔交易，账户余额却没有变动。"},
		phrase{"Check whether the money is frozen or went to another sub-account. Otherwise ask the channel.", "查看资金是否被冻结或进入其他子账户；否则联系渠道核实。"},
	},
	reconcile.FundsUnknown: {
		phrase{"Movement with no trade", "有资金流水无交易"},
		phrase{"The balance moved for a payment, refund or fee that is on no trade bill.", "余额因收款、退款或手续费而变动，交易账单中却没有对应记录。"},
		phrase{"Check that the trade bill is complete, then look the transaction up at the channel.", "确认交易账单是否完整，再到渠道后台查询该笔交易。"},
	},
	reconcile.FundsAmountMismatch: {
		phrase{"Movement of another amount", "资金流水金额不符"},
		phrase{"A trade moved the balance by another amount than the bill gives, after fees.", "余额变动与交易账单扣除手续费后的净额不一致。"},
		phrase{"Look for profit sharing or a further charge. Otherwise ask the channel.", "排查分账或额外扣费；否则联系渠道核实。"},
	},
	reconcile.FundsUnexplained: {
		phrase{"Unexplained outflow", "不明资金支出"},
		phrase{"Money left the channel's balance, and is no refund, fee or payout to your bank.", "渠道余额有支出，却不是退款、手续费或提现。"},
		phrase{"Look the rows up at the channel, and find out who ordered them. If nobody did, change the account's keys and passwords at once.", "到渠道后台查询这些流水，查明由谁发起；若无人发起，立即更换账户的密钥和密码。"},
	},
	reconcile.BalanceBreak: {
		phrase{"Break in the balance", "余额不连续"},
		phrase{"The account's balance does not follow from the one before.", "账户余额与上一笔余额衔接不上。"},
		phrase{"Download both days' fund-flow bills again. If the break remains, ask the channel.", "重新下载前后两天的资金账单；若仍不连续，联系渠道核实。"},
	},
	reconcile.PayoutMissing: {
		phrase{"Payout not at the bank", "提现未到账"},
		phrase{"Money left the channel, and did not reach the bank in time.", "资金已从渠道转出，却未按期到达银行账户。"},
		phrase{"Allow for holidays, and check the receiving account set at the channel. Then ask for the transfer slip.", "排除节假日因素，核对渠道设置的收款账户，再向渠道索取付款回单。"},
	},
	reconcile.PayoutAmountMismatch: {
		phrase{"Payout of another amount", "到账金额不符"},
		phrase{"The bank credited another amount than the channel paid out.", "银行入账金额与渠道提现金额不一致。"},
		phrase{"Look for a transfer charge and record it. Otherwise ask the bank and the channel.", "查看是否扣了转账手续费并入账；否则向银行和渠道核实。"},
	},

	// Tickets that the service raises outside a run.
	"REFUND_FAILED": {
		phrase{"Automatic refund refused", "自动退款被拒"},
		phrase{"The channel refused to return a payment that no order kept, so the buyer is still owed it.", "渠道拒绝退回一笔未入账的收款，这笔钱仍欠买家。"},
		phrase{"Put right what the channel's answer names, and refund again. If the buyer was repaid another way, accept it and say how.", "按渠道给出的原因处理后再次退款；若已通过其他方式退给买家，选择接受并写明经过。"},
	},
	"WALLET_REVERSAL": {
		phrase{"Wallet reversal", "钱包冲正申请"},
		phrase{"Someone asks to undo a top-up, deduction or transfer.", "有人申请撤销一笔充值、扣款或转账。"},
		phrase{"Check the reason against the wallet's flow, then approve or reject it.", "对照钱包流水核实原因，再批准或驳回。"},
	},
	"STOCK_BALANCE_MISMATCH": {
		phrase{"Stock balance differs from its flow", "库存余额与流水不符"},
		phrase{"A SKU's stored balance is not the sum of its movements: the database was edited.", "商品的库存余额与流水合计不一致，数据库被人改动过。"},
		phrase{"Have an engineer find the edit and put the balance back. The next audit then closes the ticket.", "请技术人员查明改动并恢复余额，下一次巡检会自动关闭工单。"},
	},
	"WALLET_BALANCE_MISMATCH": {
		phrase{"Wallet balance differs from its flow", "钱包余额与流水不符"},
		phrase{"A wallet's stored balance is not the sum of its entries: the database was edited.", "钱包余额与流水合计不一致，数据库被人改动过。"},
		phrase{"Have an engineer find the edit and put the balance back. Once the next audit has closed the ticket, release the brake.", "请技术人员查明改动并恢复余额；待下一次巡检关闭工单后，解除熔断。"},
	},
	"VERIFY_FAILED": {
		phrase{"The books contradict themselves", "账本自检未通过"},
		phrase{"The nightly check found rows that the service cannot have written.", "夜间自检发现了系统不可能写出的记录。"},
		phrase{"Take a backup, correct nothing by hand, and give an engineer the output of `reconctl verify`.", "先备份，不要手工改数据，把 `reconctl verify` 的输出交给技术人员。"},
	},
	"JOB_FAILING": {
		phrase{"Background work keeps failing", "后台任务持续失败"},
		phrase{"A job has failed every attempt. Other work goes on.", "某个后台任务多次重试仍然失败，其他任务不受影响。"},
		phrase{"Give an engineer the error on the ticket. Accept the ticket once its cause is fixed.", "把工单中的错误信息交给技术人员，问题解决后选择接受。"},
	},
	"EVENTS_UNDELIVERED": {
		phrase{"The shop is not taking events", "事件未送达商城"},
		phrase{"The shop has not been told of payments and refunds, so paid orders may not be shipped.", "支付和退款事件未能送达商城，已付款的订单可能不会发货。"},
		phrase{"Have an engineer check the shop's address for events. No event is lost, and tries go on.", "请技术人员检查商城的事件接收地址。事件不会丢失，系统会持续重试。"},
	},
}
