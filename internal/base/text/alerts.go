package text

// The alerts that do not come from a night's run.
var (
	AuditTickets     = phrase("New tickets: %d. See `reconctl tickets list`.", "新工单 %d 张，请用 `reconctl tickets list` 查看。")
	BrakeReleased    = phrase("%s released the brake on %s", "%s 解除了 %s 的熔断")
	BrakeSet         = phrase("%s set the brake on %s", "%s 对 %s 启用了熔断")
	RedisCorrected   = phrase("Redis was corrected for sale %s", "已校正 Redis 中抢购 %s 的数据")
	RedisCorrections = phrase("%d of its entries differed from the database. Nothing was oversold.", "有 %d 条记录与数据库不一致，没有超卖。")
	RedisLost        = phrase("Redis had lost sale %s", "Redis 丢失了抢购 %s 的数据")
	RedisRebuilt     = phrase("%d entries were rebuilt from the database. Nothing was oversold, but queued requests may be lost.",
		"已从数据库恢复 %d 条记录，没有超卖。排队中的请求可能已丢失。")
	StockDiffers  = phrase("Stock differs from its flow", "库存余额与流水不符")
	TicketsUrgent = phrase("Tickets that need a person now: %d", "%d 张工单需要立即处理")
	WalletDiffers = phrase("A wallet differs from its flow", "钱包余额与流水不符")
)
