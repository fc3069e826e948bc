package runs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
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
