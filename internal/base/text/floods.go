package text

// What is said of a flood of findings, and of a list that is too long to show.
var (
	FloodIs       = phrase("%s of %s are all %s (%s), so they must have one cause.", "%[2]s 的 %[1]s同属“%[4]s”（%[3]s），应当出于同一个原因。")
	FloodByKey    = phrase("Put that right and run the day again, or close them all with one decision on the key %s.", "请纠正后重新对账，或对键 %s 作一次处理，即可全部关闭。")
	FloodByTicket = phrase("Put that right and run the day again, or close them all at once: reconctl tickets resolve --date %s --kind %s",
		"请纠正后重新对账，或一次全部关闭：reconctl tickets resolve --date %s --kind %s")
	AllOfFlood = phrase("All %s", "全部 %s 项")

	NotListed     = phrase("Only the largest are listed: %s more are not.", "只列出金额最大的，另有 %s 项未列出。")
	NotListedIn   = phrase("The sheet \"%s\" lists only the largest, and leaves out %s.", "工作表“%s”只列出金额最大的，另有 %s 项未列出。")
	FullListIn    = phrase("Every new finding is in %s, and --json gives every list in full.", "全部新差异见 %s；--json 可输出各清单的全部内容。")
	FullListByCSV = phrase("--findings FILE writes every new finding as CSV, and --json gives every list in full.", "--findings 文件名 可将全部新差异写成 CSV；--json 可输出各清单的全部内容。")
	FullListOfDay = phrase("Every new finding of a day is in the findings.csv that reconctl export writes.", "某日的全部新差异见 reconctl export 导出的 findings.csv。")
)

// The likely causes of a flood.
var (
	CauseWrongBill = phrase("Most likely the bill is of another merchant or day than the orders, or the wrong column was read as the order id.",
		"很可能账单与订单不属于同一商户或同一天，或把别的列当成了订单号。")
	CauseOther = phrase("Check that the files are whole, and of the same day and account.", "请检查各文件是否完整，是否属于同一天、同一账户。")

	// FloodCauses is by a kind, or else by its leg.
	FloodCauses = Terms{
		"ORDER_MISSING": phrase("Most likely the export of orders is cut short or filtered, or another business shares the account, whose order ids a prefix can set aside.",
			"很可能订单导出不完整或经过筛选，或有其他业务共用该账户（可按订单号前缀排除）。"),
		"PAYMENT_MISSING": phrase("Most likely the bill is only a part, or these orders were paid to another merchant account.", "很可能账单只是一部分，或这些订单付到了另一个商户号。"),
		"CALLBACK_LOST": phrase("Most likely the orders were exported before they were paid, or the shop could not take the channel's notices for a time.",
			"很可能订单在支付之前就已导出，或商城有一段时间收不到渠道的支付通知。"),
		"PAID_AFTER_CANCEL": phrase("Most likely a status word was read as cancelled, or the shop could not take the channel's notices for a time.",
			"很可能某个状态被当成了已取消，或商城有一段时间收不到渠道的支付通知。"),
		"AMOUNT_MISMATCH": phrase("Most likely the wrong column was read as the amount, such as one without postage or discounts, or it is in another unit.",
			"很可能把别的列当成了金额（例如不含运费或优惠），或金额单位不同。"),
		"CURRENCY_MISMATCH":  phrase("Most likely the export names no currency, or the wrong one.", "很可能导出文件没有注明币种，或币种有误。"),
		"REFERENCE_MISMATCH": phrase("Most likely the wrong column was read as the transaction id, or the bill was given under another account.", "很可能把别的列当成了交易号，或账单给错了账户。"),
		"DUPLICATE_LINE":     phrase("Most likely the bill was joined from downloads that overlap.", "很可能账单由几份时间重叠的下载拼接而成。"),
		"FEE_MISMATCH":       phrase("Most likely the fee rate that was given is not the one that the channel charged.", "很可能所给的费率与渠道实际收取的不同。"),
		"refunds":            phrase("Most likely the refunds were exported for other days, or under other numbers than the channel's bill has.", "很可能退款导出的是别的日期，或退款单号与渠道账单不一致。"),
		"stock":              phrase("Most likely the stock flow covers other days than the orders, or names the goods differently.", "很可能库存流水与订单的日期范围不同，或商品编码不一致。"),
		"settlement":         phrase("Most likely the fund flow is of another account or day than the trade bill.", "很可能资金账单与交易账单不属于同一账户或同一天。"),
	}
)
