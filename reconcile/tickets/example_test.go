package tickets_test

import (
	"fmt"

	"github.com/reconctl/reconctl/reconcile/tickets"
)

// A callback and a run name a payment's cause alike, so whichever comes second finds the first one's ticket.
func ExamplePaymentCause() {
	fmt.Println(tickets.PaymentCause("wechat", "4200002026031400000001"))
	// Output: payment/wechat/4200002026031400000001
}
