package sandbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/money"
)

// alipayAnswer has the fields of every method's answer.
type alipayAnswer struct {
	Code            string `json:"code"`
	Msg             string `json:"msg"`
	SubCode         string `json:"sub_code,omitempty"`
	OutTradeNo      string `json:"out_trade_no,omitempty"`
	TradeNo         string `json:"trade_no,omitempty"`
	QRCode          string `json:"qr_code,omitempty"`
	TradeStatus     string `json:"trade_status,omitempty"`
	TotalAmount     string `json:"total_amount,omitempty"`
	SendPayDate     string `json:"send_pay_date,omitempty"`
	OutRequestNo    string `json:"out_request_no,omitempty"`
	FundChange      string `json:"fund_change,omitempty"`
	RefundFee       string `json:"refund_fee,omitempty"`
	RefundAmount    string `json:"refund_amount,omitempty"`
	RefundStatus    string `json:"refund_status,omitempty"`
	GmtRefundPay    string `json:"gmt_refund_pay,omitempty"`
	BillDownloadURL string `json:"bill_download_url,omitempty"`
	BillFileCode    string `json:"bill_file_code,omitempty"`
}

func alipaySuccess(answer alipayAnswer) reply {
	answer.Code, answer.Msg = "10000", "Success"
	return reply{http.StatusOK, answer}
}

func alipayError(code, msg, subCode string) reply {
	return reply{http.StatusOK, alipayAnswer{Code: code, Msg: msg, SubCode: subCode}}
}

func alipayRefusal(subCode string) reply { return alipayError("40004", "Business Failed", subCode) }

func alipayTime(at time.Time) string { return at.In(beijing.Zone).Format(time.DateTime) }

func yuan(fen int64) string { return money.Format(fen, wire.CNY) }

func (s *Sandbox) serveAlipay(w http.ResponseWriter, r *http.Request) {
	parseErr := r.ParseForm() // clients put the common parameters in either the query or the body
	form := r.Form
	method := form.Get("method")
	a := s.findAccount(func(a *account) bool { return a.Kind == Alipay && a.AppID == form.Get("app_id") })
	request := alipayRequest{notifyURL: form.Get("notify_url")}
	var problem string
	switch {
	case parseErr != nil || json.Unmarshal([]byte(form.Get("biz_content")), &request) != nil:
		problem = "isv.invalid-parameter"
	case a == nil:
		problem = "isv.invalid-app-id"
	case form.Get("sign_type") != "RSA2" || !wire.Verify(&s.config.Keys.AlipayApp.PublicKey, wire.Pairs(form, "sign"), form.Get("sign")):
		problem = "isv.invalid-signature"
	case alipayMethods[method] == nil:
		problem = "isv.invalid-method"
	}
	if problem != "" {
		s.replyAlipay(w, "error", alipayError("40002", "Invalid Arguments", problem), false)
		return
	}
	t := alipayMethods[method](s, a, request)
	t.call.Account = a.Name
	answer, probe := s.perform(r.Context(), t,
		alipayError("20000", "Service Currently Unavailable", "isp.unknow-error"),
		alipayError("40005", "Call Limited", "isv.app-call-limited"))
	if answer.status == http.StatusSeeOther {
		http.Redirect(w, r, s.payLink(a, request.OutTradeNo), answer.status)
		return
	}
	s.replyAlipay(w, strings.ReplaceAll(method, ".", "_"), answer, probe)
}

func (s *Sandbox) replyAlipay(w http.ResponseWriter, name string, answer reply, probe bool) {
	inner, _ := json.Marshal(answer.body) // a plain struct
	inner = bytes.ReplaceAll(inner, []byte("/"), []byte(`\/`))
	w.Header().Set("Content-Type", "text/html;charset=utf-8") // as Alipay labels it
	fmt.Fprintf(w, `{"%s_response":%s,"sign":"%s"}`, name, inner, s.signAlipay(inner, probe))
}

func (s *Sandbox) signAlipay(message []byte, wrongly bool) string {
	if wrongly {
		message = nil
	}
	return s.alipaySigner.Sign(message)
}

// signAlipayNotice writes GBK, as Alipay may whatever the order's charset.
func (s *Sandbox) signAlipayNotice(a *account, notice Notice) (http.Header, []byte, error) {
	paid := notice.Capture
	id := sha256.Sum256([]byte(paid.TransactionID + "/" + notice.Refund.RefundID)) // the same on every resend
	fields := map[string]string{
		"notify_type": "trade_status_sync", "notify_id": hex.EncodeToString(id[:17]), "notify_time": alipayTime(s.config.Now()),
		"app_id": a.AppID, "auth_app_id": a.AppID, "seller_id": a.MerchantID, "charset": "GBK", "version": "1.0",
		"trade_no": paid.TransactionID, "out_trade_no": paid.OrderID, "trade_status": "TRADE_SUCCESS",
		"subject": cmp.Or(notice.terms.description, "沙箱商品"), "buyer_id": "2088900000000001",
		"total_amount": yuan(paid.Amount), "receipt_amount": yuan(paid.Amount), "buyer_pay_amount": yuan(paid.Amount),
		"fund_bill_list": `[{"amount":"` + yuan(paid.Amount) + `","fundChannel":"ALIPAYACCOUNT"}]`,
		"gmt_create":     alipayTime(paid.PaidAt), "gmt_payment": alipayTime(paid.PaidAt), "refund_fee": "0.00",
	}
	if refund := notice.Refund; refund.RefundID != "" {
		refunded := cmp.Or(notice.refunded, refund.Amount)
		fields["out_biz_no"], fields["refund_fee"] = refund.RefundID, yuan(refunded)
		fields["gmt_refund"] = alipayTime(refund.FinishedAt) + ".000"
		if refunded == paid.Amount {
			fields["trade_status"], fields["gmt_close"] = "TRADE_CLOSED", alipayTime(refund.FinishedAt)
		}
	}
	form, encoder := url.Values{}, simplifiedchinese.GB18030.NewEncoder()
	for name, value := range fields {
		encoded, err := encoder.String(value)
		if err != nil {
			return nil, nil, fmt.Errorf("write %s in GBK: %w", name, err)
		}
		form.Set(name, encoded)
	}
	form.Set("sign", s.signAlipay(wire.Pairs(form), notice.Probe))
	form.Set("sign_type", "RSA2")
	return http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=GBK"}}, []byte(form.Encode()), nil
}
