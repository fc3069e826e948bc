package alipay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/money"
)

// unsafeInText is what Alipay forbids in a subject, and what would break a row of its bill.
const unsafeInText = `/=&,"`

type orderContent struct {
	OutTradeNo  string `json:"out_trade_no"`
	TotalAmount string `json:"total_amount"`
	Subject     string `json:"subject"`
	ProductCode string `json:"product_code"`
	TimeExpire  string `json:"time_expire,omitempty"`
	OpAppID     string `json:"op_app_id,omitempty"`
	BuyerID     string `json:"buyer_id,omitempty"`
	BuyerOpenID string `json:"buyer_open_id,omitempty"`
}

// StartPayment gives what the buyer needs in order to pay. For MethodPage, MethodH5 and MethodApp it only signs the
// order, which the buyer's device takes to Alipay.
func (g *Gateway) StartPayment(ctx context.Context, request channels.PaymentRequest) (channels.Checkout, error) {
	ctx = wire.ForBuyer(ctx)
	if err := wire.CheckPayment(request); err != nil {
		return channels.Checkout{}, err
	}
	if request.AppID != "" && request.AppID != g.config.AppID && request.AppID != g.config.MiniProgramID {
		return channels.Checkout{}, wire.Invalid("the appid %.40q is neither the account's application nor its mini program", request.AppID)
	}
	content := orderContent{
		OutTradeNo: request.OrderID, TotalAmount: money.Format(request.Amount, wire.CNY),
		Subject:    cmp.Or(wire.Clip(request.Description, 256, unsafeInText), request.OrderID),
		TimeExpire: wire.Deadline(request.ExpiresAt, time.DateTime),
	}
	extra := url.Values{"notify_url": {g.config.NotifyURL}}
	switch request.Method {
	case channels.MethodPage:
		// Alipay would refuse these too, but only in the buyer's browser.
		if left := request.ExpiresAt.Sub(g.config.Now()); !request.ExpiresAt.IsZero() && (left < time.Minute || left > 15*24*time.Hour) {
			return channels.Checkout{}, wire.Invalid("a page payment at Alipay needs an order that has from 1 minute to 15 days left")
		}
		content.ProductCode = "FAST_INSTANT_TRADE_PAY"
		return g.signedLink("alipay.trade.page.pay", content, request.ReturnURL)
	case channels.MethodH5:
		content.ProductCode = "QUICK_WAP_WAY"
		return g.signedLink("alipay.trade.wap.pay", content, request.ReturnURL)
	case channels.MethodApp:
		content.ProductCode = "QUICK_MSECURITY_PAY"
		form, err := g.signedForm("alipay.trade.app.pay", content, extra)
		return channels.Checkout{Launch: form.Encode()}, err
	case channels.MethodJSAPI:
		content.ProductCode, content.OpAppID = "JSAPI_PAY", cmp.Or(request.AppID, g.config.MiniProgramID)
		if len(request.PayerID) == 16 && strings.HasPrefix(request.PayerID, "2088") {
			content.BuyerID = request.PayerID
		} else {
			content.BuyerOpenID = request.PayerID
		}
		placed, err := g.placeOrder(ctx, "alipay.trade.create", content, extra)
		return channels.Checkout{Launch: placed.TradeNo}, err
	}
	content.ProductCode = g.config.QRProductCode
	placed, err := g.placeOrder(ctx, "alipay.trade.precreate", content, extra)
	return channels.Checkout{QRCode: placed.QRCode}, err
}

func (g *Gateway) signedLink(method string, content orderContent, returnURL string) (channels.Checkout, error) {
	form, err := g.signedForm(method, content, url.Values{"notify_url": {g.config.NotifyURL}, "return_url": {returnURL}})
	return channels.Checkout{URL: g.config.GatewayURL + "?" + form.Encode()}, err
}

type placedOrder struct {
	QRCode  string `json:"qr_code"`
	TradeNo string `json:"trade_no"`
}

func (g *Gateway) placeOrder(ctx context.Context, method string, content orderContent, extra url.Values) (placedOrder, error) {
	var placed placedOrder
	err := g.call(ctx, method, content, extra, &placed)
	switch code := refusalCode(err); {
	case code == "TRADE_HAS_SUCCESS":
		err = channels.ErrAlreadyPaid
	case code == "TRADE_HAS_CLOSE":
		err = channels.ErrTradeClosed
	case code != "":
		err = fmt.Errorf("%w: %w", channels.ErrRefused, err)
	case err == nil && placed == placedOrder{}:
		err = errors.New("the answer is empty")
	}
	if err != nil {
		return placedOrder{}, fmt.Errorf("Alipay: start a payment: %w", err)
	}
	return placed, nil
}

type tradeKey struct {
	OutTradeNo string `json:"out_trade_no"`
}

// QueryTrade asks what became of an order. Alipay knows none until the buyer has scanned or opened it.
func (g *Gateway) QueryTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	trade, err := g.queryTrade(ctx, orderID)
	if err != nil {
		return channels.Trade{}, fmt.Errorf("Alipay: query a trade: %w", err)
	}
	return trade, nil
}

func (g *Gateway) queryTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	var answer struct {
		OutTradeNo  string      `json:"out_trade_no"`
		TradeNo     string      `json:"trade_no"`
		TradeStatus string      `json:"trade_status"`
		TotalAmount json.Number `json:"total_amount"`
		SendPayDate string      `json:"send_pay_date"`
	}
	err := g.call(ctx, "alipay.trade.query", tradeKey{orderID}, nil, &answer)
	switch {
	case refusalCode(err) == "TRADE_NOT_EXIST":
		return channels.Trade{State: channels.TradeUnknown}, nil
	case err != nil:
		return channels.Trade{}, err
	case answer.OutTradeNo != orderID:
		return channels.Trade{}, errors.New("the answer is about another order")
	}
	switch answer.TradeStatus {
	case "WAIT_BUYER_PAY":
		return channels.Trade{State: channels.TradeUnpaid}, nil
	case "TRADE_CLOSED":
		// A trade refunded in full is closed too, but the seller was credited once.
		if answer.SendPayDate == "" {
			return channels.Trade{State: channels.TradeClosed}, nil
		}
	case "TRADE_SUCCESS", "TRADE_FINISHED":
	default:
		return channels.Trade{}, fmt.Errorf("unknown trade_status %.40q", answer.TradeStatus)
	}
	payment, err := g.payment(orderID, answer.TradeNo, answer.TotalAmount.String(), answer.SendPayDate)
	return channels.Trade{State: channels.TradePaid, Payment: payment, Refunded: answer.TradeStatus == "TRADE_CLOSED"}, err
}

func (g *Gateway) payment(orderID, tradeNo, totalAmount, paidAt string) (channels.Payment, error) {
	amount, amountErr := money.Parse(totalAmount, 2)
	at, timeErr := g.timeOrNow(paidAt)
	if amountErr != nil || timeErr != nil || amount <= 0 || orderID == "" || tradeNo == "" {
		return channels.Payment{}, errors.New("a paid trade lacks its order, transaction, amount or time")
	}
	return channels.Payment{OrderID: orderID, TransactionID: tradeNo, Amount: amount, Currency: wire.CNY, PaidAt: at}, nil
}

// CloseTrade closes a trade that awaits payment. After TradeUnknown the QR code stays payable until it expires.
func (g *Gateway) CloseTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	err := g.call(ctx, "alipay.trade.close", tradeKey{orderID}, nil, &struct{}{})
	switch code := refusalCode(err); {
	case err == nil:
		return channels.Trade{State: channels.TradeClosed}, nil
	case code == "TRADE_NOT_EXIST":
		return channels.Trade{State: channels.TradeUnknown}, nil
	case code != "":
		if trade, err := g.QueryTrade(ctx, orderID); err != nil || trade.State != channels.TradeUnpaid {
			return trade, err
		}
	}
	return channels.Trade{}, fmt.Errorf("Alipay: close a trade: %w", err)
}
