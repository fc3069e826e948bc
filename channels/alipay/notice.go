package alipay

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/money"
)

// ReadNotice verifies and reads a callback. Alipay's notices have no age limit, and the header plays no part.
func (g *Gateway) ReadNotice(_ http.Header, body []byte) (channels.Notice, error) {
	if len(body) > channels.MaxNoticeBytes {
		return channels.Notice{}, fmt.Errorf("%w: larger than %d bytes", channels.ErrMalformedNotice, channels.MaxNoticeBytes)
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return channels.Notice{}, fmt.Errorf("%w: not a form", channels.ErrMalformedNotice)
	}
	for name, values := range form {
		if len(values) > 1 {
			return channels.Notice{}, fmt.Errorf("%w: %.40q is repeated", channels.ErrMalformedNotice, name)
		}
	}
	// The signature covers the bytes in the notice's own charset, so nothing is decoded before it is checked.
	if form.Get("sign_type") != "RSA2" || !g.verifyNotice(form) {
		return channels.Notice{}, channels.ErrBadSignature
	}
	return g.readVerifiedNotice(form)
}

// verifyNotice tries each key, because a notice need not name its certificate.
func (g *Gateway) verifyNotice(form url.Values) bool {
	signed := wire.Pairs(form, "sign", "sign_type")
	for _, key := range g.keyring.Keys() {
		if wire.Verify(key, signed, form.Get("sign")) {
			return true
		}
	}
	return false
}

func (g *Gateway) readVerifiedNotice(form url.Values) (channels.Notice, error) {
	appID, sellerID := form.Get("app_id"), cmp.Or(form.Get("seller_id"), g.config.SellerID)
	if appID != g.config.AppID || sellerID != g.config.SellerID {
		return channels.Notice{}, fmt.Errorf("%w: app_id %.40q, seller_id %.40q", channels.ErrOtherMerchant, appID, form.Get("seller_id"))
	}
	status := form.Get("trade_status")
	refunded, err := money.Parse(cmp.Or(form.Get("refund_fee"), "0"), 2)
	if err != nil {
		return channels.Notice{}, fmt.Errorf("%w: refund_fee %w", channels.ErrMalformedNotice, err)
	}
	// A payment's notice may say refund_fee=0.00, and profit sharing sets out_biz_no too.
	hasRefund, hasBizNo := refunded > 0 || form.Get("gmt_refund") != "", form.Get("out_biz_no") != ""
	notice := channels.Notice{Kind: channels.NoticeIgnored}
	switch {
	case form.Get("notify_type") != "trade_status_sync":
	case !hasRefund && !hasBizNo && (status == "TRADE_SUCCESS" || status == "TRADE_FINISHED"):
		notice.Kind = channels.NoticePayment
		notice.Payment, err = g.payment(noticeText(form, "out_trade_no"), form.Get("trade_no"), form.Get("total_amount"),
			cmp.Or(form.Get("gmt_payment"), form.Get("notify_time")))
	case hasRefund && hasBizNo && (status == "TRADE_SUCCESS" || status == "TRADE_CLOSED"):
		notice.Kind = channels.NoticeRefund
		notice.Refund = channels.RefundResult{
			State: channels.RefundSucceeded, Accepted: true, RefundID: noticeText(form, "out_biz_no"),
			OrderID: noticeText(form, "out_trade_no"), TransactionID: form.Get("trade_no"),
		}
		notice.Refund.RefundedAt, err = g.timeOrNow(cmp.Or(form.Get("gmt_refund"), form.Get("notify_time")))
	}
	if err != nil {
		return channels.Notice{}, fmt.Errorf("%w: %w", channels.ErrMalformedNotice, err)
	}
	return notice, nil
}

// noticeText reads a field that a merchant wrote. A notice can be in GBK although the order was in UTF-8.
func noticeText(form url.Values, name string) string {
	if !strings.HasPrefix(strings.ToUpper(form.Get("charset")), "GB") {
		return form.Get(name)
	}
	text, _ := simplifiedchinese.GB18030.NewDecoder().String(form.Get(name)) // it replaces bad bytes
	return text
}

// AnswerNotice replies "success", or "fail" with the status 400 or 503. Alipay goes by the text alone.
func (g *Gateway) AnswerNotice(w http.ResponseWriter, answer channels.Answer) {
	status, text := http.StatusServiceUnavailable, "fail"
	switch answer {
	case channels.AnswerAccepted:
		status, text = http.StatusOK, "success"
	case channels.AnswerRefused:
		status = http.StatusBadRequest
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}
