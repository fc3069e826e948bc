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
	Code              string `json:"code"`
	Msg               string `json:"msg"`
	SubCode           string `json:"sub_code,omitempty"`
	SubMsg            string `json:"sub_msg,omitempty"`
	OutTradeNo        string `json:"out_trade_no,omitempty"`
	TradeNo           string `json:"trade_no,omitempty"`
	QRCode            string `json:"qr_code,omitempty"`
	TradeStatus       string `json:"trade_status,omitempty"`
	TotalAmount       string `json:"total_amount,omitempty"`
	SendPayDate       string `json:"send_pay_date,omitempty"`
	OutRequestNo      string `json:"out_request_no,omitempty"`
	FundChange        string `json:"fund_change,omitempty"`
	RefundFee         string `json:"refund_fee,omitempty"`
	RefundAmount      string `json:"refund_amount,omitempty"`
	RefundStatus      string `json:"refund_status,omitempty"`
	GmtRefundPay      string `json:"gmt_refund_pay,omitempty"`
	BillDownloadURL   string `json:"bill_download_url,omitempty"`
	BillFileCode      string `json:"bill_file_code,omitempty"`
	AlipayCertContent []byte `json:"alipay_cert_content,omitempty"`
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
	if parseErr != nil || json.Unmarshal([]byte(form.Get("biz_content")), &request) != nil || alipayMethods[method] == nil {
		replyAlipay(w, nil, "error", alipayError("40002", "Invalid Arguments", "isv.invalid-parameter"), false)
		return
	}
	if subCode, message := s.checkAlipayCaller(a, form); subCode != "" {
		replyAlipay(w, nil, method, reply{http.StatusOK, alipayAnswer{Code: "40002", Msg: "Invalid Arguments", SubCode: subCode, SubMsg: message}}, false)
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
	replyAlipay(w, a.identity.Load(), method, answer, probe)
}

// checkAlipayCaller gives the reason to turn a request away, or none.
func (s *Sandbox) checkAlipayCaller(a *account, form url.Values) (subCode, message string) {
	signed := wire.Pairs(form, "sign")
	switch {
	case a == nil:
		return "isv.invalid-app-id", "无效的AppID参数"
	case a.Certificates && form.Get("app_cert_sn") == "":
		return "isv.missing-app-cert-sn", "缺少应用公钥证书序列号"
	case a.Certificates && form.Get("app_cert_sn") != wire.AlipaySN(a.issued.App), !a.Certificates && form.Has("app_cert_sn"):
		return "isv.app-cert-not-exist", "应用公钥证书不存在"
	case a.Certificates && form.Get("alipay_root_cert_sn") != wire.AlipayRootSN(a.issued.Roots):
		return "isv.invalid-alipay-root-cert-sn", "支付宝根证书序列号错误"
	case form.Get("sign_type") != "RSA2" || !wire.Verify(&s.config.Keys.AlipayApp.PublicKey, signed, form.Get("sign")):
		return "isv.invalid-signature", "验签出错，网关生成的验签字符串为：" + string(signed)
	}
	return "", ""
}

// replyAlipay leaves the answer unsigned if there is no signer, as Alipay does for a stranger.
func replyAlipay(w http.ResponseWriter, signer *identity, method string, answer reply, probe bool) {
	inner, _ := json.Marshal(answer.body) // a plain struct
	inner = bytes.ReplaceAll(inner, []byte("/"), []byte(`\/`))
	var proof string
	if signer != nil {
		proof = `,"sign":"` + signAlipay(signer, inner, probe) + `"`
		if signer.certificate != nil {
			proof = `,"alipay_cert_sn":"` + signer.id + `"` + proof
		}
	}
	w.Header().Set("Content-Type", "text/html;charset=utf-8") // as Alipay labels it
	fmt.Fprintf(w, `{"%s_response":%s%s}`, strings.ReplaceAll(method, ".", "_"), inner, proof)
}

func signAlipay(signer *identity, message []byte, wrongly bool) string {
	if wrongly {
		message = nil
	}
	return signer.Sign(message)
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
	form.Set("sign", signAlipay(a.identity.Load(), wire.Pairs(form), notice.Probe))
	form.Set("sign_type", "RSA2")
	return http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=GBK"}}, []byte(form.Encode()), nil
}
