package reconcile

import "testing"

func TestStock(t *testing.T) {
	sold, cancelled, two := paid(at(-1, "12:00:00")), unpaid(OrderCancelled), Item{OrderID: "A", SKU: "TEA", Quantity: 2}
	reserve, release := flow(FlowReserve, 2), flow(FlowRelease, 2)
	numbered := with(reserve, func(f *Flow) { f.FlowID = "7" })
	play(t, []scenario{
		{name: "confirming and adjusting move nothing", days: []day{
			on("", inputs{orders: []Order{sold}, items: []Item{two}, flows: []Flow{reserve, flow(FlowConfirm, 2), flow(FlowAdjust, -9), flow(FlowReturn, 2)}}),
		}},
		{name: "an unpaid order may hold less", days: []day{
			on("", inputs{orders: []Order{unpaid(OrderInit)}, items: []Item{two}}),
		}},
		{name: "no order", days: []day{
			on("STOCK_ORPHAN", inputs{flows: []Flow{reserve}}),
			on("cleared:STOCK_ORPHAN", inputs{flows: []Flow{release}}),
		}},
		{name: "an old order's return is no orphan", days: []day{
			on("", inputs{flows: []Flow{flow(FlowReturn, 1)}}),
		}},
		{name: "released twice", days: []day{
			on("STOCK_OVER_RESTORED", inputs{orders: []Order{cancelled}, items: []Item{two}, flows: []Flow{reserve, release, release}}),
		}},
		{name: "more returned than taken", days: []day{
			on("STOCK_OVER_RESTORED", inputs{orders: []Order{sold}, items: []Item{two}, flows: []Flow{reserve, flow(FlowReturn, 3)}}),
		}},
		{name: "frozen goods are reported once", days: []day{
			on("STOCK_NOT_RELEASED", inputs{orders: []Order{cancelled}, items: []Item{two}, flows: []Flow{reserve}}),
			on("", inputs{orders: []Order{cancelled}, items: []Item{two}, flows: []Flow{reserve}}),
			on("", inputs{}),
			on("cleared:STOCK_NOT_RELEASED", inputs{orders: []Order{cancelled}, items: []Item{two}, flows: []Flow{reserve, release}}),
		}},
		{name: "taken twice, then worse", days: []day{
			on("STOCK_OVER_DEDUCTED", inputs{orders: []Order{unpaid(OrderInit)}, items: []Item{two}, flows: []Flow{reserve, reserve}}),
			on("STOCK_NOT_RELEASED", inputs{orders: []Order{cancelled}, items: []Item{two}, flows: []Flow{reserve, reserve, release}}),
		}},
		{name: "one flow row exported twice", days: []day{
			on("", inputs{orders: []Order{sold}, items: []Item{two}, flows: []Flow{numbered, numbered}}),
		}},
		{name: "opposite errors do not cancel", days: []day{
			on("STOCK_OVER_DEDUCTED STOCK_NOT_DEDUCTED", inputs{orders: []Order{sold}, items: []Item{two}, flows: []Flow{with(reserve, func(f *Flow) { f.SKU = "CUP" })}}),
		}},
		{name: "without items stock is not checked", options: func(o *Options) { o.Books.Items = false }, days: []day{
			on("", inputs{orders: []Order{sold}, flows: []Flow{reserve}}),
		}},
	})
}

func TestStockTotalsBySKU(t *testing.T) {
	result := mustRun(t, defaults(), inputs{
		orders: []Order{paid(at(-1, "12:00:00"))}, items: []Item{{OrderID: "A", SKU: "TEA", Quantity: 2}},
		flows: []Flow{flow(FlowReserve, 7), flow(FlowRelease, 4), flow(FlowConfirm, 3), flow(FlowReturn, 1), flow(FlowAdjust, -9)},
	})
	equal(t, result.Stock[0], SKUTotal{SKU: "TEA", Ordered: 2, Reserved: 7, Confirmed: 3, Released: 4, Returned: 1, Adjusted: -9, Findings: 1})
	equal(t, *result.Findings[0].Stock, Quantities{Ordered: 2, Taken: 3, Returned: 1})
}
