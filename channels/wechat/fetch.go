package wechat

import (
	"compress/gzip"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

// FetchBill writes the day's ALL trade bill, or the basic account's fund-flow bill, and checks its hash.
func (g *Gateway) FetchBill(ctx context.Context, request channels.BillRequest, w io.Writer) error {
	if err := g.fetchBill(ctx, request, w); err != nil {
		return fmt.Errorf("WeChat Pay: bill of %s: %w", request.Day.Format(time.DateOnly), err)
	}
	return nil
}

func (g *Gateway) fetchBill(ctx context.Context, request channels.BillRequest, w io.Writer) error {
	var path string
	switch request.Kind {
	case "", channels.BillTrade:
		path = "/v3/bill/tradebill?bill_type=ALL"
	case channels.BillFunds:
		path = "/v3/bill/fundflowbill?account_type=BASIC"
	default:
		return wire.Invalid("there is no %q bill", request.Kind)
	}
	var offer struct {
		HashValue   string `json:"hash_value"`
		DownloadURL string `json:"download_url"`
	}
	err := g.call(ctx, path+"&tar_type=GZIP&bill_date="+request.Day.Format(time.DateOnly), nil, &offer)
	switch code := refusalCode(err); {
	case code == "STATEMENT_CREATING", code != "" && g.config.Now().Before(wire.BillDue(request.Day)):
		return fmt.Errorf("%w (%s)", channels.ErrBillNotReady, code)
	case code == "NO_STATEMENT_EXIST":
		return channels.ErrNoTrades
	case err != nil:
		return err
	}
	sign := func(download *http.Request) { g.authorize(download, nil) }
	return g.caller.Download(ctx, offer.DownloadURL, sign, func(packed io.Reader) error {
		return unpackDownload(w, packed, offer.HashValue)
	})
}

// unpackDownload checks the SHA-1 that came in the signed answer, since the download itself is not signed.
func unpackDownload(w io.Writer, packed io.Reader, promisedHash string) error {
	bill, err := gzip.NewReader(packed)
	if err != nil {
		return fmt.Errorf("%w: %w", channels.ErrBillCorrupt, err)
	}
	hash := sha1.New()
	if err := wire.CopyBill(io.MultiWriter(w, hash), bill, channels.MaxBillBytes); err != nil {
		return err
	}
	if found := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(found, promisedHash) {
		return fmt.Errorf("%w: its SHA-1 is %s, not %.40s", channels.ErrBillCorrupt, found, promisedHash)
	}
	return nil
}
