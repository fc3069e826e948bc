package service_test

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/api"
	. "github.com/reconctl/reconctl/internal/servicetest"
)

func TestSmoke(t *testing.T) {
	for _, account := range Channels {
		w := New(t)
		w.Restock(SKU, 10)
		w.Sell("ORDER1", account)
		Equal(t, "refund", Code(w.Refund("ORDER1", "REFUND1", Price, fsm.Item{SKU: SKU, Quantity: 1})), "")
		w.Work()
		w.DeliverNotices()
		Equal(t, "status", w.Order("ORDER1").Status, fsm.Refunded)
		w.Place("ORDER2", account)
		w.Place("ORDER3")
		w.Pass(time.Minute)
		w.Pass(14 * time.Minute)
		Equal(t, "status", w.Order("ORDER2").Status, fsm.Cancelled)
		Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "ORDER2"}))(t)
		Must(w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: "ORDER9", Amount: 5}))(t)
		w.DeliverNotices()
		w.Work()
		w.Pass(time.Minute)
		Equal(t, "state", w.Sandbox.Books().Refunds[1].State, channels.RefundSucceeded)
		Equal(t, "stock", w.Stock(SKU), fsm.Levels{Available: 10})
		t.Log(w.EventTypes(), w.Order("ORDER2"))
		Must(api.Get[struct{}](t.Context(), w.Shop, "/openapi.json"))(t)
	}
}
