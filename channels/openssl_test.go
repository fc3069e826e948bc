package channels_test

// The clients and the sandbox share their signing code, so each is checked here against openssl, over text that
// is spelled out by hand.

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

func openssl(t testing.TB, input string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command("openssl", args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("openssl %s: %v\n%s%s", args[0], err, output, &stderr)
	}
	return output
}

func saved(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	failsWith(t, os.WriteFile(path, content, 0o600), nil)
	return path
}

func opensslSign(t testing.TB, key *rsa.PrivateKey, message string) string {
	keyFile := saved(t, x509.MarshalPKCS1PrivateKey(key))
	return base64.StdEncoding.EncodeToString(openssl(t, message, "dgst", "-sha256", "-keyform", "DER", "-sign", keyFile))
}

func opensslVerify(t testing.TB, key *rsa.PrivateKey, message, signature string) {
	t.Helper()
	keyFile, signatureFile := saved(t, must(x509.MarshalPKIXPublicKey(&key.PublicKey))), saved(t, must(base64.StdEncoding.DecodeString(signature)))
	openssl(t, message, "dgst", "-sha256", "-keyform", "DER", "-verify", keyFile, "-signature", signatureFile)
}

func matched(pattern, text string) string {
	return regexp.MustCompile(pattern).FindStringSubmatch(text)[1]
}

func TestOpensslAgreesWithTheWeChatPayClient(t *testing.T) {
	s := newShop(t, "wechat")
	s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		item := func(name string) string { return matched(name+`="([^"]*)"`, r.Header.Get("Authorization")) }
		sent, answer := "GET\n/v3/pay/transactions/out-trade-no/ORDER_0001?mchid=1900000001\n1773460800\n"+item("nonce_str")+"\n\n",
			`{"mchid":"1900000001","out_trade_no":"ORDER_0001","trade_state":"NOTPAY"}`
		if r.Method == http.MethodPost {
			body := string(must(io.ReadAll(r.Body)))
			equal(t, body, `{"appid":"wx0000000000000001","mchid":"1900000001","description":"绿茶","out_trade_no":"ORDER_0001",`+
				`"time_expire":"2026-03-14T12:15:00+08:00","notify_url":"http://merchant.invalid/hooks/wechat",`+
				`"amount":{"total":1000,"currency":"CNY"},"payer":{"openid":"buyer"}}`)
			sent, answer = "POST\n/v3/pay/transactions/jsapi\n1773460800\n"+item("nonce_str")+"\n"+body+"\n", `{"prepay_id":"wx1"}`
		}
		opensslVerify(t, s.keys.WeChatMerchant, sent, item("signature"))
		w.Header().Set("Wechatpay-Serial", r.Header.Get("Wechatpay-Serial"))
		w.Header().Set("Wechatpay-Timestamp", "1773460800")
		w.Header().Set("Wechatpay-Nonce", "abc")
		w.Header().Set("Wechatpay-Signature", opensslSign(t, s.keys.WeChatPay, "1773460800\nabc\n"+answer+"\n"))
		fmt.Fprint(w, answer)
	})))
	equal(t, s.state(), channels.TradeUnpaid)

	request := paymentRequest()
	request.Method, request.PayerID, request.Description = channels.MethodJSAPI, "buyer", "绿茶🍵"
	launch := must(s.StartPayment(t.Context(), request)).Launch
	opensslVerify(t, s.keys.WeChatMerchant, "wx0000000000000001\n1773460800\n"+matched(`"nonceStr":"(.*?)"`, launch)+"\nprepay_id=wx1\n",
		matched(`"paySign":"(.*?)"`, launch))
}

func TestOpensslAgreesWithTheWeChatPaySandbox(t *testing.T) {
	s := newShop(t, "wechat")
	capture := s.sell()
	verify := func(header http.Header, body []byte) {
		opensslVerify(t, s.keys.WeChatPay, fmt.Sprintf("1773460800\n%s\n%s\n", header.Get("Wechatpay-Nonce"), body), header.Get("Wechatpay-Signature"))
	}
	const path = "/v3/pay/transactions/out-trade-no/ORDER_0001?mchid=1900000001"
	for nonce, status := range map[string]int{"abc": http.StatusOK, "not what was signed": http.StatusUnauthorized} {
		request, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", fmt.Sprintf(`WECHATPAY2-SHA256-RSA2048 signature="%s",serial_no="%s",timestamp="1773460800",nonce_str="%s",mchid="1900000001"`,
			opensslSign(t, s.keys.WeChatMerchant, "GET\n"+path+"\n1773460800\nabc\n\n"), s.box.WeChatConfig("wechat").SerialNo, nonce))
		s.box.ServeHTTP(answer, request)
		equal(t, answer.Code, status)
		if status == http.StatusOK { // a stranger's answer is not signed
			verify(answer.Header(), answer.Body.Bytes())
		}
	}

	header, body, err := s.box.Sign(sandbox.Notice{Capture: capture})
	failsWith(t, err, nil)
	verify(header, body)
	// openssl's command line has no GCM, but GCM's cipher text is counter mode from block 2.
	sealed := must(base64.StdEncoding.DecodeString(matched(`"ciphertext":"(.*?)"`, string(body))))
	plain := openssl(t, string(sealed[:len(sealed)-16]), "enc", "-d", "-aes-256-ctr", "-K", hex.EncodeToString([]byte(s.keys.APIv3Key)),
		"-iv", hex.EncodeToString([]byte(matched(`"nonce":"(.*?)"`, string(body))))+"00000002")
	equal(t, json.Valid(plain), true)
	contains(t, string(plain), `"transaction_id":"`+capture.TransactionID, `"trade_state":"SUCCESS"`, `"amount":{"total":1000,`)
}

const alipayOrder = `app_id=2021000000000001&biz_content={"out_trade_no":"ORDER_0001","total_amount":"10.00","subject":"绿茶 1 2",` +
	`"product_code":"FACE_TO_FACE_PAYMENT","time_expire":"2026-03-14 12:15:00"}&charset=utf-8&format=JSON&method=alipay.trade.precreate` +
	`&notify_url=http://merchant.invalid/hooks/alipay&sign_type=RSA2&timestamp=2026-03-14 12:00:00&version=1.0`

func TestOpensslAgreesWithTheAlipayClient(t *testing.T) {
	s := newShop(t, "alipay")
	const answer = `{"code":"10000", "msg":"Success","qr_code":"https:\/\/qr.example\/1"}`
	for _, signed := range []string{answer, strings.ReplaceAll(answer, `\/`, "/")} {
		s.reconnect(sandbox.Transport(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			opensslVerify(t, s.keys.AlipayApp, alipayOrder, r.PostFormValue("sign"))
			fmt.Fprintf(w, `{"alipay_trade_precreate_response":%s,"sign":"%s"}`, answer, opensslSign(t, s.keys.Alipay, signed))
		})))
		request := paymentRequest()
		request.Description = "绿茶 1/2"
		equal(t, must(s.StartPayment(t.Context(), request)).QRCode, "https://qr.example/1")
	}

	const notice = "app_id=2021000000000001&body=&charset=GBK&gmt_payment=2026-03-14 12:00:00&notify_type=trade_status_sync" +
		"&out_trade_no=ORDER_0001&seller_id=2088000000000001&subject=\xd6\xa7&total_amount=10&trade_no=0123&trade_status=TRADE_SUCCESS"
	form := must(url.ParseQuery(notice))
	form.Set("sign", opensslSign(t, s.keys.Alipay, notice))
	form.Set("sign_type", "RSA2")
	samePayment(t, must(s.ReadNotice(nil, []byte(form.Encode()))).Payment,
		sandbox.Capture{OrderID: orderID, TransactionID: "0123", Amount: price, Currency: "CNY", PaidAt: noon})
}

func TestOpensslAgreesWithTheAlipaySandbox(t *testing.T) {
	s := newShop(t, "alipay")
	for signed, want := range map[string]string{alipayOrder: `"qr_code"`, alipayOrder + " ": "isv.invalid-signature"} {
		form, answer := must(url.ParseQuery(alipayOrder)), httptest.NewRecorder()
		form.Set("sign", opensslSign(t, s.keys.AlipayApp, signed))
		s.box.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/gateway.do?"+form.Encode(), nil))
		text := answer.Body.String()
		contains(t, text, want)
		if signed == alipayOrder { // a stranger's answer is not signed
			opensslVerify(t, s.keys.Alipay, matched(`_response":(\{.*\}),"sign"`, text), matched(`"sign":"(.*)"`, text))
		}
	}

	must(s.box.Pay("alipay", orderID))
	_, body, err := s.box.Sign(s.box.TakeNotices()[0])
	failsWith(t, err, nil)
	unsigned := must(url.QueryUnescape(regexp.MustCompile(`&sign(_type)?=[^&]*`).ReplaceAllString(string(body), "")))
	contains(t, unsigned, "&subject=\xc2\xcc\xb2\xe8 1 2&") // 绿茶 in GBK
	opensslVerify(t, s.keys.Alipay, unsigned, must(url.ParseQuery(string(body))).Get("sign"))
}

func TestKeysAreReadInEveryFormThatToolsWrite(t *testing.T) {
	key := must(smallKeys()).AlipayApp
	keyFile := saved(t, x509.MarshalPKCS1PrivateKey(key))
	forms := func(args ...string) [][]byte {
		text := string(openssl(t, "", args...))
		bare := regexp.MustCompile(`-----.*-----|\n`).ReplaceAllString(text, "")
		return [][]byte{[]byte(text), []byte(bare), []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))}
	}
	for _, text := range append(forms("pkcs8", "-topk8", "-nocrypt", "-inform", "DER", "-in", keyFile),
		[]byte(base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PrivateKey(key)))) {
		equal(t, must(channels.ParsePrivateKey(text)).Equal(key), true)
		_, err := channels.ParsePublicKey(text)
		contains(t, fmt.Sprint(err), "holds a private key")
	}
	for _, text := range append(forms("rsa", "-inform", "DER", "-in", keyFile, "-pubout"),
		forms("req", "-x509", "-subj", "/CN=test", "-keyform", "DER", "-key", keyFile)...) {
		equal(t, must(channels.ParsePublicKey(text)).Equal(&key.PublicKey), true)
		_, err := channels.ParsePrivateKey(text)
		contains(t, fmt.Sprint(err), "holds a public key")
	}
	_, err := channels.ParsePrivateKey([]byte("not a key"))
	contains(t, fmt.Sprint(err), "is not an unencrypted RSA private key")
}
