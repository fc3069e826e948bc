package statements_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reconctl/reconctl/channels/statements"
)

func Example() {
	file, err := statements.Open("../../fixtures/alipay/as-downloaded.zip", statements.Options{})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := file.Read(context.Background(), nil) // to reconcile, pass the Add of an engine's Feed
	_ = file.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Format, summary.From, *summary.Balanced)
	fmt.Printf("%+v\n", summary.Totals[0])
	// Output:
	// alipay-trade 2026-03-14 true
	// {Currency:CNY In:{Count:2 Amount:11990} Out:{Count:1 Amount:3000} Fees:69}
}
