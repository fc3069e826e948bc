package simulation

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/shop/events"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

const (
	wallet       = "wallet"
	saleSKU      = "HOT"
	saleLimit    = 2
	ordersPerDay = 16
)

// No channel takes the last as a number.
var idForms = []string{"ORDER_%02d", "ORDER_%02d", "ORDER_%02d", "SO-2026-%02d"}

var users = []string{"ann", "bo", "chen"}

func (w *world) client(token string) api.Client {
	return api.Client{Server: "http://shop.test", Token: token, HTTP: &http.Client{Transport: &w.server}}
}

func post[In any](w *world, path string, in In, then func(refusal string)) {
	postAs(w, st.ShopToken, path, in, then)
}

func postAs[In any](w *world, token, path string, in In, then func(refusal string)) {
	exchange(w, token, path, in, func(_ struct{}, refusal string) { then(refusal) })
}

// exchange sends a request until it gets a sure answer, and gives then that with the refusal's code, or "" for a success.
func exchange[In, Out any](w *world, token, path string, in In, then func(answer Out, refusal string)) {
	var try func(wait time.Duration)
	try = func(wait time.Duration) {
		before := w.server.mishaps.Load()
		answer, err := api.Post[Out](w.t.Context(), w.client(token), path, in)
		problem, answered := errors.AsType[*api.Problem](err)
		switch {
		case err == nil:
			w.happened("request accepted", path)
			then(answer, "")
		case !answered || problem.Status >= http.StatusInternalServerError:
			w.tryAgain(before, fmt.Errorf("%s: %w", path, err), wait, try)
		case problem.Status == http.StatusConflict && problem.Code != "id_reused":
			w.happened("request refused: "+problem.Code, path)
			then(answer, problem.Code)
		default:
			w.t.Errorf("%s: %v", path, err)
		}
	}
	try(time.Second)
}

// mustPost is post for a request that cannot be refused.
func mustPost[In any](w *world, path string, in In, then func()) {
	post(w, path, in, func(refusal string) {
		if refusal != "" {
			w.t.Errorf("%s: %s", path, refusal)
		}
		then()
	})
}

// openShop stocks the shelves, and plans each day's orders. A third of them come in the last minutes before midnight.
func (w *world) openShop() {
	w.restock("CUP", 1000, func() {})
	w.restock("TEA", 12, func() {}) // it sells out
	w.restock(saleSKU, 5, func() {
		sale := fsm.Sale{ID: "spring", SKU: saleSKU, StartsAt: firstMidnight.Add(8 * time.Hour), EndsAt: firstMidnight.Add(45 * time.Hour), UserLimit: saleLimit}
		mustPost(w, "/v1/sales", sale, func() { w.record.OnSale(saleSKU, saleLimit) })
	})
	d := w.dice("shop")
	for n := range tradingDays * ordersPerDay {
		midnight := firstMidnight.Add(time.Duration(1+n/ordersPerDay) * day)
		at := midnight.Add(-d.upTo(oneOf(d, 18*time.Hour, 18*time.Hour, 3*time.Minute)))
		w.at(at, func() { w.visit(fmt.Sprintf(idForms[n%len(idForms)], n)) })
		if n%4 == 0 {
			w.at(at.Add(-d.upTo(4*time.Hour)), func() { w.useWallet(fmt.Sprintf("MOVE_%02d", n)) })
		}
	}
}

func (w *world) restock(sku string, quantity int64, then func()) {
	mustPost(w, "/v1/stock/"+sku+"/adjustments", api.Adjustment{ID: "opening", Quantity: quantity}, func() {
		w.record.Restocked(sku, quantity)
		then()
	})
}

func (w *world) useWallet(id string) {
	d := w.dice(id)
	from, amount := d.IntN(len(users)), 1+d.Int64N(100_00)
	user, other := users[from], users[(from+1)%len(users)]
	moved := func(toUser, toOther int64) func(string) {
		return func(refusal string) {
			if refusal == "" {
				w.record.WalletMoved(user, toUser)
				w.record.WalletMoved(other, toOther)
				w.mustHold("wallet movement", `FROM wallet_entries WHERE cause = $1`, id)
			}
		}
	}
	path := "/v1/wallets/" + user
	switch d.IntN(6) {
	case 0:
		post(w, path+"/deductions", api.NewMovement{ID: id, Amount: amount, Currency: "CNY"}, moved(-amount, 0))
	case 1:
		post(w, path+"/transfers", api.NewTransfer{ID: id, To: other, Amount: amount, Currency: "CNY"}, moved(-amount, amount))
	default:
		post(w, path+"/top-ups", api.NewMovement{ID: id, Amount: 2 * amount, Currency: "CNY"}, moved(2*amount, 0))
	}
}

// takeWebhooks has the events sent to a shop that sometimes fails. Otherwise it reads the feed.
func (w *world) takeWebhooks() {
	shop := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		var event events.Event
		if err := json.NewDecoder(request.Body).Decode(&event); err != nil {
			w.t.Error(err)
		}
		if w.server.down.Load() || w.stormy() && w.dice("webhook", event.ID).chance(15) {
			w.happened("webhook refused", event.Type, event.Data.OrderID)
			answer.WriteHeader(http.StatusBadGateway)
			return
		}
		w.record.Heard(event)
	}))
	w.t.Cleanup(shop.Close)
	w.settings.Events.URL = config.NewSecret(shop.URL)
	w.settings.Events.Secret = config.NewSecret("whsec_" + base64.StdEncoding.EncodeToString(make([]byte, 24)))
}

func (w *world) readFeed() {
	for page := (events.Page{HasMore: !w.settings.Events.URL.Given()}); page.HasMore; {
		page = st.Must(api.Get[events.Page](w.t.Context(), w.client(st.ShopToken), "/v1/events?limit=40&cursor="+page.NextCursor))(w.t)
		for _, event := range page.Events {
			w.record.Heard(event)
		}
	}
}
