package scenarios_test

import (
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// walk follows a list two rows at a time, and gives the ids.
func walk(w *st.World, list string) string {
	var ids []string
	for cursor := ""; ; {
		page := st.Must(api.Get[struct {
			Orders     []api.OrderSummary
			Refunds    []api.Refund
			Stock      []api.Stock
			NextCursor string `json:"next_cursor"`
		}](w.T.Context(), w.Shop, "/v1/"+list+"&limit=2&cursor="+cursor))(w.T)
		for _, o := range page.Orders {
			ids = append(ids, o.OrderID)
		}
		for _, r := range page.Refunds {
			ids = append(ids, r.RefundID)
		}
		for _, s := range page.Stock {
			ids = append(ids, s.SKU)
		}
		if cursor = page.NextCursor; cursor == "" {
			return strings.Join(ids, " ")
		}
	}
}

func TestListsAreFilteredAndPagedWithNoRowLostOrRepeated(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	for sku, quantity := range map[string]int64{st.SKU: 10, "CUP-L": 1, "POT": 2, "茶": 9} {
		w.Restock(sku, quantity)
	}
	w.Sell("ORDER1", "wechat")
	w.Sell("ORDER2", "alipay")
	st.Equal(t, "refund", w.Refund("ORDER2", "REFUND2", st.Price), nil)
	finish(w)
	w.Skip(800 * 24 * time.Hour)
	for _, id := range []string{"ORDER3", "ORDER4", "ORDER5"} { // at one instant, so that a page ends among them
		w.Place(id)
	}
	w.Skip(time.Minute)
	other := st.NewOrder("ORDER6")
	other.UserID = "other"
	st.Must(place(w, other))(t)
	st.Equal(t, "refund", w.Refund("ORDER1", "REFUND1", 5), nil)
	st.Equal(t, "refund", w.Refund("ORDER1", "REFUND3", 5), nil)
	st.Must(w.Pool.Exec(t.Context(), `SELECT brin_summarize_new_values('orders_by_time'), brin_summarize_new_values('orders_by_user')`))(t)

	for list, want := range map[string]string{
		"orders?":                              "ORDER6 ORDER5 ORDER4 ORDER3 ORDER2 ORDER1",
		"orders?status=INIT&user_id=buyer":     "ORDER5 ORDER4 ORDER3",
		"orders?status=REFUNDED":               "ORDER2",
		"orders?status=CANCELLED":              "",
		"orders?user_id=other":                 "ORDER6",
		"orders?from=2026-03-14&to=2026-03-14": "ORDER2 ORDER1",
		"orders?from=2026-03-14T02:00:01Z":     "ORDER6 ORDER5 ORDER4 ORDER3",
		"refunds?":                             "REFUND3 REFUND1 REFUND2",
		"refunds?status=PENDING":               "REFUND3 REFUND1",
		"refunds?channel=alipay":               "REFUND2",
		"refunds?order_id=ORDER2":              "REFUND2",
		"refunds?to=2026-03-14":                "REFUND2",
		"stock?":                               "CUP CUP-L POT 茶",
		"stock?prefix=CUP":                     "CUP CUP-L",
		"stock?available_below=3":              "CUP-L POT",
	} {
		st.Equal(t, list, walk(w, list), want)
	}
	st.Equal(t, "the sum refunded", st.Must(api.Get[api.OrderList](t.Context(), w.Shop, "/v1/orders?status=REFUNDED"))(t).Orders[0].Refunded, st.Price)

	for list, want := range map[string]string{
		"orders?user=u": "unknown_field", "orders?status=paid": "invalid_field", "orders?status=PAID&status=INIT": "invalid_field",
		"orders?from=14/3": "invalid_field", "orders?cursor=AAAA": "invalid_field", "orders?user_id=%00": "invalid_field",
		"refunds?limit=1001": "invalid_field", "stock?available_below=few": "invalid_field",
	} {
		_, err := api.Get[api.None](t.Context(), w.Shop, "/v1/"+list)
		st.Equal(t, list, st.Code(err), want)
	}
}
