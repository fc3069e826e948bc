// Command shop is a whole small shop that embeds the order service. It trades with the sandbox, so it needs no account:
//
//	DATABASE_URL=postgres://localhost/empty_database go run ./examples/shop
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
	"github.com/reconctl/reconctl/jobs"
	"github.com/reconctl/reconctl/sql"
)

const price = 19_90

type shop struct {
	pool    *pgxpool.Pool
	machine *fsm.Machine
	cashier *payments.Cashier
	cursor  string // a real shop stores it, in the transaction that acts on the events
	seen    []payments.Event
}

func main() {
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	defer stop()
	pool := must(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	defer pool.Close()
	check(sql.Migrate(ctx, pool))
	must(pool.Exec(ctx, `CREATE TABLE IF NOT EXISTS parcels (order_id text PRIMARY KEY, address text NOT NULL)`))

	// With real accounts, the gateways come from wechat.New and alipay.New.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	box := must(sandbox.New(sandbox.Config{MerchantURL: "http://" + listener.Addr().String()}))
	gateways := must(box.Gateways())
	go box.Run(ctx, sandbox.Delivery{})

	queue := must(jobs.NewQueue(pool))
	machine := fsm.New(pool, fsm.Options{Enqueue: queue.Enqueue})
	cashier := payments.New(machine, payments.Options{
		Accounts: []payments.Account{
			{Name: "wechat", Channel: "wechat", Gateway: gateways["wechat"]},
			{Name: "alipay", Channel: "alipay", Gateway: gateways["alipay"]},
		},
		Wallets: []string{"wallet"},
	})
	runner := jobs.NewRunner(queue, machine, cashier, jobs.Options{})
	stopped := make(chan error)
	go func() { stopped <- runner.Run(ctx) }()

	routes := http.NewServeMux()
	routes.Handle("POST /hooks/{account}", cashier.NoticeHandler())
	go func() { log.Panic((&http.Server{Handler: routes, ReadTimeout: 10 * time.Second}).Serve(listener)) }()

	s := &shop{pool: pool, machine: machine, cashier: cashier}
	s.trade(ctx, box)
	stop()
	check(<-stopped)
}

func (s *shop) trade(ctx context.Context, box *sandbox.Sandbox) {
	must(s.machine.Adjust(ctx, fsm.Adjustment{ID: "delivery-1", SKU: "CUP", Quantity: 3}))

	// Ann scans a code and pays. Later she is given part of the price back.
	check(s.order(ctx, "SO0001", "ann", 1, time.Hour))
	checkout, _, err := s.cashier.StartPayment(ctx, "alipay", channels.PaymentRequest{OrderID: "SO0001", Method: channels.MethodQR})
	check(err)
	fmt.Println("there is a code to scan:", checkout.QRCode != "")
	must(box.Pay("alipay", "SO0001"))
	s.await(ctx, "order.paid", "SO0001")
	must(s.machine.Apply(ctx, fsm.RequestRefund{OrderID: "SO0001", RefundID: "RF0001", Amount: 5_00}))
	s.await(ctx, "refund.succeeded", "SO0001")

	// Bo pays from his wallet, once there is enough in it.
	check(s.order(ctx, "SO0002", "bo", 1, time.Hour))
	payment := fsm.PayFromWallet{OrderID: "SO0002", Account: "wallet"}
	if _, err := s.cashier.PayFromWallet(ctx, payment); errors.Is(err, fsm.ErrInsufficientBalance) {
		fmt.Println("bo must top up first")
	}
	wallets := payments.NewWallets(s.pool, nil)
	must(wallets.TopUp(ctx, payments.TopUp{ID: "gift-card-1", UserID: "bo", Amount: 50_00, Currency: "CNY"}))
	must(s.cashier.PayFromWallet(ctx, payment))
	s.await(ctx, "order.paid", "SO0002")
	fmt.Println("bo has", must(wallets.Balance(ctx, "bo", "CNY")))

	// Cy wants more than is left, orders less, and never pays.
	if err := s.order(ctx, "SO0003", "cy", 2, time.Hour); errors.Is(err, fsm.ErrSoldOut) {
		fmt.Println("two more are too many")
	}
	check(s.order(ctx, "SO0004", "cy", 1, 5*time.Second))
	_, _, err = s.cashier.StartPayment(ctx, "wechat", channels.PaymentRequest{OrderID: "SO0004", Method: channels.MethodQR})
	check(err)
	s.await(ctx, "order.cancelled", "SO0004")

	var parcels int
	check(s.pool.QueryRow(ctx, `SELECT count(*) FROM parcels`).Scan(&parcels))
	fmt.Printf("%d addresses, and stock %+v\n", parcels, must(s.machine.Stock(ctx, "CUP")))
}

// order commits the shop's own row and the order together, or neither.
func (s *shop) order(ctx context.Context, id, user string, cups int64, expiresIn time.Duration) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO parcels VALUES ($1, '1 Example Road') ON CONFLICT DO NOTHING`, id); err != nil {
			return err
		}
		_, err := s.machine.PlaceTx(ctx, tx, fsm.NewOrder{
			ID: id, UserID: user, Amount: cups * price, Currency: "CNY", Items: []fsm.Item{{SKU: "CUP", Quantity: cups}}, ExpiresIn: expiresIn,
		})
		return err
	})
}

// await reads the feed until it has had an event.
func (s *shop) await(ctx context.Context, kind, orderID string) {
	for !slices.ContainsFunc(s.seen, func(e payments.Event) bool { return e.Type == kind && e.Data.OrderID == orderID }) {
		time.Sleep(100 * time.Millisecond)
		page := must(payments.ReadEvents(ctx, s.pool, s.cursor, 100))
		for _, event := range page.Events {
			fmt.Println(event.Type, event.Data.OrderID, event.Data.Amount)
		}
		s.cursor, s.seen = page.NextCursor, append(s.seen, page.Events...)
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
