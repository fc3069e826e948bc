package channels_test

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"math/big"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/wechat"
)

// signUp moves the shop to a sandbox where its account has other terms.
func (s *shop) signUp(account sandbox.Account) {
	account.Name, account.Kind = s.account, sandbox.Kind(s.account)
	s.box = must(sandbox.New(sandbox.Config{Keys: s.keys, Now: s.now, Accounts: []sandbox.Account{account}}))
	s.Gateway = must(s.box.Gateways())[s.account]
}

// reconfigure gives the shop a client with a breaker, and the mistake that fits its channel.
func (s *shop) reconfigure(atWeChat func(*wechat.Config), atAlipay func(*alipay.Config)) {
	if s.account == "wechat" {
		config := s.box.WeChatConfig(s.account)
		config.NoBreaker = false
		atWeChat(&config)
		s.Gateway = must(wechat.New(config))
		return
	}
	config := s.box.AlipayConfig(s.account)
	config.NoBreaker = false
	atAlipay(&config)
	s.Gateway = must(alipay.New(config))
}

func (s *shop) countDownloads() *atomic.Int64 {
	var downloads atomic.Int64
	s.box.SetFaults(func(_ context.Context, call sandbox.Call) sandbox.Fault {
		if call.Operation == sandbox.OpCertificates {
			downloads.Add(1)
		}
		return sandbox.FaultNone
	})
	return &downloads
}

func says(s testing.TB, err error, text string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		s.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestRejectedCredentialsAreNoOutage(t *testing.T) {
	onBoth(t, func(s *shop) {
		request := refundOf(s.sell(), "REFUND_1", price)
		s.reconfigure(func(c *wechat.Config) { c.PrivateKey = s.keys.AlipayApp }, func(c *alipay.Config) { c.PrivateKey = s.keys.WeChatMerchant })
		for range 3 { // twelve calls, and five failures would open the breaker
			_, startErr := s.StartPayment(s.Context(), paymentRequest())
			_, closeErr := s.CloseTrade(s.Context(), orderID)
			_, refundErr := s.Refund(s.Context(), request)
			_, billErr := s.fetch(channels.BillTrade, noon)
			for _, err := range []error{startErr, closeErr, refundErr, billErr} {
				failsWith(s, err, channels.ErrCredentials)
				says(s, err, pick(s, "the signature is wrong", "验签出错"))
				equal(s, strings.Contains(err.Error(), "biz_content"), false)
			}
		}
		s.reconfigure(func(c *wechat.Config) { c.MchID = "1" }, func(c *alipay.Config) { c.AppID = "1" })
		_, err := s.QueryTrade(s.Context(), orderID)
		failsWith(s, err, channels.ErrCredentials)
	})
}

func TestAlipaysMessageMayBeInGBK(t *testing.T) {
	s := newShop(t, "alipay")
	s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"error_response":{"code":"40002","sub_code":"isv.invalid-app-id","sub_msg":"` + "\xce\xde\xd0\xa7" + `"}}`))
	})))
	_, err := s.QueryTrade(s.Context(), orderID)
	says(t, err, "无效")
}

func TestAnUnsignedRateLimitDoesNotOpenTheBreaker(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(pick(s, http.StatusTooManyRequests, http.StatusOK))
			_, _ = w.Write([]byte(pick(s, `{"code":"FREQUENCY_LIMITED"}`, `{"error_response":{"code":"40005"}}`)))
		})))
		for range 10 {
			_, err := s.QueryTrade(s.Context(), orderID)
			equal(s, err != nil && !errors.Is(err, channels.ErrUnavailable), true)
		}
	})
}

func TestARenewedCertificateIsDownloadedOnce(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.signUp(sandbox.Account{Certificates: true})
		capture := s.sell()
		samePayment(s, must(s.read(sandbox.Notice{Capture: capture})).Payment, capture)

		s.advance(time.Hour)
		failsWith(s, s.box.RenewCertificate(s.account), nil)
		downloads := s.countDownloads()
		var queries sync.WaitGroup
		for range 8 {
			queries.Go(func() {
				if trade, err := s.QueryTrade(s.Context(), orderID); err != nil || trade.State != channels.TradePaid {
					s.Errorf("got %v, %v", trade, err)
				}
			})
		}
		queries.Wait()
		samePayment(s, must(s.read(sandbox.Notice{Capture: capture})).Payment, capture)
		equal(s, downloads.Load(), 1)
		_, err := s.read(sandbox.Notice{Capture: capture, Probe: true})
		failsWith(s, err, channels.ErrBadSignature)
	})
}

func TestAFailedDownloadIsSoonTriedAgain(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.signUp(sandbox.Account{Certificates: true})
		failsWith(s, s.box.RenewCertificate(s.account), nil)
		s.fail(sandbox.OpCertificates, sandbox.FaultError, 1)
		_, err := s.QueryTrade(s.Context(), orderID)
		failsWith(s, err, channels.ErrBadSignature)
		s.advance(3 * time.Second)
		equal(s, s.state(), channels.TradeUnknown)
	})
}

func TestPlatformCertificates(t *testing.T) {
	s := newShop(t, "wechat")
	s.signUp(sandbox.Account{Certificates: true})
	downloads := s.countDownloads()
	header, body, err := s.box.Sign(sandbox.Notice{Capture: sandbox.Capture{Account: s.account, OrderID: orderID, TransactionID: "1", Amount: price}})
	failsWith(t, err, nil)
	equal(t, must(s.ReadNotice(header, body)).Kind, channels.NoticePayment) // before any call

	unknown := header.Clone()
	unknown.Set("Wechatpay-Serial", "0BAD")
	s.advance(2 * time.Minute)
	for range 10 {
		_, err = s.ReadNotice(unknown, body)
		failsWith(t, err, channels.ErrBadSignature)
	}
	equal(t, downloads.Load(), 2)

	s.advance(7 * time.Hour)
	s.state()
	s.state()
	equal(t, downloads.Load(), 3)

	s.reconfigure(func(c *wechat.Config) { c.APIv3Key = strings.Repeat("x", 32) }, nil)
	_, err = s.QueryTrade(s.Context(), orderID)
	failsWith(t, err, channels.ErrCredentials)
	says(t, err, "APIv3 key")
}

func TestAlipaysCertificateMode(t *testing.T) {
	s := newShop(t, "alipay")
	s.signUp(sandbox.Account{Certificates: true})
	for _, method := range []channels.Method{channels.MethodPage, channels.MethodH5, channels.MethodApp} {
		request := paymentRequest()
		request.Method = method
		checkout := must(s.StartPayment(s.Context(), request))
		equal(t, strings.Count(checkout.URL+checkout.Launch, "_cert_sn="), 2)
	}

	issued := *s.box.AlipayConfig(s.account).Certificates
	for want, mixedUp := range map[string]alipay.Certificates{
		"应用公钥证书":  {App: issued.Alipay, Alipay: issued.App, Roots: issued.Roots},
		"支付宝公钥证书": {App: issued.App, Alipay: issued.Roots[0], Roots: issued.Roots},
		"支付宝根证书":  {App: issued.App, Alipay: issued.Alipay, Roots: []*x509.Certificate{issued.Alipay}},
	} {
		config := s.box.AlipayConfig(s.account)
		config.Certificates = &mixedUp
		_, err := alipay.New(config)
		says(t, err, want)
	}

	// A root of the same name, which did not issue the new certificate.
	otherRoot := *issued.Roots[0]
	otherRoot.PublicKey = &s.keys.WeChatPay.PublicKey
	s.reconfigure(nil, func(c *alipay.Config) {
		c.Certificates = &alipay.Certificates{App: issued.App, Alipay: issued.Alipay, Roots: []*x509.Certificate{&otherRoot}}
	})
	failsWith(t, s.box.RenewCertificate(s.account), nil)
	_, err := s.QueryTrade(s.Context(), orderID)
	says(t, err, "unknown authority")

	s.reconfigure(nil, func(c *alipay.Config) { c.Certificates, c.AlipayPublicKey = nil, &s.keys.Alipay.PublicKey })
	_, err = s.QueryTrade(s.Context(), orderID)
	failsWith(t, err, channels.ErrCredentials)
	says(t, err, "missing-app-cert-sn")
}

func TestTheRootsSNIsTheOneThatAlipayPublishes(t *testing.T) {
	root := &x509.Certificate{SignatureAlgorithm: x509.SHA256WithRSA, SerialNumber: big.NewInt(2292228364100439313), Issuer: pkix.Name{
		CommonName: "Ant Financial Certification Authority R1", OrganizationalUnit: []string{"Certification Authority"},
		Organization: []string{"Ant Financial"}, Country: []string{"CN"},
	}}
	equal(t, wire.AlipayRootSN([]*x509.Certificate{root, {SignatureAlgorithm: x509.ECDSAWithSHA384}}), "687b59193f3f462dd5336e5abf83c5d8")
}
