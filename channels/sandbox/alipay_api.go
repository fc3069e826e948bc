package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/money"
)

// alipayRequest has the fields of every method's biz_content.
type alipayRequest struct {
	OutTradeNo   string      `json:"out_trade_no"`
	TradeNo      string      `json:"trade_no"`
	TotalAmount  json.Number `json:"total_amount"`
	ProductCode  string      `json:"product_code"`
	OpAppID      string      `json:"op_app_id"`
	AlipayCertSN string      `json:"alipay_cert_sn"`
	Subject      string      `json:"subject"`
	TimeExpire   string      `json:"time_expire"`
	BuyerID      string      `json:"buyer_id"`
	BuyerOpenID  string      `json:"buyer_open_id"`
	OutRequestNo string      `json:"out_request_no"`
	RefundAmount json.Number `json:"refund_amount"`
	QueryOptions []string    `json:"query_options"`
	BillType     string      `json:"bill_type"`
	BillDate     string      `json:"bill_date"`

	notifyURL string
}

type alipayMethod func(*Sandbox, *account, alipayRequest) task

var (
	alipayMethods = map[string]alipayMethod{
		"alipay.trade.precreate":                         alipayStart(channels.MethodQR),
		"alipay.trade.create":                            alipayStart(channels.MethodJSAPI),
		"alipay.trade.page.pay":                          alipayStart(channels.MethodPage),
		"alipay.trade.wap.pay":                           alipayStart(channels.MethodH5),
		"alipay.trade.app.pay":                           alipayStart(channels.MethodApp),
		"alipay.trade.query":                             (*Sandbox).alipayQuery,
		"alipay.trade.close":                             (*Sandbox).alipayClose,
		"alipay.trade.refund":                            (*Sandbox).alipayRefund,
		"alipay.trade.fastpay.refund.query":              (*Sandbox).alipayQueryRefund,
		"alipay.data.dataservice.bill.downloadurl.query": (*Sandbox).alipayOfferBill,
		"alipay.open.app.alipaycert.download":            (*Sandbox).alipayCertificate,
	}
	// The QR product depends on the merchant's contract.
	alipayProducts = map[channels.Method]string{
		channels.MethodPage: "FAST_INSTANT_TRADE_PAY", channels.MethodH5: "QUICK_WAP_WAY",
		channels.MethodJSAPI: "JSAPI_PAY", channels.MethodApp: "QUICK_MSECURITY_PAY",
	}
	alipayBillKinds = map[string]channels.BillKind{"trade": channels.BillTrade, "signcustomer": channels.BillFunds}

	alipayID = regexp.MustCompile(`^\w{1,64}$`)

	alipayNoTrade      = alipayRefusal("ACQ.TRADE_NOT_EXIST")
	alipayBadParameter = alipayRefusal("ACQ.INVALID_PARAMETER")
)

func alipayStart(method channels.Method) alipayMethod {
	return func(s *Sandbox, a *account, request alipayRequest) task {
		return task{Call{Operation: OpStart, OrderID: request.OutTradeNo}, func(Fault) reply {
			amount, amountErr := money.Parse(request.TotalAmount.String(), 2)
			deadline := cmp.Or(request.TimeExpire, alipayTime(s.config.Now().Add(3*time.Hour)))
			expiresAt, timeErr := time.ParseInLocation(time.DateTime, deadline, beijing.Zone)
			switch {
			case amountErr != nil || timeErr != nil || amount <= 0 || !alipayID.MatchString(request.OutTradeNo),
				request.Subject == "" || strings.ContainsAny(request.Subject, "/=&"),
				method == channels.MethodJSAPI && request.BuyerID == "" && request.BuyerOpenID == "":
				return alipayBadParameter
			case cmp.Or(request.ProductCode, alipay.FaceToFace) != cmp.Or(alipayProducts[method], a.QRProductCode):
				return alipayRefusal("ACQ.ACCESS_FORBIDDEN")
			case method == channels.MethodJSAPI && !a.hasMiniProgram(request.OpAppID):
				return alipayBadParameter
			case expiresAt.Before(s.config.Now()):
				return alipayRefusal("ACQ.NOW_TIME_AFTER_EXPIRE_TIME_ERROR")
			}
			wanted := terms{amount, request.Subject, method, cmp.Or(request.notifyURL, a.notifyURL), request.TimeExpire, request.OpAppID}
			return s.placeAlipayOrder(a, request.OutTradeNo, wanted, expiresAt)
		}}
	}
}

// hasMiniProgram takes the application itself for the mini program of a merchant that lists none.
func (a *account) hasMiniProgram(id string) bool {
	return slices.Contains(a.AppIDs, id) || len(a.AppIDs) == 0 && id == a.AppID
}

func (s *Sandbox) placeAlipayOrder(a *account, orderID string, wanted terms, expiresAt time.Time) reply {
	err := s.startOrder(a, orderID, wanted, expiresAt)
	if err == nil && wanted.method == channels.MethodJSAPI {
		err = s.Scan(a.Name, orderID) // the buyer is known, so the trade exists at once
	}
	switch {
	case errors.Is(err, channels.ErrAlreadyPaid):
		return alipayRefusal("ACQ.TRADE_HAS_SUCCESS")
	case errors.Is(err, errOrderDiffers):
		return alipayRefusal("ACQ.CONTEXT_INCONSISTENT")
	case err != nil:
		return alipayRefusal("ACQ.TRADE_HAS_CLOSE")
	case wanted.method == channels.MethodQR:
		return alipaySuccess(alipayAnswer{OutTradeNo: orderID, QRCode: s.payLink(a, orderID)})
	case wanted.method == channels.MethodJSAPI:
		return alipaySuccess(alipayAnswer{OutTradeNo: orderID, TradeNo: s.viewTrade(a, orderID).transactionID})
	}
	return reply{status: http.StatusSeeOther} // the buyer's device brought the order, and goes on to the cashier
}

func (s *Sandbox) alipayQuery(a *account, request alipayRequest) task {
	orderID := cmp.Or(s.findPayment(a, "", request.TradeNo).OrderID, request.OutTradeNo)
	return task{Call{Operation: OpQuery, OrderID: orderID}, func(Fault) reply {
		view := s.viewTrade(a, orderID)
		answer := alipayAnswer{OutTradeNo: orderID, TradeNo: view.transactionID, TotalAmount: yuan(view.terms.amount), TradeStatus: "TRADE_CLOSED"}
		switch paid := view.payment; view.state {
		case channels.TradeUnknown:
			return alipayNoTrade
		case channels.TradeUnpaid:
			answer.TradeStatus = "WAIT_BUYER_PAY"
		case channels.TradePaid:
			answer.TradeNo, answer.TotalAmount, answer.SendPayDate = paid.TransactionID, yuan(paid.Amount), alipayTime(paid.PaidAt)
			if paid.refunded < paid.Amount {
				answer.TradeStatus = "TRADE_SUCCESS"
			}
		}
		return alipaySuccess(answer)
	}}
}

func (s *Sandbox) alipayClose(a *account, request alipayRequest) task {
	return task{Call{Operation: OpClose, OrderID: request.OutTradeNo}, func(Fault) reply {
		switch s.closeOrder(a, request.OutTradeNo) {
		case channels.TradeUnknown:
			return alipayNoTrade
		case channels.TradeUnpaid:
			return alipaySuccess(alipayAnswer{OutTradeNo: request.OutTradeNo})
		}
		return alipayRefusal("ACQ.TRADE_STATUS_ERROR")
	}}
}

func (s *Sandbox) alipayRefund(a *account, request alipayRequest) task {
	paid := s.findPayment(a, request.OutTradeNo, request.TradeNo)
	refundID := cmp.Or(request.OutRequestNo, paid.OrderID)
	return task{Call{Operation: OpRefund, OrderID: paid.OrderID, RefundID: refundID}, func(fault Fault) reply {
		amount, err := money.Parse(request.RefundAmount.String(), 2)
		if err != nil || amount <= 0 {
			return alipayBadParameter
		}
		view, err := s.acceptRefund(a, refundOrder{transactionID: paid.TransactionID, refundID: refundID, amount: amount}, fault)
		switch {
		case errors.Is(err, errNoPayment):
			return alipayNoTrade
		case errors.Is(err, errRefundDiffers):
			return alipayRefusal("ACQ.DISCORDANT_REPEAT_REQUEST")
		case errors.Is(err, errLowBalance):
			return alipayRefusal("ACQ.SELLER_BALANCE_NOT_ENOUGH")
		case err != nil && view.payment.refunded == paid.Amount:
			return alipayRefusal("ACQ.TRADE_HAS_CLOSE")
		case err != nil:
			return alipayRefusal("ACQ.REASON_TRADE_REFUND_FEE_ERR")
		case view.State == channels.RefundRefused:
			return alipayRefusal("ACQ.TRADE_NOT_ALLOW_REFUND")
		case view.State == channels.RefundAttention:
			return alipayRefusal("ACQ.BUYER_ENABLE_STATUS_FORBID")
		}
		answer := alipayAnswer{OutTradeNo: paid.OrderID, TradeNo: paid.TransactionID, FundChange: "N", RefundFee: yuan(view.payment.refunded)}
		if view.isNew && view.State == channels.RefundSucceeded {
			answer.FundChange, answer.GmtRefundPay = "Y", alipayTime(view.FinishedAt)
		}
		return alipaySuccess(answer)
	}}
}

func (s *Sandbox) alipayQueryRefund(a *account, request alipayRequest) task {
	paid := s.findPayment(a, request.OutTradeNo, request.TradeNo)
	return task{Call{Operation: OpQueryRefund, OrderID: paid.OrderID, RefundID: request.OutRequestNo}, func(Fault) reply {
		if paid.OrderID == "" {
			return alipayNoTrade
		}
		view, _ := s.viewRefund(a, paid.TransactionID, request.OutRequestNo)
		if view.State != channels.RefundSucceeded {
			return alipaySuccess(alipayAnswer{}) // unknown, failed and unfinished refunds all look like this
		}
		answer := alipayAnswer{
			OutTradeNo: paid.OrderID, TradeNo: paid.TransactionID, OutRequestNo: view.RefundID,
			TotalAmount: yuan(paid.Amount), RefundAmount: yuan(view.Amount), RefundStatus: "REFUND_SUCCESS",
		}
		if slices.Contains(request.QueryOptions, "gmt_refund_pay") {
			answer.GmtRefundPay = alipayTime(view.FinishedAt)
		}
		return alipaySuccess(answer)
	}}
}

func (s *Sandbox) alipayOfferBill(a *account, request alipayRequest) task {
	return task{Call{Operation: OpBill}, func(fault Fault) reply {
		day, err := time.ParseInLocation(time.DateOnly, request.BillDate, beijing.Zone)
		kind := alipayBillKinds[request.BillType]
		if err != nil || kind == "" {
			return alipayRefusal("invalid_arguments")
		}
		if s.billIsLate(day, fault) {
			return alipayRefusal("isp.bill_not_exist")
		}
		bill := s.issueBill(a, kind, day)
		answer := alipayAnswer{BillDownloadURL: s.config.URL + "/downloadBillFile.resource?token=" + s.offerDownload(a, bill.served, 30*time.Second)}
		if bill.empty {
			answer.BillFileCode = "EMPTY_DATA_WITH_BILL_FILE"
		}
		return alipaySuccess(answer)
	}}
}

func (s *Sandbox) serveAlipayDownload(w http.ResponseWriter, r *http.Request) {
	offered := s.findDownload(r.URL.Query().Get("token"))
	if offered.account == nil || offered.account.Kind != Alipay {
		offered.content = []byte("链接已失效") // with the status 200
	}
	_, _ = w.Write(offered.content)
}
