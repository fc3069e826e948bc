package scenarios_test

import (
	"testing"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func place(w *st.World, o api.NewOrder) (api.OrderSummary, error) {
	return api.Post[api.OrderSummary](w.T.Context(), w.Shop, "/v1/orders", o)
}

func reprice(w *st.World, id string, amount int64) (fsm.Repricing, error) {
	return api.Post[fsm.Repricing](w.T.Context(), w.Shop, "/v1/orders/"+order+"/repricings", api.NewPrice{ID: id, Amount: amount})
}

func feed(w *st.World) []events.Event {
	return st.Must(api.Get[events.Page](w.T.Context(), w.Shop, "/v1/events"))(w.T).Events
}

func TestAMembershipWithAHyphenatedIDIsPaidAndRefundedAndItsEventsRepeatItsMetadata(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		wanted := api.NewOrder{OrderID: "SO-2026-0001", UserID: "u", Amount: 500, Currency: "CNY", Metadata: fsm.Metadata{"plan": `年卡 "gold"`}}
		first := st.Must(place(w, wanted))(t)
		checkout := st.Must(w.StartPayment(wanted.OrderID, api.NewPayment{Account: account}))(t)
		st.Must(w.Sandbox.Pay(account, checkout.Number))(t)
		w.DeliverNotices()
		st.Equal(t, "refund", w.Refund(wanted.OrderID, "REFUND1", 500), nil)
		finish(w)
		st.Equal(t, "events", w.EventTypes(), []string{"order.paid", "refund.succeeded", "order.refunded"})
		for _, event := range feed(w) {
			st.Equal(t, event.Type, event.Data.Metadata, map[string]string(wanted.Metadata))
		}
		st.Equal(t, "a repeat", st.Must(place(w, wanted))(t), first)
		wanted.Metadata = nil
		_, err := place(w, wanted)
		st.Equal(t, "other metadata", st.Code(err), "id_reused")
		mustVerify(w)
	})
}

func TestAFreeOrderIsPaidAtOnceAndKeepsItsPrices(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	free := st.NewOrder(order)
	free.Amount, free.Items = 0, []fsm.Item{{SKU: st.SKU, Quantity: 1, Price: new(int64(1990))}, {SKU: st.SKU, Quantity: 1, Price: new(int64(0))}}
	first := st.Must(place(w, free))(t)
	st.Equal(t, "status", first.Status, fsm.Paid)
	st.Equal(t, "a repeat", st.Must(place(w, free))(t), first)
	st.Equal(t, "items", w.Order(order).Items, free.Items)
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 8, Sold: 2})
	st.Equal(t, "events", w.EventTypes(), []string{"order.paid"})
	st.Equal(t, "refund", st.Code(w.Refund(order, "REFUND1", 1)), "not_paid")
	free.Items[1].Price = nil
	_, err := place(w, free)
	st.Equal(t, "another price", st.Code(err), "id_reused")
	mustVerify(w)
}

func TestARepricedOrderTakesOnlyItsNewPrice(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Equal(t, "scan", w.Sandbox.Scan(account, order), nil)
		first := st.Must(reprice(w, "first", 1500))(t)
		_, err := w.Sandbox.Pay(account, order)
		st.Equal(t, "paying the old code", err, channels.ErrTradeClosed)
		st.Must(reprice(w, "second", 1200))(t)
		checkout := st.Must(w.StartPayment(order, api.NewPayment{Account: account}))(t)
		st.Equal(t, "a late repeat", st.Must(reprice(w, "first", 1500))(t), first)
		st.Equal(t, "the order's repeat", st.Must(place(w, st.NewOrder(order)))(t).Amount, st.Price)

		force(w, sandbox.Capture{Account: account, OrderID: order})
		finish(w)
		st.Equal(t, "the old price went back", paidBack(w), st.Price)
		st.Equal(t, "why", feed(w)[0].Data.Reason, "paid_old_price")
		st.Equal(t, "the new price", st.Must(w.Sandbox.Pay(account, checkout.Number))(t).Amount, 1200)
		w.DeliverNotices()
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
		st.Equal(t, "tickets", openTickets(w), nil)
		mustVerify(w)
	})
}

func TestABuyerWhoHasJustPaidKeepsTheOldPrice(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		w.Place(order, account)
		st.Must(w.Sandbox.Pay(account, order))(t)
		_, err := reprice(w, "first", 2500)
		st.Equal(t, "repricing", st.Code(err), "already_paid")
		st.Equal(t, "stock", w.Stock(st.SKU), sold)
	})
}
