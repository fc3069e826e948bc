package sandbox_test

import (
	"context"
	"fmt"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// The channel makes a refund and its answer is lost. The books show what the merchant cannot know.
func Example() {
	box, _ := sandbox.New(sandbox.Config{})
	gateways, _ := box.Gateways()
	paid, _ := box.Force(sandbox.Capture{Account: "alipay", OrderID: "ORDER_0001", Amount: 19_90})

	box.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultAnswerLost })
	_, err := gateways["alipay"].Refund(context.Background(), channels.RefundRequest{
		RefundID: "REFUND_0001", TransactionID: paid.TransactionID, Amount: 5_00, PaymentAmount: paid.Amount, Currency: "CNY",
	})
	fmt.Println(err)
	fmt.Println(box.Books().Refunds[0].State)
	// Output:
	// Alipay: refund: the connection was lost
	// succeeded
}
