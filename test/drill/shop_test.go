package drill

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

const (
	buyers    = 32 // at once
	skuCount  = 8
	userCount = 50
	saleSKU   = "HOT"
	saleLimit = 2
	// lateCommit is how long after a 503 its request may still commit.
	lateCommit = 5 * time.Second
)

// post sends a request until it gets a sure answer, and reports whether that was a success.
func post[In any](d *drill, path string, in In) bool {
	var sureFrom time.Time
	for pause := time.Duration(0); d.sleep(pause); pause = rand.N(200 * time.Millisecond) {
		sent := time.Now()
		_, err := api.Post[struct{}](d.ctx, d.shop, path, in)
		problem, answered := errors.AsType[*api.Problem](err)
		switch {
		case err == nil:
			d.count("requests acknowledged")
			return true
		case !answered:
			d.count("requests unanswered")
		case problem.Status == http.StatusServiceUnavailable:
			d.count("requests answered 503")
			sureFrom = time.Now().Add(lateCommit)
		case problem.Status != http.StatusConflict || problem.Code == "id_reused":
			d.t.Errorf("%s: %v", path, err)
			return false
		case sent.Before(sureFrom):
			d.sleep(time.Until(sureFrom))
		default:
			d.count("requests refused")
			return false
		}
	}
	return false
}

// postTwice sometimes sends a request a second time while the first is in hand, as a hasty client does.
func postTwice[In any](d *drill, path string, in In) bool {
	var second sync.WaitGroup
	var secondAccepted bool
	if chance(5) {
		second.Go(func() { secondAccepted = post(d, path, in) })
	}
	accepted := post(d, path, in)
	second.Wait()
	return accepted || secondAccepted
}

func chance(percent float64) bool { return rand.Float64()*100 < percent }
func anyUser() string             { return fmt.Sprint("user", rand.N(userCount)) }
func anyAccount() string          { return st.Channels[rand.N(len(st.Channels))] }

func (d *drill) openShop() {
	restock := func(sku string, quantity int64) {
		if post(d, "/v1/stock/"+sku+"/adjustments", api.Adjustment{ID: "opening", Quantity: quantity}) {
			d.record.Restocked(sku, quantity)
		}
	}
	for n := range skuCount {
		restock(fmt.Sprint("SKU", n), 1_000_000)
	}
	restock(saleSKU, userCount*saleLimit*3/4) // it sells out, and some users reach their limit first
	if post(d, "/v1/sales", fsm.Sale{ID: "drill", SKU: saleSKU, StartsAt: d.now(), EndsAt: time.Now().Add(24 * time.Hour), UserLimit: saleLimit}) {
		d.record.OnSale(saleSKU, saleLimit)
	}
}

// buy makes one order. Most never reach a channel, because signing would then take most of the time.
func (d *drill) buy(id string) {
	order := api.NewOrder{
		OrderID: id, UserID: anyUser(), Amount: 2 + rand.N[int64](50_00), Currency: "CNY", ExpiresIn: new(2 + rand.N[int64](8)),
		Items: []fsm.Item{{SKU: fmt.Sprint("SKU", rand.N(skuCount)), Quantity: 1 + rand.N[int64](3)}},
	}
	if chance(20) {
		order.Items = append(order.Items, fsm.Item{SKU: fmt.Sprint("SKU", rand.N(skuCount)), Quantity: 1})
	}
	if chance(3) {
		inSale := order
		inSale.OrderID, inSale.Items = id+"_SALE", []fsm.Item{{SKU: saleSKU, Quantity: 1}}
		d.shopFor(inSale)
	}
	d.shopFor(order)
}

func (d *drill) shopFor(order api.NewOrder) {
	if !postTwice(d, "/v1/orders", order) {
		return
	}
	d.count("orders")
	d.record.Placed(order)
	// These race each other. With none of them, the order expires.
	var steps sync.WaitGroup
	if chance(8) {
		steps.Go(func() { d.payAtChannel(order) })
	}
	if chance(12) {
		steps.Go(func() { d.payFromWallet(order) })
	}
	if chance(0.5) {
		// Only its notice can tell of this one.
		if _, err := d.box.Force(sandbox.Capture{Account: anyAccount(), OrderID: order.OrderID, Amount: order.Amount}); err != nil {
			d.t.Error(err)
		}
	}
	if chance(12) && d.sleep(rand.N(20*time.Millisecond)) {
		if postTwice(d, "/v1/orders/"+order.OrderID+"/cancel", api.None{}) {
			d.record.Cancelled(order.OrderID)
		} else {
			d.record.Paid(order.OrderID)
		}
	}
	steps.Wait()
}

func (d *drill) payAtChannel(order api.NewOrder) {
	account := anyAccount()
	if !post(d, "/v1/orders/"+order.OrderID+"/payments", api.NewPayment{Account: account}) || chance(10) {
		return
	}
	if _, err := d.box.Pay(account, order.OrderID); err == nil && chance(20) && d.sleep(200*time.Millisecond) {
		d.askForRefunds(order, account)
	}
}

func (d *drill) payFromWallet(order api.NewOrder) {
	path, other := "/v1/wallets/"+order.UserID, anyUser()
	if chance(25) && postTwice(d, path+"/top-ups", api.NewMovement{ID: order.OrderID, Amount: 3 * order.Amount, Currency: "CNY"}) {
		d.record.WalletMoved(order.UserID, 3*order.Amount)
	}
	if chance(10) && other != order.UserID && postTwice(d, path+"/transfers", api.NewTransfer{ID: order.OrderID, To: other, Amount: 5_00, Currency: "CNY"}) {
		d.record.WalletMoved(order.UserID, -5_00)
		d.record.WalletMoved(other, 5_00)
	}
	if postTwice(d, "/v1/orders/"+order.OrderID+"/payments", api.NewPayment{Account: "wallet"}) {
		d.record.PaidFromWallet(order.OrderID)
		if chance(10) {
			d.askForRefunds(order, "wallet")
		}
	}
}

// askForRefunds sends two at once, which together may be less than the payment, all of it, or too much.
func (d *drill) askForRefunds(order api.NewOrder, account string) {
	second := max(1, order.Amount-order.Amount/2+rand.N[int64](3)-1)
	if account == "wechat" {
		second = order.Amount // only one fits, since the other would have to wait a minute
	}
	var both sync.WaitGroup
	for _, refund := range []api.NewRefund{
		{RefundID: fmt.Sprintf("R%d", d.refundNumber.Add(1)+1e6), Amount: order.Amount / 2, Items: order.Items[:1]},
		{RefundID: fmt.Sprintf("R%d", d.refundNumber.Add(1)+1e6), Amount: second},
	} {
		both.Go(func() {
			if postTwice(d, "/v1/orders/"+order.OrderID+"/refunds", refund) {
				d.record.RefundAccepted(order.OrderID, refund)
			}
		})
	}
	both.Wait()
}

// readFeed goes on from the shop's cursor, and reports whether it has caught up.
func (d *drill) readFeed() bool {
	page, err := api.Get[events.Page](d.ctx, d.shop, "/v1/events?limit=1000&cursor="+d.cursor)
	if err != nil {
		return false
	}
	for _, event := range page.Events {
		d.record.Heard(event)
	}
	d.cursor = page.NextCursor
	return !page.HasMore
}
