package alipay_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// Alipay has no trade to close until the buyer scans the code, so the order can still be paid afterwards.
func ExampleGateway_CloseTrade() {
	ctx := context.Background()
	box, _ := sandbox.New(sandbox.Config{})
	gateway, err := alipay.New(box.AlipayConfig("alipay"))
	if err != nil {
		log.Fatal(err)
	}
	_, _ = gateway.StartPayment(ctx, channels.PaymentRequest{OrderID: "ORDER_0001", Amount: 19_90, Currency: "CNY"})

	closed, _ := gateway.CloseTrade(ctx, "ORDER_0001")
	_, _ = box.Pay("alipay", "ORDER_0001")
	later, _ := gateway.QueryTrade(ctx, "ORDER_0001")
	fmt.Println(closed.State, "and then", later.State)
	// Output: unknown and then paid
}
