package servicetest

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
)

// Price is the amount of every order that NewOrder makes, and SKU is its one unit.
const (
	Price = 1990
	SKU   = "CUP"
)

// NewOrder is an order for one unit.
func NewOrder(id string) api.NewOrder {
	return api.NewOrder{OrderID: id, UserID: "buyer", Amount: Price, Currency: "CNY", Items: []fsm.Item{{SKU: SKU, Quantity: 1}}}
}

// Restock adds stock. The same quantity is added to a SKU only once.
func (w *World) Restock(sku string, quantity int64) {
	w.T.Helper()
	adjustment := api.Adjustment{ID: fmt.Sprint("restock", quantity), Quantity: quantity}
	Must(api.Post[api.Adjustment](w.T.Context(), w.Shop, "/v1/stock/"+sku+"/adjustments", adjustment))(w.T)
}

// Place makes NewOrder(id), and starts a payment on each account.
func (w *World) Place(id string, accounts ...string) {
	w.T.Helper()
	Must(api.Post[api.OrderSummary](w.T.Context(), w.Shop, "/v1/orders", NewOrder(id)))(w.T)
	for _, account := range accounts {
		Must(api.Post[api.Checkout](w.T.Context(), w.Shop, "/v1/orders/"+id+"/payments", api.NewPayment{Account: account}))(w.T)
	}
}

// StartPayment asks for what a buyer needs in order to pay.
func (w *World) StartPayment(orderID string, payment api.NewPayment) (api.Checkout, error) {
	return api.Post[api.Checkout](w.T.Context(), w.Shop, "/v1/orders/"+orderID+"/payments", payment)
}

// Sell places an order, pays it and delivers the notice.
func (w *World) Sell(id, account string) sandbox.Capture {
	w.T.Helper()
	w.Place(id, account)
	capture := Must(w.Sandbox.Pay(account, id))(w.T)
	w.DeliverNotices()
	return capture
}

// Cancel asks to cancel an order.
func (w *World) Cancel(id string) error {
	_, err := api.Post[api.OrderSummary](w.T.Context(), w.Shop, "/v1/orders/"+id+"/cancel", api.None{})
	return err
}

// Refund asks for a refund.
func (w *World) Refund(orderID, refundID string, amount int64, items ...fsm.Item) error {
	_, err := api.Post[api.Refund](w.T.Context(), w.Shop, "/v1/orders/"+orderID+"/refunds", api.NewRefund{RefundID: refundID, Amount: amount, Items: items})
	return err
}

// Order reads an order.
func (w *World) Order(id string) api.Order {
	w.T.Helper()
	return Must(api.Get[api.Order](w.T.Context(), w.Shop, "/v1/orders/"+id))(w.T)
}

// Stock reads a SKU's balances.
func (w *World) Stock(sku string) fsm.Levels {
	w.T.Helper()
	return Must(api.Get[api.Stock](w.T.Context(), w.Shop, "/v1/stock/"+sku))(w.T).Levels
}

// EventTypes gives the type of each of the first thousand events.
func (w *World) EventTypes() (types []string) {
	w.T.Helper()
	for _, event := range Must(api.Get[events.Page](w.T.Context(), w.Shop, "/v1/events?limit=1000"))(w.T).Events {
		types = append(types, event.Type)
	}
	return types
}

// Code gives a problem's code: "" for no error, and the text of any other.
func Code(err error) string {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Code
	} else if err != nil {
		return err.Error()
	}
	return ""
}

// Equal fails the test unless got is want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
