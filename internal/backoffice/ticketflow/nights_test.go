package ticketflow_test

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// The other tests make their findings. Here the nightly run makes them, from the sandbox's bills.
func TestDecisionsStandOverRealNights(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	anna := o.hire("anna", staff.Approve)
	for _, id := range []string{"ORDER1", "ORDER2", "ORDER3"} {
		order := st.NewOrder(id)
		order.ExpiresIn = new(int64(24 * 3600))
		o.Skip(time.Hour)
		st.Must(api.Post[api.OrderSummary](t.Context(), o.Shop, "/v1/orders", order))(t)
		o.capture("wechat", id, 1900)
	}
	o.payLate("wechat", "ORDER4")
	o.Pass(21*time.Hour + 5*time.Minute) // to 10:05, when the bills are out
	o.expect("PAID_AFTER_CANCEL closed repaired", "AMOUNT_MISMATCH open", "AMOUNT_MISMATCH open", "AMOUNT_MISMATCH open")

	st.Equal(t, "decisions", anna.resolve(2, kinds.Apply)+anna.resolve(3, kinds.Refund)+anna.resolve(4, kinds.WriteOff), "")
	for range 3 {
		o.settle()
		o.Pass(24 * time.Hour)
	}
	o.expect("PAID_AFTER_CANCEL closed repaired", "AMOUNT_MISMATCH closed apply", "AMOUNT_MISMATCH closed refund", "AMOUNT_MISMATCH closed write_off")
	st.Equal(t, "changes of the brake", o.count("brake_history"), 0)
	st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), 2)
	st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Paid)
}
