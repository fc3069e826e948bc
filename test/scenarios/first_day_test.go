package scenarios_test

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/alipay"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/wechat"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/wiring"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestTheShopChoosesAnAppIDAndIsToldOfRejectedCredentials(t *testing.T) {
	t.Parallel()
	w := st.New(t)
	w.Sandbox = st.Must(sandbox.New(sandbox.Config{Keys: st.Keys(t), Now: w.Now, Accounts: []sandbox.Account{
		{Name: "wechat", Kind: sandbox.WeChat, AppIDs: []string{"wxmini"}}, {Name: "alipay", Kind: sandbox.Alipay},
	}}))(t)
	w.Server = w.AddServer()
	w.Restock(st.SKU, 1)
	w.Place("ORDER1")
	pay := func(shop api.Client, payment api.NewPayment) (api.Checkout, error) {
		return api.Post[api.Checkout](t.Context(), shop, "/v1/orders/ORDER1/payments", payment)
	}
	inMiniProgram := st.Must(pay(w.Shop, api.NewPayment{Account: "wechat", Method: channels.MethodJSAPI, PayerID: "o1", AppID: "wxmini"}))(t)
	st.Equal(t, inMiniProgram.Launch, strings.Contains(inMiniProgram.Launch, `"appId":"wxmini"`), true)
	onDesktop := st.Must(pay(w.Shop, api.NewPayment{Account: "alipay", Method: channels.MethodPage}))(t)
	st.Equal(t, onDesktop.URL, strings.Contains(onDesktop.URL, "alipay.trade.page.pay"), true)

	atWeChat, atAlipay := w.Sandbox.WeChatConfig("wechat"), w.Sandbox.AlipayConfig("alipay")
	atWeChat.SerialNo, atAlipay.AppID = "0BAD", "0BAD"
	mistaken := &st.Server{Service: st.Must(wiring.New(wiring.Options{
		Settings: w.Settings, Pool: w.Pool, Now: w.Now, Logger: slog.New(slog.DiscardHandler),
		Gateways: map[string]channels.Gateway{"wechat": st.Must(wechat.New(atWeChat))(t), "alipay": st.Must(alipay.New(atAlipay))(t)},
	}))(t)}
	defer func() { _ = mistaken.Close() }()
	shop := mistaken.Client(st.ShopToken)
	for account, message := range map[string]string{"wechat": "no known mchid and serial_no", "alipay": "无效的AppID参数"} {
		if _, err := pay(shop, api.NewPayment{Account: account}); st.Code(err) != "channel_refused" || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v", account, err)
		}
	}
	metrics := string(st.Must(io.ReadAll(st.Must(shop.Open(t.Context(), http.MethodGet, "/metrics", "", nil))(t)))(t))
	st.Equal(t, "accounts with a rejected call", strings.Count(metrics, `call="start",result="rejected"} 1`), 2)
}
