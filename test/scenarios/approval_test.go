package scenarios_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// withApprovers has refunds above 10 yuan wait, and gives a way for a named approver to act on one.
func withApprovers(t *testing.T) (*st.World, func(name, refundID, action string) string) {
	t.Parallel()
	w := st.New(t, func(c *config.Config) {
		c.Refunds.ApprovalAbove, c.Accounts["wallet"] = new(int64(10_00)), config.Account{Kind: config.KindWallet}
	})
	w.Restock(st.SKU, 10)
	people := map[string]api.Client{}
	for _, name := range []string{"ann", "bo"} {
		people[name] = w.AddServer().Client(st.Must(staff.Add(t.Context(), w.Pool, staff.Person{Name: name, Role: staff.Approve}, "admin", w.Now()))(t))
	}
	return w, func(name, refundID, action string) string {
		body := map[string]string{}
		if action == "reject" {
			body["reason"] = "worn"
		}
		_, err := api.Post[api.Refund](t.Context(), people[name], "/v1/orders/"+order+"/refunds/"+refundID+"/"+action, body)
		return st.Code(err)
	}
}

func TestARefundThatTakesAnOrderPastTheLimitWaitsForAnotherPerson(t *testing.T) {
	for _, account := range []string{"wechat", "wallet"} {
		t.Run(account, func(t *testing.T) {
			w, review := withApprovers(t)
			if account == "wallet" {
				st.Must(api.Post[api.Movement](t.Context(), w.Shop, "/v1/wallets/buyer/top-ups", api.NewMovement{ID: "gift", Amount: 5000, Currency: "CNY"}))(t)
				w.Place(order, account)
			} else {
				w.Sell(order, account)
			}
			ask := func(id string) api.Refund {
				return st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/"+order+"/refunds", api.NewRefund{RefundID: id, Amount: 990, Author: "Ann"}))(t)
			}
			st.Equal(t, "below the limit", ask("REFUND1").Approval, "")
			finish(w)
			st.Equal(t, "past it together", ask("REFUND2").Approval, fsm.ApprovalWaiting)
			w.Pass(3 * time.Hour)
			st.Equal(t, "refunded meanwhile", w.Order(order).Refunded, 990)
			st.Equal(t, "waiting", walk(w, "refunds?approval=waiting"), "REFUND2")
			st.Equal(t, "its author", review("ann", "REFUND2", "approve"), "own_refund")
			st.Equal(t, "rejecting", review("bo", "REFUND2", "reject"), "")
			st.Equal(t, "approving after that", review("bo", "REFUND2", "approve"), "refund_not_waiting")

			first := ask("REFUND3")
			st.Equal(t, "approving", review("bo", "REFUND3", "approve")+review("bo", "REFUND3", "approve"), "")
			finish(w)
			st.Equal(t, "refunded", w.Order(order).Refunded, 1980)
			st.Equal(t, "a repeat", ask("REFUND3"), first)
			st.Equal(t, "tickets", openTickets(w), nil)
			mustVerify(w)
		})
	}
}

func TestOfAnApprovalAndARejectionAtOnceOneStands(t *testing.T) {
	w, review := withApprovers(t)
	w.Sell(order, "alipay")
	st.Equal(t, "refund", w.Refund(order, "REFUND1", st.Price), nil)
	var approved, rejected string
	var both sync.WaitGroup
	both.Go(func() { approved = review("ann", "REFUND1", "approve") })
	both.Go(func() { rejected = review("bo", "REFUND1", "reject") })
	both.Wait()
	finish(w)
	st.Equal(t, "one is refused", approved+rejected, "refund_not_waiting")
	st.Equal(t, "paid back", paidBack(w) == st.Price, approved == "")
}

type reasonsSeen struct {
	channels.Gateway
	reasons chan string
}

func (g reasonsSeen) Refund(ctx context.Context, request channels.RefundRequest) (channels.RefundResult, error) {
	g.reasons <- request.Reason
	return g.Gateway.Refund(ctx, request)
}

func TestARefundsReasonGoesToItsChannel(t *testing.T) {
	onBothChannels(t, func(t *testing.T, w *st.World, account string) {
		gateway := reasonsSeen{st.Must(w.Sandbox.Gateways())(t)[account], make(chan string, 1)}
		w.Server = w.AddServerWith(map[string]channels.Gateway{account: gateway})
		w.Sell(order, account)
		st.Must(api.Post[api.Refund](t.Context(), w.Shop, "/v1/orders/"+order+"/refunds", api.NewRefund{RefundID: "REFUND1", Amount: 5, Reason: "杯子破了"}))(t)
		finish(w)
		st.Equal(t, "paid back", paidBack(w), 5)
		st.Equal(t, "reason", <-gateway.reasons, "杯子破了")
	})
}

func TestGoodsComeBackOnceWhetherWithMoneyOrWithout(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Restock(st.SKU, 10)
	cup := fsm.Item{SKU: st.SKU, Quantity: 1}
	giveBack := func(orderID string) error {
		_, err := api.Post[fsm.GoodsReturn](t.Context(), w.Shop, "/v1/orders/"+orderID+"/returns", api.NewReturn{ID: "1", Items: []fsm.Item{cup}})
		return err
	}
	w.Place(order)
	st.Equal(t, "unpaid", st.Code(giveBack(order)), "not_paid")
	w.Sell(order, "wechat")
	st.Equal(t, "twice", st.Code(giveBack(order))+st.Code(giveBack(order)), "")
	st.Equal(t, "and with a refund", st.Code(w.Refund(order, "REFUND1", 5, cup)), "refund_exceeds_items")

	w.Sell("ORDER2", "wechat")
	codes := make([]string, 2)
	var both sync.WaitGroup
	both.Go(func() { codes[0] = st.Code(giveBack("ORDER2")) })
	both.Go(func() { codes[1] = st.Code(w.Refund("ORDER2", "REFUND2", 5, cup)) })
	both.Wait()
	finish(w)
	st.Equal(t, "at once", slices.Sorted(slices.Values(codes)), []string{"", "refund_exceeds_items"})
	st.Equal(t, "stock", w.Stock(st.SKU), untouched)
	mustVerify(w)
}
