package runs_test

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func (s *shop) payAtWeChat(id string) {
	s.T.Helper()
	st.Must(s.Sandbox.Pay("wechat", st.Must(s.StartPayment(id, api.NewPayment{Account: "wechat"}))(s.T).Number))(s.T)
	s.DeliverNotices()
}

func TestPartPaymentsAndPaidTopUpsGiveNoFinding(t *testing.T) {
	s := newShop(t, func(c *config.Config) { c.Accounts["balance"] = config.Account{Kind: config.KindWallet} })
	st.Must(api.Post[api.None](t.Context(), s.Shop, "/v1/orders", api.NewOrder{OrderID: "TOPUP1", UserID: "buyer", Amount: 50_00, Currency: "CNY", TopUp: true}))(t)
	s.payAtWeChat("TOPUP1")
	for _, id := range []string{"HALVES", "REFUNDED", "EXPIRED"} {
		s.Place(id)
		st.Must(s.StartPayment(id, api.NewPayment{Account: "balance", Amount: new(int64(st.Price / 2))}))(t)
	}
	s.payAtWeChat("HALVES")
	s.payAtWeChat("REFUNDED")
	must(t, s.Refund("REFUNDED", "REFUND1", st.Price))
	s.Pass(time.Minute)
	s.Pass(time.Hour)

	s.night(first)
	s.expect(first, "finished v1 [alipay balance wechat] []")
	counts := s.run(first).Result.Counts
	st.Equal(t, "payments, refunds and top-ups", []int64{counts.MatchedPayments, counts.MatchedRefunds, counts.TopUps}, []int64{5, 2, 1})
	st.Equal(t, "findings from the export", named(s.repeatFromExport(first).Findings), nil)

	must(t, s.Refund("HALVES", "REFUND2", st.Price-100))
	must(t, s.Refund("HALVES", "REFUND3", 100))
	must(t, s.Refund("TOPUP1", "REFUND4", 10_00))
	s.Pass(time.Minute)
	s.Pass(time.Hour)
	s.night(first + 1)
	s.expect(first+1, "finished v1 [alipay balance wechat] []")
	st.Equal(t, "refunds on the next day", s.run(first+1).Result.Counts.MatchedRefunds, 4)
	s.expectTickets()
}

func TestTheNightExpectsATransferOnTheBanksStatement(t *testing.T) {
	s := newShop(t, func(c *config.Config) { c.Nightly.PartitionOrders = 2 })
	s.Sell("ORDER1", "wechat")
	for id, reference := range map[string]string{"BY_NUMBER": "B1", "BY_REMARK": "slip 2", "NEVER_CAME": "B3"} {
		s.Place(id)
		st.Must(api.Post[api.Payment](t.Context(), s.Shop, "/v1/orders/"+id+"/offline-payments", api.NewOfflinePayment{Reference: reference, Amount: st.Price, Author: "li"}))(t)
	}
	s.night(first)
	s.expect(first, "finished v1 [alipay wechat] []")
	st.Equal(t, "complete with no statement of the bank", s.run(first).Result.Complete(), false)

	const statement = "交易日期,交易流水号,借方发生额,贷方发生额,余额,对方户名,摘要\n20260314,B1,0,19.90,1019.90,甲公司,货款\n20260314,B2,0,19.90,1039.80,乙公司,货款 BY_REMARK\n"
	st.Must(s.upload("name=bank.csv", []byte(statement)))(t)
	s.Work()
	s.expect(first, "finished v2 [alipay bank wechat] [PAYMENT_MISSING NEVER_CAME]")
	st.Equal(t, "unclaimed", len(s.run(first).Result.Unclaimed), 0)
	st.Equal(t, "findings from the export", named(s.repeatFromExport(first).Findings), []string{"PAYMENT_MISSING NEVER_CAME"})

	s.night(first + 1)
	st.Must(s.upload("name=next.csv", []byte("交易日期,交易流水号,借方发生额,贷方发生额,余额,对方户名,摘要\n20260315,B3,0,19.90,1059.70,丙公司,货款\n")))(t)
	s.Work()
	s.expectTickets("PAYMENT_MISSING NEVER_CAME closed")
}

func TestASecondPaymentIsNotTakenForTheFirstWhileThatOnesBillIsLate(t *testing.T) {
	s := newShop(t, proposeOnly)
	s.Sell("ORDER1", "alipay")
	s.capture("ORDER1", "wechat")
	s.holdBills("alipay")
	s.night(first)
	s.expect(first, "waiting v1 [wechat] [DUPLICATE_PAYMENT ORDER1]")
}
