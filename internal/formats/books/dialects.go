package books

import (
	"slices"

	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// dialect holds the names and words of one shop system that would be a guess in any other's export.
type dialect struct {
	name     string
	marks    []string // headers, any of which shows that the export is this system's
	columns  map[Field]string
	statuses vocabulary
	untimed  string // a status that is PAID only with a time of payment
	channel  string // if the export has no such column
}

var dialects = []dialect{
	{
		name: "Shopify", marks: []string{"Lineitem name", "Lineitem quantity", "Lineitem sku"},
		columns:  map[Field]string{orderID: "Name"},
		statuses: words("INIT authorized partially_paid"),
	},
	{
		name: "WooCommerce", marks: []string{"payment_method_title", "cart_discount", "Order Total Amount"},
		statuses: words("INIT on-hold failed checkout-draft draft", "PAID processing"),
		untimed:  "processing", // cash on delivery
	},
	{
		name: "Taobao", marks: []string{"买家应付货款", "买家支付宝账号"},
		columns: map[Field]string{amount: "总金额"},
		channel: reconcile.ChannelAlipay,
	},
}

func dialectOf(kind Kind, header table.Header) dialect {
	if i := slices.IndexFunc(dialects, func(d dialect) bool { return header.Count(d.marks...) > 0 }); i >= 0 && kind == Orders {
		return dialects[i]
	}
	return dialect{}
}
