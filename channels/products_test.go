package channels_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func TestADesktopBuyerPaysOnAlipaysPage(t *testing.T) {
	onBoth(t, func(s *shop) {
		request := paymentRequest()
		request.Method, request.ReturnURL = channels.MethodPage, "https://shop.invalid/thanks"
		checkout, err := s.StartPayment(s.Context(), request)
		if s.account == "wechat" {
			failsWith(s, err, channels.ErrInvalidRequest)
			return
		}
		equal(s, strings.Contains(checkout.URL, "alipay.trade.page.pay") && strings.Contains(checkout.URL, "return_url="), true)
		browser := httptest.NewRecorder()
		s.box.ServeHTTP(browser, httptest.NewRequestWithContext(s.Context(), http.MethodGet, checkout.URL, nil))
		equal(s, browser.Code, http.StatusSeeOther)
		capture := must(s.box.Pay(s.account, orderID))
		samePayment(s, must(s.QueryTrade(s.Context(), orderID)).Payment, capture)

		s.advance(14*time.Minute + time.Second)
		_, err = s.StartPayment(s.Context(), request)
		failsWith(s, err, channels.ErrInvalidRequest)
	})
}

func TestTheQRProductMustBeTheOneSignedFor(t *testing.T) {
	s := newShop(t, "alipay")
	s.signUp(sandbox.Account{QRProductCode: alipay.OrderCode})
	equal(t, s.start().QRCode != "", true)
	s.reconfigure(nil, func(c *alipay.Config) { c.QRProductCode = "" })
	_, err := s.StartPayment(s.Context(), paymentRequest())
	failsWith(t, err, channels.ErrRefused)
	says(t, err, "ACCESS_FORBIDDEN")
}

func TestAPaymentNamesTheMiniProgramThatTheBuyerIsIn(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.signUp(sandbox.Account{AppIDs: []string{"mini"}})
		request := paymentRequest()
		request.Method, request.PayerID, request.AppID = channels.MethodJSAPI, "openid", "unbound"
		_, err := s.StartPayment(s.Context(), request)
		failsWith(s, err, channels.ErrInvalidRequest)

		request.AppID = pick(s, "mini", "") // at Alipay the sandbox refuses any op_app_id but the mini program's
		checkout := must(s.StartPayment(s.Context(), request))
		if s.account == "alipay" {
			return
		}
		var launch struct{ AppID, TimeStamp, NonceStr, Package, PaySign string }
		failsWith(s, json.Unmarshal([]byte(checkout.Launch), &launch), nil)
		equal(s, launch.AppID, "mini")
		signed := wire.Lines([]byte(launch.Package), "mini", launch.TimeStamp, launch.NonceStr)
		equal(s, wire.Verify(&s.keys.WeChatMerchant.PublicKey, signed, launch.PaySign), true)

		request.AppID = "" // the order was placed under the mini program, and must stay there
		_, err = s.StartPayment(s.Context(), request)
		failsWith(s, err, channels.ErrRefused)
	})
}
