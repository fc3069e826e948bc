package flashsale_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestABadSaleIsRefusedByField(t *testing.T) {
	s := newShop(t, false, 1)
	for field, spoil := range map[string]func(*fsm.Sale){
		"ends_at":    func(sale *fsm.Sale) { sale.EndsAt = sale.StartsAt.Add(-time.Second) },
		"starts_at":  func(sale *fsm.Sale) { sale.StartsAt = time.Time{} },
		"sku":        func(sale *fsm.Sale) { sale.SKU = "SAUCER" },
		"user_limit": func(sale *fsm.Sale) { sale.UserLimit = 0 },
		"sale_id":    func(sale *fsm.Sale) { sale.ID = "" },
	} {
		sale := spring
		spoil(&sale)
		if problem, _ := errors.AsType[*api.Problem](s.declare(sale)); problem == nil || problem.Field != field || problem.Status != http.StatusBadRequest {
			t.Errorf("%s: got %+v", field, problem)
		}
	}
	st.Equal(t, "sales", st.Must(api.Get[api.Sales](t.Context(), s.Shop, "/v1/sales"))(t).Sales, []fsm.Sale{})
}

func TestASaleKeepsItsWindowAndItsLimit(t *testing.T) {
	eachWay(t, 3, func(t *testing.T, s *shop) {
		earlier := s.buy("EARLIER", "ann", "201")
		later := spring
		later.StartsAt = st.Start.Add(time.Minute)
		s.must(s.declare(later))
		s.must(s.declare(later))
		st.Equal(t, "sales", st.Must(api.Get[api.Sales](t.Context(), s.Shop, "/v1/sales"))(t).Sales, []fsm.Sale{later})
		s.buy("ORDER1", "ann", "sale_not_started")
		st.Equal(t, "a repeat from before the sale", s.buy("EARLIER", "ann", "201"), earlier)

		s.Skip(time.Minute)
		s.send(order("ORDER1", "ann", fsm.Item{SKU: st.SKU, Quantity: 1}, fsm.Item{SKU: st.SKU, Quantity: 1}), "", "user_limit_exceeded")
		first := s.buy("ORDER1", "ann", "201")
		s.buy("ORDER2", "ann", "user_limit_exceeded")
		s.buy("ORDER3", "bo bo", "201")
		s.buy("ORDER4", "cy", "sold_out")
		s.buy("ORDER1", "cy", "id_reused")
		st.Equal(t, "a repeat when sold out", s.buy("ORDER1", "ann", "201"), first)

		s.Pass(9 * time.Minute)
		s.Restock(st.SKU, 5)
		s.buy("ORDER4", "cy", "sale_ended")
		st.Equal(t, "a repeat after the end", s.buy("ORDER1", "ann", "201"), first)
		st.Equal(t, "removing", s.request(http.MethodDelete, "/v1/sales/spring", nil, "").Code, http.StatusNoContent)
		st.Equal(t, "removing another", s.request(http.MethodDelete, "/v1/sales/autumn", nil, "").Code, http.StatusNotFound)
		s.buy("ORDER2", "ann", "201")
		st.Equal(t, "alerts", s.alerts(), "")
	})
}

func TestStockThatComesBackIsOnSaleAgainOnce(t *testing.T) {
	eachWay(t, 1, func(t *testing.T, s *shop) {
		s.must(s.declare(spring))
		first := s.buy("ORDER1", "ann", "201")
		s.must(s.Cancel("ORDER1"))
		st.Must(s.AddServer().Jobs.Step(t.Context()))(t)
		s.Work()
		st.Equal(t, "a repeat of the cancelled order", s.buy("ORDER1", "ann", "201"), first)
		s.buy("ORDER2", "ann", "201")
		s.buy("ORDER3", "bo", "sold_out")

		s.Restock(st.SKU, 2)
		s.Work()
		s.Sell("ORDER3", "wechat")
		s.buy("ORDER4", "cy", "201")
		s.buy("ORDER5", "di", "sold_out")

		s.must(s.Refund("ORDER3", "REFUND3", st.Price, fsm.Item{SKU: st.SKU, Quantity: 1}))
		s.Work()
		s.DeliverNotices()
		s.Work()
		s.buy("ORDER5", "buyer", "user_limit_exceeded")
		s.buy("ORDER5", "di", "201")
		s.Pass(time.Minute)
		st.Equal(t, "corrections", s.metric("reconctl_sale_corrections_total"), "0")
	})
}

func TestARefusedOrderGivesBackWhatItsOtherItemsTook(t *testing.T) {
	eachWay(t, 1, func(_ *testing.T, s *shop) {
		s.Restock("PLATE", 1)
		s.Restock("SPOON", 1)
		s.must(s.declare(spring))
		s.must(s.declare(fsm.Sale{ID: "summer", SKU: "PLATE", StartsAt: spring.StartsAt, EndsAt: spring.EndsAt, UserLimit: 5}))
		cup := fsm.Item{SKU: st.SKU, Quantity: 1}
		s.send(order("ORDER1", "ann", cup, fsm.Item{SKU: "PLATE", Quantity: 2}), "", "sold_out")
		s.send(order("ORDER2", "ann", cup, fsm.Item{SKU: "SPOON", Quantity: 2}), "", "sold_out")
		s.send(order("ORDER3", "ann", cup, fsm.Item{SKU: "PLATE", Quantity: 1}), "respond-async", "201")
	})
}
