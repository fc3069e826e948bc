package service_test

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/api"
	st "github.com/reconctl/reconctl/internal/servicetest"
)

func TestSmoke(t *testing.T) {
	for _, account := range st.Channels {
		w := st.New(t)
		w.Restock(st.SKU, 10)
		w.Sell("ORDER1", account)
		st.Equal(t, "refund", st.Code(w.Refund("ORDER1", "REFUND1", st.Price, fsm.Item{SKU: st.SKU, Quantity: 1})), "")
		w.Work()
		w.DeliverNotices()
		st.Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)
		w.Place("ORDER2", account)
		w.Place("ORDER3")
		w.Pass(time.Minute)
		w.Pass(14 * time.Minute)
		st.Equal(t, "status", w.Order("ORDER2").Status, fsm.Cancelled)
		st.Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "ORDER2"}))(t)
		st.Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "ORDER9", Amount: 5}))(t)
		w.DeliverNotices()
		w.Work()
		w.Pass(time.Minute)
		st.Equal(t, "state", w.Sandbox.Books().Refunds[1].State, channels.RefundSucceeded)
		st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 10})
		t.Log(w.EventTypes(), w.Order("ORDER2"))
		st.Must(api.Get[struct{}](t.Context(), w.Shop, "/openapi.json"))(t)
	}
}
