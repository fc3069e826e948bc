package doctor

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/tools/sandboxserver"
)

func TestCallingTheChannelsSaysWhichKeyIsWrong(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "keys")
	keys, err := sandboxserver.LoadKeys(dir)
	must(t, err)
	web := httptest.NewUnstartedServer(nil)
	url := "http://" + web.Listener.Addr().String()
	box, err := sandbox.New(sandbox.Config{Keys: keys, URL: url, Accounts: []sandbox.Account{
		{Name: "wx", Kind: sandbox.WeChat}, {Name: "ali", Kind: sandbox.Alipay},
		{Name: "wxcert", Kind: sandbox.WeChat, Certificates: true}, {Name: "alicert", Kind: sandbox.Alipay, Certificates: true},
	}})
	must(t, err)
	web.Config.Handler = box
	web.Start()
	defer web.Close()
	issued := box.AlipayConfig("alicert").Certificates
	for name, certificate := range map[string]*x509.Certificate{"app.crt": issued.App, "alipay.crt": issued.Alipay, "root.crt": issued.Roots[0]} {
		must(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600))
	}
	weChat := func(name, more string) string {
		c := box.WeChatConfig(name)
		return fmt.Sprintf("accounts.%s = {kind = 'wechat', base_url = '%s', mchid = '%s', appids = ['%s'], serial_no = '%s', "+
			"private_key_file = 'DIR/merchant.pem', api_v3_key = '%s'%s}\n", name, url, c.MchID, c.AppID, c.SerialNo, c.APIv3Key, more)
	}
	alipay := func(name, more string) string {
		c := box.AlipayConfig(name)
		return fmt.Sprintf("accounts.%s = {kind = 'alipay', gateway_url = '%s', app_id = '%s', seller_id = '%s', private_key_file = 'DIR/app.pem', %s}\n",
			name, c.GatewayURL, c.AppID, c.SellerID, more)
	}
	sound := weChat("wx", ", public_key_id = 'PUB_KEY_ID_0119000000012026', public_key_file = 'DIR/wechatpay.pem'") + weChat("wxcert", "") +
		alipay("ali", "alipay_public_key_file = 'DIR/alipay.pem'") +
		alipay("alicert", "app_cert_file = 'DIR/app.crt', alipay_cert_file = 'DIR/alipay.crt', alipay_root_cert_file = 'DIR/root.crt'")
	examine := func(call bool, mistakes ...string) Report {
		text := strings.ReplaceAll(strings.NewReplacer(mistakes...).Replace(sound), "DIR/", dir+"/")
		e := &examination{Options: Options{Now: time.Now, CallChannels: call}, settings: load(t, text)}
		e.accounts(t.Context())
		return e.Report
	}

	report := examine(true)
	for _, name := range []string{"wx", "ali", "wxcert", "alicert"} {
		wantCheck(t, report, "accounts."+name, OK, "the channel accepts our signature")
	}
	wantCheck(t, report, "accounts.wx", OK, "api_v3_key was not tried")
	wantCheck(t, report, "accounts.wxcert", OK, "api_v3_key decrypts")

	ownKeys := []string{"/merchant.pem", "/app.pem", "/app.pem", "/merchant.pem"}
	report = examine(true, ownKeys...)
	wantCheck(t, report, "accounts.wx", Failed, "the signature is wrong")
	wantCheck(t, report, "accounts.ali", Failed, "isv.invalid-signature")
	wantCheck(t, examine(false, ownKeys...), "accounts.wx", OK, "its keys load")

	report = examine(true, "/wechatpay.pem", "/alipay.pem", "/alipay.pem", "/wechatpay.pem", keys.APIv3Key, strings.Repeat("x", 32))
	wantCheck(t, report, "accounts.wx", Failed, "bad signature")
	wantCheck(t, report, "accounts.ali", Failed, "bad signature")
	wantCheck(t, report, "accounts.wxcert", Failed, "APIv3 key does not decrypt")
}
