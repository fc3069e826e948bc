package sandbox

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

var (
	wechatOrderID  = regexp.MustCompile(`^[\w\-*|]{6,32}$`)
	wechatRefundID = regexp.MustCompile(`^[\w\-*|@]{1,64}$`)

	wechatNoOrder = wechatError(http.StatusNotFound, "ORDER_NOT_EXIST", "订单不存在")
	wechatPaid    = wechatError(http.StatusBadRequest, "ORDERPAID", "该订单已支付")

	wechatTradeTypes = map[channels.Method]string{
		"": "NATIVE", channels.MethodQR: "NATIVE", channels.MethodH5: "MWEB", channels.MethodJSAPI: "JSAPI", channels.MethodApp: "APP",
	}
	wechatRefundStates = map[channels.RefundState]string{
		channels.RefundProcessing: "PROCESSING", channels.RefundAttention: "ABNORMAL",
		channels.RefundSucceeded: "SUCCESS", channels.RefundRefused: "CLOSED",
	}
)

func wechatBadParameter(message string) reply {
	return wechatError(http.StatusBadRequest, "PARAM_ERROR", message)
}

func (s *Sandbox) routeWeChat() {
	for pattern, endpoint := range map[string]wechatEndpoint{
		"POST /v3/pay/transactions/native":                     s.wechatPrepay(channels.MethodQR),
		"POST /v3/pay/transactions/h5":                         s.wechatPrepay(channels.MethodH5),
		"POST /v3/pay/transactions/jsapi":                      s.wechatPrepay(channels.MethodJSAPI),
		"POST /v3/pay/transactions/app":                        s.wechatPrepay(channels.MethodApp),
		"GET /v3/pay/transactions/out-trade-no/{order}":        s.wechatQuery,
		"POST /v3/pay/transactions/out-trade-no/{order}/close": s.wechatClose,
		"POST /v3/refund/domestic/refunds":                     s.wechatRefund,
		"GET /v3/refund/domestic/refunds/{refund}":             s.wechatQueryRefund,
		"GET /v3/certificates":                                 s.wechatCertificates,
		"GET /v3/bill/tradebill":                               s.wechatOfferBill(channels.BillTrade),
		"GET /v3/bill/fundflowbill":                            s.wechatOfferBill(channels.BillFunds),
	} {
		s.routes.Handle(pattern, s.serveWeChat(endpoint))
	}
	s.routes.HandleFunc("GET /v3/billdownload/file", s.serveWeChatDownload)
}

type wechatAmount struct {
	Total         int64  `json:"total"`
	PayerTotal    int64  `json:"payer_total,omitempty"`
	Refund        int64  `json:"refund,omitempty"`
	PayerRefund   int64  `json:"payer_refund,omitempty"`
	Currency      string `json:"currency,omitempty"`
	PayerCurrency string `json:"payer_currency,omitempty"`
}

type wechatPayer struct {
	OpenID string `json:"openid"`
}

// wechatRequest has the fields of every request's body.
type wechatRequest struct {
	AppID         string       `json:"appid"`
	MchID         string       `json:"mchid"`
	Description   string       `json:"description"`
	OutTradeNo    string       `json:"out_trade_no"`
	TransactionID string       `json:"transaction_id"`
	OutRefundNo   string       `json:"out_refund_no"`
	Reason        string       `json:"reason"`
	TimeExpire    time.Time    `json:"time_expire"`
	NotifyURL     string       `json:"notify_url"`
	Amount        wechatAmount `json:"amount"`
	Payer         wechatPayer  `json:"payer"`
	SceneInfo     struct {
		PayerClientIP string `json:"payer_client_ip"`
	} `json:"scene_info"`
}

func (s *Sandbox) wechatPrepay(method channels.Method) wechatEndpoint {
	return func(a *account, _ *http.Request, body []byte) task {
		var request wechatRequest
		err := json.Unmarshal(body, &request)
		return task{Call{Operation: OpStart, OrderID: request.OutTradeNo}, func(Fault) reply {
			switch {
			case err != nil:
				return wechatBadParameter(err.Error())
			case request.MchID != a.MerchantID || request.AppID != a.AppID && !slices.Contains(a.AppIDs, request.AppID):
				return wechatError(http.StatusBadRequest, "APPID_MCHID_NOT_MATCH", "appid和mch_id不匹配")
			case !wechatOrderID.MatchString(request.OutTradeNo):
				return wechatBadParameter("out_trade_no must be 6 to 32 letters, digits or _-*|")
			case request.Amount.Total <= 0 || request.Amount.Currency != "" && request.Amount.Currency != wire.CNY:
				return wechatBadParameter("amount must be above zero and in CNY")
			case request.Description == "" || wire.CheckURL(request.NotifyURL) != nil:
				return wechatBadParameter("description and a notify_url with no query string are needed")
			case method == channels.MethodJSAPI && request.Payer.OpenID == "", method == channels.MethodH5 && request.SceneInfo.PayerClientIP == "":
				return wechatBadParameter("jsapi needs payer.openid, and h5 needs scene_info.payer_client_ip")
			}
			return s.placeWeChatOrder(a, method, request)
		}}
	}
}

func (s *Sandbox) placeWeChatOrder(a *account, method channels.Method, request wechatRequest) reply {
	now, life := s.config.Now(), 7*24*time.Hour
	if !request.TimeExpire.IsZero() {
		life = min(max(request.TimeExpire.Sub(now), time.Minute), 15*24*time.Hour)
	}
	wanted := terms{request.Amount.Total, request.Description, method, request.NotifyURL, wechatTime(request.TimeExpire), request.AppID}
	switch err := s.startOrder(a, request.OutTradeNo, wanted, now.Add(life)); {
	case errors.Is(err, channels.ErrAlreadyPaid):
		return wechatPaid
	case errors.Is(err, channels.ErrTradeClosed):
		return wechatError(http.StatusBadRequest, "ORDER_CLOSED", "订单已关闭")
	case err != nil:
		return wechatError(http.StatusForbidden, "OUT_TRADE_NO_USED", "商户订单号重复")
	}
	var answer struct {
		CodeURL  string `json:"code_url,omitempty"`
		H5URL    string `json:"h5_url,omitempty"`
		PrepayID string `json:"prepay_id,omitempty"`
	}
	switch prepayID := "wx" + hex.EncodeToString([]byte(request.OutTradeNo)); method {
	case channels.MethodQR:
		answer.CodeURL = s.payLink(a, request.OutTradeNo)
	case channels.MethodH5:
		answer.H5URL = s.payLink(a, request.OutTradeNo) + "?prepay_id=" + prepayID
	default:
		answer.PrepayID = prepayID
	}
	return reply{http.StatusOK, answer}
}

type wechatTrade struct {
	AppID          string       `json:"appid"`
	MchID          string       `json:"mchid"`
	OutTradeNo     string       `json:"out_trade_no"`
	TransactionID  string       `json:"transaction_id,omitempty"`
	TradeType      string       `json:"trade_type,omitempty"`
	TradeState     string       `json:"trade_state"`
	TradeStateDesc string       `json:"trade_state_desc"`
	BankType       string       `json:"bank_type,omitempty"`
	SuccessTime    string       `json:"success_time,omitempty"`
	Payer          wechatPayer  `json:"payer,omitzero"`
	Amount         wechatAmount `json:"amount,omitzero"`
}

func describeWeChatTrade(a *account, orderID string, view tradeView) wechatTrade {
	trade := wechatTrade{AppID: cmp.Or(view.terms.appID, a.AppID), MchID: a.MerchantID, OutTradeNo: orderID, TradeState: "NOTPAY", TradeStateDesc: "订单未支付"}
	switch paid := view.payment; view.state {
	case channels.TradeClosed:
		trade.TradeState, trade.TradeStateDesc = "CLOSED", "订单已关闭"
	case channels.TradePaid:
		trade.TradeState, trade.TradeStateDesc = "SUCCESS", "支付成功"
		if paid.promised > 0 {
			trade.TradeState, trade.TradeStateDesc = "REFUND", "订单发生过退款"
		}
		trade.TransactionID, trade.SuccessTime = paid.TransactionID, wechatTime(paid.PaidAt)
		trade.TradeType, trade.BankType, trade.Payer.OpenID = wechatTradeTypes[view.terms.method], "OTHERS", "oSandboxBuyer000000000000000"
		trade.Amount = wechatAmount{Total: paid.Amount, PayerTotal: paid.Amount, Currency: paid.Currency, PayerCurrency: paid.Currency}
	}
	return trade
}

func (s *Sandbox) wechatQuery(a *account, r *http.Request, _ []byte) task {
	orderID := r.PathValue("order")
	return task{Call{Operation: OpQuery, OrderID: orderID}, func(Fault) reply {
		if r.URL.Query().Get("mchid") != a.MerchantID {
			return wechatBadParameter("mchid is not the signer's")
		}
		view := s.viewTrade(a, orderID)
		if view.state == channels.TradeUnknown {
			return wechatNoOrder
		}
		return reply{http.StatusOK, describeWeChatTrade(a, orderID, view)}
	}}
}

func (s *Sandbox) wechatClose(a *account, r *http.Request, body []byte) task {
	orderID := r.PathValue("order")
	return task{Call{Operation: OpClose, OrderID: orderID}, func(Fault) reply {
		var request wechatRequest
		if json.Unmarshal(body, &request) != nil || request.MchID != a.MerchantID {
			return wechatBadParameter("mchid is not the signer's")
		}
		switch s.closeOrder(a, orderID) {
		case channels.TradeUnknown:
			return wechatNoOrder
		case channels.TradePaid:
			return wechatPaid
		}
		return reply{status: http.StatusNoContent}
	}}
}

type wechatRefund struct {
	MchID               string       `json:"mchid,omitempty"`
	RefundID            string       `json:"refund_id"`
	OutRefundNo         string       `json:"out_refund_no"`
	TransactionID       string       `json:"transaction_id"`
	OutTradeNo          string       `json:"out_trade_no"`
	Status              string       `json:"status,omitempty"`
	RefundStatus        string       `json:"refund_status,omitempty"`
	CreateTime          string       `json:"create_time,omitempty"`
	SuccessTime         string       `json:"success_time,omitempty"`
	UserReceivedAccount string       `json:"user_received_account"`
	Amount              wechatAmount `json:"amount"`
}

func describeWeChatRefund(r Refund, total int64) wechatRefund {
	described := wechatRefund{
		RefundID: r.ChannelRefundID, OutRefundNo: r.RefundID, TransactionID: r.TransactionID, OutTradeNo: r.OrderID,
		Status: wechatRefundStates[r.State], CreateTime: wechatTime(r.AcceptedAt), UserReceivedAccount: r.receivedBy(),
		Amount: wechatAmount{Total: total, PayerTotal: total, Refund: r.Amount, PayerRefund: r.Amount, Currency: wire.CNY},
	}
	if r.State == channels.RefundSucceeded {
		described.SuccessTime = wechatTime(r.FinishedAt)
	}
	return described
}

func (s *Sandbox) wechatRefund(a *account, _ *http.Request, body []byte) task {
	var request wechatRequest
	parseErr := json.Unmarshal(body, &request)
	paid := s.findPayment(a, request.OutTradeNo, request.TransactionID)
	return task{Call{Operation: OpRefund, OrderID: paid.OrderID, RefundID: request.OutRefundNo}, func(fault Fault) reply {
		switch {
		case parseErr != nil || !wechatRefundID.MatchString(request.OutRefundNo) || len(request.Reason) > 80 ||
			request.Amount.Refund <= 0 || request.Amount.Currency != wire.CNY:
			return wechatBadParameter("check out_refund_no, reason and amount")
		case paid.OrderID == "":
			return wechatError(http.StatusNotFound, "RESOURCE_NOT_EXISTS", "订单不存在")
		case request.Amount.Total != paid.Amount:
			return wechatError(http.StatusBadRequest, "INVALID_REQUEST", "amount.total is not the payment's amount")
		}
		view, err := s.acceptRefund(a, refundOrder{paid.TransactionID, request.OutRefundNo, request.NotifyURL, request.Amount.Refund}, fault)
		switch {
		case errors.Is(err, errOverRefund) && view.payment.promised == paid.Amount:
			return wechatError(http.StatusBadRequest, "INVALID_REQUEST", "订单已全额退款")
		case errors.Is(err, errLowBalance):
			return wechatError(http.StatusForbidden, "NOT_ENOUGH", "基本账户余额不足")
		case err != nil:
			return wechatError(http.StatusBadRequest, "INVALID_REQUEST", err.Error())
		case view.isNew:
			view.State = channels.RefundProcessing // the outcome comes by notice or query
		}
		return reply{http.StatusOK, describeWeChatRefund(view.Refund, paid.Amount)}
	}}
}

func (s *Sandbox) wechatQueryRefund(a *account, r *http.Request, _ []byte) task {
	refundID := r.PathValue("refund")
	known, _ := s.viewRefund(a, "", refundID)
	return task{Call{Operation: OpQueryRefund, OrderID: known.OrderID, RefundID: refundID}, func(Fault) reply {
		view, found := s.viewRefund(a, "", refundID)
		if !found {
			return wechatError(http.StatusNotFound, "RESOURCE_NOT_EXISTS", "退款单不存在")
		}
		return reply{http.StatusOK, describeWeChatRefund(view.Refund, view.payment.Amount)}
	}}
}

func (s *Sandbox) wechatOfferBill(kind channels.BillKind) wechatEndpoint {
	return func(a *account, r *http.Request, _ []byte) task {
		return task{Call{Operation: OpBill}, func(fault Fault) reply {
			query := r.URL.Query()
			day, err := time.ParseInLocation(time.DateOnly, query.Get("bill_date"), beijing.Zone)
			if billType := query.Get("bill_type"); err != nil || billType != "" && billType != "ALL" {
				return wechatBadParameter("bill_date must be a date, and the sandbox's only bill_type is ALL")
			}
			if s.billIsLate(day, fault) {
				return wechatError(http.StatusBadRequest, "STATEMENT_CREATING", "账单生成中")
			}
			bill := s.issueBill(a, kind, day)
			if bill.empty {
				return wechatError(http.StatusBadRequest, "NO_STATEMENT_EXIST", "账单文件不存在")
			}
			hash := sha1.Sum(bill.promised)
			if query.Get("tar_type") == "GZIP" {
				var packed bytes.Buffer
				packer := gzip.NewWriter(&packed)
				_, _ = packer.Write(bill.served) // a buffer takes everything
				_ = packer.Close()
				bill.served = packed.Bytes()
			}
			return reply{http.StatusOK, struct {
				HashType    string `json:"hash_type"`
				HashValue   string `json:"hash_value"`
				DownloadURL string `json:"download_url"`
			}{"SHA1", hex.EncodeToString(hash[:]), s.config.URL + "/v3/billdownload/file?token=" + s.offerDownload(a, bill.served, 5*time.Minute)}}
		}}
	}
}

func (s *Sandbox) serveWeChatDownload(w http.ResponseWriter, r *http.Request) {
	a, _ := s.verifyWeChat(w, r)
	if a == nil {
		return
	}
	offered := s.findDownload(r.URL.Query().Get("token"))
	if offered.account != a {
		s.replyWeChat(w, a, wechatError(http.StatusBadRequest, "INVALID_REQUEST", "the link has lapsed; apply again"), false)
		return
	}
	_, _ = w.Write(offered.content)
}
