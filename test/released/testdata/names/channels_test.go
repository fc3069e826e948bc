package names_test

import (
	"context"
	"crypto/rsa"
	"io"
	"net/http"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/wechat"
)

type releasedGateway interface {
	Accepts(currency string) bool
	StartPayment(context.Context, channels.PaymentRequest) (channels.Checkout, error)
	QueryTrade(ctx context.Context, orderID string) (channels.Trade, error)
	CloseTrade(ctx context.Context, orderID string) (channels.Trade, error)
	Refund(context.Context, channels.RefundRequest) (channels.RefundResult, error)
	QueryRefund(context.Context, channels.RefundRequest) (channels.RefundResult, error)
	ReadNotice(header http.Header, body []byte) (channels.Notice, error)
	AnswerNotice(http.ResponseWriter, channels.Answer)
	FetchBill(context.Context, channels.BillRequest, io.Writer) error
}

// A program may call a gateway or write its own, so the interface can neither lose a method nor gain one.
var (
	_ releasedGateway  = channels.Gateway(nil)
	_ channels.Gateway = releasedGateway(nil)
)

func _(key *rsa.PrivateKey, text string, amount int64, at time.Time) {
	var _ channels.Gateway = must(wechat.New(wechat.Config{
		MchID: text, AppID: text, SerialNo: text, PrivateKey: key, APIv3Key: text, PublicKeys: map[string]*rsa.PublicKey{},
		NotifyURL: text, BaseURL: text, Now: time.Now, Transport: http.DefaultTransport, Timeout: time.Second, NoBreaker: true,
	}))
	var _ channels.Gateway = must(alipay.New(alipay.Config{
		AppID: text, SellerID: text, PrivateKey: key, AlipayPublicKey: &key.PublicKey,
		NotifyURL: text, GatewayURL: text, Now: time.Now, Transport: http.DefaultTransport, Timeout: time.Second, NoBreaker: true,
	}))

	_ = channels.PaymentRequest{
		OrderID: text, Amount: amount, Currency: text, Description: text, ExpiresAt: at, Method: channels.MethodQR,
		PayerID: text, PayerIP: text, ReturnURL: text,
	}
	_ = channels.Checkout{QRCode: text, URL: text, Launch: text}
	payment := channels.Payment{OrderID: text, TransactionID: text, Amount: amount, Currency: text, PaidAt: at}
	_ = channels.Trade{State: channels.TradePaid, Payment: payment}
	_ = channels.RefundRequest{RefundID: text, OrderID: text, TransactionID: text, Amount: amount, PaymentAmount: amount, Currency: text, Reason: text}
	refund := channels.RefundResult{
		State: channels.RefundSucceeded, RefundID: text, OrderID: text, TransactionID: text, Amount: amount, RefundedAt: at, Reason: text,
	}
	_ = channels.Notice{Kind: channels.NoticePayment, Payment: payment, Refund: refund}
	_ = channels.BillRequest{Kind: channels.BillTrade, Day: at}

	_ = []channels.Method{channels.MethodH5, channels.MethodJSAPI, channels.MethodApp}
	_ = []channels.TradeState{channels.TradeUnknown, channels.TradeUnpaid, channels.TradeClosed}
	_ = []channels.RefundState{channels.RefundUnknown, channels.RefundProcessing, channels.RefundAttention, channels.RefundRefused}
	_ = []channels.NoticeKind{channels.NoticeRefund, channels.NoticeIgnored}
	_ = []channels.Answer{channels.AnswerAccepted, channels.AnswerRefused, channels.AnswerTryAgain}
	_ = []channels.BillKind{channels.BillFunds}
}
