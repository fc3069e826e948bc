package alipay

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const paidForm = "app_id=2021&seller_id=2088&notify_type=trade_status_sync&notify_time=2026-03-14+12:04:00&charset=utf-8&sign_type=RSA2" +
	"&out_trade_no=ORDER_1&trade_no=0123&trade_status=TRADE_SUCCESS&total_amount=20&receipt_amount=18.00&gmt_payment=2026-03-14+12:00:00"

// fixture signs as Alipay.
type fixture struct {
	*Gateway
	alipay wire.Signer
}

func newFixture(t testing.TB) fixture {
	appKey, appErr := rsa.GenerateKey(rand.Reader, 1024)
	alipayKey, alipayErr := rsa.GenerateKey(rand.Reader, 1024)
	if appErr != nil || alipayErr != nil {
		t.Fatal(appErr, alipayErr)
	}
	signer, _ := wire.NewSigner(alipayKey)
	gateway, err := New(Config{
		AppID: "2021", SellerID: "2088", PrivateKey: appKey, AlipayPublicKey: &alipayKey.PublicKey,
		NotifyURL: "https://shop.invalid/hooks/ali", GatewayURL: "https://alipay.invalid/gateway.do",
	})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{gateway, signer}
}

// signed is a payment's notice with some fields changed.
func (f fixture) signed(changes string) []byte {
	form, _ := url.ParseQuery(paidForm)
	changed, _ := url.ParseQuery(changes)
	maps.Copy(form, changed)
	form.Set("sign", f.alipay.Sign(wire.Pairs(form, "sign_type")))
	return []byte(form.Encode())
}

func TestNoticesAreClassifiedByStatusAndRefundMarks(t *testing.T) {
	const marks = "&out_biz_no=REFUND_1&refund_fee=5.00&gmt_refund=2026-03-14+13:00:00.631"
	f := newFixture(t)
	for changes, want := range map[string]channels.NoticeKind{
		"refund_fee=0.00&gmt_close=2026-03-14+12:00:00&unheard_of=": channels.NoticePayment,

		"trade_status=TRADE_FINISHED":         channels.NoticePayment,
		"trade_status=TRADE_SUCCESS" + marks:  channels.NoticeRefund,
		"trade_status=TRADE_CLOSED" + marks:   channels.NoticeRefund,
		"trade_status=TRADE_FINISHED" + marks: channels.NoticeIgnored,
		"trade_status=TRADE_CLOSED":           channels.NoticeIgnored,
		"trade_status=WAIT_BUYER_PAY":         channels.NoticeIgnored,
		"out_biz_no=SHARE_1":                  channels.NoticeIgnored,
		"refund_fee=5.00":                     channels.NoticeIgnored,
		"notify_type=dut_user_sign":           channels.NoticeIgnored,
	} {
		notice, err := f.ReadNotice(nil, f.signed(changes))
		if err != nil || notice.Kind != want || want == channels.NoticePayment && notice.Payment.Amount != 20_00 {
			t.Errorf("%s: %+v, %v", changes, notice, err)
		}
	}
}

func TestSignedNoticesThatAreRefused(t *testing.T) {
	f := newFixture(t)
	for changes, want := range map[string]error{
		"app_id=2022":                    channels.ErrOtherMerchant,
		"seller_id=2089":                 channels.ErrOtherMerchant,
		"sign_type=RSA":                  channels.ErrBadSignature,
		"total_amount=20&total_amount=1": channels.ErrMalformedNotice,
		"total_amount=20.001":            channels.ErrMalformedNotice,
		"total_amount=-20":               channels.ErrMalformedNotice,
		"trade_no=":                      channels.ErrMalformedNotice,
		"gmt_payment=yesterday":          channels.ErrMalformedNotice,
	} {
		if _, err := f.ReadNotice(nil, f.signed(changes)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", changes, err, want)
		}
	}
}

func TestTheDeclaredCharsetDecidesTheText(t *testing.T) {
	f := newFixture(t)
	for charset, want := range map[string]string{"GBK": "支", "gb2312": "支", "utf-8": "\u05a7"} {
		notice, err := f.ReadNotice(nil, f.signed("out_trade_no=%D6%A7&charset="+charset))
		if err != nil || notice.Payment.OrderID != want {
			t.Errorf("%s: %+v, %v", charset, notice, err)
		}
	}
}

func TestNewRefusesTheApplicationsOwnPublicKey(t *testing.T) {
	config := newFixture(t).config
	config.AlipayPublicKey = &config.PrivateKey.PublicKey
	if _, err := New(config); err == nil || !strings.Contains(err.Error(), "not the application's own") {
		t.Fatal(err)
	}
}

// FuzzReadNotice tries its input both as an unsigned body and as one whose signature has passed.
func FuzzReadNotice(f *testing.F) {
	g := newFixture(f)
	f.Add(paidForm + "&sign=AAAA")
	f.Add(paidForm + "&out_biz_no=%D6%A7&refund_fee=5.00&gmt_refund=2026-03-14+13:00:00.631")
	f.Fuzz(func(t *testing.T, body string) {
		if _, err := g.ReadNotice(nil, []byte(body)); err == nil {
			t.Fatal("an unsigned notice was accepted")
		}
		form, _ := url.ParseQuery(body)
		switch notice, err := g.readVerifiedNotice(form); {
		case err != nil && !errors.Is(err, channels.ErrMalformedNotice) && !errors.Is(err, channels.ErrOtherMerchant),
			(err == nil) == (notice.Kind == ""),
			notice.Kind == channels.NoticePayment && (notice.Payment.Amount <= 0 || form.Get("out_biz_no") != ""),
			notice.Kind == channels.NoticeRefund && notice.Refund.RefundID == "":
			t.Fatalf("%+v, %v", notice, err)
		}
	})
}
