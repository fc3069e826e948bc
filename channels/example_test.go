package channels_test

import (
	"context"
	"fmt"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// Closing an order can reveal that the buyer was quicker. The same code serves either channel.
func ExampleGateway() {
	ctx := context.Background()
	box, _ := sandbox.New(sandbox.Config{})
	gateways, _ := box.Gateways()
	for _, account := range []string{"wechat", "alipay"} {
		gateway := gateways[account]
		_, _ = gateway.StartPayment(ctx, channels.PaymentRequest{OrderID: "ORDER_0001", Amount: 19_90, Currency: "CNY"})
		_, _ = box.Pay(account, "ORDER_0001")

		trade, err := gateway.CloseTrade(ctx, "ORDER_0001")
		fmt.Println(account, trade.State, trade.Payment.Amount, err)
	}
	// Output:
	// wechat paid 1990 <nil>
	// alipay paid 1990 <nil>
}
