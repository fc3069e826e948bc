// The Go names that the manual gives in prose or in fragments, used as a reader would use them.
package names_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The fragment of docs/sandbox.md, completed.
func Example_sandbox() {
	ctx, now := context.Background(), time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	box := must(sandbox.New(sandbox.Config{Now: func() time.Time { return now }, Keys: must(sandbox.NewKeys(1024))}))
	gateways := must(box.Gateways())
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		notice := must(gateways["wechat"].ReadNotice(r.Header, must(io.ReadAll(r.Body))))
		fmt.Println(notice.Kind, notice.Payment.OrderID, notice.Payment.Amount)
		gateways["wechat"].AnswerNotice(w, channels.AnswerAccepted)
	})

	must(gateways["wechat"].StartPayment(ctx, channels.PaymentRequest{
		OrderID: "ORDER_0001", Amount: 19_90, Currency: "CNY", ExpiresAt: now.Add(time.Hour), Method: channels.MethodQR,
	}))
	must(box.Pay("wechat", "ORDER_0001"))
	for _, notice := range box.TakeNotices() {
		fmt.Println(box.Deliver(ctx, sandbox.Transport(handler), notice))
	}
	fmt.Println(must(gateways["wechat"].QueryTrade(ctx, "ORDER_0001")).State, box.Books().Captures[0].Amount)
	// Output:
	// payment ORDER_0001 1990
	// <nil>
	// paid 1990
}

// The table below that fragment.
func _(ctx context.Context, box *sandbox.Sandbox, notice sandbox.Notice) {
	var _ http.Handler = box
	_ = sandbox.Config{URL: "http://127.0.0.1:9001"}
	must(box.Force(sandbox.Capture{Account: "wechat", OrderID: "ORDER_0001", Amount: 1}))
	box.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultNone })
	var _ error = box.SetBillFault("wechat", channels.BillRequest{}, sandbox.BillFault{
		Edit: func(lines []sandbox.BillLine) []sandbox.BillLine { return lines }, Truncate: true, WrongHash: true,
	})
	func(http.Header, []byte, error) {}(box.Sign(notice))
	box.Run(ctx, sandbox.Delivery{Transport: http.DefaultTransport, RetryEvery: time.Second})
}
