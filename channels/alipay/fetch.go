package alipay

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// FetchBill writes the day's zip of 业务明细 or 账务明细. Alipay gives no hash: the zip's checksums and the
// bill's footer are checked when it is read.
func (g *Gateway) FetchBill(ctx context.Context, request channels.BillRequest, w io.Writer) error {
	if err := g.fetchBill(ctx, request, w); err != nil {
		return fmt.Errorf("Alipay: bill of %s: %w", request.Day.Format(time.DateOnly), err)
	}
	return nil
}

func (g *Gateway) fetchBill(ctx context.Context, request channels.BillRequest, w io.Writer) error {
	content := struct {
		BillType string `json:"bill_type"`
		BillDate string `json:"bill_date"`
		Secure   string `json:"secure"` // without it the link is plain HTTP
	}{BillDate: request.Day.Format(time.DateOnly), Secure: "true"}
	switch request.Kind {
	case "", channels.BillTrade:
		content.BillType = "trade"
	case channels.BillFunds:
		content.BillType = "signcustomer"
	default:
		return wire.Invalid("there is no %q bill", request.Kind)
	}
	var offer struct {
		URL string `json:"bill_download_url"`
	}
	err := g.call(ctx, "alipay.data.dataservice.bill.downloadurl.query", content, nil, &offer)
	switch code := refusalCode(err); {
	case code != "" && g.config.Now().Before(wire.BillDue(request.Day)):
		return fmt.Errorf("%w (%s)", channels.ErrBillNotReady, code)
	case code == "BILL_NOT_EXIST":
		return channels.ErrBillAbsent
	case code == "NO_BILL_DATA" || code == "BILL_DATE_BEFORE_REGISTRATION":
		return channels.ErrNoTrades
	case err != nil:
		return err
	}
	return g.caller.Download(ctx, offer.URL, func(*http.Request) {}, func(download io.Reader) error {
		// A link that has lapsed answers 200 with a message.
		bill := bufio.NewReader(download)
		if magic, _ := bill.Peek(4); string(magic) != "PK\x03\x04" {
			return fmt.Errorf("%w: it is not a zip, so the link may have lapsed", channels.ErrBillCorrupt)
		}
		return wire.CopyBill(w, bill, channels.MaxBillBytes)
	})
}
