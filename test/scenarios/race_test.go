package scenarios_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

var racingOrders = flag.Int("orders", 200, "orders whose payment races their close")

// start runs a server for real, with River and a socket, until the test ends.
func start(t *testing.T, server *st.Server) api.Client {
	t.Helper()
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- server.Run(ctx, listener) }()
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		stop()
		st.Equal(t, "stopping", <-stopped, nil)
	})
	return api.Client{Server: "http://" + listener.Addr().String(), Token: st.ShopToken, HTTP: &http.Client{Transport: transport}}
}

// eventually waits for a condition, with a bound that only a hang reaches.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for range 6000 {
		if done() {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatalf("never happened: %s", what)
}

// persist repeats a request for as long as a caller is told to.
func persist(request func() error) error {
	err := request()
	for try := 0; try < 20 && st.Code(err) == "unavailable"; try++ {
		err = request()
	}
	return err
}

func TestPaymentsRacingTheirCloseAreEachKeptOrRefundedOnce(t *testing.T) {
	t.Parallel()
	w, orders := st.New(t), *racingOrders
	w.Restock(st.SKU, int64(orders))
	shops := []api.Client{start(t, w.Server), start(t, w.AddServer())}
	var lost sync.Map
	w.Sandbox.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation == sandbox.OpRefund {
			if _, again := lost.LoadOrStore(call.RefundID, true); !again {
				return sandbox.FaultAnswerLost
			}
		}
		return sandbox.FaultNone
	})

	var buyers errgroup.Group
	buyers.SetLimit(32)
	for i := range orders {
		buyers.Go(func() error { return raceOneOrder(t.Context(), w, shops, i) })
	}
	st.Equal(t, "buyers", buyers.Wait(), nil)
	eventually(t, "every order closed and every refund finished", func() bool {
		var unfinished int
		err := w.Pool.QueryRow(t.Context(), `
			SELECT (SELECT count(*) FROM orders WHERE status = 'INIT') + (SELECT count(*) FROM refunds WHERE status = 'PENDING')`).Scan(&unfinished)
		w.Skip(time.Second)
		return err == nil && unfinished == 0
	})

	books, refunded := w.Sandbox.Books(), map[string]int64{}
	for _, refund := range books.Refunds {
		st.Equal(t, "refund "+refund.RefundID, refund.State, channels.RefundSucceeded)
		refunded[refund.TransactionID] += refund.Amount
	}
	var kept, returned int64
	for _, capture := range books.Captures {
		switch status := w.Order(capture.OrderID).Status; {
		case status == fsm.Paid && refunded[capture.TransactionID] == 0:
			kept++
		case status == fsm.Cancelled && refunded[capture.TransactionID] == capture.Amount:
			returned++
		default:
			t.Errorf("%s is %s, with %d of %d refunded", capture.OrderID, status, refunded[capture.TransactionID], capture.Amount)
		}
	}
	t.Logf("%d payments kept, %d refunded", kept, returned)
	st.Equal(t, "payments", kept+returned, int64(orders))
	st.Equal(t, "refunds", int64(len(books.Refunds)), returned)
	st.Equal(t, "both outcomes occur", kept > 0 && returned > 0, true)
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: returned, Sold: kept})
}

// raceOneOrder has a payment, announced to both servers, meet a close. Half the orders are cancelled on
// request, and the others expire.
func raceOneOrder(ctx context.Context, w *st.World, shops []api.Client, i int) error {
	id, account, chance := fmt.Sprintf("RACE%06d", i), st.Channels[i%2], rand.New(rand.NewPCG(1, uint64(i)))
	request, expires := st.NewOrder(id), i/2%2 == 0
	if expires {
		request.ExpiresIn = new(int64(60))
	}
	err := persist(func() error {
		_, err := api.Post[api.OrderSummary](ctx, shops[i%2], "/v1/orders", request)
		return err
	})
	if err == nil && i/4%2 == 0 {
		_, err = api.Post[api.Checkout](ctx, shops[i%2], "/v1/orders/"+id+"/payments", api.NewPayment{Account: account})
	}
	if err != nil && st.Code(err) != "not_payable" {
		return err
	}
	var race errgroup.Group
	headStart := time.Duration(chance.IntN(40)) * time.Millisecond
	if expires {
		w.Skip(4 * time.Second) // so that it expires within fifteen orders, while its buyer hesitates
		headStart *= 20
	} else {
		race.Go(func() error {
			err := persist(func() error {
				_, err := api.Post[api.OrderSummary](ctx, shops[0], "/v1/orders/"+id+"/cancel", api.None{})
				return err
			})
			if st.Code(err) == "already_paid" {
				return nil
			}
			return err
		})
	}
	time.Sleep(headStart)
	capture, err := w.Sandbox.Force(sandbox.Capture{Account: account, OrderID: id, Amount: st.Price})
	for _, shop := range shops {
		race.Go(func() (failure error) {
			for range 20 {
				if failure = w.Sandbox.Deliver(ctx, shop.HTTP.Transport, sandbox.Notice{URL: shop.Server + "/hooks/" + account, Capture: capture}); failure == nil {
					break
				}
			}
			return failure
		})
	}
	return cmp.Or(race.Wait(), err)
}
