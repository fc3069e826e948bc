package wechat

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
)

const (
	paidContent = `{"appid":"wx1","mchid":"1900000001","out_trade_no":"ORDER_1","transaction_id":"4200","trade_state":"SUCCESS",` +
		`"success_time":"2024-08-05T09:33:40.5Z","amount":{"total":1000,"payer_total":900,"currency":"CNY"},"promotion_detail":[{"amount":100}]}`
	refundedContent = `{"mchid":"1900000001","out_trade_no":"ORDER_1","transaction_id":"4200","out_refund_no":"REFUND_1",` +
		`"refund_status":"SUCCESS","success_time":"2024-08-05T17:33:40+08:00","amount":{"total":1000,"refund":500,"payer_refund":450}}`
)

// fixture is a gateway in the middle of a rotation: it trusts an old certificate and a new public key.
type fixture struct {
	*Gateway
	signers map[string]wire.Signer
}

// offline fails the download that an unknown serial number asks for.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("offline") }

func newFixture(t testing.TB) fixture {
	newKey := func() *rsa.PrivateKey {
		key, err := rsa.GenerateKey(rand.Reader, 1024)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	f := fixture{signers: map[string]wire.Signer{}}
	config := Config{
		MchID: "1900000001", AppID: "wx1", SerialNo: "01", PrivateKey: newKey(), APIv3Key: strings.Repeat("k", 32),
		PublicKeys: map[string]*rsa.PublicKey{}, NotifyURL: "https://shop.invalid/hooks/wx", BaseURL: "https://wechat.invalid",
		Transport: offline{}, Now: func() time.Time { return time.Unix(1722850421, 0) },
	}
	for _, serial := range []string{"7132D72A", "PUB_KEY_ID_01"} {
		key := newKey()
		config.PublicKeys[serial] = &key.PublicKey
		f.signers[serial], _ = wire.NewSigner(key)
	}
	var err error
	if f.Gateway, err = New(config); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) seal(event, content string) []byte {
	const nonce = "0123456789ab"
	body, _ := json.Marshal(noticeEnvelope{event, sealedResource{
		Algorithm: "AEAD_AES_256_GCM", Nonce: nonce, Ciphertext: f.resourceKey.Seal(nil, []byte(nonce), []byte(content), nil),
	}})
	return body
}

func (f fixture) header(signer, claimed string, body []byte) http.Header {
	return http.Header{
		"Wechatpay-Serial": {claimed}, "Wechatpay-Timestamp": {"1722850421"}, "Wechatpay-Nonce": {"n"},
		"Wechatpay-Signature": {f.signers[signer].Sign(wire.Lines(body, "1722850421", "n"))},
	}
}

// The vector is from WeChat Pay's page on verifying with a platform certificate.
func TestWeChatPaysPublishedSignatureVerifies(t *testing.T) {
	key, err := channels.ParsePublicKey([]byte("MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAwXNI6sdlknHBnK8Fu2U6Cwor9qY747jP8KAfeBMeveEt1TqaHkLfaSD07trZLhGpfs8/AHqjhgSMO1O10YQWOrrJ4hjIWPKqxbgrYMkBQc+mwdiWp4W3ByCqxBRagCveCXRWCmuJYovl9H/bsDI0iGbpVtEOghJtfciisYSgxcLufUDTRkvwxjIBK1pCRjk33jJ5YTBWTHMRtMAOcFLNF6hdEYdX8SPsgHHeLZ5Lv2T/686w1xtgCHef/sd4uSfWmyzsalQdHG/e4IyYmrhx+O3VBoNDzE3nx23bFeV/RVNCG7cV6VhmYokJNHa/erIPkEmEFID6A5wQOXuxUkmJWwIDAQAB"))
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t)
	f.keyring = wire.NewKeyring(wire.Keys{"PUBLISHED": key}, f.config.Now)
	header := http.Header{
		"Wechatpay-Serial": {"PUBLISHED"}, "Wechatpay-Timestamp": {"1722850421"}, "Wechatpay-Nonce": {"d824f2e086d3c1df967785d13fcd22ef"},
		"Wechatpay-Signature": {"mfI1CPqvBrgcXfgXMFjdNIhBf27ACE2YyeWsWV9ZI7T7RU0vHvbQpu9Z32ogzc+k8ZC5n3kz7h70eWKjgqNdKQF0eRp8mVKlmfzMLBVHbssB9jEZEDXThOX1XFqX7s7ymia1hoHQxQagPGzkdWxtlZPZ4ZPvr1RiqkgAu6Is8MZgXXrRoBKqjmSdrP1N7uxzJ/cjfSiis9FiLjuADoqmQ1P7p2N876YPAol7Rn0+GswwAwxldbdLrmVSjfytfSBJFqTMHn4itojgxSWWN1byuckQt8hSTEv/Lg97QoeGniYP17T80pJeQyL3b+295FPHSO2AtvCgyIbKMZ0BALilAA=="},
	}
	const body = `{"code_url":"weixin://wxpay/bizpayurl?pr=JyC91EIz1"}`
	if err := f.verify(t.Context(), header, []byte(body)); err != nil {
		t.Error(err)
	}
	if f.verify(t.Context(), header, []byte(body+" ")) == nil {
		t.Error("another body verified")
	}
}

func TestTheSerialChoosesAmongRotatingKeys(t *testing.T) {
	f := newFixture(t)
	body := f.seal("TRANSACTION.SUCCESS", paidContent)
	for signer := range f.signers {
		for _, claimed := range []string{"7132D72A", "PUB_KEY_ID_01", "PUB_KEY_ID_02"} {
			notice, err := f.ReadNotice(f.header(signer, claimed, body), body)
			if genuine := signer == claimed; errors.Is(err, channels.ErrBadSignature) == genuine || genuine && notice.Payment.Amount != 1000 {
				t.Errorf("signed by %s as %s: %+v, %v", signer, claimed, notice, err)
			}
		}
	}
}

func TestSignedNotices(t *testing.T) {
	f := newFixture(t)
	paid := func(old, changed string) []byte {
		return f.seal("TRANSACTION.SUCCESS", strings.Replace(paidContent, old, changed, 1))
	}
	resealed := func(old, changed string) []byte {
		return []byte(strings.Replace(string(paid("", "")), old, changed, 1))
	}
	for name, test := range map[string]struct {
		body []byte
		kind channels.NoticeKind
		err  error
	}{
		"another app of the merchant": {body: paid("wx1", "wx2"), kind: channels.NoticePayment},
		"a refund":                    {body: f.seal("REFUND.SUCCESS", refundedContent), kind: channels.NoticeRefund},
		"an event of another product": {body: f.seal("COUPON.USE", "{}"), kind: channels.NoticeIgnored},
		"not paid":                    {body: paid("SUCCESS", "NOTPAY"), kind: channels.NoticeIgnored},
		"no transaction":              {body: paid("4200", ""), err: channels.ErrMalformedNotice},
		"a fraction of a fen":         {body: paid("1000", "10.5"), err: channels.ErrMalformedNotice},
		"a negative amount":           {body: paid("1000", "-1"), err: channels.ErrMalformedNotice},
		"no resource":                 {body: []byte(`{"event_type":"TRANSACTION.SUCCESS"}`), err: channels.ErrMalformedNotice},
		"a long nonce":                {body: resealed("0123456789ab", "0123456789abcdef"), err: channels.ErrMalformedNotice},
		"does not decrypt":            {body: resealed("0123456789ab", "ba9876543210"), err: channels.ErrOtherMerchant},
	} {
		notice, err := f.ReadNotice(f.header("7132D72A", "7132D72A", test.body), test.body)
		if notice.Kind != test.kind || !errors.Is(err, test.err) {
			t.Errorf("%s: %+v, %v", name, notice, err)
		}
	}
}

func TestNewNamesWhatIsWrongAndShowsNoKey(t *testing.T) {
	sound := newFixture(t).config
	for want, spoil := range map[string]func(*Config){
		"has 33 characters":      func(c *Config) { c.APIv3Key += "\n" },
		"private key is missing": func(c *Config) { c.PrivateKey = nil },
		"not the merchant's own": func(c *Config) { c.PublicKeys = map[string]*rsa.PublicKey{"1": &c.PrivateKey.PublicKey} },
		"no query string":        func(c *Config) { c.NotifyURL += "?token=" + c.APIv3Key },
	} {
		config := sound
		spoil(&config)
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), sound.APIv3Key) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzReadNotice tries its input at each layer: as an unsigned body, a signed one, and the content of a sealed one.
func FuzzReadNotice(f *testing.F) {
	g := newFixture(f)
	f.Add(paidContent, "1722850421")
	f.Add(refundedContent, "-9223372036854775808")
	f.Add(string(g.seal("TRANSACTION.SUCCESS", paidContent)), "WECHATPAY/SIGNTEST/x")
	header := g.header("7132D72A", "7132D72A", []byte(rand.Text()))
	f.Fuzz(func(t *testing.T, text, timestamp string) {
		header.Set("Wechatpay-Timestamp", timestamp)
		if _, err := g.ReadNotice(header, []byte(text)); err == nil {
			t.Fatal("an unsigned notice was accepted")
		}
		for _, body := range [][]byte{[]byte(text), g.seal("TRANSACTION.SUCCESS", text), g.seal("REFUND.SUCCESS", text)} {
			switch notice, err := g.readVerifiedNotice(body); {
			case err != nil && !errors.Is(err, channels.ErrMalformedNotice) && !errors.Is(err, channels.ErrOtherMerchant),
				(err == nil) == (notice.Kind == ""),
				notice.Kind == channels.NoticePayment && (notice.Payment.Amount <= 0 || notice.Payment.TransactionID == ""),
				notice.Kind == channels.NoticeRefund && (notice.Refund.RefundID == "" || notice.Refund.State == ""):
				t.Fatalf("%+v, %v", notice, err)
			}
		}
	})
}
