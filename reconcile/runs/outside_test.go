package runs_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/backoffice/inbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// checkWholeLife wants one ticket for each fault, the same findings from each day's export, and nothing open once they are decided.
func checkWholeLife(t *testing.T, db *shopDatabase, mornings []morning, faults []string, adjust ...func(*config.Config)) {
	from, to := mornings[0].day, mornings[len(mornings)-1].day
	s := newOutsideShop(t, from, adjust...)
	s.live(db, mornings)
	s.expectOneTicketEach(faults)
	for day := from; day <= to; day++ {
		st.Equal(t, "from the export of "+day.String(), named(s.repeatFromExport(day).Findings), named(s.run(day).Result.Findings))
	}

	approver, open := s.as(staff.Approve), 0
	for _, ticket := range s.allTickets() {
		shown := st.Must(s.Desk.Show(t.Context(), ticket.ID))(t)
		if shown.State == tickets.Closed {
			continue
		}
		action := "accept"
		if open++; ticket.Account == "bank" && shown.Findings[0].Suggestion != nil {
			action = "pair"
		}
		st.Equal(t, action, act(s, s.operator, ticket.ID, "resolve", api.Resolution{Action: action, Reason: "已核实"}), "")
		act(s, approver, ticket.ID, "approve", api.Approval{}) // if it was only proposed
	}
	for _, when := range []string{"once decided", "and run again"} {
		month := st.Must(s.Runs.Result(t.Context(), from, to))(t)
		st.Equal(t, when, fmt.Sprint(named(month.Open), len(month.Decided), s.count("tickets WHERE state <> 'closed'")), fmt.Sprint("[] ", open, 0))
		s.start(to)
	}
	st.Equal(t, "open from the export", named(s.repeatFromExport(to).Open), nil)
	st.Equal(t, "the workbook", len(s.cells(from.String()[:7])) > 0, true)
	st.Equal(t, "verify", st.Must(verify.Run(t.Context(), s.Pool, s.Now()))(t).OK, true)
}

var itemDays = fixtures.Options{Seed: 1, Shape: fixtures.Items, Days: 4, Orders: 120, Faults: 6, Settlement: true}

func TestImportedBooksGiveOneTicketForEachFault(t *testing.T) {
	t.Parallel()
	mornings, faults := generate(t, itemDays)
	checkWholeLife(t, nil, mornings, faults)
}

func TestQueriedBooksGiveOneTicketForEachFault(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		mornings, faults := generate(t, itemDays)
		checkWholeLife(t, &db, mornings, faults, db.source(itemQueries))
	})
}

// sharedShop writes the days of a shop that was made apart from this project, with a script of its own.
func sharedShop(t *testing.T, shape string) (mornings []morning, faults []string) {
	script := st.Must(filepath.Abs("../../../shared/shop"))(t)
	if testing.Short() || !exists(script) {
		t.Skip("it takes long, and needs the folder shared/shop beside the project")
	}
	folder := t.TempDir()
	const write = `import pathlib, runpy, sys; check = runpy.run_path("check"); check["write_shop"](check["make"](1, 9, 1500), check["SHAPES"][sys.argv[1]], pathlib.Path(sys.argv[2]))`
	python := exec.CommandContext(t.Context(), "python3", "-B", "-c", write, shape, folder)
	python.Dir, python.Stderr = script, t.Output()
	must(t, python.Run())
	for _, bills := range st.Must(filepath.Glob(filepath.Join(folder, "bills", "*")))(t) {
		date := filepath.Base(bills)
		mornings = append(mornings, morning{st.Must(reconcile.ParseDay(date))(t), map[string]string{
			"orders": filepath.Join(folder, "orders-"+date+".csv"), "top_ups": filepath.Join(folder, "top-ups-"+date+".csv"),
		}, bills})
	}
	var truth struct{ Faults [][]string }
	must(t, json.Unmarshal(st.Must(os.ReadFile(filepath.Join(folder, "truth.json")))(t), &truth))
	for _, fault := range truth.Faults {
		faults = append(faults, strings.Join(fault, " "))
	}
	return mornings, faults
}

func TestTheSharedShopImported(t *testing.T) {
	for _, shape := range []string{"repeated", "first-row", "per-line"} {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			mornings, faults := sharedShop(t, shape)
			checkWholeLife(t, nil, mornings, faults)
		})
	}
}

func TestTheSharedShopQueried(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		mornings, faults := sharedShop(t, "repeated")
		checkWholeLife(t, &db, mornings, faults, db.source(itemQueries))
	})
}

func onlyWeChat(c *config.Config) { delete(c.Accounts, "alipay") }

// paidRow is the order of the nth line of a wechatBill that was paid at the start.
func paidRow(n int) string { return fmt.Sprintf("ORDER%d,PAID,wechat,10.00,2026-03-14 10:00:00", n) }

func (s *shop) importPayments(count int) {
	s.T.Helper()
	st.Must(s.upload("name=wechat.csv", wechatBill("1900000001", slices.Repeat([]time.Time{st.Start}, count)...)))(s.T)
	s.Work()
}

func TestADayWaitsForItsBooksAndALaterExportClosesItsTickets(t *testing.T) {
	t.Parallel()
	s := newOutsideShop(t, first, onlyWeChat)
	s.at(first+1, "09:00")
	s.importPayments(2)
	s.expect(first, "waiting v1 [] []")
	s.at(first+1, "12:00")
	s.expectAlerts("high: Reconciliation of 2026-03-14 has missed its deadline")

	st.Equal(t, "an unreadable export", st.Code(s.importOrders(first, paidRow(0), "ORDER1,PAID,wechat,ten,2026-03-14 10:00:00")), "books_refused")
	contains(t, s.run(first).Day.Refused, `orders.csv:3: column "amount": "ten"`)
	st.Equal(t, "exports kept", s.count("exports"), 0)

	must(t, s.importOrders(first, paidRow(0), "ORDER1,INIT,wechat,10.00,"))
	s.expect(first, "finished v1 [wechat] [CALLBACK_LOST ORDER1]")
	st.Equal(t, "the refusal once an export is accepted", s.run(first).Day.Refused, "")
	st.Equal(t, "actions", fmt.Sprint(st.Must(s.Desk.Show(t.Context(), 1))(t).Actions), "[write_off accept pair]")
	st.Equal(t, "refunding", act(s, s.operator, 1, "resolve", api.Resolution{Action: "refund", Reason: "x"}), "action_unfit")
	must(t, s.importOrders(first, paidRow(0), "ORDER1,INIT,wechat,10.00,"))
	st.Equal(t, "exports after a repeat", s.count("exports"), 1)
	must(t, s.importOrders(first, "ORDER1,INIT,wechat,10.00,", paidRow(0)))
	s.expect(first, "finished v2 [wechat] [CALLBACK_LOST ORDER1]")

	s.jump(first+2, "09:00")
	st.Must(s.upload("no_trades=true&account=wechat&date=2026-03-15", nil))(t)
	must(t, s.importOrders(first+1, paidRow(1)))
	s.expectTickets("CALLBACK_LOST ORDER1 closed")

	feed := st.Must(api.Get[events.Page](t.Context(), s.Shop, "/v1/events"))(t).Events
	st.Equal(t, "events", s.EventTypes(), []string{"ticket.opened", "run.finished", "run.finished", "run.finished"})
	st.Equal(t, "what they say", fmt.Sprint(feed[0].Data.TicketID, feed[0].Data.Kind, feed[0].Data.OrderID, feed[2].Data.Date, feed[2].Data.Version), "1CALLBACK_LOSTORDER12026-03-142")
	st.Equal(t, "their ids differ", feed[1].ID != feed[2].ID, true)
}

func TestBooksOfAnotherDayOrCutShortFileNoTickets(t *testing.T) {
	t.Parallel()
	s := newOutsideShop(t, first, onlyWeChat)
	s.at(first+1, "09:00")
	s.importPayments(30)
	for _, row := range []string{"", "EARLY1,PAID,wechat,10.00,2026-03-13 10:00:00", "ORDER0,PAID,wechat,10.00,2026-03-14 09:59:00"} {
		must(t, s.importOrders(first, row))
		s.expect(first, "waiting v1 [] []")
		contains(t, s.run(first).Day.Unfetched[0].Problem, "give the day's whole books")
	}
	s.expectTickets()
}

func TestOutsideBooksHaveNoOrderRoutesAndTheirBrakeIsAnEvent(t *testing.T) {
	t.Parallel()
	s := newOutsideShop(t, first, func(c *config.Config) {
		c.Accounts = map[string]config.Account{"wx": {Kind: config.KindWeChat}} // the export knows only the channel
	})
	for _, path := range []string{"/v1/orders", "/v1/orders/ORDER1/refunds", "/v1/stock/CUP/adjustments", "/v1/wallets/buyer/top-ups", "/hooks/wx"} {
		_, err := api.Post[api.None](t.Context(), s.Shop, path, api.None{})
		st.Equal(t, path, st.Code(err), "books_are_outside")
	}
	s.at(first+1, "09:00")
	s.importPayments(20)
	rows := []string{}
	for n := range 20 {
		rows = append(rows, strings.Replace(paidRow(n), "10.00", []string{"10.00", "11.00"}[n%2], 1))
	}
	must(t, s.importOrders(first, rows...))
	st.Equal(t, "tickets", []int{s.count("tickets"), s.count("tickets WHERE kind = 'AMOUNT_MISMATCH' AND account = 'wx'")}, []int{10, 10})
	st.Equal(t, "the first event", s.EventTypes()[0], "brake.set")
	brakes := st.Must(api.Get[api.Brakes](t.Context(), s.Shop, "/v1/brakes"))(t).Brakes
	st.Equal(t, "the shop reads the brake", brakes[len(brakes)-1].Engaged, true)
	st.Must(api.Post[api.None](t.Context(), s.as(staff.Approve), "/v1/brakes/wx/release", api.Grounds{Reason: "a price was wrong"}))(t)
	st.Equal(t, "the last event", slices.Contains(s.EventTypes(), "brake.released"), true)
}

func TestADatabaseServesOneKindOfBooks(t *testing.T) {
	own := newShop(t)
	st.Equal(t, "importing into the service's own", st.Code(own.importOrders(first, paidRow(0))), "books_are_own")
	own.Settings.Books.Source = config.BooksFiles
	contains(t, fmt.Sprint(own.AddServer().Runs.CheckDatabase(t.Context())), "holds the order service's own books")

	outside := newOutsideShop(t, first)
	outside.at(first+1, "09:00")
	outside.Settings.Books.Source = config.BooksOwn
	contains(t, fmt.Sprint(outside.AddServer().Runs.CheckDatabase(t.Context())), "reconciles another system's books")
}

func TestAChannelsNoBillIsDoubtedOnceOutsideBooksShowTrades(t *testing.T) {
	t.Parallel()
	s := newOutsideShop(t, first, onlyWeChat)
	s.Server = s.AddServerWith(map[string]channels.Gateway{"wechat": st.Must(s.Sandbox.Gateways())(t)["wechat"]})
	s.operator = s.as(staff.Approve)
	s.at(first+1, "10:05")
	st.Equal(t, "the channel's word", s.count("bills WHERE name = ''"), 2)
	must(t, s.importOrders(first, paidRow(0)))
	s.expect(first, "waiting v2 [] []")
	s.Pass(30 * time.Minute)
	contains(t, s.run(first).Day.Unfetched[0].Problem, "the books have trades")
	s.expectTickets()
}

func TestAPairIsComparedByTheNextRunAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	s := newOutsideShop(t, first, func(c *config.Config) { clear(c.Accounts) })
	approver := s.as(staff.Approve)
	s.at(first+1, "09:00")
	st.Must(s.upload("name=bank.csv", []byte("交易时间,借方金额,贷方金额,余额,对方户名,摘要,流水号\n"+
		"2026-03-14 11:00:00,,300.00,300.00,茶楼,货款,C1\n2026-03-14 12:00:00,,4990.00,5290.00,茶庄,货款,C2\n")))(t)
	must(t, s.importOrders(first, "WHOLESALE1,PAID,bank,300.00,2026-03-14 10:00:00", "WHOLESALE2,PAID,bank,5000.00,2026-03-14 10:00:00"))
	pair := func(id int64, with ...string) string {
		return act(s, s.operator, id, "resolve", api.Resolution{Action: "pair", Reason: "the payer confirms it", With: with})
	}
	st.Equal(t, "refusals", []string{pair(2), pair(2, "C9"), pair(2, "ticket/1")}, slices.Repeat([]string{"unpairable"}, 3))
	st.Equal(t, "the suggestion, and its credit again", []string{pair(1), pair(2, "C1")}, []string{"", "unpairable"})
	st.Equal(t, "a chosen credit", pair(2, "C2"), "")
	s.expectTickets("PAYMENT_MISSING WHOLESALE1 closed", "PAYMENT_MISSING WHOLESALE2 proposed")
	st.Equal(t, "approving", act(s, approver, 2, "approve", api.Approval{}), "")

	s.start(first)
	st.Equal(t, "the difference", named(s.run(first).Result.Open), []string{"AMOUNT_MISMATCH WHOLESALE2"})
	st.Equal(t, "unclaimed", len(s.run(first).Result.Unclaimed), 0)
	last := s.allTickets()[len(s.allTickets())-1]
	st.Equal(t, "its ticket", fmt.Sprint(last.Kind, last.State, last.Amount), "AMOUNT_MISMATCHopen1000")

	st.Equal(t, "reopening", act(s, approver, 1, "reopen", api.Grounds{Reason: "it was another buyer's"}), "")
	s.Work()
	st.Equal(t, "open again", named(s.run(first).Result.Open), []string{"PAYMENT_MISSING WHOLESALE1", "AMOUNT_MISMATCH WHOLESALE2"})
	st.Equal(t, "unclaimed again", s.run(first).Result.Unclaimed[0].Key, "C1")
	st.Equal(t, "the ticket", st.Must(api.Get[ticketflow.Case](t.Context(), s.operator, "/v1/tickets/1"))(t).State, tickets.Open)
}

func TestTheInboxTakesFilesOnceTheyHaveStoppedGrowing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := newOutsideShop(t, first)
	var refused []string
	box := &inbox.Inbox{Folder: folder, Runs: s.Runs, Zone: beijing, Now: s.Now, Logger: s.Logger, Refused: func(_ context.Context, names []string, _ error) error {
		refused = append(refused, names...)
		return nil
	}}
	drop := func(name string, content []byte) {
		must(t, cmp.Or(os.WriteFile(filepath.Join(folder, name), content, 0o600), os.Chtimes(filepath.Join(folder, name), s.Now(), s.Now())))
	}
	wait := func(d time.Duration) {
		must(t, box.Look(t.Context()))
		s.Skip(d)
		must(t, box.Look(t.Context()))
		s.Work()
	}
	read := func(path string) []byte { return st.Must(os.ReadFile(path))(t) }
	options := itemDays
	options.Span, options.Settlement, options.Days = true, false, 3
	mornings, _ := generate(t, options)
	dropBills := func(m morning) {
		for _, path := range st.Must(filepath.Glob(filepath.Join(m.bills, "*")))(t) {
			drop(m.day.String()+"-"+filepath.Base(path), read(path))
		}
	}

	s.at(first+1, "09:00")
	orders := read(mornings[0].books["orders"])
	drop("export_20260315090000.csv", orders[:len(orders)/2])
	wait(inbox.Quiet - time.Second)
	drop("export_20260315090000.csv", orders)
	drop("充值记录.csv", read(mornings[0].books["top_ups"]))
	drop("notes.txt", []byte("remember the milk"))
	drop("big.csv.part", orders)
	dropBills(mornings[0])
	wait(inbox.Quiet - time.Second)
	st.Equal(t, "taken too early", s.count("exports")+s.count("bills"), 0)
	wait(time.Second)
	st.Equal(t, "the first day", s.run(first).Day.State, runs.Finished)
	st.Equal(t, "refused", refused, []string{"notes.txt"})
	for pattern, want := range map[string]int{"*.*": 1, "taken/*/*": 5, "refused/*/notes.txt*": 2} {
		st.Equal(t, pattern, len(st.Must(filepath.Glob(filepath.Join(folder, pattern)))(t)), want)
	}

	// An export that is made before its day has ended must not pass for the day before's.
	s.jump(first+1, "23:00")
	drop("orders-2026-03-15.csv", []byte("order_id,status,channel,amount,paid_at\nA1,PAID,wechat,1.00,2026-03-15 10:00:00\n"))
	wait(inbox.Quiet)
	st.Equal(t, "refused", refused[1:], []string{"orders-2026-03-15.csv"})

	// After a weekend, one export serves both days. They wait until each of its tables has come.
	s.at(first+3, "09:00")
	dropBills(mornings[1])
	dropBills(mornings[2])
	drop("orders.csv", read(mornings[3].books["orders"]))
	wait(inbox.Quiet)
	st.Equal(t, "with no top-ups", s.run(first+1).Day.State, runs.Waiting)
	drop("top-ups.csv", read(mornings[3].books["top_ups"]))
	wait(inbox.Quiet)
	st.Equal(t, "with them", []runs.State{s.run(first + 1).Day.State, s.run(first + 2).Day.State}, []runs.State{runs.Finished, runs.Finished})
	st.Equal(t, "the first day's books", s.run(first).Day.Books[0].Name, "export_20260315090000.csv")
}
