package runs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

// act posts to one of a ticket's routes, and gives the code of any refusal.
func act[Body any](s *shop, client api.Client, id int64, verb string, body Body) string {
	_, err := api.Post[ticketflow.Case](s.T.Context(), client, fmt.Sprint("/v1/tickets/", id, "/", verb), body)
	return st.Code(err)
}

func (s *shop) expectLists(from, to reconcile.Day, open, decided []string) {
	s.T.Helper()
	result := st.Must(s.Runs.Result(s.T.Context(), from, to))(s.T)
	var got []string
	for _, d := range result.Decided {
		got = append(got, fmt.Sprint(d.OrderID, " ", d.Action, " ", d.By))
	}
	st.Equal(s.T, "open and decided", [][]string{named(result.Open), got}, [][]string{open, decided})
}

func TestAClosedTicketDecidesItsFindingUntilItIsReopened(t *testing.T) {
	s := newShop(t)
	approver := s.as(staff.Approve)
	s.Place("ORDER1")
	s.capture("STRAY1", "wechat")
	s.capture("STRAY2", "wechat")
	s.night(first)
	st.Equal(t, "writing off", act(s, s.operator, 1, "resolve", api.Resolution{Action: "write_off", Reason: "a test payment"}), "")
	one, both := []string{"ORDER_MISSING STRAY2"}, []string{"ORDER_MISSING STRAY1", "ORDER_MISSING STRAY2"}
	decided := []string{"STRAY1 write_off operater"}
	s.expectLists(first, first+30, one, decided)

	s.night(first + 1)
	st.Equal(t, "open after the next run", s.run(first + 1).Day.Runs[0].Open, 1)
	s.expectLists(first, first+30, one, decided)

	st.Equal(t, "reopening", act(s, approver, 1, "reopen", api.Grounds{Reason: "a buyer has called"}), "")
	s.expectLists(first, first+30, both, nil)
	s.night(first + 2)
	st.Equal(t, "open in the run after that", s.run(first + 2).Day.Runs[0].Open, 2)

	page := st.Must(api.Get[api.Findings](t.Context(), s.operator, "/v1/runs/2026-03-16/findings?list=open&limit=1"))(t)
	rest := st.Must(api.Get[api.Findings](t.Context(), s.operator, "/v1/runs/2026-03-16/findings?list=open&cursor="+page.NextCursor))(t)
	st.Equal(t, "pages", fmt.Sprint(page.Total, named(page.Findings), named(rest.Findings), rest.NextCursor), fmt.Sprint(2, both[:1], both[1:], ""))
}

func TestAFindingStaysOpenPastItsThirtiethDay(t *testing.T) {
	s := newShop(t)
	s.Place("ORDER1")
	s.capture("STRAY1", "wechat")
	s.at(first+33, "10:05")
	st.Equal(t, "age", s.run(first + 32).Result.Open[0].Age, 32)
}

func TestARepaidRefundExpectsNoLine(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.failRefunds(sandbox.FaultLowBalance)
	must(t, s.Refund("ORDER1", "REFUND1", st.Price))
	for range 3 {
		s.Pass(time.Minute)
	}
	st.Equal(t, "deciding", act(s, s.operator, 1, "resolve", api.Resolution{Action: "repaid", Reason: "by transfer"})+
		act(s, s.as(staff.Approve), 1, "approve", api.Approval{}), "")
	s.night(first)
	s.expect(first, "finished v1 [alipay wechat] []")
	result := s.run(first).Result
	st.Equal(t, "waiting and decided", len(result.Waiting)+len(result.Decided), 0)
	st.Equal(t, "from the export", named(s.repeatFromExport(first).Findings), nil)
}

func TestARefundThatClosesAfterItsBillWasMadeClears(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.failRefunds(sandbox.FaultRefundHangs)
	must(t, s.Refund("ORDER1", "REFUND1", st.Price))
	s.settle()
	s.night(first)
	must(t, s.Sandbox.FinishRefund("wechat", "REFUND1", false))
	s.Pass(time.Hour)
	s.settle()
	s.night(first + 1)
	s.expect(first+1, "finished v1 [alipay wechat] []")
	st.Equal(t, "waiting", len(s.run(first+1).Result.Waiting), 0)
}

func TestTopUpsAreMatchedAndARealOneIsNotOfferedForRefund(t *testing.T) {
	s := newShop(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })
	topUp := func(id, account string) string {
		_, err := api.Post[api.Movement](t.Context(), s.Shop, "/v1/wallets/buyer/top-ups", api.NewMovement{ID: id, Amount: st.Price, Currency: "CNY", Account: account})
		return st.Code(err)
	}
	for _, id := range []string{"TOPUP_NAMED", "TOPUP_PLAIN", "TOPUP_LATE"} {
		s.capture(id, "wechat")
	}
	st.Equal(t, "top-ups", topUp("TOPUP_NAMED", "wechat")+topUp("TOPUP_PLAIN", "")+topUp("TOPUP_UNPAID", "wechat")+topUp("A_GIFT", ""), "")
	st.Equal(t, "an unknown account", topUp("TOPUP_X", "wallet"), "invalid_field")
	s.night(first)
	const found = "[PAYMENT_MISSING TOPUP_UNPAID ORDER_MISSING TOPUP_LATE]"
	s.expect(first, "finished v1 [alipay wallet wechat] "+found)
	st.Equal(t, "counts", s.run(first).Result.Counts.TopUps, 3)
	st.Equal(t, "from the export", fmt.Sprint(named(s.repeatFromExport(first).Findings)), found)

	offered := func() bool { return slices.Contains(st.Must(s.Desk.Show(t.Context(), 2))(t).Actions, "refund") }
	st.Equal(t, "offered before it is credited", offered(), true)
	st.Equal(t, "crediting it", topUp("TOPUP_LATE", ""), "")
	st.Equal(t, "offered afterwards", offered(), false)
	st.Equal(t, "refunding", act(s, s.operator, 2, "resolve", api.Resolution{Action: "refund", Reason: "no order"}), "action_unfit")
	s.night(first + 1)
	s.expectTickets("PAYMENT_MISSING TOPUP_UNPAID open", "ORDER_MISSING TOPUP_LATE closed")
}

func TestFeeTermsAndTheToleranceComeFromTheConfiguration(t *testing.T) {
	s := newShop(t, func(c *config.Config) {
		must(t, c.Nightly.Tolerance.UnmarshalText([]byte("0.05")))
		c.Accounts["wechat"] = config.Account{Kind: config.KindWeChat, FeeRate: &config.Percent{Rate: 6000}, FeeTerms: []config.FeeTerm{
			{Rate: &config.Percent{Rate: 20000}, From: config.Date{Day: first + 1}}, {Rate: &config.Percent{Rate: 30000}, Product: "MICROPAY"},
		}}
	})
	s.Sell("ORDER0", "wechat")
	s.spoil("wechat", first, sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
		lines[0].Amount += 5
		return lines
	}})
	s.night(first)
	st.Equal(t, "within the tolerance", slices.Contains(named(s.run(first).Result.Findings), "AMOUNT_MISMATCH ORDER0"), false)
	st.Equal(t, "before the term", slices.Contains(named(s.run(first).Result.Findings), "FEE_MISMATCH ORDER0"), false)
	s.Sell("ORDER1", "wechat")
	s.night(first + 1)
	s.expect(first+1, "finished v1 [alipay wechat] [FEE_MISMATCH ORDER1]")
}
