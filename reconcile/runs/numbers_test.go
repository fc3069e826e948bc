package runs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

func TestTheNightAndItsExportLeadFromAnyNumberToItsOrder(t *testing.T) {
	s := newShop(t, smallPartitions)
	again := func(id, account string) string {
		s.Place(id, account)
		return st.Must(s.StartPayment(id, api.NewPayment{Account: account, Description: "another"}))(t).Number
	}
	for _, account := range st.Channels {
		st.Must(s.Sandbox.Pay(account, again("CHANGED_"+account, account)))(t)
		second := again("TWICE_"+account, account)
		st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "TWICE_" + account}))(t)
		st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: second}))(t)
		s.DeliverNotices()
		must(t, s.Refund("CHANGED_"+account, "REFUND_"+account, 500))
	}
	s.settle()
	late := again("UNHEARD", "wechat")
	must(t, s.Cancel("UNHEARD"))
	s.capture(late, "wechat")
	s.Pass(time.Minute)
	s.night(first)

	result := s.run(first).Result
	st.Equal(t, "findings", named(result.Findings), []string{"PAID_AFTER_CANCEL UNHEARD"})
	repeated := s.repeatFromExport(first)
	st.Equal(t, "findings from the export", named(repeated.Findings), named(result.Findings))
	st.Equal(t, "bridges", fmt.Sprint(repeated.Bridges), fmt.Sprint(result.Bridges))

	s.settle()
	repaired := s.Order("UNHEARD").Payments[0]
	st.Equal(t, "the repair found the number", repaired.Number, late)
	st.Equal(t, "and returned the payment", repaired.Status, fsm.PaymentReturned)
}

func TestFreeOrdersServicesAndOldPricesRaiseNoAlarm(t *testing.T) {
	s := newShop(t)
	free, service := st.NewOrder("FREE-1"), st.NewOrder("SERVICE-1")
	free.Amount, service.Items = 0, nil
	for _, order := range []api.NewOrder{free, service} {
		st.Must(api.Post[api.OrderSummary](t.Context(), s.Shop, "/v1/orders", order))(t)
	}
	s.Place("CHEAPER", "alipay")
	st.Must(api.Post[fsm.Repricing](t.Context(), s.Shop, "/v1/orders/CHEAPER/repricings", api.NewPrice{ID: "1", Amount: 1000}))(t)
	st.Must(s.Sandbox.Pay("alipay", "CHEAPER"))(t) // a code that was never scanned cannot be closed
	for _, id := range []string{"SERVICE-1", "CHEAPER"} {
		st.Must(s.Sandbox.Pay("wechat", st.Must(s.StartPayment(id, api.NewPayment{Account: "wechat"}))(t).Number))(t)
	}
	s.DeliverNotices()
	s.settle()
	s.night(first)
	for name, result := range map[string]*reconcile.Result{"the night": s.run(first).Result, "its export": s.repeatFromExport(first)} {
		st.Equal(t, name, named(result.Findings), nil)
		st.Equal(t, name+" matched", result.Counts.MatchedPayments, 2)
	}
}
