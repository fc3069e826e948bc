package wechat_test

import (
	"fmt"
	"log"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/wechat"
)

func ExampleGateway_ReadNotice() {
	box, _ := sandbox.New(sandbox.Config{})
	gateway, err := wechat.New(box.WeChatConfig("wechat")) // a real account's keys come from channels.ParsePrivateKey and ParsePublicKey
	if err != nil {
		log.Fatal(err)
	}
	header, body, _ := box.Sign(sandbox.Notice{
		Capture: sandbox.Capture{Account: "wechat", OrderID: "ORDER_0001", TransactionID: "4200000001", Amount: 19_90},
	})

	notice, err := gateway.ReadNotice(header, body)
	fmt.Println(notice.Kind, notice.Payment.OrderID, notice.Payment.Amount, err)
	_, err = gateway.ReadNotice(header, append(body, ' '))
	fmt.Println(err)
	// Output:
	// payment ORDER_0001 1990 <nil>
	// bad signature
}
