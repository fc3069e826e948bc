package console_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const markup = `<img src=x onerror="document.title='run'"> & 你好`

func TestAMorningOnTheServicesOwnBooks(t *testing.T) {
	t.Parallel()
	o := newOffice(t, func(c *config.Config) { c.Tickets.ApprovalAbove = 100_00 })
	o.Restock(st.SKU, 9)
	sale := o.Sell("SO1001", "wechat")
	o.Sell("SO1002", "alipay")
	o.takeUnannounced("SO8001", 1234_50)
	o.takeUnannounced("SO8002", 20_00)
	for i := range 55 {
		o.takeUnannounced(fmt.Sprint("SO", 9001+i), 1_00)
	}
	st.Equal(t, "the fault", o.Sandbox.SetBillFault("alipay", channels.BillRequest{Day: o.Now()}, sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
		lines[slices.IndexFunc(lines, func(l sandbox.BillLine) bool { return l.OrderID == "SO1002" })].Amount -= 100
		return lines
	}}), nil)
	o.passTheNight()
	pathOf := func(orderID string) string { return fmt.Sprint("/tickets/", o.ticketOf(orderID).ID) }
	olga, anna := o.tabOf(t, "olga"), o.tabOf(t, "anna")

	// The overview, and the day.
	olga.sees("#verdict", day, "Differences to decide")
	olga.sees(".tiles", "¥1,348.30")
	olga.sees("#waiting", "All open tickets", "Brakes that are on")
	olga.follow(`#verdict a[href="/console/days/` + day + `"]`)
	olga.sees("#bridges", "Payment with no order", "+¥1,309.50", "Amount differs", "−¥1.00")
	olga.sees("#files", "WeChat Pay · Trade bill", "Downloaded")
	olga.follow("#run")
	olga.sees("#verdict", "Being reconciled")
	o.work()
	olga.awaits("#verdict", "Differences to decide")

	// A ticket shows both sides, and the bill's own line.
	olga.open(pathOf("SO1002"))
	olga.sees(".differs", "¥19.90", "¥18.90")
	olga.awaits("[data-load]", "18.90")
	olga.fill("#comment-text", markup)
	olga.follow("#comment button")
	olga.sees("#history", markup)
	st.Equal(t, "pictures in the history", olga.count("#history img"), 0)
	olga.follow("#assign button")
	olga.sees("#owner", "olga")

	// A form that fails keeps what was chosen.
	olga.open(pathOf("SO8001"))
	olga.sees("#resolve", "Returns the whole payment to the buyer")
	olga.click("[value=write_off]")
	olga.follow("#resolve button")
	olga.sees("#resolve-reason + .fault", "Must be given")
	st.Equal(t, "the chosen action", olga.value("#resolve :checked"), "write_off")
	olga.fill("#resolve-reason", "Nobody claims it")
	olga.follow("#resolve button")
	olga.sees("main", "Nothing has moved yet", "Another person")
	st.Equal(t, "a clerk's buttons to approve", olga.count("#decide button"), 0)

	// It is rejected, proposed again and approved, on a phone.
	anna.resize(390, 844)
	anna.open("/approvals")
	anna.fitsItsWindow()
	anna.sees(".proposal", "olga proposes: Write off", "Nobody claims it", "¥1,234.50", "No record")
	anna.follow(".proposal [formaction]")
	anna.sees(".proposal .fault", "Must be given")
	anna.fill(".proposal [name=reason]", "Ask the buyer first")
	anna.follow(".proposal [formaction]")
	anna.sees("main", "is open again", "Nothing awaits approval")
	olga.open(pathOf("SO8001"))
	olga.click("[value=write_off]")
	olga.fill("#resolve-reason", "The buyer does not answer")
	olga.follow("#resolve button")
	anna.open("/approvals")
	anna.follow(".proposal .primary")
	st.Equal(t, "the resolution", o.ticketOf("SO8001").Resolution, "write_off")

	// Brakes.
	olga.open("/approvals")
	st.Equal(t, "a clerk's ways to release a brake", olga.count("#brake-wechat summary"), 0)
	anna.click("#brake-wechat summary")
	anna.fill("#brake-wechat [name=reason]", "Looked at")
	anna.follow("#brake-wechat button")
	olga.open("/approvals")
	olga.click("#brake-wechat summary")
	olga.fill("#brake-wechat [name=reason]", "The channel reports an incident")
	olga.follow("#brake-wechat button")
	olga.sees("#brake-wechat", "Brake on", "olga", "The channel reports an incident")

	// Of two people on one ticket, the second is told who did what, in their own language, and loses nothing.
	anna.resize(1366, 768)
	olga.open(pathOf("SO8002"))
	anna.open(pathOf("SO8002") + "?lang=zh")
	for _, b := range []*tab{olga, anna} {
		b.click("[value=accept]")
		b.fill("#resolve-reason", "Seen by "+b.text(".who"))
		b.follow("#resolve button")
	}
	anna.sees("[role=alert]", "已关闭。olga 已处理（确认无误：Seen by olga clerk")
	st.Equal(t, "the reason that came second", anna.value("#comment-text"), "Seen by anna 审批")
	anna.fill("#reopen-reason", "再核实")
	anna.follow("#reopen button")
	st.Equal(t, "the state", o.ticketOf("SO8002").State, tickets.Open)

	// The list pages, sorts and filters by its address, and acts on ticked rows or on the whole filter.
	olga.open("/tickets?kind=ORDER_MISSING")
	olga.follow("#by-amount")
	olga.sees(".list tbody tr:first-child", "SO8002")
	olga.follow("[rel=next]")
	olga.sees("#count", "51–56 of 56")
	olga.follow("[rel=prev]")
	olga.fill("#filters [name=q]", "SO9")
	olga.follow("#filters button")
	olga.sees("#count", "1–50 of 55")
	olga.click(".list tbody tr:nth-child(1) input")
	olga.click(".list tbody tr:nth-child(2) td.num")
	olga.sees("[data-sum]", "2 · ¥2.00")
	olga.follow(`[value="resolve:accept"]`)
	st.Equal(t, "the ticks that were kept", olga.count("[name=id]:checked"), 2)
	olga.fill("#many-reason", "Tests by the developers")
	olga.follow(`[value="resolve:accept"]`)
	olga.sees("main", "Tickets closed: 2.", "1–50 of 53")
	olga.click("[value=filter]")
	olga.fill("#many-reason", "Tests by the developers")
	olga.follow(`[value="resolve:write_off"]`)
	olga.sees("main", "Tickets closed: 53.", "No ticket fits these filters")

	// Search, by the keyboard alone.
	olga.must(olga.page.Keyboard.Type(input.Slash))
	olga.must(olga.page.InsertText("`" + sale.TransactionID))
	olga.leave(func() error { return olga.page.Keyboard.Type(input.Enter) })
	olga.sees(".story", "Order SO1001", "Payment on WeChat Pay: Kept", "Order: Paid", "1 × CUP")
	olga.awaits("[data-load]", sale.TransactionID)

	// A viewer is offered nothing to change, and is refused the import.
	vera := o.tabOf(t, "vera")
	for _, path := range []string{"/days/" + day, "/tickets", pathOf("SO1002"), "/pairing", "/approvals"} {
		vera.open(path)
		st.Equal(t, "a viewer's buttons on "+path, vera.count("main form[method=post] button"), 0)
	}
	vera.open("/import")
	vera.sees("main", "Your role does not allow this")
}
