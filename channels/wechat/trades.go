package wechat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const transactionsPath = "/v3/pay/transactions/"

type prepayRequest struct {
	AppID       string `json:"appid"`
	MchID       string `json:"mchid"`
	Description string `json:"description"`
	OutTradeNo  string `json:"out_trade_no"`
	TimeExpire  string `json:"time_expire,omitempty"`
	NotifyURL   string `json:"notify_url"`
	Amount      struct {
		Total    int64  `json:"total"`
		Currency string `json:"currency"`
	} `json:"amount"`
	Payer struct {
		OpenID string `json:"openid"`
	} `json:"payer,omitzero"`
	Scene struct {
		PayerIP string `json:"payer_client_ip"`
		H5      struct {
			Type string `json:"type"`
		} `json:"h5_info"`
	} `json:"scene_info,omitzero"`
}

type prepayAnswer struct {
	CodeURL  string `json:"code_url"`
	H5URL    string `json:"h5_url"`
	PrepayID string `json:"prepay_id"`
}

// StartPayment places the order at WeChat Pay. Repeating it gives a new QR code and ends the old one.
func (g *Gateway) StartPayment(ctx context.Context, request channels.PaymentRequest) (channels.Checkout, error) {
	ctx = wire.ForBuyer(ctx)
	if err := wire.CheckPayment(request); err != nil {
		return channels.Checkout{}, err
	}
	request.AppID = cmp.Or(request.AppID, g.config.AppID)
	if request.AppID != g.config.AppID && !slices.Contains(g.config.AppIDs, request.AppID) {
		return channels.Checkout{}, wire.Invalid("the appid %.40q is not one of the account's appids", request.AppID)
	}
	body := prepayRequest{
		AppID: request.AppID, MchID: g.config.MchID, OutTradeNo: request.OrderID, NotifyURL: g.config.NotifyURL,
		Description: cmp.Or(wire.Clip(request.Description, 127, ""), request.OrderID),
		TimeExpire:  wire.Deadline(request.ExpiresAt, time.RFC3339),
	}
	body.Amount.Total, body.Amount.Currency = request.Amount, request.Currency
	product := "native"
	switch request.Method {
	case channels.MethodPage:
		return channels.Checkout{}, wire.Invalid("WeChat Pay has no method page: a desktop site shows the code of the method qr")
	case channels.MethodH5:
		if _, err := netip.ParseAddr(request.PayerIP); err != nil {
			return channels.Checkout{}, wire.Invalid("an h5 payment at WeChat Pay needs the payer's IP address")
		}
		product, body.Scene.PayerIP, body.Scene.H5.Type = "h5", request.PayerIP, "Wap"
	case channels.MethodJSAPI:
		product, body.Payer.OpenID = "jsapi", request.PayerID
	case channels.MethodApp:
		product = "app"
	}
	var answer prepayAnswer
	if err := g.call(ctx, transactionsPath+product, body, &answer); err != nil {
		return channels.Checkout{}, fmt.Errorf("WeChat Pay: start a payment: %w", g.explainPrepay(ctx, request.OrderID, err))
	}
	return g.checkout(request, answer)
}

func (g *Gateway) explainPrepay(ctx context.Context, orderID string, err error) error {
	switch refusalCode(err) {
	case "":
		return err
	case "ORDERPAID", "ORDER_PAID":
		return channels.ErrAlreadyPaid
	case "ORDER_CLOSED", "ORDERCLOSED":
		return channels.ErrTradeClosed
	case "OUT_TRADE_NO_USED", "INVALID_REQUEST":
		// No code is documented for a paid order, so these may stand for it.
		if trade, _ := g.QueryTrade(ctx, orderID); trade.State == channels.TradePaid {
			return channels.ErrAlreadyPaid
		}
	}
	return fmt.Errorf("%w: %w", channels.ErrRefused, err)
}

func (g *Gateway) checkout(request channels.PaymentRequest, answer prepayAnswer) (channels.Checkout, error) {
	switch {
	case answer.CodeURL != "":
		return channels.Checkout{QRCode: answer.CodeURL}, nil
	case answer.H5URL != "" && request.ReturnURL != "":
		return channels.Checkout{URL: answer.H5URL + "&redirect_url=" + url.QueryEscape(request.ReturnURL)}, nil
	case answer.H5URL != "":
		return channels.Checkout{URL: answer.H5URL}, nil
	case answer.PrepayID == "":
		return channels.Checkout{}, errors.New("WeChat Pay: start a payment: the answer is empty")
	}
	timestamp, nonce := g.stamp()
	sign := func(subject string) string {
		return g.signer.Sign(wire.Lines([]byte(subject), request.AppID, timestamp, nonce))
	}
	var launch any
	if request.Method == channels.MethodApp {
		launch = appLaunch{request.AppID, g.config.MchID, answer.PrepayID, "Sign=WXPay", nonce, timestamp, sign(answer.PrepayID)}
	} else {
		prepay := "prepay_id=" + answer.PrepayID
		launch = jsapiLaunch{request.AppID, timestamp, nonce, prepay, "RSA", sign(prepay)}
	}
	text, err := json.Marshal(launch)
	return channels.Checkout{Launch: string(text)}, err
}

type jsapiLaunch struct {
	AppID     string `json:"appId"`
	Timestamp string `json:"timeStamp"`
	Nonce     string `json:"nonceStr"`
	Package   string `json:"package"`
	SignType  string `json:"signType"`
	Signature string `json:"paySign"`
}

type appLaunch struct {
	AppID     string `json:"appid"`
	PartnerID string `json:"partnerid"`
	PrepayID  string `json:"prepayid"`
	Package   string `json:"package"`
	Nonce     string `json:"noncestr"`
	Timestamp string `json:"timestamp"`
	Signature string `json:"sign"`
}

// transaction is both a query's answer and the content of a payment notice.
type transaction struct {
	MchID         string `json:"mchid"`
	OutTradeNo    string `json:"out_trade_no"`
	TransactionID string `json:"transaction_id"`
	TradeState    string `json:"trade_state"`
	SuccessTime   string `json:"success_time"`
	Amount        struct {
		Total    int64  `json:"total"` // payer_total is less any coupon
		Currency string `json:"currency"`
	} `json:"amount"`
}

func (t transaction) trade() (channels.Trade, error) {
	switch t.TradeState {
	case "NOTPAY", "USERPAYING", "PAYERROR":
		return channels.Trade{State: channels.TradeUnpaid}, nil
	case "CLOSED", "REVOKED":
		return channels.Trade{State: channels.TradeClosed}, nil
	case "SUCCESS", "REFUND":
		paidAt, err := time.Parse(time.RFC3339, t.SuccessTime)
		if err != nil || t.OutTradeNo == "" || t.TransactionID == "" || t.Amount.Total <= 0 {
			return channels.Trade{}, errors.New("a paid trade lacks its order, transaction, amount or time")
		}
		return channels.Trade{State: channels.TradePaid, Refunded: t.TradeState == "REFUND", Payment: channels.Payment{
			OrderID: t.OutTradeNo, TransactionID: t.TransactionID,
			Amount: t.Amount.Total, Currency: cmp.Or(t.Amount.Currency, wire.CNY), PaidAt: paidAt,
		}}, nil
	}
	return channels.Trade{}, fmt.Errorf("unknown trade_state %.40q", t.TradeState)
}

func orderPath(orderID string) string {
	return transactionsPath + "out-trade-no/" + url.PathEscape(orderID)
}

// QueryTrade asks what became of an order.
func (g *Gateway) QueryTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	trade, err := g.queryTrade(ctx, orderID)
	if err != nil {
		return channels.Trade{}, fmt.Errorf("WeChat Pay: query a trade: %w", err)
	}
	return trade, nil
}

func (g *Gateway) queryTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	var answer transaction
	err := g.call(ctx, orderPath(orderID)+"?mchid="+url.QueryEscape(g.config.MchID), nil, &answer)
	switch code := refusalCode(err); {
	case code == "ORDER_NOT_EXIST" || code == "ORDERNOTEXIST":
		return channels.Trade{State: channels.TradeUnknown}, nil
	case err != nil:
		return channels.Trade{}, err
	case answer.OutTradeNo != orderID || answer.MchID != g.config.MchID:
		return channels.Trade{}, errors.New("the answer is about another order")
	}
	return answer.trade()
}

// CloseTrade stops an order from being paid.
func (g *Gateway) CloseTrade(ctx context.Context, orderID string) (channels.Trade, error) {
	body := struct {
		MchID string `json:"mchid"`
	}{g.config.MchID}
	err := g.call(ctx, orderPath(orderID)+"/close", body, nil)
	if err == nil {
		return channels.Trade{State: channels.TradeClosed}, nil
	}
	// The codes for "already paid" and "no such order" are not documented, so only a query settles a refusal.
	if refusalCode(err) != "" {
		if trade, err := g.QueryTrade(ctx, orderID); err != nil || trade.State != channels.TradeUnpaid {
			return trade, err
		}
	}
	return channels.Trade{}, fmt.Errorf("WeChat Pay: close a trade: %w", err)
}
